/** The one table of event shapes. It checks what callers give, what is written and what is read. */
import { LogbookError } from "../base/errors.ts";
import { asFields, type Fields, isTooDeep } from "../base/json.ts";
import { quote } from "../base/text.ts";
import {
  amount,
  callerOnly,
  closedObject,
  count,
  flag,
  Flaw,
  type GivenBy,
  key,
  listOf,
  logOnly,
  name,
  nullable,
  object,
  optional,
  recordOf,
  type Rule,
  text,
  time,
  TOO_DEEP,
  word,
} from "./rules.ts";
import { ENDINGS, FORMAT, PLANNING_STATUSES, ROLES, type StoredEvent } from "./types.ts";
import { typedValuesIn } from "./values.ts";

export const DETAIL_NAMES = [
  "name",
  "agent",
  "assignment",
  "provider",
  "model",
  "effort",
  "cwd",
  "base",
  "conversation",
] as const;

const DETAILS = {
  ...Object.fromEntries(DETAIL_NAMES.map((name) => [name, optional(text)])),
  pinned: optional(flag),
  parent: optional(text),
  metadata: optional(recordOf(text)),
};

/** A caller may leave out a count that is 0. */
const tokens: Rule = (value, from) => count(from === "caller" ? value ?? 0 : value, from);
const usage = closedObject({
  input: tokens,
  output: tokens,
  cache_read: tokens,
  cache_write: tokens,
  cache_write_1h: optional(count),
  cost_usd: optional(amount),
});

const process = object({ pid: amount, seen: text });

const taskText = callerOnly(optional(text));
const task = depthLimited(object({
  task_id: name,
  name: taskText,
  familiar_name: taskText,
  agent_type: taskText,
  status: taskText,
  dependencies: callerOnly(optional(listOf(text))),
  created_at: taskText,
  started_at: taskText,
  completed_at: taskText,
  input_tokens: callerOnly(optional(count)),
  output_tokens: callerOnly(optional(count)),
  summary: taskText,
  error: taskText,
}));

const blocks = listOf(block, "a string or a list of blocks");
const textBlock = object({ text });
const mediaBlock = depthLimited(object({ mime_type: callerOnly(text), data: callerOnly(text) }));
const otherBlock = depthLimited(object({ type: name }));
const BLOCKS = new Map<unknown, Rule>([
  ["text", textBlock],
  ["thinking", textBlock],
  ["tool_use", depthLimited(object({ id: name, name }))],
  [
    "tool_result",
    depthLimited(object({
      tool_use_id: name,
      content: (value, from) => typeof value === "string" ? value : blocks(value, from),
      is_error: callerOnly((value, from) => value === null ? null : optional(flag)(value, from)),
    })),
  ],
  ["image", mediaBlock],
  ["document", mediaBlock],
]);

/** A block is checked by its type if that is known, and kept as it came either way. */
function block(value: unknown, from: GivenBy): unknown {
  const rule = BLOCKS.get(asFields(value).type) ?? otherBlock;
  return rule(value, from);
}

const blockContent = freeForm(blocks);
const content: Rule = (value, from) => {
  const text = from === "caller" ? onlyText(value) : undefined;
  return text === undefined ? blockContent(value, from) : [{ type: "text", text }];
};

/** The text of content that is one text and nothing else. Most is, and it needs no more checks. */
function onlyText(content: unknown): string | undefined {
  if (typeof content === "string") return content;
  const block = Array.isArray(content) && content.length === 1 ? content[0] : undefined;
  if (block?.type !== "text" || typeof block.text !== "string") return undefined;
  const isBare = Object.getPrototypeOf(block) === Object.prototype &&
    Object.keys(block).length === 2 && Object.getOwnPropertySymbols(block).length === 0;
  return isBare ? block.text : undefined;
}

/** Refuses deep nesting in a log, so that code which walks a value cannot overflow the stack. */
function depthLimited(rule: Rule): Rule {
  return (value, from) => {
    if (from === "log" && isTooDeep(value)) throw new Flaw(TOO_DEEP);
    return rule(value, from);
  };
}

/** A field in which callers may put any values that will be read back equal. */
function freeForm(rule: Rule): Rule {
  return (value, from) => {
    // Only its throwing matters here. The list is made again when the event is written.
    if (from === "caller") typedValuesIn(value, 1);
    return rule(value, from);
  };
}

