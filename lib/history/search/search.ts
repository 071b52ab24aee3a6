/** Finds a text in the messages of all sessions. */
import { InputError } from "../../base/errors.ts";
import { checkCount, quote } from "../../base/text.ts";
import { sinceTime } from "../../base/zone.ts";
import { type Role, ROLES } from "../../events/types.ts";
import type { Where } from "../../progress/select.ts";
import { titleOf } from "../../progress/title.ts";
import { resumeCommand } from "../../sources/mod.ts";
import type { Store } from "../../store/store.ts";
import { entriesIn } from "../searched.ts";
import { NewestFirst } from "./order.ts";
import { termsOf } from "./pattern.ts";
import type { Found } from "./queue.ts";
import { Scan } from "./scan.ts";

/** How and where to search. */
export type SearchOptions = Where & {
  ignoreCase?: boolean;
  /** Reads the text as a JavaScript regular expression. */
  regex?: boolean;
  /** Finds the messages that hold every word of the text, in any order and letter case. */
  words?: boolean;
  /** Only messages of this role, or of any of these. */
  role?: Role | readonly Role[];
  /** A date, a time or an age such as `2w`. */
  since?: string | Date;
  limit?: number;
  /** Keeps each session's hits together. The session with the newest hit comes first. */
  bySession?: boolean;
};

/** A message that holds the text. `node` is `null` for a plan, a question or an answer. */
export type SearchHit = {
  session: string;
  origin: string;
  source: string;
  /** The session's name, or else the start of its first prompt. */
  title: string;
  cwd: string;
  /** The command that resumes the session in its own tool, if there is one. */
  resume: string | null;
  node: string | null;
  role: Role;
  time: string | null;
  snippet: string;
  /** Where the match starts and ends in `snippet`. */
  match: [number, number];
};

/** `mask` rewrites a text before it can match or show. */
export async function search(
  store: Store,
  text: string,
  options: SearchOptions,
  mask?: (text: string) => string,
): Promise<SearchHit[]> {
  const batches: SearchHit[][] = [];
  for await (const batch of lazySearch(store, text, options, mask)) batches.push(batch);
  return batches.flat();
}

/** Yields the hits in batches, each as soon as it is sure to be next. */
export async function* lazySearch(
  store: Store,
  text: string,
  options: SearchOptions,
  mask?: (text: string) => string,
): AsyncGenerator<SearchHit[]> {
  const terms = termsOf(text, options);
  const scan = new Scan(store, { terms, mask });
  try {
    for await (const batch of findBatches(store, scan, options)) {
      if (batch.length === 0) continue;
      const hits: SearchHit[] = [];
      for (const found of batch) hits.push(await hitOf(store, found));
      scan.endProgress();
      yield hits;
    }
  } finally {
    scan.endProgress();
    for (const term of terms) term.close?.();
  }
}

async function* findBatches(
  store: Store,
  scan: Scan,
  { role, ...options }: SearchOptions,
): AsyncGenerator<Found[]> {
  const limit = checkCount(options.limit ?? Infinity, "limit");
  const roles = role === undefined ? [] : [role].flat();
  for (const one of roles) {
    if (ROLES.includes(one)) continue;
    throw new InputError(`Cannot search the role ${quote(one)}: choose one of ${ROLES.join(", ")}`);
  }
  const since = sinceTime(options.since, store.now());
  if (limit === 0) return;
  const hits = new NewestFirst(scan, await entriesIn(store, options), { limit, since, roles });
  yield* options.bySession ? hits.bySession() : hits.byTime();
}

async function hitOf(store: Store, { session: { overview }, match }: Found): Promise<SearchHit> {
  const { entry, details } = overview;
  const { id, origin, source } = entry;
  return {
    session: id,
    origin,
    source,
    title: await titleOf(store, overview),
    cwd: details.cwd ?? "",
    resume: resumeCommand(entry),
    node: match.node,
    role: match.role,
    time: match.time || null,
    snippet: match.snippet,
    match: match.match,
  };
}
