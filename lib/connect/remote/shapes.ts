/**
 * The shapes of what comes back from another machine. Any other key is dropped: a later release's,
 * and above all the commands, which this machine makes by itself.
 */
import * as z from "zod";
import { toUtc } from "../../base/time.ts";
import { LINE_KINDS } from "../../events/line_kinds.ts";
import { type Block, type LineKind, type Native, type Role, ROLES } from "../../events/types.ts";
import { GIT_COUNTS } from "../../progress/git/counts.ts";

export const ROLE = z.enum(ROLES as [Role]);
export const LINE_KIND = z.enum(LINE_KINDS as [LineKind]);

const text = z.string();
const flag = z.boolean();
const amount = z.number().min(0);
const time = text.transform(toUtc);
// With `catch`, a value that a later release adds is read as a plain one, and not refused.
const role = ROLE.catch("system");
const phase = z.enum(["running", "waiting", "open", "lost", "closed", "canceled", "failed"])
  .catch("open");

/** Another tool's id may be any file name, such as `3f2a (1)`. A command that holds one quotes it. */
const id = text.min(1);
const source = text.regex(/^[a-z][a-z\d-]*$/);

export const REFERENCE = z.object({ id, source });

/** What tells whether two machines have the same session, and which has the better copy. */
export const COPY = REFERENCE.extend({
  /** A hash of its first record. */
  opening: text,
  alive: flag,
  updated: time,
  /** It is in neither an archive nor a copy of a home, and so can take a reply. */
  original: flag,
});

export const STATUS_ROW = z.object({
  id,
  origin: text,
  source,
  parent: text.nullable(),
  agent: text,
  assignment: text,
  title: text,
  cwd: text,
  repo: text,
  branch: text.nullable(),
  phase,
  alive: flag.nullable(),
  pid: amount.nullable(),
  needs: text.nullable(),
  stale: flag,
  guessed: flag,
  turn: amount,
  queued: amount,
  tool_calls: amount,
  commits_ahead: amount,
  changed_files: amount,
  unprompted: z.literal(true).optional(),
  uncounted: z.array(z.enum(GIT_COUNTS)).optional(),
  model: text,
  conversation: text.nullable(),
  last_activity: time.nullable(),
  last_note: text,
});

export const PHASE_ROW = REFERENCE.extend({
  parent: text.nullable(),
  phase,
  stale: flag,
  needs: text.nullable(),
});

const NEED = z.object({
  kind: z.enum(["question", "plan", "prompt"]).catch("prompt"),
  id: text.nullable(),
  revision: amount.nullable(),
  text,
  since: time,
  choices: z.array(text).optional(),
  tool: text.optional(),
  input: z.unknown().optional(),
});

const TOKENS = z.object({ input: amount, output: amount, cache_read: amount, cache_write: amount });
const USAGE = TOKENS.extend({ cache_write_1h: amount.optional(), cost_usd: amount.optional() });

export const LIMIT = z.object({
  origin: text,
  source,
  seen: time,
  minutes: amount,
  used_percent: z.number(),
  resets_at: time.nullable(),
});

export const CHANGES = z.object({
  start: text.nullable(),
  commits_ahead: amount,
  commits: z.array(z.object({ id: text, subject: text })),
  files: z.array(z.object({
    path: text,
    state: z.enum(["modified", "added", "deleted", "renamed", "untracked"]).catch("modified"),
    from: text.nullable(),
    added: amount.nullable(),
    removed: amount.nullable(),
    in_diff: flag,
  })),
  more_files: amount,
  diff: text,
});

export const SNAPSHOT = z.object({
  limits: z.array(LIMIT).optional(),
  rows: z.array(STATUS_ROW.extend({
    waits_for: z.array(NEED),
    usage: TOKENS.extend({ cost_usd: amount.nullable(), estimated_usd: amount }).nullable(),
  })),
  alerts: z.array(z.object({
    event: z.enum(["waiting", "finished", "failed", "lost"]).catch("finished"),
    ...STATUS_ROW.shape,
  })),
});

export const INBOX_ITEM = z.object({
  session: id,
  origin: text,
  source,
  ...NEED.shape,
  choices: z.array(text),
  guessed: flag,
  /** Another source there has a session with the same id. */
  has_namesake: flag,
  can_open: flag,
});

export const TAIL_LINE = z.object({
  time: time.nullable(),
  session: id,
  origin: text,
  agent: text,
  kind: LINE_KIND.catch("turn"),
  text,
});

export const HIT = z.object({
  session: id,
  origin: text,
  source,
  title: text,
  cwd: text,
  node: text.nullable(),
  role,
  time: time.nullable(),
  snippet: text,
  match: z.tuple([amount, amount]),
});

export const RECALL_HIT = HIT.omit({ role: true }).extend({ score: z.number() });

