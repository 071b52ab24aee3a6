/** What Anthropic bills for a reply, whether that is in a response or in Claude Code's log. */
import { asCount, asFields, asList, asText, type Fields } from "../../base/json.ts";
import type { EventOf, SideRequest, Usage } from "../types.ts";
import type { Billing } from "./codec.ts";

/** The steps of a reply that its own counts leave out. */
const BILLED_APART = new Set<unknown>(["advisor_message", "compaction"]);
const CLOUDS = new Map([["msg_bdrk_", "amazon-bedrock"], ["msg_vrtx_", "google-vertex"]]);

export function anthropicBilling({ id, usage }: Fields): Billing & { usage: Usage } {
  const counts = asFields(usage);
  let apart: SideRequest[] | undefined;
  for (const item of asList(counts.iterations)) {
    const step = asFields(item);
    if (!BILLED_APART.has(step.type)) continue;
    (apart ??= []).push({ model: asText(step.model) || undefined, usage: tokensIn(step) });
  }
  return {
    usage: tokensIn(counts),
    tier: unusual(counts.speed) ?? unusual(counts.service_tier),
    provider: CLOUDS.get(asText(id).slice(0, "msg_bdrk_".length)),
    side_requests: apart,
  };
}

/** The same as events, for a source. The first is the reply's own. */
export function anthropicUsageEvents(message: Fields, time: string): EventOf<"usage">[] {
  const { usage, tier, provider, side_requests } = anthropicBilling(message);
  const id = asText(message.id);
  const model = asText(message.model);
  const events = [usageEvent(time, id, model, usage, provider)];
  events[0].tier = tier;
  side_requests?.forEach((request, at) => {
    const reply = id && `${id}/${at + 1}`;
    const event = usageEvent(time, reply, request.model ?? model, request.usage, provider);
    events.push({ ...event, side_request: true });
  });
  return events;
}

function usageEvent(
  time: string,
  reply: string,
  model: string,
  { input, output, cache_read, cache_write, cache_write_1h = 0 }: Usage,
  provider: string | undefined,
): EventOf<"usage"> {
  const usage = { input, output, cache_read, cache_write };
  return { type: "usage", time, reply, model, usage, cache_write_1h, copied: false, provider };
}

function tokensIn(usage: Fields): Usage {
  return {
    input: asCount(usage.input_tokens),
    output: asCount(usage.output_tokens),
    cache_read: asCount(usage.cache_read_input_tokens),
    cache_write: asCount(usage.cache_creation_input_tokens),
    cache_write_1h: asCount(asFields(usage.cache_creation).ephemeral_1h_input_tokens) || undefined,
  };
}

function unusual(tier: unknown): string | undefined {
  return tier === "standard" ? undefined : asText(tier) || undefined;
}
