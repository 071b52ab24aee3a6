/** opencode's token counts, whose meaning has changed twice. */
import { asAmount, asCount, asFields, type Fields } from "../../base/json.ts";
import type { Usage } from "../../events/types.ts";

/** What decides the meaning of the counts. */
interface Origin {
  /** The message is in the form of 2.x. */
  isV2: boolean;
  version: string;
  provider: string;
}

/** The usage of a message, or of one step in it. */
export function usageOf({ tokens, cost }: Fields, origin: Origin): Usage {
  const counts = asFields(tokens);
  const input = asCount(counts.input);
  const output = asCount(counts.output);
  const reasoning = asCount(counts.reasoning);
  const total = asCount(counts.total);
  const cache_read = asCount(asFields(counts.cache).read);
  const cache_write = asCount(asFields(counts.cache).write);
  // Before 2.x, `output` may include reasoning. It does not if it is too small to, or if the total
  // has room for both.
  const isReasoningApart = origin.isV2 || reasoning > output ||
    total >= input + cache_read + cache_write + output + reasoning;
  const includesCache = !total && !cache_write && input >= cache_read && countedCacheTwice(origin);
  return {
    input: includesCache ? input - cache_read : input,
    output: isReasoningApart ? output + reasoning : output,
    cache_read,
    cache_write,
    // opencode writes 0 for a model whose price it does not know.
    cost_usd: asAmount(cost) || undefined,
  };
}

/** Before 1.0.62, `input` was the provider's own figure, and only Anthropic's leaves out the cache. */
function countedCacheTwice({ version, provider }: Origin): boolean {
  const [major, minor, patch] = version.split(".").map(Number);
  const isOld = (major === 0 && minor > 0) || (major === 1 && minor === 0 && patch < 62);
  return isOld && !/anthropic|bedrock/.test(provider);
}
