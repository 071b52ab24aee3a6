/** Blocks of five hours, which is how subscriptions count their allowance. */
import { formatUtc, HOUR, MINUTE } from "../../base/time.ts";
import { roundCost } from "../../events/content.ts";
import type { Reply } from "./each_reply.ts";
import { addTo, noTotals, tokensIn } from "./totals.ts";

/** The block that has not ended yet. Its rates are those from its first reply until now. */
export type OpenBlock = {
  start: string;
  end: string;
  tokens_per_minute: number;
  usd_per_hour: number;
  /** What the whole block comes to if it goes on at these rates. */
  projected_tokens: number;
  projected_usd: number;
  /** Whether some of its cost is an estimate. */
  estimated: boolean;
};

const BLOCK = 5 * HOUR;
// Rates are taken over at least this long, or a single reply would project a huge total.
const SHORTEST_SAMPLE = 10 * MINUTE;

/**
 * For the start of each hour that has a reply, the start of its block. A block begins at the full
 * UTC hour of its first reply, whichever tool that is from.
 */
export function blockStarts(replies: Iterable<Reply<unknown>>): Map<number, number> {
  const hours = new Set<number>();
  for (const { time } of replies) if (time > 0) hours.add(hourOf(time));
  const starts = new Map<number, number>();
  let start = -Infinity;
  for (const hour of [...hours].sort((a, b) => a - b)) {
    if (hour >= start + BLOCK) start = hour;
    starts.set(hour, start);
  }
  return starts;
}

export function hourOf(time: number): number {
  return Math.floor(time / HOUR) * HOUR;
}

export function openBlock(
  replies: Iterable<Reply<unknown>>,
  starts: ReadonlyMap<number, number>,
  now: number,
): OpenBlock | null {
  const start = [...starts.values()].find((start) => start <= now && now < start + BLOCK);
  if (start === undefined) return null;
  const end = start + BLOCK;
  const totals = noTotals();
  let first = now;
  for (const reply of replies) {
    if (reply.time < start || reply.time >= end) continue;
    first = Math.min(first, reply.time);
    addTo(totals, reply);
  }
  const elapsed = Math.max(now - first, SHORTEST_SAMPLE);
  const growth = 1 + (end - now) / elapsed;
  const tokens = tokensIn(totals);
  const spent = (totals.cost_usd ?? 0) + totals.estimated_usd;
  return {
    start: formatUtc(start),
    end: formatUtc(end),
    tokens_per_minute: Math.round(tokens * MINUTE / elapsed),
    usd_per_hour: roundCost(spent * HOUR / elapsed),
    projected_tokens: Math.round(tokens * growth),
    projected_usd: roundCost(spent * growth),
    estimated: totals.estimated_usd > 0,
  };
}
