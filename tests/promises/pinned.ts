/** Reads the `.txt` files whose lines are `subject: fact | fact`. A subject may have several lines. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { ROOT } from "../support/program.ts";

/** What a release read from a store. It called the count of replies `turns`. */
export function expectedOfStore(name: string) {
  const text = Deno.readTextFileSync(join(ROOT, "tests", "fixtures", name, "expected.json"));
  return JSON.parse(text.replaceAll('"turns":', '"replies":'));
}

/** Each fact by itself, as `subject: fact`. */
export function pinnedFacts(name: string): Set<string> {
  const text = Deno.readTextFileSync(join(ROOT, "tests", "promises", `${name}.txt`));
  return new Set(
    text.trimEnd().split(/\r?\n/).flatMap((line) => {
      const [subject, facts] = line.split(": ");
      return facts.split(" | ").map((fact) => `${subject}: ${fact}`);
    }),
  );
}

export function assertFactsPinned(name: string, facts: Iterable<string>): void {
  const pinned = pinnedFacts(name);
  const found = new Set(facts);
  assertEquals([...pinned.difference(found)], [], "these were promised, so bring them back");
  assertEquals([...found.difference(pinned)], [], `these are new, so add them to ${name}.txt`);
}
