/** Finds the sessions that best fit some words, however vaguely they are remembered. */
import { memoized } from "../../base/memoized.ts";
import { checkCount } from "../../base/text.ts";
import { sinceTime } from "../../base/zone.ts";
import { readLogs } from "../../progress/overview.ts";
import type { Where } from "../../progress/select.ts";
import { titleOf } from "../../progress/title.ts";
import { withoutPlanTags } from "../../sources/plan_tags.ts";
import type { Log } from "../../sources/source.ts";
import { logsOf } from "../../store/entry.ts";
import { fold, ON_THE_SIDE } from "../../store/fold.ts";
import type { Store } from "../../store/store.ts";
import { entriesIn } from "../searched.ts";
import { bestSnippet } from "./best_snippet.ts";
import { type Frequencies, frequenciesIn, frequencyOf } from "./frequencies.ts";
import { type Candidate, findMatches } from "./matches.ts";
import { joinedTerms, respelledTerms, type Spread, typedTerms } from "./query.ts";
import { rank, type Ranking } from "./rank.ts";
import { type Passage, passagesOf, SAID } from "./said.ts";
import { Splitter } from "./terms.ts";
import { countTerms, logsWith, readWordCounts } from "./word_counts.ts";

/** Where to look, and for how many sessions. */
export type RecallOptions = Where & {
  /** Only what was said from this date, time or age on, such as `2w`. */
  since?: string | Date;
  /** By default 10. */
  limit?: number;
};

/** A session that fits, with the message that fits best. */
export type RecallHit = {
  session: string;
  source: string;
  origin: string;
  /** The session's name, or else the start of its first prompt. */
  title: string;
  cwd: string;
  /** The time of the message. */
  time: string | null;
  /** Higher is better. It compares only with the other scores of this query. */
  score: number;
  /** It is `null` for what is no message, such as a plan or the session's name. */
  node: string | null;
  snippet: string;
  /** Where the most telling word starts and ends in `snippet`. */
  match: [number, number];
};

const DEFAULT_LIMIT = 10;

/** What a caller inside logbook may change about a query. */
interface Setting {
  /** Rewrites a text before it can count or show. */
  mask?: (text: string) => string;
  /** Those of all the machines that are asked. By default, this machine's. */
  frequencies?: Frequencies;
}

export function limitOf({ limit }: RecallOptions): number {
  return checkCount(limit ?? DEFAULT_LIMIT, "limit");
}

/** What this machine adds to the `frequencies` of a query that goes to several. */
export async function frequenciesFor(
  store: Store,
  query: string,
  options: RecallOptions,
): Promise<Frequencies> {
  const { candidates, terms } = await lookUp(store, query, options, new Splitter());
  return frequenciesIn(candidates, terms);
}

export async function recall(
  store: Store,
  query: string,
  options: RecallOptions,
  setting: Setting = {},
): Promise<RecallHit[]> {
  const { mask, frequencies } = setting;
  const splitter = new Splitter();
  const limit = limitOf(options);
  const { candidates, terms } = await lookUp(store, query, options, splitter, setting);
  const passagesIn = memoized(async (log: Log): Promise<Passage[]> => {
    const said = await fold(store, SAID, log, ON_THE_SIDE);
    return said ? passagesOf(said) : [];
  });

  const recount = async ({ matches }: Candidate): Promise<void> => {
    for (const { log, indexes, counts } of matches) {
      const passages = await passagesIn(log);
      for (const index of indexes) {
        const text = passages[index]?.text ?? "";
        const masked = mask!(text);
        if (masked === text) continue;
        const left = countTerms(masked, splitter);
        const row = counts.subarray(index * terms.length);
        terms.forEach((term, at) => row[at] = Math.min(row[at], left.get(term) ?? 0));
      }
    }
  };
  const { ranked, weights } = await settledRanking(
    () => rank(candidates, terms, frequencies ?? frequenciesIn(candidates, terms)),
    limit,
    mask && recount,
  );

  const weightOf = new Map(terms.map((term, at) => [term, weights[at]]));
  const hits: RecallHit[] = [];
  for (const { candidate: { entry }, best, score } of ranked) {
    const [overview] = await readLogs(store, [entry], ON_THE_SIDE);
    const passage = (await passagesIn(best.log))[best.index];
    // The log may have gone, or been rewritten, since its words were counted.
    if (!overview || !passage) continue;
    const shown = withoutPlanTags(passage.text);
    const snippet = bestSnippet(mask?.(shown) ?? shown, weightOf, splitter);
    if (!snippet) continue;
    hits.push({
      session: entry.id,
      source: entry.source,
      origin: entry.origin,
      title: await titleOf(store, overview),
      cwd: overview.details.cwd ?? "",
      time: passage.time || null,
      score: Math.round(score * 100) / 100,
      node: passage.node,
      ...snippet,
    });
  }
  await store.cache.save();
  return hits;
}

async function lookUp(
  store: Store,
  query: string,
  options: RecallOptions,
  splitter: Splitter,
  { mask, frequencies }: Setting = {},
): Promise<{ candidates: Candidate[]; terms: number[] }> {
  const typed = typedTerms(query, splitter);
  const since = Date.parse(sinceTime(options.since, store.now())) || -Infinity;
  if (limitOf(options) === 0) return { candidates: [], terms: typed };
  const entries = await entriesIn(store, options);
  const counted = await readWordCounts(store, entries.flatMap(logsOf), splitter);

  const spread: Spread = (terms) =>
    frequencies
      ? terms.map((term) => frequencyOf(frequencies, term).sessions)
      : logsWith(counted.values(), terms);
  // Whether a word gets respelled would tell whether some secret holds it.
  const respelled = mask ? [] : respelledTerms(query, spread);
  const terms = [...new Set([...typed, ...joinedTerms(query, spread), ...respelled])];
  return { candidates: findMatches(entries, counted, terms, since), terms };
}

/** Masking is slow, so only the sessions that come first are recounted, until those stay first. */
async function settledRanking(
  rankAll: () => Ranking,
  limit: number,
  recount?: (candidate: Candidate) => Promise<void>,
): Promise<Ranking> {
  const recounted = new Set<Candidate>();
  while (true) {
    const { ranked, weights } = rankAll();
    const first = ranked.slice(0, limit);
    const unsure = first.flatMap(({ family }) => family).filter((one) => !recounted.has(one));
    if (!recount || unsure.length === 0) return { ranked: first, weights };
    for (const candidate of unsure) {
      await recount(candidate);
      recounted.add(candidate);
    }
  }
}
