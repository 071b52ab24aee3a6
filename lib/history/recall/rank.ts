/** Ranks sessions by BM25: a session's score as a whole, added to that of its best passage. */
import type { Log } from "../../sources/source.ts";
import { inScopeOf } from "../../store/scopes.ts";
import { type Frequencies, frequencyOf } from "./frequencies.ts";
import type { Candidate, Matches } from "./matches.ts";
import { LENGTH, ROW } from "./word_counts.ts";

/** A passage, by its place among those of its log. */
interface Scored {
  log: Log;
  index: number;
  score: number;
}

export interface Ranked {
  candidate: Candidate;
  best: Scored;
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
/** What a subagent's words are worth: people seldom read them, and so seldom remember them. */
const SUBAGENT_WORTH = 0.8;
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
    if (candidate.matches.length === 0) continue;
    const total = new Float64Array(terms.length);
    const best = candidate.matches.map((one) => bestPassage(one, weights, length / passages, total))
      .reduce((a, b) => b.score > a.score ? b : a);
    // Masking may have taken all its matches away.
    if (best.score === 0) continue;
    const relativeLength = candidate.length * sessions / length;
    const score = sessionWeights.reduce(
      (sum, weight, at) => sum + bm25(total[at], weight, relativeLength),
      best.score,
    ) * (candidate.parent ? SUBAGENT_WORTH : 1);
    scored.push({ candidate, best, score, family: [candidate] });
  }
  // The candidates come oldest first, so of two with one score this puts the newer first.
  scored.reverse().sort((a, b) => b.score - a.score);
  return { ranked: onePerFamily(scored, candidates), weights };
}

/** It also adds the passages' counts to `total`. */
function bestPassage(
  { log, words: { rows }, indexes, counts }: Matches,
  weights: readonly number[],
  usualLength: number,
  total: Float64Array,
): Scored {
  const best = { log, index: 0, score: 0 };
  for (let at = 0; at < indexes.length; at++) {
    const index = indexes[at];
    const length = rows[index * ROW + LENGTH] / usualLength;
    let score = 0;
    for (let term = 0; term < weights.length; term++) {
      const count = counts[index * weights.length + term];
      if (count === 0) continue;
      total[term] += count;
      score += bm25(count, weights[term], length);
    }
    if (score <= best.score) continue;
    best.index = index;
    best.score = score;
  }
  return best;
}

function rarity(having: number, all: number): number {
  return Math.log(1 + (all - having + 0.5) / (having + 0.5));
}

/** What one term adds to a text's score. `length` is 1 for a text of the usual length. */
function bm25(count: number, weight: number, length: number): number {
  const damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length);
  return weight * count * (SATURATION + 1) / (count + damping);
}

function onePerFamily(scored: readonly Ranked[], all: readonly Candidate[]): Ranked[] {
  const idOf = ({ entry }: Candidate): string => inScopeOf(entry, entry.id);
  const parentOf = ({ entry, parent }: Candidate) => parent && inScopeOf(entry, parent);
  const parents = new Map(all.map((one) => [idOf(one), parentOf(one)]));
  const families = Map.groupBy(scored, ({ candidate }) => {
    const line = [idOf(candidate)];
    for (let id = parentOf(candidate); id && !line.includes(id); id = parents.get(id)) {
      line.push(id);
    }
    return line.at(-1)!;
  });
  return [...families].flatMap(([root, members]) => {
    const [top] = members;
    // Unrelated sessions can have one id, and each of them keeps its place.
    const [head, ...namesakes] = members.filter(({ candidate }) => idOf(candidate) === root);
    const shown = head && head.score >= PARENT_SHARE * top.score ? head : top;
    const family = [...new Set([shown.candidate, top.candidate])];
    return [{ ...shown, score: top.score, family }, ...namesakes];
  }).sort((a, b) => b.score - a.score);
}
