/** Rebuilds `lib/history/usage/price_table.ts` from the package `@pydantic/genai-prices`. */
import {
  calcPrice,
  type MatchLogic,
  type ModelInfo,
  type ModelPrice,
  type Provider,
  waitForUpdate,
} from "@pydantic/genai-prices";
import config from "../deno.json" with { type: "json" };
import { DAY } from "../lib/base/time.ts";
import type { TableModel, TableProvider } from "../lib/history/usage/price_table_types.ts";
import {
  type Listing,
  priceAt,
  type Rates,
  scaled,
  type Tariff,
} from "../lib/history/usage/rates.ts";

export async function priceTableModule(): Promise<string> {
  const providers = (await waitForUpdate())!.map(tableProvider);
  const license = await Deno.readTextFile(
    new URL("../LICENSE", import.meta.resolve("@pydantic/genai-prices")),
  );
  return `// deno-fmt-ignore-file
// Built by \`deno task prices\`. Do not edit.
/*! The prices are from ${config.imports["@pydantic/genai-prices"]}, under this licence:

${license.trim()}
*/
import type { TableProvider } from "./price_table_types.ts";

export const PRICE_TABLE: TableProvider[] = ${JSON.stringify(providers, null, 2)};
`;
}

function tableProvider(provider: Provider): TableProvider {
  const { id, provider_match, model_match, fallback_model_providers = [], models } = provider;
  return {
    id,
    names: provider_match && patternOf(provider_match),
    makes: model_match && patternOf(model_match),
    resells: fallback_model_providers,
    models: models.map((model) => JSON.stringify(tableModel(model))),
  };
}

function tableModel(model: ModelInfo): TableModel {
  const listing = listingOf(model);
  const tiers = listing?.tiers.size ? [...listing.tiers] : undefined;
  return { id: model.id, names: patternOf(model.match), standard: listing?.standard, tiers };
}

/** A regular expression for the names, in lower case, that a rule of the package matches. */
function patternOf(rule: MatchLogic): string {
  const literal = (text: string): string => text.toLowerCase().replace(/[$(-+.?[-^{-}]/g, "\\$&");
  if ("or" in rule) return rule.or.map(patternOf).join("|");
  if ("and" in rule) return `^${rule.and.map((one) => `(?=[^]*(?:${patternOf(one)}))`).join("")}`;
  if ("equals" in rule) return `^${literal(rule.equals)}$`;
  if ("starts_with" in rule) return `^${literal(rule.starts_with)}`;
  if ("ends_with" in rule) return `${literal(rule.ends_with)}$`;
  return "contains" in rule ? literal(rule.contains) : rule.regex;
}

export function listingOf(model: ModelInfo): Listing | undefined {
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

if (import.meta.main) {
  const target = new URL("../lib/history/usage/price_table.ts", import.meta.url);
  await Deno.writeTextFile(target, await priceTableModule());
}
