/** The price data that ships with logbook. */
import { calcPrice, findProvider, type ModelInfo, type ModelPrice } from "@pydantic/genai-prices";
import { DAY } from "../../base/time.ts";
import { type Listing, priceAt, type PriceList, type Rates, scaled, type Tariff } from "./rates.ts";

/** The makers of models, and then a gateway that sells most of the others. */
const PROVIDERS = [
  "anthropic",
  "openai",
  "google",
  "x-ai",
  "deepseek",
  "mistral",
  "moonshotai",
  "zhipuai",
  "minimax",
  "openrouter",
];

export const BUNDLED: PriceList = {
  find(name, provider) {
    const providerId = provider.includes("azure") ? "azure" : provider;
    const isKnown = providerId && findProvider({ providerId });
    const atProvider = isKnown ? listingFor(name, providerId) : undefined;
    // A provider may list a model with no price, as part of a subscription.
    return atProvider ?? listingFor(name);
  },
  models: () =>
    PROVIDERS.flatMap((provider) =>
      findProvider({ providerId: provider })!.models
        .map(({ id }) => ({ name: id.toLowerCase(), provider }))
    ),
};

function listingFor(name: string, providerId?: string): Listing | undefined {
  const found = calcPrice({}, name, { providerId });
  return found ? listingOf(found.model) : undefined;
}

function listingOf(model: ModelInfo): Listing | undefined {
  const periods = Array.isArray(model.prices) ? model.prices : [{ prices: model.prices }];
  const standard = periods.filter(({ prices }) => prices.input_mtok !== undefined).map(
    ({ prices, constraint }): Tariff => {
      const rates = ratesIn(prices);
      if (!constraint) return { rates };
      if (constraint.type === "start_date") {
        return { rates, from: Date.parse(constraint.start_date) };
      }
      return { rates, daily: [timeOfDay(constraint.start_time), timeOfDay(constraint.end_time)] };
    },
  );
  if (standard.length === 0) return undefined;

  const tiers = new Map<string, Tariff[]>();
  for (const { when, prices, constraint } of model.price_variants ?? []) {
    const tier = when.service_tier ?? when.processing;
    if (!tier) continue;
    const rates = ratesIn({ ...periods.at(-1)!.prices, ...prices });
    const from = constraint?.type === "start_date" ? Date.parse(constraint.start_date) : 0;
    tiers.set(tier, [...tiers.get(tier) ?? [], { rates, from }]);
  }
  for (const tariffs of tiers.values()) {
    // A tier's first date is when its price was noted down, and not when it began.
    tariffs.sort((a, b) => a.from! - b.from!)[0].from = 0;
  }
  const fast = fastInputOf(model.id);
  if (fast) tiers.set("fast", scaled(standard, fast / priceAt(standard.at(-1)!.rates.input, 0)));
  return { standard, tiers };
}

/** The data has Claude's fast mode only as models of OpenRouter, which passes the price on. */
function fastInputOf(id: string): number | undefined {
  const [, line, version] = /(claude-[a-z]+)-(\d+(?:[-.]\d\b)?)/.exec(id) ?? [];
  if (!line) return undefined;
  const name = `anthropic/${line}-${version.replace("-", ".")}-fast`;
  const fast = calcPrice({}, name, { providerId: "openrouter" });
  return fast?.model.id === name ? priceAt(ratesIn(fast.model_price).input, 0) : undefined;
}

function ratesIn(prices: ModelPrice): Rates {
  return {
    input: prices.input_mtok ?? 0,
    output: prices.output_mtok ?? 0,
    cache_read: prices.cache_read_mtok,
    cache_write: prices.cache_write_mtok,
    cache_write_1h: prices.cache_write_1h_mtok,
  };
}

function timeOfDay(clock: string): number {
  return Date.parse(`1970-01-02T${clock}`) % DAY;
}
