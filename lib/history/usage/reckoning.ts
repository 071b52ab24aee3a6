/** Works out a price from a tool's reckoning: its own figure for what some tokens cost. */
import { noUsage, sumUsage } from "../../events/content.ts";
import type { Usage } from "../../events/types.ts";
import { bareName } from "./model_names.ts";
import { costAt, mapRates, priceAt, type Rates, scaled, type Tariff } from "./rates.ts";
import type { Replies } from "./replies.ts";

/** The usual ratios between the prices of the kinds of token, for a model with no relative. */
const USUAL_WEIGHTS: Rates = { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 };

/**
 * Scales the `likely` rates so that the reckoned tokens cost what the tool says. Its total cannot
 * be used directly: that includes calls that are not replies, and in a fork the parent's costs.
 */
export function reckonedTariffs(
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
