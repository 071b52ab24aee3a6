/** The fields of a record that the decoder needs at each depth. The rest is never parsed. */
import { MAX_NEEDLE_BYTES, mayHold, needleFor, type Shape } from "../../base/disk/kernel.ts";
import type { Depth } from "../source.ts";
import { ASKING_TOOLS } from "./dialogs.ts";
import type { State } from "./state.ts";

const COUNTS: Shape = {
  model: true,
  inputTokens: true,
  outputTokens: true,
  cacheReadTokens: true,
  cacheWriteTokens: true,
};

const DATA: Shape = {
  startTime: true,
  context: { cwd: true, branch: true },
  branch: true,
  selectedModel: true,
  newModel: true,
  currentModel: true,
  model: true,
  reasoningEffort: true,
  infoType: true,
  errorType: true,
  message: true,
  summary: true,
  summaryContent: true,
  success: true,
  error: true,
  content: true,
  source: true,
  attachments: { mimeType: true, data: true },
  isAutopilotContinuation: true,
  reasoningText: true,
  phase: true,
  chunkIndex: true,
  chunkCount: true,
  toolRequests: { toolCallId: true, name: true, arguments: true },
  toolCallId: true,
  toolName: true,
  arguments: true,
  isUserRequested: true,
  parentToolCallId: true,
  agentDisplayName: true,
  requestId: true,
  resolvedByHook: true,
  permissionRequest: { intention: true, kind: true },
  result: { kind: true, feedback: true },
  outputTokens: true,
  usage: { ...COUNTS, modelProvider: true },
  compactionTokensUsed: { ...COUNTS, input: true, output: true, cachedInput: true },
  modelMetrics: true,
};

/** Most of a log is tool output, and the hooks and telemetry that repeat it. */
const OUTLINE: Shape = {
  type: true,
  id: true,
  parentId: true,
  timestamp: true,
  agentId: true,
  data: DATA,
};

/** The answer to a question is in the body of a tool result. */
const OUTLINE_WITH_RESULTS: Shape = {
  ...OUTLINE,
  data: { ...DATA, result: { kind: true, feedback: true, content: true } },
};

const ASKING_TOOL_NEEDLES = ASKING_TOOLS.map((name) => needleFor(`"${name}"`));

export function shapeFor(depth: Exclude<Depth, "full">, state: State, lines: Uint8Array): Shape {
  if (depth === "usage") return OUTLINE;
  const mayHoldAnswer = state.asked.length > 0 ||
    ASKING_TOOL_NEEDLES.some((tool) => mayHold(lines, tool));
  return mayHoldAnswer ? OUTLINE_WITH_RESULTS : OUTLINE;
}

const BRANCH = needleFor('"branch"');
const CONTEXT_CHANGE = needleFor('"session.context_changed"');

/** An idle subagent skips lines that lack its id, so as not to parse its parent's whole log. */
export function canSkip({ agent, began, busy }: State, lines: Uint8Array): boolean {
  if (!agent || began === undefined || busy) return false;
  const id = needleFor(agent);
  return id.bytes.length <= MAX_NEEDLE_BYTES &&
    ![id, BRANCH, CONTEXT_CHANGE].some((needle) => mayHold(lines, needle));
}
