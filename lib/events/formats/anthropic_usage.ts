/** What Anthropic bills for a reply, whether that is in a response or in Claude Code's log. */
import { asCount, asFields, asList, asText, type Fields } from "../../base/json.ts";
import type { EventOf, SideRequest, Usage } from "../types.ts";
import type { Billing } from "./codec.ts";

/** The steps of a reply that its own counts leave out. */
const BILLED_APART = new Set<unknown>(["advisor_message", "compaction"]);
const CLOUDS = new Map([["msg_bdrk_", "amazon-bedrock"], ["msg_vrtx_", "google-vertex"]]);

export function anthropicBilling({ id, usage }: Fields): Billing & { usage: Usage } {
  const { speed, service_tier, iterations } = asFields(usage);
  const apart = asList(iterations).map(asFields).filter(({ type }) => BILLED_APART.has(type))
    .map((step): SideRequest => ({
      model: asText(step.model) || undefined,
      usage: tokensIn(step),
    }));
  return {
    usage: tokensIn(asFields(usage)),
    tier: unusual(speed) ?? unusual(service_tier),
    provider: CLOUDS.get(asText(id).slice(0, "msg_bdrk_".length)),
    side_requests: apart.length > 0 ? apart : undefined,
  };
}

/** The same as events, for a source. The first is the reply's own. */
export function anthropicUsageEvents(message: Fields, time: string): EventOf<"usage">[] {
  const { usage, tier, provider, side_requests = [] } = anthropicBilling(message);
  const id = asText(message.id);
  const eventOf = (
    reply: string,
    { model = asText(message.model), usage: { cache_write_1h = 0, ...usage } }: SideRequest,
  ): EventOf<"usage"> => (
    { type: "usage", time, reply, model, usage, cache_write_1h, copied: false, provider }
  );
  const main = eventOf(id, { usage });
  main.tier = tier;
  const apart = side_requests.map((request, at) => (
    { ...eventOf(id && `${id}/${at + 1}`, request), side_request: true }
  ));
  return [main, ...apart];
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
