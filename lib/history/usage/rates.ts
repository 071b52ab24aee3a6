/** The shape of a price, and the arithmetic on it. */
import { DAY } from "../../base/time.ts";
import type { Usage } from "../../events/types.ts";
import type { Guess } from "./estimates.ts";

/** Dollars for a million tokens. A prompt over a tier's `start` pays its price on every token. */
export type Rate = number | { base: number; tiers: { start: number; price: number }[] };

export interface Rates {
  input: Rate;
  output: Rate;
  cache_read?: Rate;
  cache_write?: Rate;
  cache_write_1h?: Rate;
}

/** Rates that apply from a moment on, or between two times of each day. The last match wins. */
export interface Tariff {
  rates: Rates;
  from?: number;
  daily?: [start: number, end: number];
}

/** One model's prices: at the usual tier of service, and at the others that are known. */
export interface Listing {
  standard: Tariff[];
  tiers: Map<string, Tariff[]>;
}

export interface Price {
  /** Empty if there is not even an estimate. */
  tariffs: Tariff[];
  guess?: Guess;
}

export interface PriceList {
  /** `name` is in lower case. */
  find(name: string, provider: string): Listing | undefined;
  /** The models that an estimate may be based on, the most trusted first. */
  models(): { name: string; provider: string }[];
}

export function ratesAt(tariffs: readonly Tariff[], time: number): Rates | undefined {
  if (tariffs.length === 1) return tariffs[0].rates;
  return tariffs.findLast((tariff) => appliesAt(tariff, time))?.rates;
}

function appliesAt({ from = 0, daily }: Tariff, time: number): boolean {
  if (!daily) return time >= from;
  const [start, end] = daily;
  const timeOfDay = time % DAY;
  const spansMidnight = start > end;
  if (spansMidnight) return timeOfDay >= start || timeOfDay < end;
  return timeOfDay >= start && timeOfDay < end;
}

/** In dollars. `cacheWrite1h` is the part of `cache_write` that is kept for an hour. */
export function costAt(
  rates: Rates,
  { input, output, cache_read, cache_write }: Usage,
  cacheWrite1h: number,
): number {
  const promptSize = input + cache_read + cache_write;
  const writeRate = rates.cache_write ?? rates.input;
  const microdollars = input * priceAt(rates.input, promptSize) +
    output * priceAt(rates.output, promptSize) +
    cache_read * priceAt(rates.cache_read ?? rates.input, promptSize) +
    (cache_write - cacheWrite1h) * priceAt(writeRate, promptSize) +
    cacheWrite1h * priceAt(rates.cache_write_1h ?? writeRate, promptSize);
  return microdollars / 1e6;
}

export function priceAt(rate: Rate, promptSize: number): number {
  if (typeof rate === "number") return rate;
  let price = rate.base;
  for (const tier of rate.tiers) if (promptSize > tier.start) price = tier.price;
  return price;
}

export function scaled(tariffs: readonly Tariff[], factor: number): Tariff[] {
  const scale = (rate: Rate): Rate => scaledRate(rate, factor);
  return tariffs.map((tariff) => ({ ...tariff, rates: mapRates(tariff.rates, scale) }));
}

export function scaledRate(rate: Rate, factor: number): Rate {
  if (typeof rate === "number") return rate * factor;
  const tiers = rate.tiers.map(({ start, price }) => ({ start, price: price * factor }));
  return { base: rate.base * factor, tiers };
}

export function mapRates(rates: Rates, change: (rate: Rate) => Rate): Rates {
  const changed = { ...rates };
  for (const name of Object.keys(rates) as (keyof Rates)[]) {
    const rate = rates[name];
    if (rate !== undefined) changed[name] = change(rate);
  }
  return changed;
}
