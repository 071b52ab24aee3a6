/** What tokens cost: by the store's `prices.json`, else by the bundled data, else by an estimate. */
import { join } from "@std/path";
import { rawChunks } from "../../base/disk/read.ts";
import { hashBytes, hashMore } from "../../base/hash.ts";
import { fs } from "../../base/platform/mod.ts";
import { noUsage, sumUsage } from "../../events/content.ts";
import type { Usage } from "../../events/types.ts";
import type { Store } from "../../store/store.ts";
import type { Guess } from "./estimates.ts";
import { bareName } from "./model_names.ts";
import {
  costAt,
  mapRates,
  type Price,
  priceAt,
  type PriceList,
  type Rates,
  scaled,
  type Tariff,
} from "./rates.ts";
import { columnOf, COST, type Replies, type Served } from "./replies.ts";

const NO_FILE = 0;
const RECKONED: Guess = { method: "log", priced_as: null };

/** The price of each of the `models` of these logs, except in a log that records all its costs. */
export async function pricesFor(
  store: Store,
  logs: Iterable<Replies>,
): Promise<Map<Served, Price>> {
  const priceOf = await listedPrices(store);
  const listed = new Map<string, Price>();
  const prices = new Map<Served, Price>();
  for (const log of logs) {
    if (columnOf(log, COST).every((cost) => cost >= 0)) continue;
    for (const served of log.models) {
      if (prices.has(served)) continue;
      const model = served.model || log.model;
      const { provider, tier } = served;
      const key = `${model}\n${provider}\n${tier}`;
      if (!listed.has(key)) listed.set(key, await priceOf({ model, provider, tier }));
      prices.set(served, withReckoning(listed.get(key)!, model, log));
    }
  }
  await store.cache.save();
  return prices;
}

/** What the tool itself reckoned that a model cost beats a guess, but not a listed price. */
function withReckoning(price: Price, model: string, { reckonings }: Replies): Price {
  if (!reckonings || (price.tariffs.length > 0 && !price.guess)) return price;
  const tariffs = reckonedTariffs(reckonings, model, price.tariffs.at(-1)?.rates);
  return tariffs ? { tariffs, guess: RECKONED } : price;
}

/** The usual ratios between the prices of the kinds of token, for a model with no relative. */
const USUAL_WEIGHTS: Rates = { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 };

/**
 * Scales the `likely` rates so that the reckoned tokens cost what the tool says. Its total cannot
 * be used directly: that includes calls that are not replies, and in a fork the parent's costs.
 */
function reckonedTariffs(
  reckonings: NonNullable<Replies["reckonings"]>,
  model: string,
  likely: Rates = USUAL_WEIGHTS,
): Tariff[] | undefined {
  const name = bareName(model);
  const totals = reckonings.filter((one) => bareName(one.model) === name).map(({ usage }) => usage);
  const total = totals.reduce<Usage>(sumUsage, noUsage());
  // A total does not say which prompts were long or cached for an hour, so it is spread evenly.
  const rates = mapRates({ ...likely, cache_write_1h: undefined }, (rate) => priceAt(rate, 0));
  const factor = (total.cost_usd ?? 0) / costAt(rates, total, 0);
  return factor > 0 && factor < Infinity ? scaled([{ rates }], factor) : undefined;
}

/** Loading a list is slow beside the rest of a report, so the cache keeps its answers. */
async function listedPrices(store: Store): Promise<(served: Served) => Promise<Price>> {
  const path = join(store.outerDir, "prices.json");
  const version = fs.exists(path) ? fingerprintOf(path) : NO_FILE;
  let reading: Promise<PriceList | undefined> | undefined;
  const readFile = async (): Promise<PriceList | undefined> => {
    if (version === NO_FILE) return undefined;
    reading ??= import("./price_file.ts").then(({ readPriceFile }) => readPriceFile(path));
    return await reading;
  };
  const isBlank = async (): Promise<boolean> => await readFile() === undefined;
  if (version !== NO_FILE && await store.cache.remember(`blank ${path}`, version, isBlank)) {
    store.warn({ path, message: "it is empty, as after a failed download, so it adds no prices" });
  }
  return (served) =>
    store.cache.remember(
      `price ${JSON.stringify(served)}`,
      version,
      async () => (await import("./look_up.ts")).lookUp(served, await readFile()),
    );
}

/** `NaN` matches nothing in the cache, so a file that cannot be read goes on to its error. */
function fingerprintOf(path: string): number {
  try {
    let hash = 1;
    for (const chunk of rawChunks(path)) hash = hashMore(hash, hashBytes(chunk));
    return hash;
  } catch {
    return NaN;
  }
}
