/** Where a compaction cuts a path: the index of the first message that it keeps. */
import { InputError } from "../base/errors.ts";
import { checkCount, quote } from "../base/text.ts";
import { answeredIdsIn, callIdsIn } from "../events/content.ts";
import { leadingSystemCount, type Node } from "../events/tree.ts";
import { wholeNodeId } from "./node_ids.ts";
import { estimateTokens } from "./tokens.ts";

/** Where to cut. By default before the last user message, or failing that the last tool step. */
export type CutOptions = {
  /** Keeps as many of the latest steps as fit in about this many tokens, and always the last. */
  keepTokens?: number;
  /** Keeps this node and all after it. The start of its id will do. */
  before?: string;
};

interface Cut {
  /** The index of the first message that is kept. */
  at: number;
  /** The calls before the cut that never had a result. */
  unanswered: Set<string>;
}

/** How the tool calls of a path pair with their results. Every number is an index in the path. */
interface Pairing {
  /** The messages before which a cut would separate a call from its result. */
  insideSteps: Set<number>;
  /** The messages that are results. */
  results: Set<number>;
  /** Where each call without a result was made, by its id. */
  open: Map<string, number>;
}

/** Gives nothing if there is nothing new to summarise. */
export function chooseCut(
  path: readonly Node[],
  { keepTokens, before }: CutOptions,
): Cut | undefined {
  if (keepTokens !== undefined && before !== undefined) {
    throw new InputError("Cannot compact both to a size and before a node: choose one");
  }
  const { insideSteps, results, open } = pairingOf(path);
  // A reply may be several messages, such as its reasoning and then its calls, which go together.
  const continuesReply = (at: number): boolean =>
    path[at].role === "assistant" && isReply(path[at - 1]);
  const cuts = [...path.keys()].filter((at) =>
    !insideSteps.has(at) && !results.has(at) && !continuesReply(at)
  );
  // A cut has to replace at least one message besides an earlier summary.
  const start = leadingSystemCount(path);
  const startsWithSummary = path[start]?.compacted_count > 0;
  const earliest = start + (startsWithSummary ? 2 : 1);

  let at: number | undefined;
  if (before !== undefined) {
    at = cutBefore(path, before, cuts);
  } else if (keepTokens !== undefined) {
    at = cutToFit(path, checkCount(keepTokens, "tokens to keep"), cuts);
  } else {
    const useful = cuts.filter((cut) => cut >= earliest);
    at = useful.findLast((cut) => path[cut].role === "user") ??
      useful.findLast((cut) => results.has(cut - 1));
  }
  if (at === undefined || at < earliest) return undefined;
  const unanswered = [...open.keys()].filter((id) => open.get(id)! < at);
  return { at, unanswered: new Set(unanswered) };
}

function isReply(node: Node | undefined): boolean {
  return node?.role === "assistant" && node.compacted_count === 0;
}

function cutBefore(path: readonly Node[], node: string, cuts: readonly number[]): number {
  const action = `Cannot compact before ${quote(node)}`;
  const ids = path.map(({ id }) => id);
  const at = ids.indexOf(wholeNodeId(node, ids, { action, place: "the active path" }));
  if (cuts.includes(at)) return at;
  const earlier = path[cuts.findLast((cut) => cut < at) ?? 0].id;
  throw new InputError(
    `${action}: that is in the middle of a tool step or a reply, which begins at ${earlier}`,
  );
}

function cutToFit(
  path: readonly Node[],
  keepTokens: number,
  cuts: readonly number[],
): number | undefined {
  let start = path.length;
  for (let room = keepTokens; start > 0; start--) {
    room -= estimateTokens(path[start - 1]);
    if (room < 0) break;
  }
  if (start <= leadingSystemCount(path)) return undefined;
  return cuts.find((cut) => cut >= start) ?? cuts.at(-1);
}

function pairingOf(path: readonly Node[]): Pairing {
  const open = new Map<string, number>();
  const results = new Set<number>();
  // For each message, the index of the last result to its calls.
  const stepEnds = path.map(() => 0);
  for (const [at, { role, content }] of path.entries()) {
    for (const id of callIdsIn(content)) open.set(id, at);
    const answered = answeredIdsIn(content);
    if (role !== "tool_result" && answered.length === 0) continue;
    results.add(at);
    // A result that names no call answers the oldest.
    const [oldest] = open.keys();
    for (const id of answered.length > 0 ? answered : [oldest]) {
      const calledAt = open.get(id);
      if (calledAt !== undefined) stepEnds[calledAt] = at;
      open.delete(id);
    }
  }
  // The latest reply's open calls may yet be answered. Older ones were given up.
  let latestReply = path.findLastIndex(({ role }) => role === "assistant");
  while (isReply(path[latestReply - 1])) latestReply--;
  for (const at of open.values()) {
    if (at >= latestReply) stepEnds[at] = path.length;
  }

  const insideSteps = new Set<number>();
  let stepEnd = -1;
  for (const at of path.keys()) {
    if (at <= stepEnd) insideSteps.add(at);
    stepEnd = Math.max(stepEnd, stepEnds[at]);
  }
  return { insideSteps, results, open };
}
