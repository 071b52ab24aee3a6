/** What is billed for a step of the AI SDK, whose own counts leave some of that to the provider's. */
import { asFields, type Fields } from "../../base/json.ts";
import { usageOfPrompt } from "../content.ts";
import { anthropicBilling } from "./anthropic_usage.ts";
import type { Billing } from "./codec.ts";
import { openAiTier } from "./openai_usage.ts";

export function aiSdkBilling({ usage: given, providerMetadata, response }: Fields): Billing {
  if (!given) return {};
  const { inputTokens, outputTokens, inputTokenDetails, cachedInputTokens, raw } = asFields(given);
  const { cacheReadTokens = cachedInputTokens, cacheWriteTokens } = asFields(inputTokenDetails);
  const usage = usageOfPrompt(inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens);
  const metadata = asFields(providerMetadata);
  const anthropic = anthropicBilling({
    id: asFields(response).id,
    usage: asFields(metadata.anthropic).usage ?? raw,
  });
  const tiers = Object.values(metadata).map((each) => openAiTier(asFields(each).serviceTier));
  return {
    ...anthropic,
    tier: anthropic.tier ?? tiers.find(Boolean),
    // The SDK adds some of the side requests to its counts, and Anthropic's own have none of them.
    usage: anthropic.side_requests
      ? anthropic.usage
      : { ...usage, cache_write_1h: anthropic.usage.cache_write_1h },
  };
}
