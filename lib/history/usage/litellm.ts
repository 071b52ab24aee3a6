/** Reads the entries of LiteLLM's `model_prices_and_context_window.json`. */
import { asFields, asList, type Fields } from "../../base/json.ts";
import { type Listing, type Rate, type Rates, scaled, scaledRate, type Tariff } from "./rates.ts";

const TEXT_MODES: unknown[] = [undefined, "chat", "responses", "completion"];
const TIER_SUFFIXES = { priority: "_priority", flex: "_flex", batch: "_batches" };

/** A route is the `azure` in the key `azure/gpt-5`. Logs have other names for these providers. */
const ROUTES: [provider: RegExp, route: string][] = [
  [/azure/, "azure"],
  [/azure|foundry/, "azure_ai"],
  [/vertex/, "vertex_ai"],
  [/bedrock/, "bedrock"],
  [/together/, "together_ai"],
  [/fireworks/, "fireworks_ai"],
  [/vercel/, "vercel_ai_gateway"],
];
/** LiteLLM lists these makers' own prices only under a route. */
const MAKERS = ["gemini", "xai", "deepseek", "mistral", "moonshot", "zai", "minimax", "dashscope"];

/** The keys that a model may be under, the most exact first. */
export function keysFor(name: string, provider: string): string[] {
  const routes = ROUTES.filter(([pattern]) => pattern.test(provider)).map(([, route]) => route);
  const under = (route: string): string => `${route}/${name}`;
  return [...[provider, ...routes].map(under), name, ...MAKERS.map(under)];
}

export function isLiteLlmEntry(value: unknown): boolean {
  const { litellm_provider, input_cost_per_token } = asFields(value);
  return (litellm_provider ?? input_cost_per_token) !== undefined;
}

/** Gives nothing for the many entries that have no price for tokens of text. */
export function liteLlmListing(name: string, entry: Fields): Listing | undefined {
  if (!TEXT_MODES.includes(entry.mode)) return undefined;
  const rates = ratesIn(withFlatTiers(entry), "");
  // LiteLLM writes 0 for routers, and for prices that nobody has filled in.
  if (!rates || (rates.input === 0 && rates.output === 0)) return undefined;
  // Many entries leave this out. Anthropic charges twice the price of input.
  if (name.includes("claude")) rates.cache_write_1h ??= scaledRate(rates.input, 2);

  const standard = [{ rates }];
  const tiers = new Map<string, Tariff[]>();
  for (const [tier, suffix] of Object.entries(TIER_SUFFIXES)) {
    const own = ratesIn(entry, suffix);
    if (own) tiers.set(tier, [{ rates: { ...rates, ...own } }]);
  }
  const { fast } = asFields(entry.provider_specific_entry);
  if (isPrice(fast)) tiers.set("fast", scaled(standard, fast));
  else if (tiers.has("priority")) tiers.set("fast", tiers.get("priority")!);
  return { standard, tiers };
}

/** Turns a `tiered_pricing` list into the `…_above_200k_tokens` keys that most entries have. */
function withFlatTiers(entry: Fields): Fields {
  const steps = asList(entry.tiered_pricing).map(asFields).flatMap((step) => {
    const [start] = asList(step.range);
    const above = isPrice(start) && start > 0 ? `_above_${start / 1000}k_tokens` : "";
    return Object.entries(step).map(([key, price]) => [key + above, price]);
  });
  return { ...Object.fromEntries(steps), ...entry };
}

function ratesIn(entry: Fields, suffix: string): Rates | undefined {
  const rate = (key: string): Rate | undefined => rateIn(entry, key, suffix);
  const input = rate("input_cost_per_token");
  const output = rate("output_cost_per_token");
  if (input === undefined || output === undefined) return undefined;
  const cache = Object.entries({
    cache_read: rate("cache_read_input_token_cost") ?? rate("input_cost_per_token_cache_hit"),
    cache_write: rate("cache_creation_input_token_cost"),
    cache_write_1h: rate("cache_creation_input_token_cost_above_1hr"),
  });
  return { input, output, ...Object.fromEntries(cache.filter(([, rate]) => rate !== undefined)) };
}

function rateIn(entry: Fields, key: string, suffix: string): Rate | undefined {
  const base = entry[key + suffix];
  if (!isPrice(base)) return undefined;
  const above = new RegExp(`^${key}_above_([\\d.]+)k_tokens${suffix}$`);
  const tiers: { start: number; price: number }[] = [];
  for (const [name, price] of Object.entries(entry)) {
    const thousands = above.exec(name)?.[1];
    if (thousands && isPrice(price)) tiers.push({ start: Number(thousands) * 1000, price });
  }
  tiers.sort((a, b) => a.start - b.start);
  const perToken = tiers.length > 0 ? { base, tiers } : base;
  return scaledRate(perToken, 1e6);
}

function isPrice(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value < Infinity;
}
