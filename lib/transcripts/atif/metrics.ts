/** Tokens and costs, as ATIF counts them. */
import type { Fields } from "../../base/json.ts";
import { promptTokens } from "../../events/content.ts";
import type { Reply } from "../../history/usage/each_reply.ts";
import { totalsOf } from "../../history/usage/totals.ts";
import type { Branch } from "../branch.ts";
import type { Metrics } from "./types.ts";

/** ATIF's prompt tokens include those read from and written to a cache, unlike logbook's input. */
export function metricsOf(replies: readonly Reply<unknown>[]): Metrics {
  const totals = totalsOf(replies);
  const { output, cache_read, cache_write, cost_usd, estimated_usd } = totals;
  const extra = {
    ...cache_write > 0 && { cache_creation_input_tokens: Math.round(cache_write) },
    ...estimated_usd > 0 && { estimated_usd },
  };
  return {
    prompt_tokens: Math.round(promptTokens(totals)),
    completion_tokens: Math.round(output),
    cached_tokens: Math.round(cache_read),
    cost_usd: cost_usd ?? undefined,
    extra: Object.keys(extra).length > 0 ? extra : undefined,
  };
}

/** The totals are those of the steps. With `other_branches`, they make the session's cost. */
export function finalMetricsOf({ spent, replies }: Branch, total_steps: number): Fields {
  const inSteps = new Set([...replies.values()].flat());
  const others = spent.filter((reply) => !inSteps.has(reply));
  // A log that records no usage gets no totals, since 0 would say that it was free.
  const totals = inSteps.size > 0 ? metricsOf([...inSteps]) : undefined;
  return {
    total_prompt_tokens: totals?.prompt_tokens,
    total_completion_tokens: totals?.completion_tokens,
    total_cached_tokens: totals?.cached_tokens,
    total_cost_usd: totals?.cost_usd,
    total_steps,
    extra: {
      ...totals?.extra,
      unpriced: spent.some(({ cost }) => cost === undefined),
      other_branches: others.length > 0 ? metricsOf(others) : undefined,
    },
  };
}
