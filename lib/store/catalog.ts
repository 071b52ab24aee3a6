/** Finds the sessions of every source. */
import { dirname, join } from "@std/path";
import { isReachable, type Warning } from "../base/disk/folders.ts";
import { isChosenId } from "../base/ids.ts";
import { FileLog } from "../sources/file_log.ts";
import { logbook, OWN, OwnLog, ownLogs } from "../sources/logbook.ts";
import { SOURCES } from "../sources/mod.ts";
import type { Discovery, Log } from "../sources/source.ts";
import { type Entry, journalIn, keyOf, type Sighting } from "./entry.ts";
import { foldAll, ON_THE_SIDE } from "./fold.ts";
import { isEmptyFolder } from "./homes.ts";
import { type Copies, groupBySession, originOfGroup } from "./namesakes.ts";
import {
  archivesBeside,
  archivesOf,
  isOtherMachine,
  LOCAL,
  mirrorOf,
  type Place,
} from "./places.ts";
import type { Store } from "./store.ts";
import type { View } from "./view.ts";

/** Told of what has to be skipped, and in which origin. */
export type OriginWarn = (warning: Warning, origin: string) => void;

interface CatalogOptions {
  /** Only the sessions of this source. */
  source?: string;
  places?: readonly Place[];
  /** Of the store's own logs, only those with this whole id, which takes no listing. */
  ownId?: string;
  warn?: OriginWarn;
}

/**
 * Every session. One that is in several places counts once, with all that any of them holds. The
 * sessions of scopes are added only if no source or places are given.
 */
export async function findEntries(store: Store, options: CatalogOptions = {}): Promise<Entry[]> {
  // Only a scan of everything fails on a bad `config.json`, or warns of a missing folder.
  const isWhole = !options.source && !options.places;
  if (isWhole) warnOfMissingHomes(store, options.warn);
  const copies: Copies = new Map();
  const entries: Entry[] = [];
  for (const namesakes of await discoverAll(store, options, copies)) {
    // Most ids have one log, and an `await` for each of them would add up.
    if (namesakes.length > 1) entries.push(...await entriesAmong(store, namesakes, copies));
    else if (isCompanion(namesakes[0])) entries.push(entryOf(store, undefined, namesakes));
    else entries.push(entryOf(store, namesakes, undefined));
  }
  const { warn = store.warn } = options;
  for (const scope of isWhole ? store.scopes((warning) => warn(warning, LOCAL)) : []) {
    for (const entry of await findEntries(scope, options)) entries.push(entry);
  }
  if (!options.source && !options.ownId) store.seenIds = entries.map(({ id }) => id);
  return entries;
}

/** Warns of each origin that has nothing to read. */
export function warnOfMissingHomes(
  store: Store,
  warn: OriginWarn = store.warn,
  homes = store.homes(),
): void {
  for (const { name, home, fault } of homes.filter(({ home }) => isEmptyFolder(home))) {
    const message = `the origin ${name} is skipped: its folder is missing, empty or unreadable`;
    warn(fault ?? { path: home, message }, name);
  }
}

