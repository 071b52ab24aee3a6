/** What tokens cost: by the store's `prices.json`, else by the price library, which is offline. */
import { existsSync } from "@std/fs";
import { MINUTE } from "../base/time.ts";
import type { Store } from "../catalog/store.ts";
import type { Usage } from "../events/types.ts";

/** Dollars for a million tokens. Past `start` tokens of input, a tier's price holds for them all. */
type Rate = number | { base: number; tiers: { start: number; price: number }[] };

export interface Rates {
  input: Rate;
  output: Rate;
  cache_read?: Rate;
  cache_write?: Rate;
  cache_write_1h?: Rate;
}

/** The cost of a reply in dollars, or `undefined` if its model has no price. */
export type Pricing = (
  model: string,
  time: number,
  usage: Usage,
  cacheWrite1h?: number,
) => number | undefined;

// Prices that depend on the time of day change on the half hour.
const SLOT_MS = 30 * MINUTE;

export async function loadPricing(store: Store): Promise<Pricing> {
  const path = store.path("prices.json");
  const custom = existsSync(path)
    ? await (await import("./price_file.ts")).readPriceFile(path)
    : undefined;
  const { calcPrice } = await import("@pydantic/genai-prices");

  const lookUp = (model: string, time: number): { rates?: Rates; varies?: boolean } => {
    const own = custom?.get(model.toLowerCase());
    if (own) return { rates: own };
    // Gateways put the provider before the model.
    const found = calcPrice({}, model, { timestamp: new Date(time) }) ??
      calcPrice({}, model.replace(/^.*\//, ""), { timestamp: new Date(time) });
    const price = found?.model_price as Record<string, Rate | undefined> | undefined;
    if (!found || price?.input_mtok === undefined) return {};
    const rates: Rates = {
      input: price.input_mtok,
      output: price.output_mtok ?? 0,
      cache_read: price.cache_read_mtok,
      cache_write: price.cache_write_mtok,
      cache_write_1h: price.cache_write_1h_mtok,
    };
    return { rates, varies: Array.isArray(found.model.prices) };
  };

  const known = new Map<string, ReturnType<typeof lookUp>>();
  const once = (key: string, model: string, time: number): ReturnType<typeof lookUp> => {
    let found = known.get(key);
    if (!found) known.set(key, found = model ? lookUp(model, time) : {});
    return found;
  };
  return (model, time, usage, cacheWrite1h = 0) => {
    let { rates, varies } = once(model, model, time);
    if (varies) ({ rates } = once(`${Math.floor(time / SLOT_MS)} ${model}`, model, time));
    return rates && costAt(rates, usage, Math.min(cacheWrite1h, usage.cache_write));
  };
}

function costAt(
  rates: Rates,
  { input, output, cache_read, cache_write }: Usage,
  long: number,
): number {
  const size = input + cache_read + cache_write;
  const write = rates.cache_write ?? rates.input;
  return (input * priceAt(rates.input, size) + output * priceAt(rates.output, size) +
    cache_read * priceAt(rates.cache_read ?? rates.input, size) +
    (cache_write - long) * priceAt(write, size) +
    long * priceAt(rates.cache_write_1h ?? write, size)) / 1e6;
}

function priceAt(rate: Rate, size: number): number {
  if (typeof rate === "number") return rate;
  let price = rate.base;
  for (const tier of rate.tiers) if (size > tier.start) price = tier.price;
  return price;
}
