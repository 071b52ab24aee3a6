/** Joins a session's log, its companion and its process into what is true of it now. */
import { compare } from "../base/text.ts";
import { compareTimes, DAY, later, MINUTE } from "../base/time.ts";
import { findEntries } from "../store/catalog.ts";
import { type Entry, journalOf, logsOf, type Reference } from "../store/entry.ts";
import { foldAll, type FoldOptions, refuseUnreadable, warnOfDamage } from "../store/fold.ts";
import type { Handle } from "../store/handle.ts";
import { damageIn } from "../store/reading.ts";
import type { Store } from "../store/store.ts";
import { applyPresence } from "./needs.ts";
import { awakeSince } from "./presence/awake.ts";
import { findPresences } from "./presence/presence.ts";
import { isUnsettled, SUMMARY, withDetails } from "./summary.ts";
import type { Overview } from "./types.ts";

export type { Need, Overview, Phase } from "./types.ts";

export interface OverviewOptions extends FoldOptions {
  /** The other sessions that a process could belong to. If left out, the recent ones are read. */
  beside?: readonly Overview[];
  /** A session at rest gets a process only if it was active since then. By default, a day ago. */
  restingSince?: number;
}

const STALE_MS = 30 * MINUTE;

/** As much of an overview as its place in a list depends on. */
export type Dated = { entry: Reference; updated: string };

export function newestFirst(a: Dated, b: Dated): number {
  return compareTimes(b.updated, a.updated) || compare(a.entry.id, b.entry.id) ||
    compare(a.entry.source, b.entry.source) || compare(a.entry.origin, b.entry.origin);
}

export function modelOf({ entry, summary, journal }: Overview): string {
  return journal?.progress.model || entry.log?.facts?.details?.model || summary.progress.model;
}

/** The overviews of these sessions, or of all. One whose logs cannot be read is left out. */
export async function overviews(
  store: Store,
  entries?: readonly Entry[],
  options?: OverviewOptions,
): Promise<Overview[]> {
  const all = await readLogs(store, entries ?? await findEntries(store), options);
  const beside = entries ? options?.beside : [];
  const presences = await findPresences(
    store,
    all,
    (source) => othersOf(store, source, all, beside),
    options?.restingSince,
  );
  const now = store.now();
  for (const overview of all) {
    const presence = presences.get(overview);
    // Most sessions have nothing left to check, and waiting on each of them would add up.
    if (presence || [overview.summary, overview.journal, overview.unmerged].some(isUnsettled)) {
      await applyPresence(overview, presence ?? { alive: undefined }, now);
    }
    if (overview.phase !== "running" || overview.alive !== undefined) continue;
    overview.stale = !(now - Date.parse(overview.updated) <= STALE_MS);
    overview.guessed = overview.stale || overview.summary !== overview.journal;
  }
  return all;
}

/** A source's recent sessions, apart from the `known` ones. */
async function othersOf(
  store: Store,
  source: string,
  known: Overview[],
  beside: readonly Overview[] | undefined,
): Promise<Overview[]> {
  const keys = new Set(known.map(({ entry }) => entry.log?.key));
  if (beside) {
    return beside.filter(({ entry }) => entry.source === source && !keys.has(entry.log?.key));
  }
  const entries = await findEntries(store, { source, warn() {} });
  const others = awakeSince(store, entries, store.now() - DAY)
    .filter(({ log }) => !keys.has(log?.key));
  return await readLogs(store, others, { quiet: true, dry: true, onFailure() {} });
}

/** What the logs alone say. */
async function readLogs(
  store: Store,
  entries: readonly Entry[],
  options?: FoldOptions,
): Promise<Overview[]> {
  const logs = entries.flatMap((entry) => logsOf(entry).concat(entry.unmerged ?? []));
  const readings = await foldAll(store, SUMMARY, logs, options);
  const all: Overview[] = [];
  for (const entry of entries) {
    const log = entry.log && readings.get(entry.log);
    const companion = entry.companion && readings.get(entry.companion);
    const main = log ?? companion;
    if (!main) continue;
    const summary = main.state;
    const journal = readings.get(journalOf(entry)!)?.state;
    const facts = entry.log?.facts;
    all.push({
      entry,
      summary,
      journal,
      unmerged: entry.unmerged && readings.get(entry.unmerged)?.state,
      details: withDetails(withDetails(summary.details, facts?.details), companion?.state.details),
      updated: later(summary.progress.last_activity, journal?.progress.last_activity ?? ""),
      damaged: damageIn(companion ?? main).length > 0,
      damage: log && companion ? damageIn(log).concat(damageIn(companion)) : damageIn(main),
      phase: facts?.ended ?? summary.progress.phase,
      alive: undefined,
      stale: false,
      guessed: false,
      needs: [],
    });
  }
  return all;
}

/** Gives the sessions that `choose` picks. Damage to the others is reported only as incidental. */
export async function chosenOverviews(
  store: Store,
  entries: readonly Entry[] | undefined,
  choose: (all: Overview[]) => Overview[] | Promise<Overview[]>,
  options?: OverviewOptions,
): Promise<Overview[]> {
  const all = await overviews(store, entries, { ...options, quiet: true });
  const chosen = await choose(all);
  const shown = new Set(chosen);
  for (const overview of all) warnOfDamage(store, overview.damage, shown.has(overview));
  return chosen;
}

export async function overviewOf(handle: Handle): Promise<Overview> {
  const [overview] = await overviews(handle.store, [await handle.refresh()], {
    onFailure: refuseUnreadable,
  });
  if (!overview) throw handle.journal.gone();
  return overview;
}

export interface WithPeers {
  overview: Overview;
  peers: Overview[];
}

/**
 * A session and the others of its source, each with its process however long it has been idle.
 * This is for work that must neither miss a process nor take another session's.
 */
export async function overviewWithPeers(handle: Handle): Promise<WithPeers> {
  const { store } = handle;
  const entry = await handle.refresh();
  const others = (await findEntries(store, { source: entry.source }))
    .filter(({ id, origin }) => id !== entry.id || origin !== entry.origin);
  const options = { quiet: true, beside: [], restingSince: 0 };
  const all = await overviews(store, [entry, ...others], options);
  // A log that cannot be read gives no overview, and reading it alone says why.
  const overview = all.find((one) => one.entry === entry) ?? await overviewOf(handle);
  return { overview, peers: all.filter((one) => one !== overview) };
}
