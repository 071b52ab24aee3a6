/** Splits a text into terms: numbers that are the same for all forms of one word. */
import { stemmer } from "stemmer";
import { hashText } from "../../base/hash.ts";

/** Every term is below this. */
const TERMS = 2 ** 30;

const UNSPACED = ["Han", "Hira", "Kana", "Hang", "Thai", "Laoo", "Khmr", "Mymr"]
  .map((script) => `\\p{sc=${script}}`).join("") + "ー\\u3099\\u309a\\uff70\\uff9e\\uff9f";
const RUN = /[\p{L}\p{N}\p{M}]+/gu;
const BY_SPACING = new RegExp(`([${UNSPACED}]+)|[^${UNSPACED}]+`, "gu");
const CAMEL_CASE = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
/** Accents, and the vowel marks that Hebrew and Arabic mostly leave out. */
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|[\ufe00-\ufe0f]/g;
/** Letters whose accent Unicode does not split off. */
const PLAIN: Record<string, string> = { ø: "o", ł: "l", đ: "d", ħ: "h", æ: "ae", œ: "oe" };

/** A term, and where in its text it starts and ends. */
export type Visit = (term: number, start: number, end: number) => void;

/** It remembers the words that it has seen, since most come again and stemming is slow. */
export class Splitter {
  readonly #known = new Map<string, number[]>();

  /** In a script without spaces, each character and each pair of them is a term. */
  split(text: string, visit: Visit): void {
    for (const { 0: run, index } of text.matchAll(RUN)) {
      const known = this.#known.get(run);
      if (!known) this.#splitRun(run, index, visit);
      else for (const term of known) visit(term, index, index + run.length);
    }
  }

  #splitRun(run: string, offset: number, visit: Visit): void {
    for (const { 0: word, 1: unspaced, index } of run.matchAll(BY_SPACING)) {
      const start = offset + index;
      if (unspaced) splitUnspaced(word, start, visit);
      else {
        const terms = [...new Set([word, ...word.split(CAMEL_CASE)])].map(termOf);
        this.#known.set(word, terms);
        for (const term of terms) visit(term, start, start + word.length);
      }
    }
  }
}

function splitUnspaced(text: string, offset: number, visit: Visit): void {
  let previous = "";
  let previousStart = 0;
  // The first choice keeps a Korean syllable whole where it is stored as its letters.
  const characters = /[\u1100-\u115f][\u1160-\u11ff]+|.[\p{M}\uff9e\uff9f]*/gu;
  for (const { 0: written, index } of text.matchAll(characters)) {
    const character = written.normalize("NFKC");
    const start = offset + index;
    const end = start + written.length;
    if (previous) visit(hashText(previous + character) % TERMS, previousStart, end);
    visit(hashText(character) % TERMS, start, end);
    previous = character;
    previousStart = start;
  }
}

/** The words of a text that have no digit, in scripts with spaces. */
export function wordsIn(text: string): string[] {
  return Array.from(text.match(RUN) ?? []).flatMap((run) => [...run.matchAll(BY_SPACING)])
    .filter(([word, unspaced]) => !unspaced && !/\d/.test(word)).map(([word]) => word);
}

/** The term of one word, in a script with spaces. */
export function termOf(word: string): number {
  const plain = word.normalize("NFKD").toUpperCase().toLowerCase().replace(ACCENTS, "")
    .replace(/[øłđħæœ]/g, (letter) => PLAIN[letter]);
  return hashText(stemOf(plain)) % TERMS;
}

function stemOf(word: string): string {
  if (/^[a-z]{1,40}$/.test(word)) return stemmer(word);
  // Cutting a Cyrillic word short is a fair stand-in for knowing its endings.
  return /^[а-я]{4,}$/.test(word) ? word.replace(/[аеиоуыэюяь]{1,2}$/, "").slice(0, 6) : word;
}
