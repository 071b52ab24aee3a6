/** Chooses the price for a model, as one provider served it at one tier. */
import { SOURCES } from "../../sources/mod.ts";
import type { AliasedModel } from "../../sources/source.ts";
import { BUNDLED } from "./bundled_prices.ts";
import { relativesOf } from "./family.ts";
import { isFree, normalize, spellingsOf } from "./model_names.ts";
import { type Listing, type Price, priceAt, type PriceList, scaled } from "./rates.ts";
import type { Served } from "./replies.ts";

/** What these tiers cost against the standard one, for most of the models whose price is known. */
const USUAL_FACTORS = new Map([["fast", 2], ["priority", 2], ["flex", 0.5], ["batch", 0.5]]);

const ALIASES = new Map(SOURCES.flatMap(({ modelAliases = {} }) => Object.entries(modelAliases)));

export function lookUp(asLogged: Served, file: PriceList | undefined): Price {
  const served = normalize(asLogged);
  const { model, provider, tier } = served;
  if (isFree(served)) {
    // Someone may put a price on their own hardware, but the hosted model's price is not that.
    const listing = file?.find(model, provider);
    return { tariffs: listing?.standard ?? [{ rates: { input: 0, output: 0 } }] };
  }
  const names = spellingsOf(model);
  if (tier && file) {
    // A person prices a tier by listing it as a model, such as `my-model-fast`.
    const listing = listingIn(file, names.map((name) => `${name}-${tier}`), provider);
    if (listing) return { tariffs: listing.standard };
  }

  const lists = file ? [file, BUNDLED] : [BUNDLED];
  const listings = lists.map((list) => listingIn(list, names, provider))
    .filter((listing) => listing !== undefined);
  if (listings.length > 0) return atTier(listings, served);
  const aliased = names.map((name) => ALIASES.get(name)).find(Boolean);
  if (aliased) return priceOfAlias(aliased, tier, file);
  const nearest = nearestTo(model, lists);
  if (!nearest) return { tariffs: [] };
  const { tariffs } = atTier([nearest.listing], served);
  return { tariffs, guess: { method: "nearest", priced_as: nearest.name } };
}

/** Each model's prices hold from the day that the name began to stand for it. */
function priceOfAlias(
  aliased: readonly AliasedModel[],
  tier: string,
  file: PriceList | undefined,
): Price {
  const tariffs = aliased.flatMap(({ model, since }) =>
    lookUp({ model, provider: "", tier }, file).tariffs.map((tariff) => ({
      ...tariff,
      from: Math.max(tariff.from ?? 0, since ? Date.parse(since) : 0),
    }))
  );
  if (tariffs.length === 0) return { tariffs };
  const names = aliased.map(({ model, since }) => since ? `${model} from ${since}` : model);
  return { tariffs, guess: { method: "alias", priced_as: names.join(", then ") } };
}

function listingIn(list: PriceList, names: string[], provider: string): Listing | undefined {
  return names.map((name) => list.find(name, provider)).find(Boolean);
}

function atTier(listings: Listing[], { model, tier }: Served): Price {
  const [{ standard }] = listings;
  if (!tier) return { tariffs: standard };
  const tariffs = listings.map(({ tiers }) => tiers.get(tier)).find(Boolean);
  if (tariffs) return { tariffs };
  const factor = usualFactor(model, tier);
  return {
    tariffs: scaled(standard, factor),
    guess: { method: "tier", priced_as: `${tier} at ${factor} times the standard price` },
  };
}

function usualFactor(model: string, tier: string): number {
  // Anthropic's priority tier is capacity that is bought ahead, at no published price.
  if (tier === "priority" && model.includes("claude")) return 1;
  return USUAL_FACTORS.get(tier) ?? 1;
}

function nearestTo(
  model: string,
  lists: PriceList[],
): { name: string; listing: Listing } | undefined {
  const models = lists.flatMap((list) => list.models().map((known) => ({ ...known, list })));
  for (const { name, provider, list } of relativesOf(model, models)) {
    const listing = list.find(name, provider);
    // A free trial of one model says nothing about the next.
    if (listing && priceAt(listing.standard[0].rates.input, 0) > 0) return { name, listing };
  }
}