/** The logs of all places, as lists of namesakes: logs with the same source and id. */
async function discoverAll(
  store: Store,
  { source: only, places = store.places(), ownId, warn: warnIn = store.warn }: CatalogOptions,
  copies: Copies,
): Promise<Iterable<Sighting[]>> {
  const found = new Map<string, Sighting[]>();
  const mirrors: Place[] = [];
  const withSubagents: Sighting[] = [];
  const { revise } = store.cache;
  const warnFor = ({ origin }: Place) => (warning: Warning): void => warnIn(warning, origin);
  const addMirror = (log: OwnLog, beside: Place): void => {
    if (only && log.about !== only) return;
    const mirror = mirrorOf(log, beside);
    if (mirror) mirrors.push(mirror);
  };
  const add = (log: Log, place: Place): void => {
    const source = sourceOf(log);
    if (only && source !== only) return;
    const key = keyOf({ source, id: log.id });
    const namesakes = found.get(key);
    if (namesakes) namesakes.push({ log, place });
    else found.set(key, [{ log, place }]);
  };

  // A store's companions belong to their sessions even where its own sessions are not wanted.
  const kinds = new Set(places.map(({ source }) => source.kind));
  for (const place of unlistedStores(store, places)) {
    const originals = places.filter(({ origin, archived }) => origin === place.origin && !archived);
    for (const log of ownLogs(place.root, { warn: warnFor(place), copies })) {
      if (log.about !== OWN && kinds.has(log.about)) add(log, place);
      if (originals.some(({ source }) => source.kind === log.about)) addMirror(log, place);
    }
  }
  for (const place of places) {
    const { source, root, archived } = place;
    if (only && source.kind !== only && source.kind !== OWN) continue;
    const archives = (): string[] => archivesBeside(place, places);
    const copyOfDatabase = store.databaseCopier(place);
    const context = { warn: warnFor(place), archives, archived, copies, revise, copyOfDatabase };
    const logs: Iterable<Log> = ownId && source === logbook && root === store.dir
      ? journalsWithId(root, ownId, context)
      : await source.discover(root, context);
    for (const log of logs) {
      add(log, place);
      if (log.subagent) withSubagents.push({ log, place });
      if (log instanceof OwnLog) addMirror(log, place);
    }
  }
  for (const place of mirrors) {
    const context = { warn: warnFor(place), copies };
    for (const log of await place.source.discover(place.root, context)) add(log, place);
  }
  for (const { log, place } of await subagentsWithin(store, withSubagents)) add(log, place);
  return found.values();
}

function journalsWithId(home: string, id: string, context: Discovery): OwnLog[] {
  return SOURCES.map(({ kind }) => journalIn(home, kind, id, context))
    .filter(({ path }) => isReachable(path));
}

/** The store of each origin that is read, unless it is one of the `places` already. */
function unlistedStores(store: Store, places: readonly Place[]): Place[] {
  const stores = new Map<string, string>(store.readsLocal ? [[LOCAL, store.dir]] : []);
  for (const { origin, theirStore } of places) if (theirStore) stores.set(origin, theirStore);
  return [...stores]
    .filter(([, root]) => !places.some((place) => place.source === logbook && place.root === root))
    .map(([origin, root]) => {
      const theirStore = origin === LOCAL ? undefined : root;
      return { source: logbook, root, origin, archived: false, theirStore };
    });
}

/** The ids of the subagents whose records are in a session's own log. */
const INNER_SESSIONS: View<{ ids: string[] }> = {
  name: "inner",
  depth: "usage",
  start: () => ({ ids: [] }),
  step({ ids }, event) {
    if (event.type === "child") ids.push(event.id);
  },
};

/** Finding the subagents inside a log takes a reading of it, which the cache keeps. */
async function subagentsWithin(store: Store, parents: readonly Sighting[]): Promise<Sighting[]> {
  if (parents.length === 0) return [];
  const readings = await foldAll(store, INNER_SESSIONS, parents.map(({ log }) => log), ON_THE_SIDE);
  return parents.flatMap(({ log, place }) =>
    readings.get(log)?.state.ids.map((id) => ({ log: log.subagent!(id), place })) ?? []
  );
}

/** The source of the session that a log is about. */
function sourceOf(log: Log): string {
  return log instanceof OwnLog ? log.about : log.source.kind;
}

function isCompanion({ log }: Sighting): boolean {
  return sourceOf(log) !== log.source.kind;
}

