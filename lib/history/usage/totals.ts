import { noUsage, roundCost, sumAmounts } from "../../events/content.ts";
import type { Usage, UsageTotals } from "../../events/types.ts";

export function noTotals(): UsageTotals {
  return { ...noUsage(), cost_usd: null, estimated_usd: 0 };
}

type Spent = { usage: Omit<Usage, "cost_usd">; cost: number | undefined; estimate: number };

export function totalsOf(replies: Iterable<Spent>): UsageTotals {
  const sum = noTotals();
  for (const reply of replies) addTo(sum, reply);
  return rounded(sum);
}

export function addTo(sum: UsageTotals, { usage, cost, estimate }: Spent): void {
  sum.input += usage.input;
  sum.output += usage.output;
  sum.cache_read += usage.cache_read;
  sum.cache_write += usage.cache_write;
  if (cost !== undefined) sum.cost_usd = sumAmounts(sum.cost_usd ?? 0, cost);
  if (estimate > 0) sum.estimated_usd = sumAmounts(sum.estimated_usd, estimate);
}

export function rounded(totals: UsageTotals): UsageTotals {
  const { cost_usd, estimated_usd } = totals;
  return {
    ...totals,
    cost_usd: cost_usd && roundCost(cost_usd),
    estimated_usd: roundCost(estimated_usd),
  };
}

export function tokensIn(
  { input, output, cache_read, cache_write }: Omit<Usage, "cost_usd">,
): number {
  return input + output + cache_read + cache_write;
}
