/** Finds the sessions that best fit some words, however vaguely they are remembered. */
import { InputError } from "../../base/errors.ts";
import { checkCount } from "../../base/text.ts";
import { sinceTime } from "../../base/zone.ts";
import { readLogs } from "../../progress/overview.ts";
import { type Where, workedIn } from "../../progress/select.ts";
import { titleOf } from "../../progress/title.ts";
import type { Log } from "../../sources/source.ts";
import { findEntries } from "../../store/catalog.ts";
import { logsOf } from "../../store/entry.ts";
import { fold, ON_THE_SIDE } from "../../store/fold.ts";
import type { Store } from "../../store/store.ts";
import { bestSnippet } from "./best_snippet.ts";
import { type Candidate, findMatches } from "./matches.ts";
import { rank, type Ranking } from "./rank.ts";
import { type Passage, passagesOf, SAID } from "./said.ts";
import { Splitter } from "./terms.ts";
import { countTerms, readWordCounts } from "./word_counts.ts";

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
const MAX_TERMS = 500;

/** `mask` rewrites a text before it can count or show. */
export async function recall(
  store: Store,
  query: string,
  { cwd, repo, ...options }: RecallOptions,
  mask?: (text: string) => string,
): Promise<RecallHit[]> {
  const splitter = new Splitter();
  const terms = termsIn(query, splitter);
  const limit = checkCount(options.limit ?? DEFAULT_LIMIT, "limit");
  const since = Date.parse(sinceTime(options.since, store.now())) || -Infinity;
  if (limit === 0) return [];
  const entries = (cwd ?? repo) === undefined
    ? await findEntries(store)
    : (await workedIn(store, await readLogs(store, undefined, { warnings: "unreadable" }), {
      cwd,
      repo,
    }))
      .map(({ entry }) => entry);
  const counted = await readWordCounts(store, entries.flatMap(logsOf), splitter);
  const candidates = findMatches(entries, counted, terms, since);
  const passagesIn = passageReader(store);

  const recount = async ({ matches }: Candidate): Promise<void> => {
    for (const match of matches) {
      const text = (await passagesIn(match.log))[match.index]?.text ?? "";
      const masked = mask!(text);
      if (masked === text) continue;
      const counts = countTerms(masked, splitter);
      match.counts = match.counts.map((count, at) => Math.min(count, counts.get(terms[at]) ?? 0));
    }
  };
  const { ranked, weights } = await settledRanking(
    candidates,
    terms.length,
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
    const snippet = bestSnippet(mask?.(passage.text) ?? passage.text, weightOf, splitter);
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

function termsIn(query: string, splitter: Splitter): number[] {
  const terms = typeof query === "string" ? [...countTerms(query, splitter).keys()] : [];
  if (terms.length === 0) {
    throw new InputError("Cannot recall without a word: give some, or use search for other text");
  }
  if (terms.length <= MAX_TERMS) return terms;
  throw new InputError(`Cannot recall by more than ${MAX_TERMS} words: give the telling ones`);
}

/** Masking is slow, so only the sessions that come first are recounted, until those stay first. */
async function settledRanking(
  candidates: readonly Candidate[],
  termCount: number,
  limit: number,
  recount?: (candidate: Candidate) => Promise<void>,
): Promise<Ranking> {
  const recounted = new Set<Candidate>();
  while (true) {
    const { ranked, weights } = rank(candidates, termCount);
    const first = ranked.slice(0, limit);
    const unsure = first.flatMap(({ family }) => family).filter((one) => !recounted.has(one));
    if (!recount || unsure.length === 0) return { ranked: first, weights };
    for (const candidate of unsure) {
      await recount(candidate);
      recounted.add(candidate);
    }
  }
}

function passageReader(store: Store): (log: Log) => Promise<Passage[]> {
  const known = new Map<Log, Passage[]>();
  return async (log) => {
    if (!known.has(log)) {
      const said = await fold(store, SAID, log, ON_THE_SIDE);
      known.set(log, said ? passagesOf(said) : []);
    }
    return known.get(log)!;
  };
}
