/** Finds the passages that have a query's terms, each in the session where it was first said. */
import { compare } from "../../base/text.ts";
import { compareTimes } from "../../base/time.ts";
import type { Log } from "../../sources/source.ts";
import { type Entry, logsOf } from "../../store/entry.ts";
import {
  eachPassageWith,
  IDENTITY,
  LENGTH,
  ROW,
  TEXT,
  TIME,
  type WordCounts,
} from "./word_counts.ts";

/** A passage that has some of the terms. */
export interface Match {
  log: Log;
  /** Its place among the log's passages. */
  index: number;
  length: number;
  /** How often it has each of the query's terms. */
  counts: number[];
}

export interface Candidate {
  entry: Entry;
  /** The id of the session that it is a subagent of. */
  parent: string | undefined;
  passages: number;
  length: number;
  matches: Match[];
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
  const seen = new Set<number>();
  return sessions.map(({ entry, logs }) => {
    const candidate: Candidate = { entry, parent: undefined, passages: 0, length: 0, matches: [] };
    for (const { log, words } of logs) {
      candidate.parent = log.facts?.details?.parent ?? words.parent ?? candidate.parent;
      candidate.passages += words.passages;
      candidate.length += words.length;
      const { rows, inherited } = words;
      for (const match of matchesIn(log, words, terms)) {
        const row = match.index * ROW;
        const identity = rows[row + IDENTITY];
        // What is marked as copied may have got a new id and time, so it is known by its text.
        const isCopy = seen.has(match.index < inherited ? rows[row + TEXT] : identity);
        if (isCopy) continue;
        seen.add(rows[row + TEXT]);
        if (identity !== 0) seen.add(identity);
        if (rows[row + TIME] >= since) candidate.matches.push(match);
      }
    }
    return candidate;
  });
}

function matchesIn(log: Log, words: WordCounts, terms: readonly number[]): Iterable<Match> {
  const matches = new Map<number, Match>();
  terms.forEach((term, at) =>
    eachPassageWith(words, term, (index, count) => {
      let match = matches.get(index);
      if (!match) {
        match = {
          log,
          index,
          length: words.rows[index * ROW + LENGTH],
          counts: terms.map(() => 0),
        };
        matches.set(index, match);
      }
      match.counts[at] = count;
    })
  );
  return matches.values();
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
