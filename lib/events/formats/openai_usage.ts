import { asFields, asText } from "../../base/json.ts";
import { usageOfPrompt } from "../content.ts";
import type { Usage } from "../types.ts";

export function openAiUsage(prompt: unknown, output: unknown, details: unknown): Usage {
  const { cached_tokens, cache_write_tokens } = asFields(details);
  return usageOfPrompt(prompt, output, cached_tokens, cache_write_tokens);
}

const USUAL_TIERS = ["", "default", "auto", "standard"];

/** A `service_tier` under the name that it is priced by, or nothing for the usual one. */
export function openAiTier(value: unknown): string | undefined {
  const tier = asText(value).toLowerCase();
  if (USUAL_TIERS.includes(tier)) return undefined;
  return tier === "fast" ? "priority" : tier;
}
