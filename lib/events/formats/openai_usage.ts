import { asCount, asFields } from "../../base/json.ts";
import type { Usage } from "../types.ts";

/** OpenAI counts cached tokens as input too, and logbook does not. */
export function openAiUsage(input: unknown, output: unknown, details: unknown): Usage {
  const cache_read = asCount(asFields(details).cached_tokens);
  const cache_write = asCount(asFields(details).cache_write_tokens);
  const uncached = Math.max(0, asCount(input) - cache_read - cache_write);
  return { input: uncached, output: asCount(output), cache_read, cache_write };
}
