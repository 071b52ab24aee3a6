/** Which turn each reply belongs to, and which replies rewrote the prompt cache. */
import { promptTokens, roundCost } from "../../events/content.ts";
import type { Reply } from "./each_reply.ts";
import type { Turn, TurnUsage } from "./turns.ts";

const BEFORE_ALL: Turn = { number: 0, time: null, node: null, prompt: "", checks: [] };

/** Gives a look-up. A subagent's reply counts for the turn that was going on at its time. */
export function turnFinder(turns: readonly Turn[]): (reply: Reply<unknown>) => Turn {
  const byCheck = new Map<number, Turn>();
  // A record that is written again later stays with its first turn.
  for (const turn of turns.toReversed()) {
    for (const check of turn.checks) byCheck.set(check, turn);
  }
  return ({ check, time }) =>
    byCheck.get(check) ?? turns.findLast((turn) => Date.parse(turn.time ?? "") <= time) ??
      BEFORE_ALL;
}

export class TurnCounter {
  readonly turnOf: (reply: Reply<unknown>) => Turn;
  readonly #rewrites: Set<number>;

  constructor(turns: readonly Turn[], replies: Iterable<Reply<unknown>>) {
    this.turnOf = turnFinder(turns);
    this.#rewrites = rewritesAmong(replies);
  }

  add(sum: TurnUsage | undefined, reply: Reply<unknown>): TurnUsage {
    if (!sum) {
      const { checks: _, ...turn } = this.turnOf(reply);
      sum = { ...turn, replies: 0, cache_rewrites: 0, rewrites_usd: 0 };
    }
    sum.replies++;
    if (!this.#rewrites.has(reply.check)) return sum;
    sum.cache_rewrites++;
    sum.rewrites_usd = roundCost(sum.rewrites_usd + (reply.cost ?? reply.estimate));
    return sum;
  }
}

/** The `check` of each reply that rewrote the cache. A session's first reply has none to lose. */
function rewritesAmong(replies: Iterable<Reply<unknown>>): Set<number> {
  const inOrder = Array.from(replies, (reply) => ({ ...reply, usage: { ...reply.usage } }))
    .sort((a, b) => a.time - b.time);
  const contexts = new Map<unknown, number>();
  const rewrites = new Set<number>();
  for (const { session, usage, check } of inOrder) {
    const hasLostCache = usage.cache_read < (contexts.get(session) ?? 0) / 2;
    if (hasLostCache && usage.cache_write > usage.cache_read) rewrites.add(check);
    contexts.set(session, promptTokens(usage));
  }
  return rewrites;
}
