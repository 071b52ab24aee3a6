/** The store's `prices.json`: a person's own prices, LiteLLM's file, or both in one. */
import * as z from "zod";
import { readSettings } from "../../base/disk/documents.ts";
import { causeOf, InputError } from "../../base/errors.ts";
import { asFields, type Fields } from "../../base/json.ts";
import { describeZodError } from "../../base/zod_error.ts";
import { isLiteLlmEntry, keysFor, liteLlmListing } from "./litellm.ts";
import type { Listing, PriceList } from "./rates.ts";

const rate = z.number().nonnegative();
const PRICES = z.record(
  z.string(),
  z.strictObject({
    input: rate,
    output: rate,
    cache_read: rate.optional(),
    cache_write: rate.optional(),
    cache_write_1h: rate.optional(),
  }),
);

/** Gives nothing if the file is blank. */
export function readPriceFile(path: string): PriceList | undefined {
  try {
    const document = readSettings(path);
    return document === undefined ? undefined : listIn(document);
  } catch (cause) {
    throw new InputError(
      `Cannot read ${path}: ${causeOf(cause)}; if it is LiteLLM's price file, download it again, ` +
        'and otherwise make it look like {"my-model": {"input": 3, "output": 15}}, ' +
        "in dollars for a million tokens",
      { cause },
    );
  }
}

function listIn(document: unknown): PriceList {
  const entries = Object.entries(asFields(document));
  const liteLlmEntries = entries.filter(([, entry]) => isLiteLlmEntry(entry));
  // LiteLLM's file also has entries that are not models, so only what a person added is checked.
  const added = entries.filter(([, entry]) => "input" in asFields(entry));
  const { data, error } = PRICES.safeParse(
    liteLlmEntries.length > 0 ? Object.fromEntries(added) : document,
  );
  if (error) throw new Error(describeZodError(error));

  const own = byName(Object.entries(data));
  const liteLlm = byName(liteLlmEntries as [string, Fields][]);
  const find = (name: string, provider: string): Listing | undefined => {
    const rates = own.get(`${provider}/${name}`) ?? own.get(name);
    if (rates) return { standard: [{ rates }], tiers: new Map() };
    return keysFor(name, provider).map((key) => liteLlmListing(key, liteLlm.get(key) ?? {}))
      .find(Boolean);
  };
  // A short name is the maker's own, and a long one a reseller's.
  const names = [...own.keys(), ...[...liteLlm.keys()].sort((a, b) => a.length - b.length)];
  return { find, models: () => names.map((name) => ({ name, provider: "" })) };
}

function byName<T>(entries: [string, T][]): Map<string, T> {
  return new Map(entries.map(([model, value]) => [model.trim().toLowerCase(), value]));
}
