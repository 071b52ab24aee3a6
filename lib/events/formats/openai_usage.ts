import { asFields } from "../../base/json.ts";
import { usageOfPrompt } from "../content.ts";
import type { Usage } from "../types.ts";

export function openAiUsage(prompt: unknown, output: unknown, details: unknown): Usage {
  const { cached_tokens, cache_write_tokens } = asFields(details);
  return usageOfPrompt(prompt, output, cached_tokens, cache_write_tokens);
}