const SHAPES: Record<StoredEvent["type"], Record<string, Rule>> = {
  session: { format: amount, plan_file: optional(text), ...DETAILS },
  details: { ...DETAILS, title: optional(text) },
  child: { source: text, id: text },
  message: {
    id: logOnly(text),
    parent: logOnly(optional(nullable(text))),
    role: word(ROLES),
    content,
    model: optional(text),
    usage: optional(usage),
    tier: optional(text),
    provider: optional(text),
    side_requests: optional(listOf(closedObject({ model: optional(text), usage }))),
    duration_ms: optional(amount),
    stop_reason: optional(text),
    ends_turn: optional(flag),
    native: callerOnly(optional(freeForm(object({ format: name })))),
  },
  fork: { node: nullable(text) },
  edited: { node: text, content: nullable(content) },
  compaction: {
    id: text,
    summary: text,
    before: optional(text),
    model: optional(text),
    usage: optional(usage),
  },
  inherited: {},
  turn: { state: word(["started", "finished"]), error: optional(text) },
  gate: { gate: name, decision: name, reason: optional(text) },
  merge: { state: word(["ready", "started", "merged"]) },
  error: { message: text },
  file_read: { path: text },
  subagents: { tasks: freeForm(listOf(task)) },
  custom: { name, data: freeForm(depthLimited((value) => value)) },
  queued: { id: text, text },
  process: { process: nullable(process) },
  ended: { as: word(ENDINGS), reason: optional(text) },
  resumed: {},
  stopped: { pid: amount, turn: count },
  plan: { revision: count, text },
  plan_ready: { revision: count, dialog: optional(process) },
  verdict: {
    revision: count,
    approved: flag,
    comment: optional(text),
    accept_edits: optional(flag),
  },
  plan_swept: { revision: count },
  planning: { prompt: text, config: optional(text) },
  planning_status: { status: word(PLANNING_STATUSES) },
  iteration: {},
  question: {
    id: text,
    text,
    choices: optional(listOf(text)),
    dialog: optional(process),
    tool: optional(text),
    approval: optional(text),
  },
  answer: { id: text, text },
  received: { question: optional(text), revision: optional(count) },
  dismissed: { revision: optional(count), question: optional(text) },
  listener: { process },
  transcript: { path: text },
};

/** The types that callers may record. logbook writes the others itself. */
const RECORDED = [
  "message",
  "turn",
  "gate",
  "merge",
  "error",
  "file_read",
  "subagents",
  "custom",
] as const;

const recordedType = word(RECORDED);
const withRecordedType = object({ type: recordedType });
const FROM_CALLER = new Map<unknown, Rule>(RECORDED.map((type) => [
  type,
  closedObject({ type: recordedType, ...SHAPES[type], time: optional(time), key }),
]));
const FROM_LOG = new Map<unknown, Rule>(
  Object.entries(SHAPES).map(([type, fields]) => [type, object(fields)]),
);

/** A caller's event in the form that is stored. Throws a {@linkcode Flaw}. */
export function recordedEvent(given: Fields): Fields {
  // A type that is not known as it stands is tidied or refused first.
  const event = FROM_CALLER.has(given.type) ? given : withRecordedType(given, "caller") as Fields;
  return FROM_CALLER.get(event.type)!(event, "caller") as Fields;
}

/** Whether a record has the fields that every event has, whatever its type. */
export function hasEnvelope({ type, seq, active }: Fields): boolean {
  const hasSeq = typeof seq === "number" && seq >= 0 && seq < Infinity;
  const hasActive = active === null || typeof active === "string";
  return typeof type === "string" && hasSeq && hasActive;
}

/** A record as readers take it, or nothing if its type is unknown. Throws a {@linkcode Flaw}. */
export function storedEvent(record: Fields): Fields | undefined {
  return FROM_LOG.get(record.type)?.(record, "log") as Fields | undefined;
}

/** Throws if `record` is the header of a log that this release must leave alone. */
export function refuseNewerFormat(record: Fields): void {
  const isNewer = record.type === "session" && Number(record.format) > FORMAT;
  if (!isNewer) return;
  throw new LogbookError(
    `its format version is ${quote(record.format)} and this logbook knows only ${FORMAT}, ` +
      "so upgrade logbook",
    { code: "newer_format" },
  );
}
