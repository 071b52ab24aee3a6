import { InputError } from "../base/errors.ts";
import { checkCount, quote } from "../base/text.ts";
import { ByFileTime, latestOf } from "../progress/by_file_time.ts";
import { type Logged, modelOf, readLogs, warnOfAll } from "../progress/overview.ts";
import { type Where, workedIn } from "../progress/select.ts";
import { nameOf, previewFor } from "../progress/title.ts";
import { findEntries } from "../store/catalog.ts";
import { pathOf } from "../store/entry.ts";
import type { Store } from "../store/store.ts";
import { checkMetadata } from "./details.ts";
import { pageOf, type PageOptions } from "./pages.ts";

/** One session in a list. */
export type SessionSummary = {
  id: string;
  /** `local`, `@SCOPE`, or the root that it was read from. */
  origin: string;
  source: string;
  /** The session that started this one as a subagent. */
  parent: string | null;
  name: string;
  /** The start of the first prompt on the active branch. */
  preview: string;
  created: string | null;
  updated: string | null;
  path: string;
  /** On all branches. */
  message_count: number;
  model: string;
  cwd: string;
  metadata: Record<string, string>;
};

/** Which sessions to list: by default all of them. */
export type ListOptions = Where & PageOptions & {
  /** Only sessions that have all of these values. An empty one stands for a key that is not set. */
  metadata?: Record<string, string>;
  /** Leaves out logs in which nothing was said, and the warm-up sessions that some tools start. */
  skipEmpty?: boolean;
  /** Leaves out the sessions that have a parent. */
  skipSubagents?: boolean;
  /** Only sessions that changed this file, or one in this folder. */
  changed?: string;
};

export async function listSessions(store: Store, options: ListOptions): Promise<SessionSummary[]> {
  const list: SessionSummary[] = [];
  const { limit } = options;
  const chosen = limit === undefined || needsAll(options)
    ? (await selectSessions(store, options)).chosen
    : await newestSessions(store, options, checkCount(limit, "limit"));
  for (const overview of chosen) list.push(await sessionSummary(store, overview));
  return list;
}

/** Whether the list asks about other sessions than those that it shows, however old. */
function needsAll({ repo, changed, after }: ListOptions): boolean {
  return (repo ?? changed) !== undefined || typeof after === "string";
}

/** Reads only as far back as it takes to fill the page. */
async function newestSessions(
  store: Store,
  options: ListOptions,
  limit: number,
): Promise<Logged[]> {
  const matching = matcherOf(store, options);
  let page = pageOf<Logged>([], options);
  if (limit === 0) return page;
  const files = new ByFileTime(await findEntries(store), limit);
  let read: Logged[] = [];
  while (!files.hasReadSince(page.at(limit - 1)?.updated ?? "")) {
    const more = await files.readMore((some) => readLogs(store, some, { warnings: "unreadable" }));
    read = read.concat(more);
    page = pageOf(page.concat(await matching(more)), options);
  }
  warnOfAll(store, read, page);
  return page;
}

/** The sessions of a list, and all that were read. `narrow` is one more filter. */
export async function selectSessions(
  store: Store,
  options: ListOptions,
  narrow?: (matches: Logged[]) => Promise<Logged[]>,
  since = 0,
): Promise<{ chosen: Logged[]; all: Logged[] }> {
  const matching = matcherOf(store, options);
  const entries = (await findEntries(store)).filter((entry) =>
    since <= 0 || needsAll(options) || latestOf(entry) >= since
  );
  const all = await readLogs(store, entries, { warnings: "unreadable" });
  let matches = await matching(all);
  if (narrow) matches = await narrow(matches);
  if (options.changed !== undefined) {
    const { sessionsThatChanged } = await import("./changed.ts");
    matches = await sessionsThatChanged(store, matches, options.changed);
  }
  const chosen = pageOf(matches, options, all);
  warnOfAll(store, all, chosen);
  return { chosen, all };
}

function matcherOf(store: Store, options: ListOptions): (sessions: Logged[]) => Promise<Logged[]> {
  const wanted = Object.entries(checkFilter(options.metadata));
  const isWanted = ({ details: { metadata = {} } }: Logged): boolean =>
    wanted.every(([key, value]) => (Object.hasOwn(metadata, key) ? metadata[key] : "") === value);
  return async (sessions) => {
    let matches = (await workedIn(store, sessions, options)).filter(isWanted);
    if (options.skipEmpty) matches = matches.filter((overview) => !isEmpty(overview));
    if (options.skipSubagents) matches = matches.filter(({ details }) => !details.parent);
    return matches;
  };
}

/** A value that is `undefined`, as for a user who is not signed in, must not match everyone. */
function checkFilter(metadata: ListOptions["metadata"]): Record<string, string> {
  const filter = checkMetadata(metadata);
  const unset = Object.keys(metadata ?? {}).find((key) => !Object.hasOwn(filter, key));
  if (unset === undefined) return filter;
  throw new InputError(
    `Cannot filter by the metadata ${quote(unset)}: it is undefined, ` +
      'so give its value, or "" for the sessions without one',
  );
}

function isEmpty({ entry, summary, journal, details, loggedPhase }: Logged): boolean {
  if (journal || details.name) return false;
  const { preview, progress: { turn, tool_calls, last_note, memory } } = summary;
  if (turn <= 1 && entry.log?.source.isWarmUp?.(entry.id, preview ?? "")) return true;
  const hasWork = turn > 0 || tool_calls > 0 || last_note || memory.review;
  return loggedPhase === "open" && preview === undefined && !details.title && !hasWork;
}

export async function sessionSummary(store: Store, overview: Logged): Promise<SessionSummary> {
  const { entry, details, summary } = overview;
  return {
    id: entry.id,
    origin: entry.origin,
    source: entry.source,
    parent: details.parent || null,
    name: nameOf(overview),
    preview: await previewFor(store, overview),
    created: summary.created || null,
    updated: overview.updated || null,
    path: pathOf(entry),
    message_count: summary.messages,
    model: modelOf(overview),
    cwd: details.cwd ?? "",
    metadata: { ...details.metadata },
  };
}
