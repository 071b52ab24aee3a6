/**
 * Turns a path into a provider's request. An "own" message, which was given in that provider's
 * format, comes back as it was, unless it is a response with parts that the provider would refuse.
 * Any other is cut down to what the provider accepts. In both, each call is followed by its result.
 * A result with no call is left out, and a late one takes the place of the failure that stood for
 * it. A summary and a later system message become text from the user. A call whose id is refused or
 * used twice gets another, and its result may name either.
 */
import { type Fields, isFields } from "../../base/json.ts";
import type { ToolUse } from "../content.ts";
import { isCutShort } from "../cut_short.ts";
import { givesUpCalls } from "../pairing.ts";
import { leadingSystemCount, type Node } from "../tree.ts";
import type { Block, Role } from "../types.ts";
import type { BareMessage, Codec } from "./codec.ts";
import { isInFormat, nativeOf } from "./native.ts";
import { inProviderOrder } from "./order.ts";
import { type Call, Placement } from "./placement.ts";
import { portableBlocks, portableResult } from "./portable.ts";
import { withValidThinking } from "./signed_thinking.ts";

export const NO_RESULT = "No result was recorded for this call.";
const CUT_SHORT = "This call was not run, because the reply was cut short before it was complete.";

/** Without `awaitsResults`, the calls at the end of the path count as given up too. */
export function requestFrom(
  stored: readonly Node[],
  codec: Codec,
  { awaitsResults = true }: { awaitsResults?: boolean } = {},
): Fields {
  const path = withValidThinking(stored, codec.format).flatMap((node) => resent(node, codec));
  const placement = new Placement(path, codec);
  const allCalls = [...placement.calls.values()];
  if (!awaitsResults) allCalls.forEach((call) => call.isGivenUp = true);
  const isValid = path.every((node) => placement.asGiven.has(node)) &&
    !allCalls.some((call) => resultOf(call, codec));
  const messages = isValid ? path : inProviderOrder(arrange(path, placement, codec), codec);
  const calls = new Map<string, ToolUse>();
  const encoded = messages.flatMap((message) => {
    for (const block of message.content) {
      if (block.type === "tool_use") calls.set(block.id, block);
    }
    const { whole } = nativeOf(message, codec.format);
    return whole ? [whole] : codec.encode(message, calls);
  });
  return codec.request(encoded);
}

/** Only a reply that was appended as a whole response has a model or usage beside its `native`. */
function resent(node: Node, codec: Codec): Node | [] {
  const isResponse = isInFormat(node, codec.format) && node.role === "assistant" &&
    !!(node.model ?? node.usage);
  // Where turns alternate, an empty one is refused, however it was appended.
  const isEmptyReply = node.role === "assistant" && nativeOf(node, codec.format).form === "list" &&
    node.content.length === 0;
  if (isEmptyReply && codec.accepts.strictOrder) return [];
  if (!isResponse || !codec.resend) return node;
  const content = node.content.map((block) =>
    block.type === "tool_use" && isCutShort(block, node) ? withValidInput(block, codec) : block
  );
  const reply = codec.resend({ ...node, content });
  return reply ? { ...node, ...reply } : [];
}

/** Many servers parse the arguments of earlier calls, and refuse half a JSON text. */
function withValidInput(call: ToolUse, { format }: Codec): Block {
  const native = nativeOf(call, format);
  if (isFields(call.input) || Array.isArray(call.input) || native.form?.startsWith("custom")) {
    return call;
  }
  return { ...call, input: {}, native: { ...native, format, arguments: undefined } };
}

/** The messages in order, with results moved up to their calls. Only own ones have a `native`. */
function arrange(
  path: readonly Node[],
  { calls, asGiven, plainResults }: Placement,
  codec: Codec,
): BareMessage[] {
  const systemCount = leadingSystemCount(path);
  const messages: BareMessage[] = [];
  let waiting: Call[] = [];

  function add(role: Role, content: Block[]): void {
    const last = messages.at(-1);
    if (role === "assistant" && last?.role === role && !last.native) last.content.push(...content);
    else if (content.length > 0) messages.push({ role, content });
  }

  function addResults(): void {
    const results = waiting.map((call) => resultOf(call, codec));
    add("tool_result", results.filter((result) => result !== undefined));
    waiting = [];
  }

  for (const [at, node] of path.entries()) {
    const role = roleOf(node, at < systemCount);
    const isOwn = asGiven.has(node);
    // Own messages are not joined, so a reply in words has to come after the results. But
    // reasoning stays with what it leads to.
    const followsReasoning = messages.at(-1)?.content.at(-1)?.type === "thinking";
    const standsApart = isOwn &&
      (codec.accepts.oneMessageReplies || (givesUpCalls(node) && !followsReasoning));
    const isSameReply = role === "assistant" && waiting[0]?.isOwn === isOwn && !standsApart;
    if (!isSameReply) addResults();
    for (const block of node.content) {
      const call = calls.get(block);
      if (call) waiting.push(call);
    }
    if (isOwn) messages.push(node);
    else if (role && !plainResults.has(node)) {
      const renamed = node.content.map((block) =>
        calls.has(block) ? { ...block, id: calls.get(block)!.id } : block
      );
      add(role, portableBlocks(renamed, role, codec));
    }
  }
  addResults();
  return messages;
}

/** The role that a message has in a request. An error has none, since the model never saw it. */
function roleOf({ role, compacted_count }: Node, isSystemPrompt: boolean): Role | undefined {
  if (role === "error") return undefined;
  if (isSystemPrompt || (role === "assistant" && compacted_count === 0)) return role;
  return "user";
}

/** The result to put after a call. An own call stays open while the caller can answer it. */
function resultOf(call: Call, codec: Codec): Block | undefined {
  const { id, isOwn, isOverdue, isGivenUp, isCut, result } = call;
  if (result === "in place") return undefined;
  if (result) return portableResult(id, result.content, result.is_error, codec);
  if (isOwn && !isOverdue && !isGivenUp && !isCut) return undefined;
  return portableResult(id, isCut ? CUT_SHORT : NO_RESULT, true, codec);
}
