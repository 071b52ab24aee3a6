/** Model names as clouds, gateways and local servers write them. All are in lower case here. */
import type { Served } from "./replies.ts";

const BEDROCK_PREFIX =
  /^(?:[a-z-]+\.)?(?:anthropic|amazon|openai|meta|mistral|deepseek|qwen|moonshot(?:ai)?|minimax|zai|google|cohere)\./;

/** The prefixes and suffixes that get added to a model's own name, the outermost first. */
const AFFIXES = [
  /\[\w+\]$/, // Claude Code's context size: `[1m]`
  /^[^/]*\//, // A gateway's route, a step at a time, or the head of an ARN
  /^[a-z_-]+:(?=[a-z]+-)/, // `anthropic:claude-…`
  /:[a-z]+$/, // OpenRouter's routing: `:nitro`
  /^(?:databricks|azure|bedrock|vertex|anthropic|openai)-+(?=claude|gpt|gemini)/,
  /:\d+k?$/, // Bedrock's version, `-v1:0`, in two steps
  /(?<=(?:claude|nova).*)-v\d+(?=@|$)/,
  BEDROCK_PREFIX,
  /@\w+$/, // Vertex's version
  /-(?:20\d{6}|20\d\d-\d\d-\d\d|latest)$/,
  /(?<=claude.*)-(?:thinking|1m)$/,
];

const LOCAL_PROVIDER =
  /^(?:ollama(?:[-_](?:chat|local))?|lm[-_ ]?studio|llama[-_.]?(?:cpp|server|swap|file)|vllm|hosted_vllm|sglang|o?mlx(?:[-_]lm)?|local(?:ai|host)?|oss|jan|lemonade|gpt4all|koboldcpp)$/;
/** Ollama's tag for a size, or a file of weights. */
const LOCAL_NAME = /:(?:e?\d+(?:[.x]\d+)?b\b|latest$)|[.-]gguf\b/;
/** No weights of these are published, so a local server that answers for one is a proxy. */
const HOSTED_ONLY = /^(?:claude-(?:opus|sonnet|haiku|fable|\d)|gpt-\d|gemini-\d|o\d)|[:-]cloud$/;

const STANDARD_TIERS = ["standard", "default", "auto", "normal", "on_demand"];

/** Puts all in lower case, and takes the provider and tier from the name where it gives them. */
export function normalize(served: Served): Served {
  let model = served.model.trim().toLowerCase();
  let provider = served.provider.toLowerCase();
  let tier = served.tier.toLowerCase();
  if (STANDARD_TIERS.includes(tier)) tier = "";
  const tierSuffix = /(?<=claude.*)-(fast)$|:(batch|flex)$/.exec(model);
  if (tierSuffix) {
    model = model.slice(0, tierSuffix.index);
    tier = tierSuffix[1] ?? tierSuffix[2];
  }
  const [route, ...rest] = model.split("/");
  if (model.startsWith("arn:") || BEDROCK_PREFIX.test(rest.at(-1) ?? route)) provider = "bedrock";
  else if (rest.length > 0 && (!provider || provider === "litellm")) provider = route;
  return { model, provider, tier };
}

/** The name, and then what is left of it as each affix comes off. */
function shorterForms(model: string): string[] {
  const affix = AFFIXES.find((pattern) => pattern.test(model));
  return affix ? [model, ...shorterForms(model.replace(affix, ""))] : [model];
}

/** The names that a price may be listed under, the most exact first. */
export function spellingsOf(model: string): string[] {
  const spellings = shorterForms(model).flatMap((name) => [
    name,
    name.replace(/(?<=\d)\.(?=\d)/g, "-"),
    name.replace(/(?<=\d)-(?=\d\b)/, "."),
    name.replace(/^claude-(\d)\.(\d)-([a-z]+)$/, "claude-$3-$1-$2"),
  ]);
  return [...new Set(spellings)];
}

/** The name without its affixes, which is the same whichever provider served the model. */
export function bareName(model: string): string {
  return shorterForms(model.toLowerCase()).at(-1)!.replace(/(?<=\d)\.(?=\d)/g, "-");
}

/** Whether the model is a gateway's free offer, or runs on the user's own hardware. */
export function isFree({ model, provider }: Served): boolean {
  if (/[:/-]free$/.test(model)) return true;
  if (provider.includes("cloud") || shorterForms(model).some((name) => HOSTED_ONLY.test(name))) {
    return false;
  }
  return LOCAL_PROVIDER.test(provider) || LOCAL_NAME.test(model);
}
