/** Finds the sessions of every source. */
import { dirname, join } from "@std/path";
import type { Warn } from "../disk/folders.ts";
import { INNER_SESSIONS } from "../folds/inner_sessions.ts";
import { logbook, OWN, OwnLog, ownLogs } from "../sources/logbook.ts";
import type { Log } from "../sources/source.ts";
import type { Entry, Sighting } from "./entry.ts";
import { foldAll } from "./fold.ts";
import { isEmpty } from "./homes.ts";
import { type Copies, groupBySession, originOf } from "./namesakes.ts";
import {
  archivesBeside,
  archivesOf,
  isOtherMachine,
  LOCAL,
  mirrorOf,
  type Place,
} from "./places.ts";
import type { Store } from "./store.ts";

export interface CatalogOptions {
  /** Only the sessions of this source. */
  source?: string;
  places?: readonly Place[];
  warn?: Warn;
}

/** Every session. One that is in several places counts once, with all that any of them holds. */
export async function findEntries(store: Store, options: CatalogOptions = {}): Promise<Entry[]> {
  // Only a look at everything is stopped by a bad `config.json`, and tells of a missing folder.
  if (!options.source && !options.places) missingHomes(store, options.warn);
  const copies: Copies = new Map();
  const entries: Entry[] = [];
  for (const namesakes of await discoverAll(store, options, copies)) {
    // Most ids have one log, and waiting on each of them would add up.
    if (namesakes.length > 1) entries.push(...await entriesAmong(store, namesakes, copies));
    else if (isCompanion(namesakes[0])) entries.push(entryOf(store, undefined, namesakes));
    else entries.push(entryOf(store, namesakes, undefined));
  }
  if (!options.source) store.seenIds = entries.map(({ id }) => id);
  return entries;
}

/** Warns of each origin whose folder has nothing to read, and gives their names. */
export function missingHomes(store: Store, warn = store.warn, homes = store.homes()): string[] {
  return homes.filter(({ home }) => isEmpty(home)).map(({ name, home }) => {
    const message = `the origin ${name} is skipped: its folder is missing, empty or unreadable`;
    warn({ path: home, message });
    return name;
  });
}

/** The logs of all places, in a list for each source and id. */
async function discoverAll(
  store: Store,
  { source: only, places = store.places(), warn = store.warn }: CatalogOptions,
  copies: Copies,
): Promise<Iterable<Sighting[]>> {
  const found = new Map<string, Sighting[]>();
  const mirrors: Place[] = [];
  const holders: Sighting[] = [];
  const { revise } = store.cache;
  const addMirror = (log: OwnLog, beside: Place): void => {
    const mirror = !only || log.about === only ? mirrorOf(log, beside) : undefined;
    if (mirror) mirrors.push(mirror);
  };
  const add = (log: Log, place: Place): void => {
    const source = sourceOf(log);
    if (only && source !== only) return;
    const key = `${source}:${log.id}`;
    const namesakes = found.get(key);
    if (namesakes) namesakes.push({ log, place });
    else found.set(key, [{ log, place }]);
  };

  // A store's companions belong to their sessions even where its own sessions are not wanted.
  const kinds = new Set(places.map(({ source }) => source.kind));
  for (const place of unlistedStores(store, places)) {
    const usual = places.filter(({ origin, archived }) => origin === place.origin && !archived);
    for (const log of ownLogs(place.root, { warn, copies })) {
      if (log.about !== OWN && kinds.has(log.about)) add(log, place);
      if (usual.some(({ source }) => source.kind === log.about)) addMirror(log, place);
    }
  }
  for (const place of places) {
    const { source, root, archived } = place;
    if (only && source.kind !== only && source.kind !== OWN) continue;
    const archives = (): string[] => archivesBeside(place, places);
    const copyOfDatabase = store.databaseCopier(place);
    const context = { warn, archives, archived, copies, revise, copyOfDatabase };
    for (const log of await source.discover(root, context)) {
      add(log, place);
      if (log.subagent) holders.push({ log, place });
      if (log instanceof OwnLog) addMirror(log, place);
    }
  }
  for (const place of mirrors) {
    for (const log of await place.source.discover(place.root, { warn, copies })) add(log, place);
  }
  for (const { log, place } of await subagentsWithin(store, holders)) add(log, place);
  return found.values();
}

/** The stores of the origins that are read, where they are not among the places themselves. */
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

/** Finding the subagents inside a log takes a reading of it, which the cache keeps. */
async function subagentsWithin(store: Store, holders: readonly Sighting[]): Promise<Sighting[]> {
  if (holders.length === 0) return [];
  // What is wrong with a log is told when its session is read, and the cache is saved then too.
  const options = { quiet: true, dry: true, onFailure() {} };
  const readings = await foldAll(store, INNER_SESSIONS, holders.map(({ log }) => log), options);
  return holders.flatMap(({ log, place }) =>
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

/** The first session with an id shadows all the others. */
async function entriesAmong(store: Store, namesakes: Sighting[], copies: Copies): Promise<Entry[]> {
  const group = (some: Sighting[]): Promise<Sighting[][]> =>
    groupBySession(store.dir, some, copies);
  const sessions = await group(namesakes.filter((one) => !isCompanion(one)));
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
    entries.push({ ...entry, origin, home, shadowed: true });
  }
  return entries;
}

/**
 * Takes a session's companion out of the list. That of a session here goes to the first with its
 * id, and is never another machine's, since it could not be written to.
 */
function takeCompanion(
  companions: Sighting[][],
  session: readonly Sighting[],
  isFirst: boolean,
): Sighting[] | undefined {
  const isRemote = (group: readonly Sighting[]): boolean => isOtherMachine(originOf(group));
  const isBeside = (group: readonly Sighting[]): boolean =>
    group.some(({ place }) => session.some((one) => one.place.origin === place.origin));
  const fits = (group: readonly Sighting[]): boolean =>
    isRemote(session) ? isRemote(group) && isBeside(group) : isFirst && !isRemote(group);
  const at = companions.findIndex(fits);
  return at < 0 ? undefined : companions.splice(at, 1)[0];
}

function entryOf(
  store: Store,
  sightings: Sighting[] | undefined,
  companions: Sighting[] | undefined,
): Entry {
  const group = (sightings ?? companions)!;
  const { log, place } = group[0];
  const source = sourceOf(log);
  const journal = source === OWN ? group[0] : companions?.[0];
  const origin = originOf(group);
  const machine = isOtherMachine(origin) ? origin : undefined;
  // The notes that this store keeps under an id are never another machine's.
  const usualStore = machine ? join(archivesOf(store.dir, machine), OWN) : store.dir;
  return {
    origin,
    machine,
    source,
    id: log.id,
    log: sightings && log,
    companion: companions?.[0].log,
    home: journal?.place.root ?? usualStore,
    archived: place.archived,
    sightings,
  };
}
