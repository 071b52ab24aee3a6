/**
 * The one rule of which result belongs to which tool call.
 *
 * - A reply may be several messages in a row.
 * - A result answers the call that has its id. Some servers give every call the same id, which then
 *   names the calls of the latest message that used it, in order.
 * - A result that is plain text answers the oldest open call of the latest reply that has one.
 * - A call is open until it has its result or is given up. A late result can still name it then.
 * - A call that was cut short is never open.
 * - A call that needs an approval of the AI SDK is open, but only that SDK may run it.
 */
import type { Fields } from "../base/json.ts";
import type { ToolUse } from "./content.ts";
import { isCutShort } from "./cut_short.ts";
import type { Block, Event, EventOf } from "./types.ts";

/** A tool call, with all that is needed to run it. */
export type OpenCall = { id: string; name: string; input: unknown };

/** An event or a node. */
type Said = Pick<
  EventOf<"message">,
  "role" | "content" | "continues" | "compacted_count" | "stop_reason" | "ends_turn"
>;

/** It survives JSON if `Call` does, which is what its user keeps of each call. */
export interface Pairing<Call> {
  /** The calls that have no result, oldest first. */
  unanswered: { id: string; reply: number; isOpen: boolean; needsApproval?: true; call: Call }[];
  /** How many replies have begun, and so the number of the latest. */
  replies: number;
  isInReply: boolean;
}

interface Paired<Call> {
  /** The message's content, in which a plain result that found its call has become a block. */
  content: Block[];
  /** The call that each block makes or answers. */
  calls: Map<Block, Call>;
}

// A call that was interrupted never gets a result, so without a limit these would pile up.
const MAX_UNANSWERED = 1000;

export function startPairing<Call>(): Pairing<Call> {
  return { unanswered: [], replies: 0, isInReply: false };
}

/** Takes in the next message, and changes `pairing` in place. */
export function stepPairing<Call>(
  pairing: Pairing<Call>,
  message: Said,
  keep: (call: ToolUse) => Call,
): Paired<Call> {
  const isReply = message.role === "assistant" && !message.compacted_count;
  if (isReply && !continuesReply(pairing, message)) pairing.replies++;
  pairing.isInReply = isReply;
  if (givesUpCalls(message)) pairing.unanswered.forEach((each) => each.isOpen = false);

  const content = withCallId(pairing, message);
  if (!message.continues) forgetNamesakes(pairing, content);
  const { unanswered, replies: reply } = pairing;
  const calls = new Map<Block, Call>();
  for (const block of content) {
    if (block.type === "tool_use") {
      calls.set(block, keep(block));
      const isOpen = !isCutShort(block, message);
      unanswered.push({ id: block.id, reply, isOpen, call: calls.get(block)! });
    } else if (block.type === "tool_result") {
      const at = unanswered.findIndex(({ id }) => id === block.tool_use_id);
      if (at >= 0) calls.set(block, unanswered.splice(at, 1)[0].call);
    } else if (block.type as string === "tool-approval-request") {
      const asked = unanswered.findLast(({ id }) => id === (block as Fields).toolCallId);
      if (asked) asked.needsApproval = true;
    }
  }
  return { content, calls };
}

/**
 * The pairing at the end of the active path after one more event of logbook's own log. It is
 * unknown where only the path can tell, from then until the calls are given up.
 */
export function followCalls<Call>(
  pairing: Pairing<Call> | undefined,
  event: Event,
  keep: (call: ToolUse) => Call,
): Pairing<Call> | undefined {
  if (event.type === "fork") return undefined;
  // A summary may have replaced an open call.
  if (event.type === "compaction" && pairing && openCalls(pairing).length > 0) return undefined;
  if (event.type !== "message") return pairing;
  if (givesUpCalls(event)) return startPairing();
  if (pairing) stepPairing(pairing, event, keep);
  return pairing;
}

/** Unless a reply says otherwise, it ends its turn if it has no call to run. */
export function endsTurn(reply: Said): boolean {
  return reply.ends_turn ??
    !reply.content.some((block) => block.type === "tool_use" && !isCutShort(block, reply));
}

/** Whether the next message is more of the latest reply, such as its calls after its reasoning. */
export function continuesReply({ isInReply }: Pairing<unknown>, message: Said): boolean {
  return message.role === "assistant" && (isInReply || !!message.continues);
}

/** A prompt, an error or a reply in words alone: the conversation went on without the results. */
export function givesUpCalls({ role, content, continues }: Said): boolean {
  if (role === "system" || role === "tool_result" || continues) return false;
  if (has(content, "tool_use") || has(content, "tool_result")) return false;
  return role !== "assistant" || has(content, "text");
}

/** Oldest first. */
export function openCalls<Call>({ unanswered }: Pairing<Call>): Call[] {
  return unanswered.filter(({ isOpen }) => isOpen).map(({ call }) => call);
}

/** The open calls that an agent's own loop may run. */
export function callsToRun<Call>({ unanswered }: Pairing<Call>): Call[] {
  return unanswered.filter((one) => one.isOpen && !one.needsApproval).map(({ call }) => call);
}

/** It reads only the end of the path, so the content of the rest can stay on disk. */
export function openCallsOn(
  path: readonly Said[],
  pick: (pairing: Pairing<ToolUse>) => ToolUse[] = openCalls,
): OpenCall[] {
  const pairing = startPairing<ToolUse>();
  for (const message of path.slice(path.findLastIndex(givesUpCalls) + 1)) {
    stepPairing(pairing, message, (call) => call);
  }
  return pick(pairing).map(({ id, name, input }) => ({ id, name, input }));
}

function withCallId({ unanswered }: Pairing<unknown>, { role, content }: Said): Block[] {
  const isPlain = role === "tool_result" && has(content, "text") && !has(content, "tool_result");
  const latest = isPlain && unanswered.findLast(({ isOpen }) => isOpen);
  if (!latest) return content;
  const { id } = unanswered.find(({ isOpen, reply }) => isOpen && reply === latest.reply)!;
  return [{ type: "tool_result", tool_use_id: id, content }];
}

function forgetNamesakes(pairing: Pairing<unknown>, content: readonly Block[]): void {
  if (pairing.unanswered.length === 0 || !has(content, "tool_use")) return;
  const ids = new Set(content.filter((block) => block.type === "tool_use").map(({ id }) => id));
  pairing.unanswered = pairing.unanswered.filter(({ id }) => !ids.has(id)).slice(-MAX_UNANSWERED);
}

function has(content: readonly Block[], type: Block["type"]): boolean {
  return content.some((block) => block.type === type);
}
