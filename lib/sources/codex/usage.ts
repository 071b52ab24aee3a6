/** Counts each reply once, from a record of its own or from running totals. */
import { asCount, asFields, asText, type Fields } from "../../base/json.ts";
import { hasTokens, promptTokens, usageOfPrompt, usageSince } from "../../events/content.ts";
import { openAiTier } from "../../events/formats/openai_usage.ts";
import type { Usage } from "../../events/types.ts";
import { sameWindows, windowsIn } from "./limits.ts";
import type { RolloutRecord } from "./state.ts";

/** The origin of every review, since a thread that echoes one does not name it. */
export const REVIEW_ORIGIN = "review";

/** Marks a reply as lacking its tokens, until the log turns out to give some. */
export function awaitCounts({ state, time, emit }: RolloutRecord): void {
  if (state.hasCounts || state.inheriting) return;
  state.uncounted = (state.uncounted ?? 0) + 1;
  emit({ type: "tokens_missing", time, replies: 1 });
}

export function decodeUsageRecord(record: RolloutRecord): void {
  const { payload, state } = record;
  const usage = usageOf(asFields(payload.usage));
  // The first of these may repeat a running total that came just before it.
  const isCounted = !state.hasUsageRecords && state.lastCounts === countsKey(usage);
  state.hasUsageRecords = true;
  if (!isCounted) addUsage(record, asText(payload.response_id), usage);
}

export function decodeTokenCount(record: RolloutRecord): void {
  const { payload, state } = record;
  decodeLimits(record);
  if (state.hasUsageRecords) return;
  const { total_token_usage, last_token_usage } = asFields(payload.info);
  if (total_token_usage) return decodeTotal(record, asFields(total_token_usage), last_token_usage);
  // The first versions give one reply's counts, with no `info` around them.
  addUsage(record, "", usageOf(asFields(last_token_usage ?? payload)));
}

/** The running total cannot be trusted as a sum, but each change in it marks one more reply. */
function decodeTotal(record: RolloutRecord, counts: Fields, last: unknown): void {
  const { state } = record;
  const sums = usageOf(counts);
  // A thread that is resumed in a later version repeats its total with more fields.
  const key = `${countsKey(sums)} ${sums.cache_read} ${asCount(counts.total_tokens)}`;
  if (key === state.total?.key || key === state.reviewTotal?.key) return;
  const kind = state.reviewing ? "reviewTotal" : "total";
  const usage = last ? usageOf(asFields(last)) : growth(state[kind]?.usage, sums);
  state[kind] = { key, usage: sums };
  state.lastCounts = countsKey(usage);
  const origin = state.reviewing ? REVIEW_ORIGIN : state.origin;
  addUsage(record, `${origin} ${key} ${state.lastCounts}`, usage);
}

/** A running total that fell has begun again from nothing. */
function growth(before: Usage | undefined, after: Usage): Usage {
  if (!before || after.output < before.output) return after;
  return promptTokens(after) < promptTokens(before) ? after : usageSince(before, after);
}

function decodeLimits({ payload, state, time, emit }: RolloutRecord): void {
  // A copy has the time of its copying, so its limits would pass for new.
  if (state.inheriting || !payload.rate_limits) return;
  const windows = windowsIn(asFields(payload.rate_limits), time);
  if (windows.length === 0 || sameWindows(windows, state.limits ?? [])) return;
  state.limits = windows;
  emit({ type: "limits", time, windows });
}

function usageOf(counts: Fields): Usage {
  const { input_tokens, output_tokens, cached_input_tokens, cache_write_input_tokens } = counts;
  return usageOfPrompt(input_tokens, output_tokens, cached_input_tokens, cache_write_input_tokens);
}

function countsKey(usage: Usage): string {
  return `${promptTokens(usage)} ${usage.output}`;
}

function addUsage(
  { payload, state, time, emit }: RolloutRecord,
  reply: string,
  usage: Usage,
): void {
  if (!hasTokens(usage)) return;
  if (state.uncounted) emit({ type: "tokens_missing", time, replies: -state.uncounted });
  state.uncounted = undefined;
  state.hasCounts = true;
  emit({
    type: "usage",
    time,
    reply,
    model: asText(payload.model) || state.model,
    usage,
    copied: state.inheriting || !!state.reviewing,
    provider: state.provider || undefined,
    tier: payload.service_tier ? openAiTier(payload.service_tier) : state.tier,
  });
}
