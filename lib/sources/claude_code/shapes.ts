/** The keys of a record that a scan needs. The kernel leaves out the rest, such as tool output. */
import { mayHold, needleFor, type Shape } from "../../base/disk/kernel.ts";
import { GIST_FIELDS } from "../../events/content.ts";
import type { Depth } from "../source.ts";
import type { State } from "./state.ts";
import { STOP_WORDS } from "./user_text.ts";

const COUNTS: Shape = {
  id: true,
  model: true,
  usage: {
    input_tokens: "filter",
    output_tokens: "filter",
    cache_read_input_tokens: "filter",
    cache_creation_input_tokens: "filter",
    cache_creation: { ephemeral_1h_input_tokens: true },
    speed: true,
    service_tier: true,
    iterations: "filter",
  },
};

/** Only the records with counts are read, and those that name another directory or branch. */
const USAGE: Shape = {
  type: true,
  timestamp: true,
  cwd: "watch",
  gitBranch: "watch",
  isApiErrorMessage: true,
  sessionId: true,
  session_id: true,
  requestSessionId: true,
  message: COUNTS,
  data: { message: { message: COUNTS } },
  modelUsage: "filter",
  hasUnknownModelCost: true,
};

const BLOCK: Shape = {
  type: true,
  text: true,
  id: true,
  name: true,
  tool_use_id: true,
  is_error: true,
  input: {
    ...Object.fromEntries(GIST_FIELDS.map((name) => [name, true])),
    plan: true,
    planFilePath: true,
    questions: true,
  },
};

const MESSAGE: Shape = { id: true, model: true, stop_reason: true, content: BLOCK };

const OUTLINE: Shape = {
  type: true,
  uuid: true,
  parentUuid: true,
  timestamp: true,
  cwd: true,
  gitBranch: true,
  sessionId: true,
  session_id: true,
  requestSessionId: true,
  message: MESSAGE,
  toolUseResult: { plan: true, answers: true },
  subtype: true,
  effort: true,
  isMeta: true,
  isCompactSummary: true,
  isApiErrorMessage: true,
  origin: { kind: true },
  attachment: {
    type: true,
    hookEvent: true,
    commandMode: true,
    prompt: true,
    isMeta: true,
    origin: { kind: true },
  },
  operation: true,
  content: true,
  reason: true,
  commandUuid: true,
  isSidechain: true,
  slug: true,
  modelUsage: true,
  hasUnknownModelCost: true,
  compactMetadata: { preservedMessages: { uuids: true } },
  customTitle: true,
  aiTitle: true,
  summary: true,
  leafUuid: true,
  agentType: true,
  description: true,
};

/** A refusal, and the comment on a rejected plan, are in the body of a tool result. */
const OUTLINE_WITH_RESULTS: Shape = {
  ...OUTLINE,
  message: { ...MESSAGE, content: { ...BLOCK, content: { type: true, text: true } } },
};

// With its quotes, the name does not match where prose only mentions the tool.
const PLAN_TOOL = needleFor('"ExitPlanMode"');
const STOPS = STOP_WORDS.map((words) => needleFor(words));

export function shapeFor(
  depth: Exclude<Depth, "full">,
  { dialog }: State,
  lines: Uint8Array,
): Shape {
  if (depth === "usage") return USAGE;
  const mayHoldVerdict = dialog.open?.plan !== undefined || mayHold(lines, PLAN_TOOL) ||
    STOPS.some((needle) => mayHold(lines, needle));
  return mayHoldVerdict ? OUTLINE_WITH_RESULTS : OUTLINE;
}
