/** The places in a log that count tokens. */
import { asAmount, asCount, asFields, asList, asText, type Fields } from "../../base/json.ts";
import { anthropicUsage } from "../../events/formats/anthropic.ts";
import type { EventOf } from "../../events/types.ts";
import type { ClaudeRecord } from "./state.ts";

/** The steps of a reply that its own counts leave out. */
const BILLED_APART = new Set<unknown>(["advisor_message", "compaction"]);
const CLOUDS = new Map([["msg_bdrk_", "amazon-bedrock"], ["msg_vrtx_", "google-vertex"]]);

export function emitReplyUsage({ fields, time, emit }: ClaudeRecord): void {
  // `session_id` also goes stale after /clear, so on its own it only breaks a tie between files.
  const copied = isMadeElsewhere(fields) || isOtherSession(fields.session_id, fields);
  for (const usage of usageIn(asFields(fields.message), time)) {
    usage.copied = copied;
    emit(usage);
  }
}

/** Some versions echo a subagent's replies as progress. Its own log, if there is one, counts first. */
export function emitEchoedUsage({ fields, time, emit }: ClaudeRecord): void {
  const message = asFields(asFields(asFields(fields.data).message).message);
  if (message.usage === undefined || !message.id) return;
  for (const usage of usageIn(message, time)) emit({ ...usage, copied: true, side_request: true });
}

/** Claude Code's own running totals of tokens and cost, from which a price can be worked out. */
export function emitReckonings({ fields, time, emit }: ClaudeRecord): void {
  if (fields.hasUnknownModelCost === true) return;
  for (const [model, value] of Object.entries(asFields(fields.modelUsage))) {
    const totals = asFields(value);
    if (typeof totals.costUSD !== "number") continue;
    const usage = {
      input: asCount(totals.inputTokens),
      output: asCount(totals.outputTokens),
      cache_read: asCount(totals.cacheReadInputTokens),
      cache_write: asCount(totals.cacheCreationInputTokens),
      cache_write_1h: asCount(totals.cacheCreationEphemeral1hInputTokens),
      cost_usd: asAmount(totals.costUSD),
    };
    emit({ type: "reckoning", time, model, usage });
  }
}

/** Whether a fork copied this reply from its parent. */
export function isMadeElsewhere(fields: Fields): boolean {
  return isOtherSession(fields.requestSessionId, fields);
}

function isOtherSession(id: unknown, fields: Fields): boolean {
  return typeof id === "string" && id !== fields.sessionId;
}

function usageIn(message: Fields, time: string): EventOf<"usage">[] {
  const { speed, service_tier, iterations } = asFields(message.usage);
  const main = anthropicUsage(message, time);
  main.tier = unusual(speed) ?? unusual(service_tier);
  main.provider = CLOUDS.get(main.reply.slice(0, "msg_bdrk_".length));
  const all = [main];
  for (const step of asList(iterations).map(asFields)) {
    if (!BILLED_APART.has(step.type)) continue;
    const id = main.reply && `${main.reply}/${all.length}`;
    const apart = anthropicUsage({ id, model: step.model ?? main.model, usage: step }, time);
    all.push({ ...apart, provider: main.provider, side_request: true });
  }
  return all;
}

function unusual(tier: unknown): string | undefined {
  return tier === "standard" ? undefined : asText(tier) || undefined;
}
