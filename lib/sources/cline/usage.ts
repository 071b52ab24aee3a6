/** The tokens of a reply. Its input includes what was read from and written to a cache. */
import { asAmount, asFields, asText, type Fields } from "../../base/json.ts";
import { usageOfPrompt } from "../../events/content.ts";
import type { Block, EventOf } from "../../events/types.ts";

export function usageOf({ id, metrics, modelInfo }: Fields, time: string): EventOf<"usage"> {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, cost } = asFields(metrics);
  const model = asFields(modelInfo);
  return {
    type: "usage",
    time,
    reply: `${asText(id)} ${time}`,
    model: asText(model.id),
    provider: asText(model.provider) || undefined,
    usage: {
      ...usageOfPrompt(inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens),
      // Cline writes 0 for a model whose price it does not know.
      cost_usd: asAmount(cost) || undefined,
    },
  };
}

export function lacksTokens({ metrics, modelInfo }: Fields, content: readonly Block[]): boolean {
  const has = (type: Block["type"]): boolean => content.some((block) => block.type === type);
  // The last reply of a turn may hold the tokens of those before it.
  if (metrics === undefined) return !has("tool_use");
  // Cline drops the reasoning tokens that a provider counts apart, as Anthropic does not.
  return has("thinking") && asFields(modelInfo).provider !== "anthropic";
}