/** The sessions that share one source and id. The first shadows all the others. */
async function entriesAmong(store: Store, namesakes: Sighting[], copies: Copies): Promise<Entry[]> {
  const group = (some: Sighting[]): Promise<Sighting[][]> =>
    groupBySession(store.dir, some, copies);
  const found = await group(namesakes.filter((one) => !isCompanion(one)));
  const stubs = await stubsAmong(store, found.map(([{ log }]) => log));
  const sessions = found.toSorted(([a], [b]) =>
    Number(stubs.has(a.log)) - Number(stubs.has(b.log))
  );
  const companions = await group(namesakes.filter(isCompanion));
  const paired = sessions.map((session, at) =>
    entryOf(store, session, takeCompanion(companions, session, at === 0))
  );
  const [first, ...others] = paired.concat(companions.map((one) => entryOf(store, undefined, one)));
  const entries = [first];
  for (const entry of others) {
    const { log, place } = namesakes.find(({ log }) => log === (entry.log ?? entry.companion))!;
    // Within one origin, the folder that a log is in tells it from its namesakes.
    const origin = [entry.origin, place.root, dirname(log.path), log.path]
      .find((name) => !entries.some((known) => known.origin === name))!;
    const home = entry.machine ? entry.home : place.root;
    entries.push({ ...entry, origin, home, shadowed: true, isStub: stubs.has(log) });
  }
  return entries;
}

const HAS_MESSAGES: View<{ found: boolean }> = {
  name: "messages",
  depth: "outline",
  start: () => ({ found: false }),
  step(state, event) {
    state.found ||= event.type === "message";
  },
};

/** The logs with no messages. A tool may leave one in a folder, and go on in another. */
async function stubsAmong(store: Store, logs: Log[]): Promise<Set<Log>> {
  // An id that someone chose may be that of a new session too, in which nothing is said yet.
  if (logs.length < 2 || logs[0] instanceof OwnLog || isChosenId(logs[0].id)) return new Set();
  const readings = await foldAll(store, HAS_MESSAGES, logs, ON_THE_SIDE);
  return new Set(logs.filter((log) => readings.get(log)?.state.found === false));
}

/**
 * Takes a session's companion out of the list. A companion on this machine goes to the first
 * session with its id. Another machine's is read-only, so it goes only to the session there.
 */
function takeCompanion(
  companions: Sighting[][],
  session: readonly Sighting[],
  isFirst: boolean,
): Sighting[] | undefined {
  const isElsewhere = (group: readonly Sighting[]): boolean => isOtherMachine(originOfGroup(group));
  const isBeside = (group: readonly Sighting[]): boolean =>
    group.some(({ place }) => session.some((one) => one.place.origin === place.origin));
  const fits = (group: readonly Sighting[]): boolean =>
    isElsewhere(session) ? isElsewhere(group) && isBeside(group) : isFirst && !isElsewhere(group);
  const at = companions.findIndex(fits);
  return at < 0 ? undefined : companions.splice(at, 1)[0];
}

/** At least one of the two lists is given, and the first sighting in each is the one to read. */
function entryOf(
  store: Store,
  sightings: Sighting[] | undefined,
  companions: Sighting[] | undefined,
): Entry {
  const group = (sightings ?? companions)!;
  const { log, place } = group[0];
  const source = sourceOf(log);
  const [journal, ...journalCopies] = (source === OWN ? group : companions) ?? [];
  const isMerged = journal?.place.root === store.dir &&
    journalCopies.some(({ place }) => isOtherMachine(place.origin));
  const origin = originOfGroup(group);
  const machine = isOtherMachine(origin) ? origin : undefined;
  // Another machine's session must not pick up what this store keeps under the same id.
  const usualStore = machine ? join(archivesOf(store.dir, machine), OWN) : store.dir;
  return {
    origin,
    machine,
    scope: store.scope,
    source,
    id: log.id,
    log: sightings && log,
    companion: companions?.[0].log,
    unmerged: isMerged ? withoutCopies(journal.log) : undefined,
    home: journal?.place.root ?? usualStore,
    archived: place.archived,
    sightings,
  };
}

function withoutCopies({ id, path }: Log): Log {
  const begin = () => ({ state: null });
  return new FileLog(logbook, { id, lines: [path], variant: "unmerged", begin });
}
