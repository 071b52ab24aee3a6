/** Ranks sessions by BM25: a session's score as a whole, added to that of its best passage. */
import { type Frequencies, frequencyOf } from "./frequencies.ts";
import type { Candidate, Match } from "./matches.ts";

export interface Ranked {
  candidate: Candidate;
  best: Match;
  score: number;
  /** The sessions whose words earned it this place: itself, and perhaps a subagent. */
  family: Candidate[];
}

export interface Ranking {
  /** Best first. A session and its subagents have one place between them. */
  ranked: Ranked[];
  /** What each of the query's terms is worth: the rarer, the more. */
  weights: number[];
}

// BM25's usual constants: how soon repeats stop counting, and how much length counts against a text.
const SATURATION = 1.2;
const LENGTH_PENALTY = 0.75;
/** A session stands for its subagent if it scores at least this share of the subagent's score. */
const PARENT_SHARE = 0.6;

export function rank(
  candidates: readonly Candidate[],
  terms: readonly number[],
  frequencies: Frequencies,
): Ranking {
  const { sessions, passages, length } = frequencies;
  const having = terms.map((term) => frequencyOf(frequencies, term));
  const sessionWeights = having.map((term) => rarity(term.sessions, sessions));
  const weights = having.map((term) => rarity(term.passages, passages));

  const scored: Ranked[] = [];
  for (const candidate of candidates) {
    const total = terms.map(() => 0);
    let best: Match | undefined;
    let bestScore = 0;
    for (const match of candidate.matches) {
      for (let at = 0; at < total.length; at++) total[at] += match.counts[at];
      const score = bm25(match.counts, weights, match.length * passages / length);
      if (score <= bestScore) continue;
      best = match;
      bestScore = score;
    }
    if (!best) continue;
    const whole = bm25(total, sessionWeights, candidate.length * sessions / length);
    scored.push({ candidate, best, score: whole + bestScore, family: [candidate] });
  }
  // The candidates come oldest first, so of two with one score this puts the newer first.
  scored.reverse().sort((a, b) => b.score - a.score);
  return { ranked: onePerFamily(scored, candidates), weights };
}

function rarity(having: number, all: number): number {
  return Math.log(1 + (all - having + 0.5) / (having + 0.5));
}

/** `length` is 1 for a text of the usual length. */
function bm25(counts: readonly number[], weights: readonly number[], length: number): number {
  const damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length);
  let score = 0;
  for (let term = 0; term < counts.length; term++) {
    score += weights[term] * counts[term] * (SATURATION + 1) / (counts[term] + damping);
  }
  return score;
}

function onePerFamily(scored: readonly Ranked[], all: readonly Candidate[]): Ranked[] {
  const parents = new Map(all.map(({ entry, parent }) => [entry.id, parent]));
  const families = Map.groupBy(scored, ({ candidate }) => {
    const line = [candidate.entry.id];
    for (let id = candidate.parent; id && !line.includes(id); id = parents.get(id)) line.push(id);
    return line.at(-1)!;
  });
  return [...families].flatMap(([root, members]) => {
    const [top] = members;
    // Unrelated sessions can have one id, and each of them keeps its place.
    const [head, ...namesakes] = members.filter(({ candidate }) => candidate.entry.id === root);
    const shown = head && head.score >= PARENT_SHARE * top.score ? head : top;
    const family = [...new Set([shown.candidate, top.candidate])];
    return [{ ...shown, score: top.score, family }, ...namesakes];
  }).sort((a, b) => b.score - a.score);
}
