/** Sessions, each with all that is known for and against removing its files. */
import { dirname } from "@std/path";
import { walk } from "../../base/disk/folders.ts";
import { modifiedAt } from "../../base/disk/read.ts";
import { causeOf, type LogbookError } from "../../base/errors.ts";
import { later } from "../../base/time.ts";
import { type Overview, overviews } from "../../progress/overview.ts";
import { OWN, type OwnLog } from "../../sources/logbook.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { Log } from "../../sources/source.ts";
import { findEntries } from "../../store/catalog.ts";
import { type Entry, keyOf, ownEntry, planPathOf } from "../../store/entry.ts";
import { Handle } from "../../store/handle.ts";
import { isOtherMachine, placesOf } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import { SYMLINK } from "./policy.ts";
import { passesSymlink, protectionOf } from "./protection.ts";
import { protectionBy, straysBeside } from "./strays.ts";

/** A session, as the owner of files that a sweep may remove. */
export interface Owner {
  handle: Handle;
  folder: string;
  planPath: string;
  overview?: Overview;
  /** Why neither the session nor its plan may go. */
  spared?: string;
  /** It is spared because of a failure, which the sweep has to report. */
  failed?: boolean;
  /** The time of its latest event, or of the latest write to its journal or artifacts. */
  updated: number;
}

export const DAMAGED = "damaged, so its age is in doubt";

/** The sessions that the store's own logs are about, or would be. */
export async function entriesFor(
  store: Store,
  logs: readonly Pick<OwnLog, "about" | "id">[],
): Promise<Entry[]> {
  // Whether a companion's session is active is for the other tool's files to say.
  const kinds = new Set(logs.map(({ about }) => about));
  const theirs = new Map<string, Entry>();
  for (const source of SOURCES.filter(({ kind }) => kind !== OWN && kinds.has(kind))) {
    // `--from` may leave out the tool's usual place, where it is active.
    const all = store.scope ? store.places() : [...store.places(), ...placesOf(store, [{ source }])]
      .filter((place) => place.source === source && !isOtherMachine(place.origin));
    const places = [...new Map(all.map((place) => [place.root, place])).values()];
    for (const entry of await findEntries(store, { source: source.kind, places, warn() {} })) {
      if (!entry.shadowed) theirs.set(keyOf(entry), entry);
    }
  }
  return logs.map(({ about, id }) => ({
    ...theirs.get(keyOf({ source: about, id })),
    ...ownEntry(store, about, id),
  }));
}

/** The parents of these sessions, and theirs, that have no log in the store. */
export async function ancestorsOf(store: Store, owners: readonly Owner[]): Promise<Owner[]> {
  const known = new Set(owners.map(({ handle }) => handle.entry.id));
  const ancestors: Owner[] = [];
  for (let children = owners; children.length > 0;) {
    const wanted: { about: string; id: string }[] = [];
    for (const { handle: { entry: { source } }, overview } of children) {
      const id = overview?.details.parent;
      // Only a tool's own subagents can have a parent of which logbook has kept no note.
      if (!id || known.has(id) || source === OWN) continue;
      known.add(id);
      wanted.push({ about: source, id });
    }
    children = await ownersOf(store, (await entriesFor(store, wanted)).filter(({ log }) => log));
    ancestors.push(...children);
  }
  return ancestors;
}

/** The same session as it is now, for a second look under its lock. */
export async function rereadOwner({ handle }: Owner): Promise<Owner> {
  return (await ownersOf(handle.store, [handle.entry]))[0];
}

export async function ownersOf(store: Store, entries: Entry[]): Promise<Owner[]> {
  if (entries.length === 0) return [];
  const failures = new Map<Log | undefined, unknown>();
  const read = await overviews(store, entries, {
    saveCache: false,
    warnings: "unreadable",
    onFailure: (log, error) => failures.set(log, error),
  });
  const all = new Map(read.map((overview) => [overview.entry, overview]));
  return entries.map((entry): Owner => {
    const handle = new Handle(store, entry);
    const folder = dirname(handle.journal.path);
    const overview = all.get(entry);
    const planPath = planPathOf(entry, overview?.journal?.planFile);
    const updated = overview ? lastSignOfLife(overview, folder) : NaN;
    const owner = { handle, folder, planPath, overview, updated };
    const failure = failures.get(entry.companion) ?? failures.get(entry.log);
    if (failure) {
      return {
        ...owner,
        spared: `unreadable: ${causeOf(failure)}`,
        failed: (failure as LogbookError).code !== "newer_format",
      };
    }
    if (passesSymlink(store.dir, handle.journal.path)) return { ...owner, spared: SYMLINK };
    if (!overview || Number.isNaN(updated)) return { ...owner, spared: "of unknown age" };
    const spared = protectionOf(overview) ?? protectionBy(straysBeside(handle.journal.log));
    // A lost line could have been a pin or a question.
    if (!spared && overview.damaged) return { ...owner, spared: DAMAGED };
    return { ...owner, spared };
  });
}

/** A caller can give an event any time, so the files count too. With no time at all it is `NaN`. */
function lastSignOfLife({ summary, journal }: Overview, folder: string): number {
  // A companion that has only its header has no event of its own.
  let latest = Date.parse(later(summary.latest, journal?.latest ?? "") || journal?.created || "");
  for (const { path, isFile } of walk(folder)) {
    if (isFile) latest = Math.max(latest, modifiedAt(path));
  }
  return latest;
}
