/** Where a compaction cuts a path: the index of the first message that it keeps. */
import { InputError } from "../base/errors.ts";
import { checkCount, quote } from "../base/text.ts";
import { continuesReply, startPairing, stepPairing } from "../events/pairing.ts";
import { leadingSystemCount, type Node } from "../events/tree.ts";
import { wholeNodeId } from "./nodes.ts";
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
  /** A call before the cut has no result, and one could still come. */
  leavesCall: boolean;
}

/** The steps of a path. Every number is an index in the path. */
interface Steps {
  /** The messages before which a cut parts no reply, and no call from its result. */
  cuts: number[];
  /** For each result, the earliest message whose call it answers, or else itself. */
  results: Map<number, number>;
  /** The earliest message with a call that has no result. */
  firstUnanswered?: number;
}

/** Gives nothing if there is nothing new to summarise. */
export function chooseCut(
  path: readonly Node[],
  { keepTokens, before }: CutOptions,
): Cut | undefined {
  if (keepTokens !== undefined && before !== undefined) {
    throw new InputError("Cannot compact both to a size and before a node: choose one");
  }
  const { cuts, results, firstUnanswered = Infinity } = stepsOn(path);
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
  return { at, leavesCall: firstUnanswered < at };
}

/** Whether a result from the node `first` on answers a call before it. */
export function partsResultFromCall(path: readonly Node[], first: string): boolean {
  const cut = path.findLastIndex(({ id }) => id === first);
  return [...stepsOn(path).results].some(([at, calledAt]) => calledAt < cut && cut <= at);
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

function stepsOn(path: readonly Node[]): Steps {
  const pairing = startPairing<number>();
  const results = new Map<number, number>();
  const cuts: number[] = [];
  const keepTogetherFrom = (start: number): void => {
    while (cuts.at(-1)! > start) cuts.pop();
  };
  for (const [at, node] of path.entries()) {
    const isMoreOfReply = continuesReply(pairing, node);
    const { content, calls } = stepPairing(pairing, node, () => at);
    if (node.role === "tool_result" || content.some(({ type }) => type === "tool_result")) {
      results.set(at, [...calls.values()].reduce((a, b) => Math.min(a, b), at));
      keepTogetherFrom(results.get(at)!);
    } else if (!isMoreOfReply) cuts.push(at);
  }
  // The latest reply may yet get its results. To wait for an older one would keep all since then.
  const { unanswered, replies } = pairing;
  const awaited = unanswered.find(({ reply }) => reply === replies);
  if (awaited) keepTogetherFrom(awaited.call);
  return { cuts, results, firstUnanswered: unanswered[0]?.call };
}
