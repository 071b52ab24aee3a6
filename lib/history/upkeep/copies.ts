/** The archive's files for a session, and the sessions that cannot do without them. */
import { dirname, join, relative } from "@std/path";
import { entriesOf, walk } from "../../base/disk/folders.ts";
import { removeFile } from "../../base/disk/write.ts";
import { upward } from "../../base/host.ts";
import { memoized } from "../../base/memoized.ts";
import { SUMMARY } from "../../progress/summary.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { Source } from "../../sources/source.ts";
import { findEntries } from "../../store/catalog.ts";
import type { Entry, Sighting } from "../../store/entry.ts";
import { foldAll, ON_THE_SIDE } from "../../store/fold.ts";
import type { Place } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import { passesSymlink } from "./protection.ts";

/** All of one source's sessions, even those that `--from` leaves out: any may need a copy. */
export interface Survey {
  places: Place[];
  entries: Entry[];
}

export async function surveyOf(store: Store, source: Source): Promise<Survey> {
  const places = store.allPlacesOf(source);
  return { places, entries: await findEntries(store, { source: source.kind, places, warn() {} }) };
}

/** Gives the survey of a source, by its name. */
export type Surveyor = (kind: string) => Promise<Survey>;

/** For one piece of work, which surveys each source at most once. */
export function surveyorOf(store: Store): Surveyor {
  return memoized(async (kind) => {
    // A later release may have kept notes for a source that this one does not know.
    const source = SOURCES.find((source) => source.kind === kind);
    return source ? await surveyOf(store, source) : { places: [], entries: [] };
  });
}

/** Every version of every file that the archive has of a session, its logs first. */
export function copiesOf({ sightings = [] }: Entry, { places }: Survey): string[] {
  const archived = sightings.filter(({ place }) => place.archived);
  const logs = archived.flatMap(({ log }) => log.files.toReversed());
  const belongings = archived.flatMap((sighting) =>
    filesBeside(
      sighting,
      places.filter((other) => other.archived && other.archive === sighting.place.archive),
    )
  );
  return [...new Set([...logs, ...belongings])];
}

/** The files that each of `places` has in the folders that belong to a log. */
export function filesBeside({ log, place }: Sighting, places: readonly Place[]): string[] {
  const folders = log.folders().map((folder) => relative(place.root, folder));
  return places.flatMap(({ root }) => folders.flatMap((folder) => [...walk(join(root, folder))]))
    .filter(({ isDirectory }) => !isDirectory).map(({ path }) => path);
}

/** An archived file that lies apart from the sessions that use it, such as a plan of Claude Code. */
interface SharedCopy {
  path: string;
  users: Entry[];
}

/** The shared files in the archives among `places`, each with its users among `entries`. */
export async function sharedCopies(
  store: Store,
  places: readonly Place[],
  entries: readonly Entry[],
): Promise<SharedCopy[]> {
  const copies = places.filter(({ archived }) => archived)
    .flatMap(({ source, root }) => source.sharedFiles?.under(root) ?? []);
  if (copies.length === 0) return [];
  // A log that cannot be read has no use for a file either.
  const logs = entries.flatMap(({ log }) => log ?? []);
  const readings = await foldAll(store, SUMMARY, logs, ON_THE_SIDE);
  const uses = entries.flatMap((entry) => {
    const reading = entry.log && readings.get(entry.log);
    const names = reading && entry.log!.source.sharedFiles?.usedBy(reading.cursor);
    return (names ?? []).map((name) => ({ name, entry }));
  });
  const byName = Map.groupBy(uses, ({ name }) => name);
  return copies.map(({ name, path }) => ({
    path,
    users: byName.get(name)?.map(({ entry }) => entry) ?? [],
  }));
}

/** For each file that holds the start of one of these sessions, one session that reads it. */
export async function readersOf(entries: readonly Entry[]): Promise<Map<string, Entry>> {
  const readers = new Map<string, Entry>();
  for (const entry of entries) {
    // A log that cannot be opened reads nothing else either.
    for (const path of await entry.log?.past().catch(() => []) ?? []) readers.set(path, entry);
  }
  return readers;
}

/** Removes files of the archive, and the folders that this leaves empty. The caller holds its lock. */
export function removeCopies(store: Store, paths: readonly string[]): void {
  const top = store.path("archive");
  for (const path of paths) removeFile(store.disk, path);
  for (const start of new Set(paths.map((path) => dirname(path)))) {
    for (const folder of upward(start)) {
      if (folder === top || entriesOf(folder).length > 0 || passesSymlink(top, folder)) break;
      removeFile(store.disk, folder);
    }
  }
}
