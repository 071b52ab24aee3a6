/**
 * Every request has a telemetry record, and most also have a reply with the same counts. Those that
 * have none, such as a tool's own request, count too.
 */
import { asCount, asFields, asText, type Fields } from "../../base/json.ts";
import { promptTokens, usageOfPrompt } from "../../events/content.ts";
import type { EventOf, Role, Usage } from "../../events/types.ts";
import type { RecordContext } from "../decoder.ts";

export interface Ledger {
  provider?: string;
  /** The requests whose reply may be still to come. */
  requests: { event: EventOf<"usage">; isCounted: boolean }[];
  /** The prompt's size in the latest reply, if its telemetry has not come. */
  unreported?: number;
}

type Context = RecordContext<{ ledger: Ledger; role?: Role }> & { fields: Fields };

const MAX_REQUESTS = 20;

/** A side request is known to have no reply in this log. */
export function countRequest(record: Context, counts: Fields, isSideRequest: boolean): void {
  const { state: { ledger, role }, emit, id } = record;
  const usage = usageOf(
    counts.input_token_count,
    counts.cached_content_token_count,
    counts.output_token_count,
    counts.total_token_count,
  );
  const event = usageEvent(record, id, asText(counts.model), usage);
  if (isSideRequest) return emit(event);
  const { unreported } = ledger;
  ledger.unreported = undefined;
  if (unreported === promptTokens(usage)) return;
  if (ledger.requests.length >= MAX_REQUESTS) closeRequests(record);
  // A request right after a reply is seldom for another, and the log may end with it.
  const isCounted = role === "assistant";
  if (isCounted) emit({ ...event, side_request: true });
  ledger.requests.push({ event, isCounted });
}

export function countReply(record: Context, model: string): void {
  const { fields, state: { ledger }, emit, id } = record;
  const used = asFields(fields.usageMetadata);
  const usage = usageOf(
    used.promptTokenCount,
    used.cachedContentTokenCount,
    used.candidatesTokenCount,
    used.totalTokenCount,
  );
  const prompt = promptTokens(usage);
  const own = ledger.requests.findLast(({ event }) => promptTokens(event.usage) === prompt) ??
    ledger.requests.findLast(({ isCounted }) => !isCounted);
  ledger.requests = ledger.requests.filter((request) => request !== own);
  closeRequests(record);
  if (!own) ledger.unreported = prompt;
  // Under one name, the two count once.
  emit(usageEvent(record, own?.isCounted ? own.event.reply : id, model, usage));
}

/** Counts the requests that have had no reply, and now will not. */
export function closeRequests({ state: { ledger }, emit }: Context): void {
  for (const { event, isCounted } of ledger.requests) {
    if (!isCounted) emit({ ...event, side_request: true });
  }
  ledger.requests = [];
  ledger.unreported = undefined;
}

/** Providers differ in whether the output includes reasoning, but the total always does. */
function usageOf(prompt: unknown, cached: unknown, output: unknown, total: unknown): Usage {
  return usageOfPrompt(prompt, Math.max(asCount(total) - asCount(prompt), asCount(output)), cached);
}

function usageEvent(
  { fields, state: { ledger: { provider } }, time }: Context,
  reply: string,
  model: string,
  usage: Usage,
): EventOf<"usage"> {
  return { type: "usage", time, reply, model, provider, usage, copied: !!fields.forkedFrom };
}
