/** Tokens and costs, as ATIF counts them. */
import type { Fields } from "../../base/json.ts";
import { roundCost } from "../../events/content.ts";
import type { Branch, PricedUsage } from "../branch.ts";
import type { Metrics } from "./types.ts";

/** ATIF's prompt tokens include those read from and written to a cache, unlike logbook's input. */
export function metricsOf(usage: PricedUsage): Metrics {
  const { input, output, cache_read, cache_write, cost_usd, estimated_usd } = usage;
  const extra = {
    ...cache_write > 0 && { cache_creation_input_tokens: Math.round(cache_write) },
    ...estimated_usd > 0 && { estimated_usd: roundCost(estimated_usd) },
  };
  return {
    prompt_tokens: Math.round(input + cache_read + cache_write),
    completion_tokens: Math.round(output),
    cached_tokens: Math.round(cache_read),
    cost_usd: cost_usd && roundCost(cost_usd),
    extra: Object.keys(extra).length > 0 ? extra : undefined,
  };
}

export function finalMetricsOf(branch: Branch, total_steps: number): Fields {
  // A log that records no usage gets no totals, since 0 would say that it was free.
  const totals = branch.replies.size > 0 ? metricsOf(branch.usage) : undefined;
  return {
    total_prompt_tokens: totals?.prompt_tokens,
    total_completion_tokens: totals?.completion_tokens,
    total_cached_tokens: totals?.cached_tokens,
    total_cost_usd: totals?.cost_usd,
    total_steps,
    extra: {
      ...totals?.extra,
      unpriced: branch.unpriced,
      other_branches: branch.elsewhere ? metricsOf(branch.elsewhere) : undefined,
    },
  };
}
