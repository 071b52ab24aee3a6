/** What any machine can be asked about its sessions, and how this one answers. */
import { hashText } from "../../base/hash.ts";
import type { UsageLimit } from "../../events/types.ts";
import type { HistoryOptions, ListedSession } from "../../history/digest.ts";
import type { Frequencies } from "../../history/recall/frequencies.ts";
import type { RecallHit, RecallOptions } from "../../history/recall/recall.ts";
import type { SearchHit, SearchOptions } from "../../history/search/search.ts";
import type { Scope } from "../../history/usage/scope.ts";
import { followAll } from "../../progress/follow.ts";
import { inbox, type InboxItem } from "../../progress/inbox.ts";
import type {
  FirstSnapshot,
  MonitoredRow,
  MonitorOptions,
  Snapshot,
} from "../../progress/monitor.ts";
import { overviews, readLogs } from "../../progress/overview.ts";
import { aliveBy } from "../../progress/presence/presence.ts";
import { meantBy } from "../../progress/select.ts";
import {
  type PhaseRow,
  phases,
  status,
  type StatusOptions,
  type StatusRow,
} from "../../progress/status.ts";
import { tail, type TailLine, type TailOptions } from "../../progress/tail.ts";
import { listSessions } from "../../sessions/list.ts";
import { findEntries } from "../../store/catalog.ts";
import { type Entry, keyOf, logsOf, type Reference } from "../../store/entry.ts";
import { openingOf } from "../../store/namesakes.ts";
import type { Store } from "../../store/store.ts";
import type { ItemOf } from "./calls.ts";

/** What a live call gives each time that its machine turns out to have failed, or to be late. */
export const AWAY = Symbol("away");
export type Feed<T> = AsyncGenerator<T | typeof AWAY>;

/** A session on whichever machine. */
export type SessionKey = Pick<Reference, "source" | "id">;
export type Copy = ItemOf<"copies"> & Reference;
export type FollowOptions = TailOptions & { signal?: AbortSignal };
/** A report finds this machine's limits by itself. */
export type MachineUsage = Scope & { limits?: UsageLimit[] };

export interface Machine {
  /** Those of the names that mean an agent or a session there. */
  knownNames(names: string[], signal: AbortSignal): Promise<string[]>;
  /** What it has of these sessions. */
  copies(sessions: SessionKey[], signal: AbortSignal): Promise<Copy[]>;
  status(options: StatusOptions, signal: AbortSignal): Promise<StatusRow[]>;
  phases(options: StatusOptions, signal: AbortSignal): Promise<PhaseRow[]>;
  inbox(signal: AbortSignal): Promise<InboxItem[]>;
  tail(options: TailOptions, signal: AbortSignal): Promise<TailLine[]>;
  list(options: HistoryOptions, signal: AbortSignal): Promise<ListedSession[]>;
  search(text: string, options: SearchOptions, signal: AbortSignal): Promise<SearchHit[]>;
  frequencies(text: string, options: RecallOptions, signal: AbortSignal): Promise<Frequencies[]>;
  /** Scores by the `frequencies` of all machines, and not by its own. */
  recall(
    text: string,
    options: RecallOptions,
    frequencies: Frequencies,
    signal: AbortSignal,
  ): Promise<RecallHit[]>;
  usage(titles: boolean, signal: AbortSignal): Promise<MachineUsage>;
  monitor(options: MonitorOptions, first: FirstSnapshot): Feed<Snapshot>;
  follow(options: FollowOptions): Feed<TailLine[]>;
}

/** This machine, with the copies of other machines' homes that it holds. */
export function thisMachine(store: Store): Machine {
  return {
    knownNames: (names) => knownNames(store, names),
    copies: async (sessions) => copiesAmong(store, await findEntries(store), sessions),
    status: (options) => status(store, options),
    phases: (options) => phases(store, options),
    inbox: () => inbox(store),
    tail: (options) => tail(store, options),
    list: (options) => listHere(store, options),
    search: async (text, options) =>
      (await import("../../history/search/search.ts")).search(store, text, options),
    frequencies: async (text, options) => [
      await (await import("../../history/recall/recall.ts")).frequenciesFor(store, text, options),
    ],
    recall: async (text, options, frequencies) =>
      (await import("../../history/recall/recall.ts")).recall(store, text, options, {
        frequencies,
      }),
    usage: async () => (await import("../../history/usage/scope.ts")).readScope(store),
    monitor: (options, first) => monitorWithCosts(store, options, first),
    follow: (options) => followAll(store, options),
  };
}

/** A plain list does without the code that counts costs, which takes time to load. */
export async function listHere(store: Store, options: HistoryOptions): Promise<ListedSession[]> {
  if (!asksForHistory(options)) return await listSessions(store, options);
  return await (await import("../../history/digest.ts")).listHistory(store, options);
}

export function asksForHistory({ since, until, long }: HistoryOptions): boolean {
  return !!long || (since ?? until) !== undefined;
}

export async function knownNames(store: Store, names: readonly string[]): Promise<string[]> {
  const all = await readLogs(store, undefined, { warnings: "unreadable" });
  return names.filter((name) => meantBy(store, all, name).length > 0);
}

export async function copiesAmong(
  store: Store,
  all: readonly Entry[],
  sessions: readonly SessionKey[],
): Promise<Copy[]> {
  const wanted = new Set(sessions.map(keyOf));
  const entries = all.filter((entry) => !entry.scope && wanted.has(keyOf(entry)));
  const copies: Copy[] = [];
  const found = await overviews(store, entries, { warnings: "unreadable" });
  for (const { entry, presence, updated } of found) {
    const opening = hashText((await openingOf(logsOf(entry)[0]))?.record ?? "").toString(16);
    const original = !entry.machine && !entry.archived;
    const { id, source, origin } = entry;
    copies.push({ id, source, origin, opening, alive: !!aliveBy(presence), updated, original });
  }
  return copies;
}

export async function* monitorWithCosts(
  store: Store,
  options: MonitorOptions,
  first: FirstSnapshot,
): AsyncGenerator<Snapshot> {
  const { monitor } = await import("../../progress/monitor.ts");
  const { LiveUsage } = await import("../../history/usage/live_usage.ts");
  yield* monitor(store, options, first, new LiveUsage(store));
}

export function statusRowOf(monitored: MonitoredRow): StatusRow {
  const { name: _name, waits_for: _waits, reply_on: _reply, usage: _usage, ...row } = monitored;
  return row;
}
