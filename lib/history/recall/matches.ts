/** Finds the passages that have a query's terms, each in the session where it was first said. */
import { compare } from "../../base/text.ts";
import { compareTimes } from "../../base/time.ts";
import type { Log } from "../../sources/source.ts";
import { type Entry, logsOf } from "../../store/entry.ts";
import { countsOf, IDENTITY, ROW, TEXT, TIME, type WordCounts } from "./word_counts.ts";

/** The passages of a log that have some of the terms. Most do for a common word, so none is an object. */
export interface Matches {
  log: Log;
  words: WordCounts;
  /** Their places among the log's passages. */
  indexes: number[];
  /** For each of the log's passages in turn, how often it has each of the query's terms. */
  counts: Uint8Array;
}

export interface Candidate {
  entry: Entry;
  /** The id of the session that it is a subagent of. */
  parent: string | undefined;
  passages: number;
  length: number;
  matches: Matches[];
}

interface Counted {
  entry: Entry;
  logs: { log: Log; words: WordCounts }[];
}

/** Gives every session that can be read, with or without matches. `since` is in milliseconds. */
export function findMatches(
  entries: readonly Entry[],
  counted: ReadonlyMap<Log, WordCounts>,
  terms: readonly number[],
  since: number,
): Candidate[] {
  const sessions = entries.map((entry): Counted => ({
    entry,
    logs: logsOf(entry).filter((log) => counted.has(log))
      .map((log) => ({ log, words: counted.get(log)! })),
  })).filter(({ logs }) => logs.length > 0).sort(originalFirst);
  const someInherit = [...counted.values()].some(({ inherited }) => inherited > 0);
  const seen = new Set<number>();
  return sessions.map(({ entry, logs }) => {
    const candidate: Candidate = { entry, parent: undefined, passages: 0, length: 0, matches: [] };
    for (const { log, words } of logs) {
      candidate.parent = log.facts?.details?.parent ?? words.parent ?? candidate.parent;
      candidate.passages += words.passages;
      candidate.length += words.length;
      const counts = countsOf(words, terms);
      const { rows, inherited } = words;
      const indexes: number[] = [];
      for (let index = 0; index < words.passages; index++) {
        if (!hasAny(counts, index * terms.length, terms.length)) continue;
        const row = index * ROW;
        const identity = rows[row + IDENTITY];
        // What is marked as copied may have got a new id and time, so it is known by its text.
        if (seen.has(index < inherited ? rows[row + TEXT] : identity)) continue;
        if (someInherit) seen.add(rows[row + TEXT]);
        if (identity !== 0) seen.add(identity);
        if (rows[row + TIME] >= since) indexes.push(index);
      }
      if (indexes.length > 0) candidate.matches.push({ log, words, indexes, counts });
    }
    return candidate;
  });
}

function hasAny(counts: Uint8Array, start: number, length: number): boolean {
  for (let at = start; at < start + length; at++) if (counts[at] > 0) return true;
  return false;
}

/** With no other sign, the original is the session that began first, or else said less. */
function originalFirst(a: Counted, b: Counted): number {
  const one = a.logs[0].words;
  const other = b.logs[0].words;
  return Number(one.inherited > 0 || one.hasCopies) -
      Number(other.inherited > 0 || other.hasCopies) ||
    compareTimes(one.began, other.began) || one.passages - other.passages ||
    compare(a.entry.id, b.entry.id) || compare(a.entry.origin, b.entry.origin);
}
