/** Turns messages into ATIF steps, each with the results of its own tool calls. */
import { isContainer } from "../../base/json.ts";
import type { ToolResult, ToolUse } from "../../events/content.ts";
import { type Pairing, startPairing, stepPairing } from "../../events/pairing.ts";
import type { Node } from "../../events/tree.ts";
import type { Block, Role } from "../../events/types.ts";
import { withContent } from "../../sessions/bodies.ts";
import type { Branch } from "../branch.ts";
import type { Mask } from "../mask/mask.ts";
import { MAX_HELD_MESSAGES, summaryLabel } from "../passages.ts";
import { contentOf } from "./content.ts";
import { metricsOf } from "./metrics.ts";
import type { SubagentLinks } from "./subagents.ts";
import type { TimelineItem } from "./timeline.ts";
import type { ObservationResult, Step } from "./types.ts";

export interface StepOptions {
  mask: Mask;
  replies?: Branch["replies"];
  links?: SubagentLinks;
}

/** A step that is held back until its calls have their results. */
interface HeldStep {
  step: Step;
  /** The calls with no result yet. */
  open: Map<symbol, ObservationResult>;
  nodes: string[];
  kept?: Node[];
}

const SOURCES: Record<Role, Step["source"]> = {
  user: "user",
  assistant: "agent",
  tool_result: "user",
  system: "system",
  error: "system",
};

export function* stepsOf(timeline: Iterable<TimelineItem>, options: StepOptions): Generator<Step> {
  const held: HeldStep[] = [];
  const pairing = startPairing<symbol>();
  for (const item of timeline) {
    addMessage(held, pairing, item, options);
    while (held.length > MAX_HELD_MESSAGES || held[0]?.open.size === 0) {
      yield* finish(held.shift()!, options);
    }
  }
  for (const rest of held) yield* finish(rest, options);
}

function addMessage(
  held: HeldStep[],
  pairing: Pairing<symbol>,
  { node, inherited, kept }: TimelineItem,
  options: StepOptions,
): void {
  const { mask } = options;
  const message = withContent(node);
  const step: Step = {
    timestamp: node.created ?? undefined,
    source: SOURCES[node.role],
    message: "",
    is_copied_context: inherited || undefined,
  };
  const current: HeldStep = { step, open: new Map(), nodes: [node.id], kept };
  held.push(current);
  if (kept) return describeCompaction(step, node, contentOf(message.content, mask));

  const { content, calls } = stepPairing(pairing, message, () => Symbol());
  const said: Block[] = [];
  const thoughts: string[] = [];
  let answered: HeldStep | undefined;
  for (const block of content) {
    if (block.type === "tool_result") answered = addResult(held, block, calls.get(block), options);
    else if (step.source !== "agent") said.push(block);
    else if (block.type === "tool_use") {
      current.open.set(calls.get(block)!, addCall(step, block, options));
    } else if (block.type !== "thinking") said.push(block);
    else if (block.text) thoughts.push(mask.text(block.text));
  }
  step.message = contentOf(said, mask);
  if (thoughts.length > 0) step.reasoning_content = thoughts.join("\n\n");
  if (node.role === "error") step.extra = { is_error: true };
  if (step.source === "agent") {
    if (node.model) step.model_name = mask.text(node.model);
  } else if (step.observation) step.source = "system";
  else if (answered && step.message === "") {
    // The message held only results, and they are now with their calls.
    answered.nodes.push(node.id);
    held.pop();
  } else if (!answered && node.role === "tool_result") {
    observe(step, { content: step.message });
    step.source = "system";
    step.message = "";
  }
}

function describeCompaction(step: Step, node: Node, summary: Step["message"]): void {
  step.source = "system";
  step.message = summaryLabel(node);
  step.extra = { context_management: { type: "compaction", boundary: "replace" } };
  observe(step, { content: summary });
}

/** Gives what is known of its result so far. */
function addCall(step: Step, call: ToolUse, { mask, links }: StepOptions): ObservationResult {
  step.tool_calls ??= [];
  const calls = step.tool_calls;
  // ATIF wants an id of its own for each call, which not every log has.
  let id = call.id || `call-${calls.length + 1}`;
  while (calls.some(({ tool_call_id }) => tool_call_id === id)) id += `~${calls.length + 1}`;
  const input = call.input ?? {};
  calls.push({
    tool_call_id: id,
    function_name: mask.text(call.name),
    arguments: mask.json(isContainer(input) && !Array.isArray(input) ? input : { input }),
  });
  const result: ObservationResult = { source_call_id: id };
  if (!step.is_copied_context) {
    result.subagent_trajectory_ref = links?.promptedBy(input, step.timestamp);
  }
  return result;
}

/** Gives the step that took the result: that of its call, or else the latest. */
function addResult(
  held: HeldStep[],
  { tool_use_id, content, is_error }: ToolResult,
  call: symbol | undefined,
  { mask, links }: StepOptions,
): HeldStep {
  const caller = held.findLast(({ open }) => open.has(call!));
  const latest = held.at(-1)!;
  const result: ObservationResult = {
    ...caller?.open.get(call!),
    content: contentOf(content, mask),
  };
  caller?.open.delete(call!);
  if (is_error) result.extra = { is_error };
  if (!caller) result.extra = { ...result.extra, tool_call_id: tool_use_id };
  // Among several calls at once, a time would not tell which one it was.
  if (caller?.step.tool_calls?.length === 1) {
    const times = [caller.step.timestamp, latest.step.timestamp];
    result.subagent_trajectory_ref ??= links?.startedBetween(...times);
  }
  const taker = caller ?? latest;
  observe(taker.step, result);
  return taker;
}

function observe(step: Step, result: ObservationResult): void {
  step.observation ??= { results: [] };
  step.observation.results.push(result);
}

function* finish(
  { step, open, nodes, kept = [] }: HeldStep,
  options: StepOptions,
): Generator<Step> {
  for (const result of open.values()) if (result.subagent_trajectory_ref) observe(step, result);
  addMetrics(step, nodes, options);
  yield step;
  // In ATIF a summary replaces all before it, so what it kept is said again, as a copy.
  if (kept.length === 0) return;
  yield* stepsOf(kept.map((node) => ({ node, inherited: true })), { mask: options.mask });
}

function addMetrics(step: Step, nodes: string[], options: StepOptions): void {
  const replies = nodes.flatMap((id) => options.replies?.get(id) ?? []);
  if (replies.length === 0) return;
  const metrics = metricsOf(replies);
  step.llm_call_count = replies.length;
  if (step.source === "agent") {
    step.metrics = metrics;
    step.model_name ??= options.mask.text(replies[0].model) || undefined;
  } else step.extra = { ...step.extra, metrics }; // ATIF allows `metrics` only on an agent's step.
}
