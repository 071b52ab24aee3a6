/** Where in a request each result goes, and which messages can stay as they were given. */
import { hashText } from "../../base/hash.ts";
import type { ToolResult, ToolUse } from "../content.ts";
import { isCutShort } from "../cut_short.ts";
import { continuesReply, givesUpCalls, startPairing, stepPairing } from "../pairing.ts";
import type { Node } from "../tree.ts";
import type { Block } from "../types.ts";
import type { Codec } from "./codec.ts";
import { isInFormat } from "./native.ts";

/** A tool call on the path, and what answers it. */
export interface Call {
  /** The id that it has in the request. */
  id: string;
  /** Its message is in the request's own format. */
  isOwn: boolean;
  /** The conversation went on, so a result can no longer stay where it was stored. */
  isOverdue: boolean;
  /** It is no longer offered to run, though a result may still come in its place. */
  isGivenUp?: boolean;
  /** The model did not finish it, so it is never run. */
  isCut?: boolean;
  /** "in place" for a result in a message that stays as it was given. */
  result?: Pick<ToolResult, "content" | "is_error"> | "in place";
}

export class Placement {
  /** Each call, by its block. */
  readonly calls = new Map<Block, Call>();
  /** The messages that go into the request unchanged. */
  readonly asGiven = new Set<Node>();
  /** The results that were stored as plain text, with no call's id, and found a call. */
  readonly plainResults = new Set<Node>();

  readonly #codec: Codec;
  readonly #hasSummary: boolean;
  readonly #takenIds = new Set<string>();
  readonly #attempts = new Map<string, number>();
  /** For a result that is a repeat, or that names its call by the id seen in a request. */
  readonly #latestById = new Map<string, Call>();
  /** The calls with no result that are not yet overdue. */
  #awaited: Call[] = [];

  constructor(path: readonly Node[], codec: Codec) {
    this.#codec = codec;
    this.#hasSummary = path.some(({ compacted_count }) => compacted_count > 0);
    for (const node of path.filter((node) => isInFormat(node, codec.format))) {
      for (const block of node.content) if (block.type === "tool_use") this.#takenIds.add(block.id);
    }
    const pairing = startPairing<Call>();
    const newCall = ({ id }: ToolUse): Call => ({ id, isOwn: false, isOverdue: false });
    for (const node of path) {
      const isSameReply = continuesReply(pairing, node) && !codec.accepts.oneMessageReplies;
      const { content, calls } = stepPairing(pairing, node, newCall);
      this.#placeResults(node, content, calls);
      this.#markOverdue(node, isSameReply);
      for (const [block, call] of calls) {
        if (block.type === "tool_use" && node.role === "assistant") {
          this.#addCall(block, call, node);
        }
      }
    }
  }

  #placeResults(node: Node, content: Block[], calls: Map<Block, Call>): void {
    const isPlain = content[0]?.type === "tool_result" && !node.content.includes(content[0]);
    let canStay = isInFormat(node, this.#codec.format) && !isPlain;
    const answered: Call[] = [];
    for (const block of content) {
      if (block.type !== "tool_result") continue;
      const call = calls.get(block) ?? this.#latestById.get(block.tool_use_id);
      // A summary has replaced its call. Without one, the provider may hold the call.
      if (!call && this.#hasSummary) canStay = false;
      if (!call) continue;
      const isRepeatOfOwn = call.isOwn && (call.result === "in place" || answered.includes(call));
      const isNext = !call.result && !call.isOverdue && call.id === block.tool_use_id;
      canStay &&= isNext || isRepeatOfOwn;
      if (call.result) continue;
      call.result = block;
      answered.push(call);
    }
    if (isPlain && answered.length > 0) this.plainResults.add(node);
    if (!canStay) return;
    this.asGiven.add(node);
    for (const call of answered) call.result = "in place";
  }

  /** A message that goes on past a call makes it overdue. */
  #markOverdue(node: Node, isSameReply: boolean): void {
    if (this.#awaited.length === 0 || this.plainResults.has(node)) return;
    const others = node.content.filter(({ type }) => type !== "tool_result");
    if (others.length === 0 && !givesUpCalls(node)) return;
    // What an SDK puts among the results, such as an approval, is no step past the calls.
    const isAmongResults = node.role === "tool_result" &&
      !others.some(({ type }) => /^(text|image|document)$/.test(type));
    const { pairsCallsItself } = this.#codec;
    const canWait = this.asGiven.has(node) && (pairsCallsItself || isSameReply || isAmongResults);
    for (const call of this.#awaited) {
      call.isOverdue = !call.isOwn || !canWait;
      call.isGivenUp ||= !pairsCallsItself && givesUpCalls(node);
    }
    this.#awaited = this.#awaited.filter(({ isOverdue, result }) => !isOverdue && !result);
  }

  #addCall(block: ToolUse, call: Call, node: Node): void {
    call.isOwn = this.asGiven.has(node);
    call.isCut = !(call.isOwn && this.#codec.pairsCallsItself) && isCutShort(block, node);
    if (!call.isOwn) call.id = this.#freeId(block.id);
    this.calls.set(block, call);
    this.#awaited.push(call);
    this.#latestById.set(block.id, call).set(call.id, call);
  }

  /** An id that the provider takes and no other call has. It stays the same as the path grows. */
  #freeId(stored: string): string {
    let id = stored.replace(/[^\w-]/g, "_");
    while (!id || id.length > this.#codec.accepts.callIdLength || this.#takenIds.has(id)) {
      const attempt = (this.#attempts.get(stored) ?? 0) + 1;
      this.#attempts.set(stored, attempt);
      id = `call_${hashText(`${stored} ${attempt}`).toString(36)}`;
    }
    this.#takenIds.add(id);
    return id;
  }
}
