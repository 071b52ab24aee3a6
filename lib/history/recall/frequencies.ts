/** How common a query's terms are. Machines that rank by the same counts give comparable scores. */
import type { Candidate, Matches } from "./matches.ts";

export interface Frequencies {
  sessions: number;
  passages: number;
  /** How many terms all the passages have. */
  length: number;
  /** How many sessions and passages have each term. */
  terms: { term: number; sessions: number; passages: number }[];
}

export function frequenciesIn(
  candidates: readonly Candidate[],
  terms: readonly number[],
): Frequencies {
  const counted = terms.map((term, column) => {
    let [sessions, passages] = [0, 0];
    for (const { matches } of candidates) {
      const before = passages;
      for (const one of matches) passages += passagesWith(one, column, terms.length);
      if (passages > before) sessions++;
    }
    return { term, sessions, passages };
  });
  return {
    sessions: candidates.length,
    passages: sum(candidates, "passages"),
    length: sum(candidates, "length"),
    terms: counted,
  };
}

function passagesWith({ indexes, counts }: Matches, column: number, width: number): number {
  let passages = 0;
  for (let at = 0; at < indexes.length; at++) {
    if (counts[indexes[at] * width + column] > 0) passages++;
  }
  return passages;
}

export function addFrequencies(parts: readonly Frequencies[]): Frequencies {
  const byTerm = Map.groupBy(parts.flatMap(({ terms }) => terms), ({ term }) => term);
  return {
    sessions: sum(parts, "sessions"),
    passages: sum(parts, "passages"),
    length: sum(parts, "length"),
    terms: Array.from(byTerm, ([term, same]) => (
      { term, sessions: sum(same, "sessions"), passages: sum(same, "passages") }
    )),
  };
}

export function frequencyOf({ terms }: Frequencies, term: number): Frequencies["terms"][number] {
  return terms.find((one) => one.term === term) ?? { term, sessions: 0, passages: 0 };
}

function sum<Key extends string>(items: readonly Record<Key, number>[], key: Key): number {
  return items.reduce((total, item) => total + item[key], 0);
}
