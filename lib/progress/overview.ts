/** Joins a session's log, its companion and its process into what is true of it now. */
import { modifiedAt } from "../base/disk/read.ts";
import { compare } from "../base/text.ts";
import { compareTimes, DAY, formatUtc, later } from "../base/time.ts";
import { findEntries } from "../store/catalog.ts";
import { type Entry, journalOf, logsOf, type Reference, type Unprompted } from "../store/entry.ts";
import {
  foldAll,
  type FoldOptions,
  ON_THE_SIDE,
  refuseUnreadable,
  warnOfDamage,
} from "../store/fold.ts";
import type { Handle } from "../store/handle.ts";
import { damageIn } from "../store/reading.ts";
import type { Store } from "../store/store.ts";
import { findPresences } from "./presence/find.ts";
import { mayBeLive } from "./presence/may_be_live.ts";
import { UNKNOWN } from "./presence/presence.ts";
import { isFor, waitersIn } from "./presence/waiters.ts";
import { needOf, requestsIn, settle } from "./settle.ts";
import { isUnsettled, SUMMARY, type Summary, withDetails } from "./summary.ts";
import type { Logged, Overview } from "./types.ts";

export type { Logged, Need, Overview, Phase } from "./types.ts";

export interface OverviewOptions extends FoldOptions {
  /** The other sessions that a process could belong to. If left out, they are looked for. */
  beside?: readonly Logged[];
}

/** As much of an overview as its place in a list depends on. */
export type Dated = { entry: Reference; updated: string };

const AT_START = { phase: "open", stale: false, guessed: false } as const;

export function newestFirst(a: Dated, b: Dated): number {
  return compareTimes(b.updated, a.updated) || compare(a.entry.id, b.entry.id) ||
    compare(a.entry.source, b.entry.source) || compare(a.entry.origin, b.entry.origin);
}

export function modelOf({ entry, summary, journal }: Logged): string {
  return journal?.progress.model || entry.log?.facts?.details?.model || summary.progress.model;
}

/** The overviews of these sessions, or of all. One whose logs cannot be read is left out. */
export async function overviews(
  store: Store,
  entries?: readonly Entry[],
  options?: OverviewOptions,
): Promise<Overview[]> {
  const sessions = await readLogs(store, entries, options);
  const beside = entries ? options?.beside : [];
  const others = (source: string) => othersOf(store, source, sessions, beside);
  const presences = await findPresences(store, sessions, others);
  const permissions = await waitersIn(store, "permission");
  const now = store.now();
  const all: Overview[] = [];
  for (const session of sessions) {
    const presence = presences.get(session) ?? UNKNOWN;
    // Most sessions have no request, and waiting on each of them would add up.
    const mayAsk = isUnsettled(session.journal) || isUnsettled(session.unmerged);
    const requests = mayAsk ? await requestsIn(session, presence) : [];
    if (permissions.length > 0) {
      requests.unshift(...permissions.filter(isFor(session.entry)).map(needOf));
    }
    // What a tool asks as it starts, such as whether to trust a folder, is no cause for an alert.
    const isAtStart = session.entry.unprompted && requests.length === 0;
    all.push(
      isAtStart
        ? { ...session, presence, ...AT_START, needs: [] }
        : settle(session, presence, requests, now),
    );
  }
  return all;
}

/** Those of a source's sessions that may be live, apart from the `known` ones. */
async function othersOf(
  store: Store,
  source: string,
  known: Logged[],
  beside: readonly Logged[] | undefined,
): Promise<Logged[]> {
  const keys = new Set(known.map(({ entry }) => entry.log?.key));
  const isOther = (entry: Entry): boolean => entry.source === source && !keys.has(entry.log?.key);
  if (beside) return beside.filter(({ entry }) => isOther(entry));
  const entries = (await findEntries(store, { source, warn() {} })).filter(isOther);
  return await readLogs(store, await mayBeLive(store, entries), ON_THE_SIDE);
}

/** What the logs alone say of these sessions, or of all. It looks for no process. */
export async function readLogs(
  store: Store,
  chosen?: readonly Entry[],
  options?: FoldOptions,
): Promise<Logged[]> {
  const entries = chosen ?? await findEntries(store);
  const readings = await foldAll(
    store,
    SUMMARY,
    entries.flatMap((entry) => logsOf(entry).concat(entry.unmerged ?? [])),
    options,
  );
  const all: Logged[] = [];
  for (const entry of entries) {
    const log = entry.log && readings.get(entry.log);
    const companion = entry.companion && readings.get(entry.companion);
    const main = log ?? companion;
    if (!main && entry.unprompted) all.push(unlogged(entry, entry.unprompted));
    if (!main) continue;
    const summary = main.state;
    const journal = readings.get(journalOf(entry)!)?.state;
    const facts = entry.log?.facts;
    all.push({
      entry,
      summary,
      journal,
      unmerged: entry.unmerged && readings.get(entry.unmerged)?.state,
      details: withDetails(
        withDetails(summary.details, facts?.details ?? entry.unprompted),
        companion?.state.details,
      ),
      updated: later(lastActivityOf(entry, summary), journal?.progress.last_activity ?? ""),
      damaged: damageIn(companion ?? main).length > 0,
      damage: log && companion ? damageIn(log).concat(damageIn(companion)) : damageIn(main),
      loggedPhase: facts?.ended ?? summary.progress.phase,
    });
  }
  return all;
}

function unlogged(entry: Entry, { cwd, since }: Unprompted): Logged {
  const summary = { ...SUMMARY.start(), created: since };
  const sound = { journal: undefined, damaged: false, damage: [] };
  return { entry, summary, details: { cwd }, updated: since, loggedPhase: "open", ...sound };
}

/** Where replies have no times, the file's time counts, unless it is so late as to be a copy's. */
function lastActivityOf({ log }: Entry, { progress }: Summary): string {
  const logged = progress.last_activity;
  if (!log?.source.lacksTimes) return logged;
  const written = modifiedAt(log.path);
  return written - Date.parse(logged) > DAY ? logged : later(logged, formatUtc(written));
}

/** Warns of the damage in these sessions. That of those which are not `shown` is incidental. */
export function warnOfAll(store: Store, all: readonly Logged[], shown: readonly Logged[]): void {
  const chosen = new Set(shown);
  for (const session of all) warnOfDamage(store, session.damage, chosen.has(session));
}

export function overviewOf(handle: Handle): Promise<Overview> {
  return readOne(handle, overviews);
}

export function loggedOf(handle: Handle): Promise<Logged> {
  return readOne(handle, readLogs);
}

async function readOne<T>(
  handle: Handle,
  read: (store: Store, entries: Entry[], options: FoldOptions) => Promise<T[]>,
): Promise<T> {
  const [one] = await read(handle.store, [await handle.refresh()], { onFailure: refuseUnreadable });
  if (!one) throw handle.journal.gone();
  return one;
}

export interface WithPeers {
  overview: Overview;
  peers: Overview[];
}

/** A session and the others of its source, for work that must not take another session's process. */
export async function overviewWithPeers(handle: Handle): Promise<WithPeers> {
  const { store } = handle;
  const entry = await handle.refresh();
  const others = (await findEntries(store, { source: entry.source }))
    .filter(({ id, origin }) => id !== entry.id || origin !== entry.origin);
  const all = await overviews(store, [entry, ...others], { warnings: "unreadable", beside: [] });
  // A log that cannot be read gives no overview, and reading it alone says why.
  const overview = all.find((one) => one.entry === entry) ?? await overviewOf(handle);
  return { overview, peers: all.filter((one) => one !== overview) };
}
