import { assert, assertEquals } from "@std/assert";
import { termsOf } from "../../../lib/history/search/pattern.ts";
import { ClaudeLog, EFFORT, seeded } from "../../support/builders.ts";
import { encode, test } from "../../support/scratch.ts";

const PIECES = String
  .raw`a b ab k s K é É 🚀 " / - { } ] , 1 . ^ $ | | ( ( ) ) (?: (?= (?! (?<= (?<! (?<n> ? * + +?
  {0} {0,1} {2} {1,} {,1} [ab] [^a] [|(] [\]a] [] \b \d \w \n \. \\ \- \| \( \1 \01 \k<n> \k \x61
  \x \u0061 \u{61} \u \ud83d \p{L} \p \cJ \c \a`.split(/\s+/);
const LETTERS = [...'aaabbksSKſ\u212aéÉ🚀"/-{}],1.\\|(\nxupLc'];

function compiled(pattern: string, flags: string): RegExp | undefined {
  for (const mode of ["u", ""]) {
    try {
      return new RegExp(pattern, flags + mode);
    } catch {
      // The other mode may take it.
    }
  }
}

Deno.test("the filter of a regular expression never rules out a text that matches", () => {
  const random = seeded(11);
  const some = (items: string[], most: number) =>
    Array.from({ length: 1 + random(most) }, () => items[random(items.length)]).join("");
  const texts = Array.from({ length: 300 }, () => some(LETTERS, 8));
  let filtered = 0;
  for (let round = 0; round < 6000 * EFFORT; round++) {
    const [pattern, ignoreCase] = [some(PIECES, 7), random(2) === 0];
    const regex = compiled(pattern, ignoreCase ? "im" : "m");
    const mayMatch = regex && termsOf(pattern, { regex: true, ignoreCase })[0].mayMatch;
    if (!mayMatch) continue;
    for (const text of texts.filter((text) => regex.test(text))) {
      assert(mayMatch(encode(JSON.stringify(text))), `${regex} lost ${JSON.stringify(text)}`);
      filtered++;
    }
  }
  assert(filtered > 1000);
});

test("a regular expression finds its hits, and reads no log that lacks its literal", async (s) => {
  const log = new ClaudeLog("one").user("-".repeat(20_000)).user("the colour of 12 ſocks");
  s.write(log.path, log.text);
  const other = new ClaudeLog("other").user("nothing");
  s.write(other.path, `${other.text}damaged\n`);
  const found = {
    "colou?r": "colour",
    "(?:shade|COLOUR) of": "colour of",
    "(zebra)?\\d+ socks": "12 ſocks",
    "(?<!zebra )colour(?! zebra)": "colour",
    "zebra|the c[aeiou]": "the co",
  };
  for (const [pattern, text] of Object.entries(found)) {
    const hits = await s.logbook.search(pattern, { regex: true, ignoreCase: true });
    assertEquals(hits.map(({ snippet, match }) => snippet.slice(...match)), [text]);
  }
  assertEquals(s.warnings, []);
});
