/** Turns a query into terms, with an allowance for how people misspell, split and join words. */
import { InputError } from "../../base/errors.ts";
import { type Splitter, termOf, wordsIn } from "./terms.ts";
import { countTerms } from "./word_counts.ts";

/** How many sessions have each of some terms. */
export type Spread = (terms: readonly number[]) => number[];

const MAX_TERMS = 500;
/** Each has hundreds of spellings to look up, and a query with more is no slip of the hand. */
const MAX_RESPELLED = 5;
/** A shorter word is one slip away from too many others. */
const RESPELLABLE = /^.{5,24}$/u;
const MIN_PART = 3;

/** The terms of the words as they were typed. Throws if there are none, or too many. */
export function typedTerms(query: string, splitter: Splitter): number[] {
  const terms = typeof query === "string" ? [...countTerms(query, splitter).keys()] : [];
  if (terms.length === 0) {
    throw new InputError("Cannot recall without a word: give some, or use search for other text");
  }
  if (terms.length <= MAX_TERMS) return terms;
  throw new InputError(`Cannot recall by more than ${MAX_TERMS} words: give the telling ones`);
}

/** The terms of `change log` as one word, if some session has that. */
export function joinedTerms(query: string, spread: Spread): number[] {
  const words = wordsIn(query).slice(0, MAX_TERMS);
  const terms = words.slice(1).map((word, at) => [words[at], word])
    .filter((pair) => pair.every(({ length }) => length >= MIN_PART))
    .map((pair) => termOf(pair.join("")));
  const sessions = spread(terms);
  return terms.filter((_, at) => sessions[at] > 0);
}

/** For each word that no session has, the most common one that is a slip away, or else its halves. */
export function respelledTerms(query: string, spread: Spread): number[] {
  const unknown = [...new Set(wordsIn(query))]
    .filter((word) => RESPELLABLE.test(word) && spread([termOf(word)])[0] === 0);
  return unknown.slice(0, MAX_RESPELLED).flatMap((word) =>
    mostCommon(slipsOf(word).map((slip) => [slip]), spread) ??
      mostCommon(halvesOf(word), spread) ?? []
  );
}

function mostCommon(choices: readonly string[][], spread: Spread): number[] | undefined {
  const terms = choices.map((words) => words.map(termOf));
  const counts = spread(terms.flat());
  let best: number[] | undefined;
  let [most, at] = [0, 0];
  for (const choice of terms) {
    const sessions = Math.min(...choice.map(() => counts[at++]));
    if (sessions > most) [best, most] = [choice, sessions];
  }
  return best;
}

/** The word with one letter dropped, added, changed or swapped with the next. */
function slipsOf(word: string): string[] {
  const letters = new Set(`abcdefghijklmnopqrstuvwxyz${word.toLowerCase()}`);
  const slips = new Set<string>();
  for (let at = 0; at <= word.length; at++) {
    const [head, here, tail] = [word.slice(0, at), word.charAt(at), word.slice(at + 1)];
    slips.add(head + tail).add(head + tail.charAt(0) + here + tail.slice(1));
    for (const letter of letters) slips.add(head + letter + tail).add(head + letter + here + tail);
  }
  return [...slips];
}

function halvesOf(word: string): string[][] {
  const halves: string[][] = [];
  for (let at = MIN_PART; at <= word.length - MIN_PART; at++) {
    halves.push([word.slice(0, at), word.slice(at)]);
  }
  return halves;
}