export const FREQUENCIES = z.object({
  sessions: amount,
  passages: amount,
  length: amount,
  terms: z.array(z.object({ term: amount, sessions: amount, passages: amount })),
});

const SUMMARY = z.object({
  id,
  origin: text,
  source,
  parent: text.nullable().default(null),
  name: text,
  preview: text,
  created: time.nullable(),
  updated: time.nullable(),
  path: text,
  message_count: amount,
  model: text,
  cwd: text,
  metadata: z.record(text, text).default({}),
});

export const LISTED = SUMMARY.extend({
  digest: z.object({
    branches: z.array(text),
    prompts: z.array(text),
    commits: z.array(z.object({ hash: text.nullable(), subject: text })),
    files_changed: z.array(text),
    last_reply: text,
    cost_usd: amount.nullable(),
    estimated_usd: amount,
  }).optional(),
});

export const INFO = SUMMARY.extend({
  repo: text.default(""),
  branch: text.nullable().default(null),
  agent: text,
  phase,
  parent: text.nullable(),
  metadata: z.record(text, text),
  pinned: flag,
  provider: text,
  effort: text,
  files_read: z.array(text),
  files_changed: z.array(text),
  subagents: z.array(
    z.looseObject({ task_id: text, name: text.optional(), status: text.optional() }),
  ),
  stats: z.object({
    turns: amount,
    replies: amount.optional(),
    ...TOKENS.shape,
    duration_ms: amount,
    subagent_count: amount,
    subagent_input: amount,
    subagent_output: amount,
    // An older machine counts its replies as turns.
  }).transform((stats) => ({ ...stats, replies: stats.replies ?? stats.turns })),
  cost_usd: amount.nullable().default(null),
  estimated_usd: amount.default(0),
  context_tokens: amount,
  context_estimated: flag,
  open_calls: z.array(z.object({ id: text, name: text, input: z.unknown() })),
});

/** A block is kept as it came, so only what the views rely on is checked. */
const BLOCK: z.ZodType<Block> = z.custom<Block>((value) => {
  const { type, text: words, name, content } = Object(value);
  if (type === "text" || type === "thinking") return typeof words === "string";
  if (type === "tool_use") return typeof name === "string";
  if (type !== "tool_result") return typeof type === "string";
  return typeof content === "string" || BLOCKS.safeParse(content).success;
});
const BLOCKS = z.array(BLOCK);

export const NODE = z.object({
  id: text,
  parent: text.nullable(),
  role,
  content: BLOCKS,
  usage: USAGE.nullable(),
  duration_ms: amount,
  compacted_count: amount,
  created: time.nullable(),
  model: text.nullable(),
  stop_reason: text.optional(),
  ends_turn: flag.optional(),
  context_changed: z.literal(true).optional(),
  native: z.looseObject({ format: text }).transform((native): Native => native).optional(),
});

export const TREE_NODE = NODE.extend({ active: flag, on_path: flag });

const state = z.enum(["draft", "ready", "approved", "rejected"]);

export const PLAN_TEXT = z.object({
  session: id,
  path: text,
  content: text,
  revision: amount,
  state,
  comment: text.nullable(),
});

export const PLAN_DIFF = z.object({ from: amount, to: amount, diff: text });

export const DESTINATION = z.object({
  action: z.enum(["switch", "resume", "hand_over"]).catch("resume"),
  session: id,
  pane: text.nullable(),
});

const numbers = z.array(amount);

/** A list for each fact of the replies. `model` indexes `models`. An unknown `cost` is -1. */
const REPLY_COLUMNS = z.object({
  key: numbers,
  check: numbers,
  time: z.array(z.number().min(-8e15).max(8e15)),
  model: numbers,
  input: numbers,
  output: numbers,
  cache_read: numbers,
  cache_write: numbers,
  cache_write_1h: numbers,
  cost: z.array(z.number()),
  copied: z.array(z.literal([0, 1])),
}).refine((columns) => Object.values(columns).every(({ length }) => length === columns.key.length));

export const SESSION_USAGE = REFERENCE.extend({
  began: time,
  title: text,
  cwd: text,
  repo: text,
  agent: text,
  model: text,
  provider: text.optional(),
  models: z.array(z.object({ model: text, provider: text, tier: text, branch: text.optional() })),
  reckonings: z.array(z.object({ model: text, usage: USAGE.extend({ cost_usd: amount }) }))
    .optional(),
  replies: REPLY_COLUMNS,
  onlyClaims: flag.optional(),
}).refine(({ models, replies }) => replies.model.every((place) => place in models));

export const TURN = z.object({
  number: amount,
  time: time.nullable(),
  node: text.nullable(),
  prompt: text,
  checks: numbers,
});

export const GAP = z.object({ path: text, line: amount.nullable(), message: text });
