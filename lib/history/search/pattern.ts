/** Turns a query into terms. Each has an exact test for text, and a quick, rough one for raw JSON. */
import { MAX_NEEDLE_BYTES, mayHold, needleFor } from "../../base/disk/kernel.ts";
import { InputError } from "../../base/errors.ts";
import { literalPattern } from "../../base/text.ts";
import { literalsIn } from "./literals.ts";
import { firstMatches, GuardedRegex, type Range } from "./regex.ts";

/** Something that a message has to hold. A search has one term, or one for each word. */
export interface Term {
  /** The first match in each text. */
  find(texts: readonly string[]): (Range | undefined)[] | Promise<(Range | undefined)[]>;
  /** False only if no match can lie within this stretch of JSON. Absent if that cannot be told. */
  mayMatch?: (lines: Uint8Array) => boolean;
  close?(): void;
}

export function termsOf(
  text: string,
  { regex, words, ignoreCase = false }: { regex?: boolean; words?: boolean; ignoreCase?: boolean },
): Term[] {
  if (typeof text !== "string" || (words ? text.trim() : text) === "") {
    throw new InputError("Cannot search for nothing: give some text");
  }
  if (regex && words) {
    throw new InputError("Cannot search for words and a regular expression at once: choose one");
  }
  if (regex) return [regexTerm(text, ignoreCase)];
  if (!words) return [plainTerm(text, ignoreCase)];
  return [...new Set(text.trim().split(/\s+/))].map((word) => plainTerm(word, true));
}

/** In Unicode mode, these two letters have a third case outside ASCII. */
const THIRD_CASES: [RegExp, string][] = [[/k/i, "\u212a"], [/s/i, "\u017f"]];

function regexTerm(pattern: string, ignoreCase: boolean): Term {
  const regex = new GuardedRegex(pattern, ignoreCase);
  const runs = literalsIn(pattern, (text) => plainRunIn(text, ignoreCase));
  const thirdCases = THIRD_CASES
    .filter(([letter]) => ignoreCase && runs.some((run) => letter.test(run)))
    .map(([, third]) => third);
  return {
    find: (texts) => regex.find(texts),
    mayMatch: runs.length === 0 ? undefined : roughTest([...runs, ...thirdCases], ignoreCase),
    close: () => regex.close(),
  };
}

function plainTerm(text: string, ignoreCase: boolean): Term {
  // An accent may be stored as part of its letter or after it.
  const forms = [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
  const regex = new RegExp(
    forms.map(literalPattern).join("|"),
    ignoreCase ? "i" : "",
  );
  const runs = [...new Set(forms.map((form) => plainRunIn(form, ignoreCase)))];
  return {
    find: (texts) => firstMatches({ regex, texts }),
    mayMatch: runs.includes("") ? undefined : roughTest(runs, ignoreCase),
  };
}

/** The longest stretch that JSON writes either as it is or with `\u` escapes. */
function plainRunIn(text: string, ignoreCase: boolean): string {
  const isPlain = (char: string): boolean =>
    char >= " " && !/\p{Surrogate}/u.test(char) && !'"\\/'.includes(char) &&
    (!ignoreCase || char < "\x80" || char.toLowerCase() === char.toUpperCase());
  const runs = Array.from(text, (char) => isPlain(char) ? char : "\n").join("").split("\n");
  const longest = runs.reduce((a, b) => b.length > a.length ? b : a);
  return Array.from(longest).slice(0, MAX_NEEDLE_BYTES / 4).join("");
}

function roughTest(runs: string[], ignoreAsciiCase: boolean): (lines: Uint8Array) => boolean {
  const needles = runs.map((run) => needleFor(run, ignoreAsciiCase));
  return (lines) => needles.some((needle) => mayHold(lines, needle));
}
