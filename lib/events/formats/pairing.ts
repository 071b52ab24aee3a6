/** Finds the result of each tool call on a path, and the messages that can stay as they were given. */
import { hashText } from "../../base/hash.ts";
import type { Node } from "../tree.ts";
import type { Block } from "../types.ts";
import type { ToolResult } from "./blocks.ts";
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
  /** "in place" for a result in a message that stays as it was given. */
  result?: Pick<ToolResult, "content" | "is_error"> | "in place";
}

export class Pairing {
  /** Each call, by its block. */
  readonly calls = new Map<Block, Call>();
  /** The messages that go into the request unchanged. */
  readonly asGiven = new Set<Node>();
  /** The results that were stored as plain text, with no call's id, and found a call. */
  readonly plainResults = new Set<Node>();

  readonly #codec: Codec;
  readonly #takenIds = new Set<string>();
  readonly #attempts = new Map<string, number>();
  /** The calls that a result may name: by the stored id, or by the one seen in a request. */
  readonly #named = new Map<string, Call[]>();
  /** The calls since the latest prompt that have no result, oldest first. */
  #sincePrompt: Call[] = [];
  /** The calls with no result that are not yet overdue. */
  #awaited: Call[] = [];

  constructor(path: readonly Node[], codec: Codec) {
    this.#codec = codec;
    for (const node of path.filter((node) => isInFormat(node, codec.format))) {
      for (const block of node.content) if (block.type === "tool_use") this.#takenIds.add(block.id);
    }
    for (const node of path) {
      this.#addResults(node);
      this.#addPlainResult(node);
      this.#markOverdue(node);
      if (node.role === "assistant") this.#addCalls(node);
    }
  }

  #addResults(node: Node): void {
    let canStay = isInFormat(node, this.#codec.format);
    const answered: Call[] = [];
    for (const block of node.content) {
      if (block.type !== "tool_result") continue;
      const named = this.#named.get(block.tool_use_id) ?? [];
      const call = named.find(({ result }) => !result) ?? named.at(-1);
      if (!call) continue;
      const isRepeatOfOwn = call.isOwn && (call.result === "in place" || answered.includes(call));
      const isNext = !call.result && !call.isOverdue && call.id === block.tool_use_id;
      canStay &&= isNext || isRepeatOfOwn;
      if (call.result) continue;
      call.result = block;
      answered.push(call);
    }
    if (!canStay) return;
    this.asGiven.add(node);
    for (const call of answered) call.result = "in place";
  }

  /** A result that names no call answers the oldest. */
  #addPlainResult(node: Node): void {
    this.#sincePrompt = node.role === "user"
      ? []
      : this.#sincePrompt.filter(({ result }) => !result);
    if (node.role !== "tool_result" || this.asGiven.has(node) || this.#sincePrompt.length === 0) {
      return;
    }
    const types = node.content.map(({ type }) => type);
    if (types.includes("tool_result") || !types.includes("text")) return;
    this.#sincePrompt[0].result = { content: node.content };
    this.plainResults.add(node);
  }

  /** A message that goes on past a call makes it overdue, unless both stay as they were given. */
  #markOverdue(node: Node): void {
    const goesOn = !this.plainResults.has(node) &&
      node.content.some(({ type }) => type !== "tool_result");
    if (!goesOn) return;
    for (const call of this.#awaited) call.isOverdue = !call.isOwn || !this.asGiven.has(node);
    this.#awaited = this.#awaited.filter(({ isOverdue, result }) => !isOverdue && !result);
  }

  #addCalls(node: Node): void {
    const isOwn = this.asGiven.has(node);
    const inThisReply = new Set<string>();
    for (const block of node.content) {
      if (block.type !== "tool_use") continue;
      const call = { id: isOwn ? block.id : this.#freeId(block.id), isOwn, isOverdue: false };
      this.calls.set(block, call);
      this.#sincePrompt.push(call);
      this.#awaited.push(call);
      // Some servers give every call the same id. It then names the latest reply's calls, in order.
      for (const id of new Set([block.id, call.id])) {
        if (inThisReply.has(id)) this.#named.get(id)!.push(call);
        else this.#named.set(id, [call]);
        inThisReply.add(id);
      }
    }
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
