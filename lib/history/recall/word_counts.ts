/**
 * How often each passage of a log has each term. The counts are cached apart from the texts, as
 * numbers, so that a query parses only the texts of the sessions that it shows.
 */
import { attempt } from "../../base/errors.ts";
import { hashText } from "../../base/hash.ts";
import type { Log } from "../../sources/source.ts";
import { foldAll, warnOfDamage } from "../../store/fold.ts";
import { damageIn, isCurrent, type Reading } from "../../store/reading.ts";
import type { Store } from "../../store/store.ts";
import { isKnownById } from "../searched.ts";
import { passagesOf, SAID, type Said } from "./said.ts";
import type { Splitter } from "./terms.ts";

export interface WordCounts extends Pick<Said, "inherited" | "hasCopies" | "began" | "parent"> {
  passages: number;
  /** How many terms all its passages have. */
  length: number;
  /** A row for each passage. After them, in order, a posting for each term of each passage. */
  rows: Float64Array;
}

// The columns of a passage's row.
export const LENGTH = 0;
export const TIME = 1;
/** A hash of its text. */
export const TEXT = 2;
/** A hash that it shares only with its copies, or 0 if it has too little to be known by. */
export const IDENTITY = 3;
export const ROW = 4;

// A posting packs a term, a passage's index and a count into the 53 bits of one number.
const PER_PASSAGE = 8;
const PER_TERM = 2 ** 20 * PER_PASSAGE;

const COUNTS = { name: "words" };

/** A log that is gone or cannot be read is left out. */
export async function readWordCounts(
  store: Store,
  logs: readonly Log[],
  splitter: Splitter,
): Promise<Map<Log, WordCounts>> {
  const all = new Map<Log, WordCounts>();
  const take = (log: Log, reading: Reading<WordCounts>): void => {
    all.set(log, reading.state);
    warnOfDamage(store, damageIn(reading), false);
  };
  const stale: Log[] = [];
  for (const log of logs) {
    const reading = store.cache.get<WordCounts>(COUNTS, log);
    if (reading && attempt(() => isCurrent(reading, log))) take(log, reading);
    else stale.push(log);
  }
  const options = { warnings: "unreadable", shareTime: true } as const;
  for (const [log, said] of await foldAll(store, SAID, stale, options)) {
    const reading = { ...said, state: countWords(said.state, splitter) };
    store.cache.put(COUNTS, log, reading);
    take(log, reading);
  }
  await store.cache.save();
  return all;
}

/** How many of the logs have each of the terms. */
export function logsWith(logs: Iterable<WordCounts>, terms: readonly number[]): number[] {
  const counts = terms.map(() => 0);
  for (const words of logs) {
    for (let at = 0; at < terms.length; at++) {
      if (words.rows[firstPosting(words, terms[at])] < (terms[at] + 1) * PER_TERM) counts[at]++;
    }
  }
  return counts;
}

/** For each passage in turn, how often it has each of the terms. */
export function countsOf(words: WordCounts, terms: readonly number[]): Uint8Array {
  const { rows, passages } = words;
  const counts = new Uint8Array(passages * terms.length);
  for (let column = 0; column < terms.length; column++) {
    const first = terms[column] * PER_TERM;
    for (let at = firstPosting(words, terms[column]); rows[at] < first + PER_TERM; at++) {
      const rest = (rows[at] - first) | 0;
      counts[Math.floor(rest / PER_PASSAGE) * terms.length + column] = rest % PER_PASSAGE + 1;
    }
  }
  return counts;
}

/** Where the term's postings begin, or would. */
function firstPosting({ rows, passages }: WordCounts, term: number): number {
  const first = term * PER_TERM;
  let low = passages * ROW;
  let high = rows.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rows[middle] < first) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A count stops at what a posting can hold. */
export function countTerms(text: string, splitter: Splitter): Map<number, number> {
  const counts = new Map<number, number>();
  splitter.split(text, (term) => {
    counts.set(term, Math.min(PER_PASSAGE, (counts.get(term) ?? 0) + 1));
  });
  return counts;
}

function countWords(said: Said, splitter: Splitter): WordCounts {
  const passages = passagesOf(said);
  const numbers: number[] = [];
  const postings: number[] = [];
  let total = 0;
  passages.forEach(({ node, time, text }, index) => {
    let length = 0;
    for (const [term, count] of countTerms(text, splitter)) {
      postings.push(term * PER_TERM + index * PER_PASSAGE + count - 1);
      length += count;
    }
    const hash = hashText(text);
    const identity = isKnownById(node, time) ? hashText(`${node} ${time} ${hash}`) : 0;
    numbers.push(length, Date.parse(time) || 0, hash, identity);
    total += length;
  });
  const rows = Float64Array.from(numbers.concat(postings));
  rows.subarray(numbers.length).sort();
  const { inherited, hasCopies, began, parent } = said;
  return { inherited, hasCopies, began, parent, passages: passages.length, length: total, rows };
}
