/**
 * A `.txt` file here lists what has been promised, as lines of `subject: fact | fact`. The product
 * has to keep those facts, and may have more. `deno task pin` adds the new ones, and removes none.
 */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { readPage } from "../support/examples.ts";
import { ROOT } from "../support/program.ts";

const LINE_WIDTH = 100;

/** The pages that the README lists for users. */
const MANUAL = [
  "README.md",
  ...[...readPage("README.md").matchAll(/^\| \[[^\]]+\]\((docs\/\w+\.md)\)/gm)]
    .map(([, page]) => page).filter((page) => !page.includes("architecture")),
].map(readPage).join("\n");

/** The manual's blocks and spans of code. */
export const SHOWN_CODE = MANUAL.match(/^```[^]*?^```|`[^`]+`/gm);

const SHOWN_WORDS = new Set(SHOWN_CODE.flatMap((code) => code.match(/[\w-]+/g) ?? []));

/** Says whether a name is to be listed. */
export type Filter = (name: string) => boolean;

/** `factsOf` gives `subject: fact`, and leaves out all that hangs on a name that it is refused. */
export function assertKept(name: string, factsOf: (isListed: Filter) => Iterable<string>): void {
  const path = join(ROOT, "tests", "promises", `${name}.txt`);
  const pinned = new Set(
    Deno.readTextFileSync(path).split(/\r?\n/).filter(Boolean).flatMap((line) => {
      const [subject, facts] = line.split(": ");
      return facts.split(" | ").map((fact) => `${subject}: ${fact}`);
    }),
  );
  const lost = pinned.difference(new Set(factsOf(() => true)));
  assertEquals([...lost], [], "these were promised, so bring them back");
  if (!Deno.args.includes("--pin")) return;
  const shown = new Set(factsOf((name) => SHOWN_WORDS.has(name)));
  if (!shown.isSubsetOf(pinned)) Deno.writeTextFileSync(path, textOf(pinned.union(shown)));
}

function textOf(facts: Set<string>): string {
  const lines: string[] = [];
  for (const [subject, fact] of [...facts].sort().map((line) => line.split(": "))) {
    const longer = `${lines.at(-1)} | ${fact}`;
    const fits = longer.startsWith(`${subject}: `) && longer.length <= LINE_WIDTH;
    if (fits) lines[lines.length - 1] = longer;
    else lines.push(`${subject}: ${fact}`);
  }
  return lines.map((line) => `${line}\n`).join("");
}

/** What a release read from a store. It called the count of replies `turns`. */
export function expectedOfStore(name: string) {
  const text = Deno.readTextFileSync(join(ROOT, "tests", "fixtures", name, "expected.json"));
  return JSON.parse(text.replaceAll('"turns":', '"replies":'));
}
