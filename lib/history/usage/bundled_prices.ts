/** The price data that ships with logbook. */
import { PRICE_TABLE } from "./price_table.ts";
import type { TableModel, TableProvider } from "./price_table_types.ts";
import type { Listing, PriceList } from "./rates.ts";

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

const COMPACT_DATE = /-(20\d\d)(\d\d)(\d\d)(?=[-:]|$)/g;

const parsedModels = new Map<TableProvider, TableModel[]>();

export const BUNDLED: PriceList = {
  find(asGiven, provider) {
    const name = asGiven.trim();
    const seller = providerNamed(provider.includes("azure") ? "azure" : provider.trim());
    // A provider may list a model with no price, as part of a subscription.
    return listingAt(seller, name) ??
      listingAt(PRICE_TABLE.find(({ makes }) => matches(makes, name)), name);
  },
  models: () =>
    PROVIDERS.flatMap((provider) =>
      modelsOf(providerNamed(provider)).map(({ id }) => ({ name: id.toLowerCase(), provider }))
    ),
};

function providerNamed(name: string): TableProvider | undefined {
  return PRICE_TABLE.find(({ id }) => id === name) ??
    PRICE_TABLE.find(({ names }) => matches(names, name));
}

function listingAt(provider: TableProvider | undefined, name: string): Listing | undefined {
  if (!provider) return undefined;
  const sellers = [provider, ...provider.resells.map(providerNamed)];
  for (const spelling of new Set([name, name.replace(COMPACT_DATE, withDashes)])) {
    for (const seller of sellers) {
      const model = modelsOf(seller).find(({ names }) => matches(names, spelling));
      if (model) return model.standard && { standard: model.standard, tiers: new Map(model.tiers) };
    }
  }
}

/** Digits that are no day of the calendar stay as they are. */
function withDashes(digits: string, year: string, month: string, day: string): string {
  const date = `${year}-${month}-${day}`;
  return new Date(date).getUTCDate() === Number(day) ? `-${date}` : digits;
}

function modelsOf(provider: TableProvider | undefined): TableModel[] {
  if (!provider) return [];
  if (!parsedModels.has(provider)) parsedModels.set(provider, JSON.parse(`[${provider.models}]`));
  return parsedModels.get(provider)!;
}

function matches(pattern: string | undefined, name: string): boolean {
  return pattern !== undefined && new RegExp(pattern).test(name);
}
