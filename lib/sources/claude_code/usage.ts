/** The places in a log that count tokens. */
import { asAmount, asCount, asFields, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { anthropicUsageEvents } from "../../events/formats/anthropic_usage.ts";
import { keyword } from "../../events/formats/blocks.ts";
import { noteCheckout } from "../decoder.ts";
import type { Emit } from "../source.ts";
import type { ClaudeRecord, State } from "./state.ts";

export const SYNTHETIC = "<synthetic>";

/** Counting tokens needs neither the tree nor the queue, which are most of the work. */
export function decodeUsage(fields: Fields, state: State, emit: Emit): void {
  const type = keyword(fields.type);
  const record = { fields, state, emit, time: toUtc(fields.timestamp), id: "" };
  noteDirectory(record);
  noteCheckout(state, fields.gitBranch, emit);
  if (type === "assistant" && isFromModel(fields)) emitReplyUsage(record);
  else if (type === "progress") emitEchoedUsage(record);
  else if (type === "cost-state") emitReckonings(record);
}

/** Claude Code writes errors and filler of its own as if the model had said them. */
function isFromModel(fields: Fields): boolean {
  return fields.isApiErrorMessage !== true && asFields(fields.message).model !== SYNTHETIC;
}

/** A session's directory is that of the first record which names one. */
export function noteDirectory({ fields, state, emit, time }: ClaudeRecord): void {
  if (state.cwd !== undefined || typeof fields.cwd !== "string") return;
  state.cwd = fields.cwd;
  const parent = state.chain.subagent ? asText(fields.sessionId) : undefined;
  emit({ type: "details", time, cwd: state.cwd, provider: "anthropic", parent });
}

export function emitReplyUsage({ fields, time, emit }: ClaudeRecord): void {
  // `session_id` also goes stale after /clear, so on its own it only breaks a tie between files.
  const copied = isMadeElsewhere(fields) || isOtherSession(fields.session_id, fields);
  for (const usage of anthropicUsageEvents(asFields(fields.message), time)) {
    usage.copied = copied;
    emit(usage);
  }
}

/** Some versions echo a subagent's replies as progress. Its own log, if there is one, counts first. */
export function emitEchoedUsage({ fields, time, emit }: ClaudeRecord): void {
  const message = asFields(asFields(asFields(fields.data).message).message);
  if (!message.usage || !message.id) return;
  for (const usage of anthropicUsageEvents(message, time)) {
    usage.copied = usage.side_request = true;
    emit(usage);
  }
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
