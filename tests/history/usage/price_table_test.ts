import { calcPrice, findProvider, waitForUpdate } from "@pydantic/genai-prices";
import { assert, assertEquals } from "@std/assert";
import { BUNDLED } from "../../../lib/history/usage/bundled_prices.ts";
import { listingOf, priceTableModule } from "../../../scripts/prices.ts";
import { EFFORT } from "../../support/builders.ts";

Deno.test("the table of prices is what the package builds", async () => {
  const path = new URL("../../../lib/history/usage/price_table.ts", import.meta.url);
  assert(Deno.readTextFileSync(path) === await priceTableModule(), "run `deno task prices`");
});

function packageListing(name: string, providerId?: string) {
  if (providerId && !findProvider({ providerId })) return undefined;
  const found = calcPrice({}, name, { providerId });
  return found ? listingOf(found.model) : undefined;
}

/** The words that a rule of the package looks for. */
function wordsIn(rule): string[] {
  return typeof rule === "string" ? [rule] : Object.values(rule ?? {}).flatMap(wordsIn);
}

Deno.test("the table finds the prices that the package does, for names near its own", async () => {
  const cases = (await waitForUpdate()).flatMap(({ id, provider_match, models }) => {
    const providers = [id, "", "bedrock", "unheard-of", ...wordsIn(provider_match)];
    return models.flatMap((model) => [model.id, ...wordsIn(model.match)]).flatMap((name) =>
      [name, `${name}-20250229`, `x/${name}`, name.replace(/(20\d\d)-(\d\d)-(\d\d)/, "$1$2$3")]
        .flatMap((spelling) => providers.map((provider) => [spelling.toLowerCase(), provider]))
    );
  });
  const step = Math.ceil(97 / EFFORT);
  const plain = (listing) => listing && JSON.stringify([listing.standard, [...listing.tiers]]);
  let priced = 0;
  for (let at = 0; at < cases.length; at += step) {
    const [name, provider] = cases[at];
    const seller = provider.includes("azure") ? "azure" : provider;
    const expected = (seller && packageListing(name, seller)) || packageListing(name);
    assertEquals(plain(BUNDLED.find(name, provider)), plain(expected), `${name} at ${provider}`);
    if (expected) priced++;
  }
  assert(priced > 200);
});
