/**
 * New versions log each request's tokens. Older ones log only each reply's output, and totals when
 * the process exits. A run is one process's part of the log, so one log can have both kinds.
 */
import { asCount, asFields, asText, type Fields } from "../../base/json.ts";
import { noUsage, promptTokens, usageOfPrompt, usageSince } from "../../events/content.ts";
import type { EventOf, Usage } from "../../events/types.ts";
import type { CopilotRecord, Ledger, Total } from "./state.ts";

// No model charges its rate for long prompts below this size.
const SHORT_PROMPT_TOKENS = 128_000;
const MAX_SHARES = 10_000;

/** Forgets the last run's replies, since what a killed process spent is in no later totals. */
export function startRun(ledger: Ledger): void {
  if (ledger.itemized) ledger.itemized = "earlier";
  ledger.pending = undefined;
  ledger.replies = 0;
  ledger.output = [];
}

export function countRequest(record: CopilotRecord): void {
  const { data, state: { ledger }, emit } = record;
  const counts = asFields(data.usage);
  const provider = asText(counts.modelProvider);
  ledger.itemized = "this run";
  ledger.pending = usageEvent(record, asText(counts.model), usageIn(counts));
  if (provider && provider !== "other") ledger.pending.provider = provider;
  emit({ ...ledger.pending, before_reply: true });
}

export function countReply(record: CopilotRecord): void {
  const { state, emit } = record;
  const { ledger } = state;
  if (ledger.pending) emit(ledger.pending);
  ledger.pending = undefined;
  const model = state.agent ? asText(record.data.model) : state.model;
  const output = tallyReply(record, model, state.agent !== "");
  if (output > 0) emit(usageEvent(record, model, { ...noUsage(), output }));
}

/** A subagent counts its own tokens, but its parent's totals include them. */
export function tallySubagent(type: string, record: CopilotRecord): void {
  if (type === "session.usage_record") record.state.ledger.itemized = "this run";
  else if (type === "assistant.message") tallyReply(record, asText(record.data.model), true);
}

/** Enters a reply in the ledger, and returns the output tokens that are to be counted now. */
function tallyReply(record: CopilotRecord, model: string, isSubagent: boolean): number {
  const { data, state: { ledger } } = record;
  if (ledger.itemized === "this run") return 0;
  if (asCount(data.chunkIndex) === 0) {
    ledger.replies++;
    noteMissing(record, 1);
  }
  // A subagent often has another model than its parent, and only the totals may say which.
  if (isSubagent && !model) return 0;
  const tokens = asCount(data.outputTokens);
  const counted = ledger.output.find((other) => other.model === model);
  if (counted) counted.tokens += tokens;
  else ledger.output.push({ model, tokens });
  return tokens;
}

/** Until the totals come, these replies have no input. The parent answers for its subagents. */
function noteMissing({ state, emit, time }: CopilotRecord, replies: number): void {
  if (replies !== 0 && !state.agent) emit({ type: "tokens_missing", time, replies });
}

/** The totals at an exit leave out a compaction's tokens, so these always count. */
export function countCompaction(record: CopilotRecord): void {
  const used = asFields(record.data.compactionTokensUsed);
  const { input, output, cachedInput } = used;
  const older = { inputTokens: input, outputTokens: output, cacheReadTokens: cachedInput };
  const counts = input === undefined ? used : older;
  record.emit(usageEvent(record, asText(used.model), usageIn(counts)));
}

/** Counts what the totals have beyond what was counted already. */
export function countShutdown(record: CopilotRecord): void {
  const { data, state: { ledger }, emit } = record;
  const totals = Object.entries(asFields(data.modelMetrics)).map(([model, metrics]): Total => ({
    model,
    requests: asCount(asFields(asFields(metrics).requests).count),
    usage: usageIn(asFields(asFields(metrics).usage)),
  }));
  if (totals.length === 0) return;
  const isCounted = ledger.itemized === "this run" || (ledger.itemized && ledger.replies === 0);
  const uncounted = isCounted ? [] : withoutOutput(ofThisRun(totals, ledger), ledger);
  for (const total of uncounted) {
    for (const [share, usage] of splitEvenly(total).entries()) {
      emit(usageEvent(record, total.model, usage, ` ${total.model} ${share}`));
    }
  }
  noteMissing(record, -ledger.replies);
  ledger.totals = totals;
  ledger.replies = 0;
  ledger.output = [];
}

/** Some versions carry their totals over a resume and some start again. The replies tell which. */
function ofThisRun(totals: Total[], { totals: earlier, replies }: Ledger): Total[] {
  const requests = (some: Total[]): number => some.reduce((sum, one) => sum + one.requests, 0);
  const grew = earlier.every((before) => {
    const now = totals.find(({ model }) => model === before.model);
    return now && now.requests >= before.requests && now.usage.output >= before.usage.output;
  });
  // Whichever guess gives a number of requests nearer to that of this run's replies is taken.
  const errorIfRestarted = Math.abs(requests(totals) - replies);
  const errorIfCarried = Math.abs(requests(totals) - replies - requests(earlier));
  if (!grew || errorIfRestarted < errorIfCarried) return totals;
  return totals.map((now) => {
    const before = earlier.find(({ model }) => model === now.model);
    if (!before) return now;
    const usage = usageSince(before.usage, now.usage);
    return { model: now.model, requests: now.requests - before.requests, usage };
  });
}

/** Subtracts the output that the replies counted: from their own model first, then from any. */
function withoutOutput(totals: Total[], { output }: Ledger): Total[] {
  const rest = totals.map((total) => ({ ...total, usage: { ...total.usage } }));
  const counted = output.map((one) => ({ ...one }));
  for (const anyModel of [false, true]) {
    for (const replies of counted) {
      for (const { usage } of rest.filter(({ model }) => anyModel || model === replies.model)) {
        const taken = Math.min(usage.output, replies.tokens);
        usage.output -= taken;
        replies.tokens -= taken;
      }
    }
  }
  return rest;
}

/** Splits a run's total, which would otherwise be priced as one very long prompt. */
function splitEvenly({ requests, usage }: Total): Usage[] {
  const needed = Math.ceil(promptTokens(usage) / SHORT_PROMPT_TOKENS);
  const length = Math.max(1, Math.min(needed, requests, MAX_SHARES));
  return Array.from({ length }, (_, share) => ({
    input: Math.floor((usage.input + share) / length),
    output: Math.floor((usage.output + share) / length),
    cache_read: Math.floor((usage.cache_read + share) / length),
    cache_write: Math.floor((usage.cache_write + share) / length),
  }));
}

function usageIn({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Fields): Usage {
  return usageOfPrompt(inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens);
}

/** A fork's copy of a record keeps its id and its time, so those two identify the reply. */
function usageEvent(
  record: CopilotRecord,
  model: string,
  usage: Usage,
  suffix = "",
): EventOf<"usage"> {
  const { id, time, state } = record;
  const reply = `${id || state.session} ${time}${suffix}`;
  return { type: "usage", time, reply, model: model || state.model, usage, copied: state.copied };
}
