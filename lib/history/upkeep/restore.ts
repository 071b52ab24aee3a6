/** Puts a session's files back where its tool reads them. It replaces only an empty file. */
import { basename, isAbsolute, join, relative } from "@std/path";
import { contentOf, sameStamp, type Stamp, stampOf, unpackedName } from "../../base/disk/read.ts";
import { createIfMissing, isTemporary, replaceFile } from "../../base/disk/write.ts";
import { ConflictError, InputError } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/host.ts";
import { fs } from "../../base/platform/mod.ts";
import type { Source } from "../../sources/source.ts";
import type { Entry, Sighting } from "../../store/entry.ts";
import { isReplaced, type Place } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import { filesBeside, sharedCopies } from "./copies.ts";
import { joinedLines, versionsNeeded } from "./restore_versions.ts";
import { isStrayInArchive } from "./strays.ts";

/** A file that a tool has lost, and the store's copy of it. */
export type MissingFile = {
  path: string;
  copy: string;
  /** Set if the file was emptied or cut short: the versions that hold all of it, oldest first. */
  versions?: string[];
};

/** Where a tool will find a session, once the missing files are back. */
interface Restoration {
  root: string;
  /** The conversation's log. */
  path: string;
  /** The log comes last, so that a run that is cut short leaves the session to be restored again. */
  missing: MissingFile[];
}

export async function planRestoration(store: Store, entry: Entry): Promise<Restoration> {
  // A tool writes where it resumes, so it is never sent into another machine's folder.
  const sightings = entry.sightings!.filter(({ place }) => !place.theirStore);
  const original = sightings.find(({ place }) => !isCopy(place));
  const { log, place } = original ?? sightings[0];
  const root = original ? place.root : rootToRestore(store, place);
  // The folder of a replaced copy lies inside its archive, so the longest root has to be tried first.
  const places = [...store.places(), ...sightings.map(({ place }) => place)];
  const copyRoots = places.filter(isCopy).map(({ root }) => root).sort((a, b) =>
    b.length - a.length
  );
  const pathFor = (file: string): string => {
    const copyRoot = copyRoots.find((copyRoot) => isWithin(copyRoot, file));
    return copyRoot ? join(root, relative(copyRoot, unpackedName(file))) : file;
  };

  // Tools move and compress their logs, so versions of one are known by name. The last is the latest.
  const nameOf = (file: string): string => basename(unpackedName(file));
  const logs = [...await log.past(), ...log.files];
  const copies = Map.groupBy(sightings.flatMap(({ log }) => log.files).reverse(), nameOf);
  const ofLogs = [...Map.groupBy(logs, nameOf)].map(([name, own]) => [
    ...copies.get(name) ?? [],
    ...own,
  ]);
  // What is gone from beside a log that is still there, the tool removed on purpose.
  const beside = original ? [] : await sideFilesOf(store, entry, { log, place });
  const ofOthers = Map.groupBy(
    beside.filter((file) => !copies.get(nameOf(file))?.includes(file)),
    pathFor,
  );

  const missing: MissingFile[] = [];
  for (const versions of [...ofOthers.values(), ...ofLogs]) {
    const file = await whatIsMissing(log.source, versions, pathFor);
    if (file) missing.push(file);
  }
  return { root, path: pathFor(log.path), missing };
}

/** The store's copies of the files that go with a log. Of each, the latest version comes last. */
async function sideFilesOf(
  store: Store,
  entry: Entry,
  { log, place }: Sighting,
): Promise<string[]> {
  const replaced = store.places().filter((other) =>
    isReplaced(other) && other.archive === place.archive && other.root !== place.root
  );
  const places = [...replaced.reverse(), place];
  const own = filesBeside({ log, place }, places).filter((path) => !isTemporary(basename(path)));
  const shared = await sharedCopies(store, places, [entry]);
  const used = shared.filter(({ users }) => users.length > 0).map(({ path }) => path);
  return [...own, ...used].filter((path) => !isStrayInArchive(path));
}

/** What has to be put back of one file, given its versions with the latest last. */
async function whatIsMissing(
  source: Source,
  versions: readonly string[],
  pathFor: (file: string) => string,
): Promise<MissingFile | undefined> {
  const copies = [...new Set(versions)].filter((file) => pathFor(file) !== file);
  const path = versions.findLast((file) => pathFor(file) === file) ?? pathFor(versions.at(-1)!);
  const exists = fs.exists(path);
  // What is missing from a file that still has content, a person may have cut out on purpose.
  if (exists && stampOf(path)?.size !== 0) return undefined;
  const current = exists ? path : versions.at(-1)!;
  const others = copies.filter((copy) => copy !== current);
  const needed = await versionsNeeded(source, basename(path), current, others);
  const copy = needed.findLast((file) => file !== current);
  if (copy) return { path, copy, versions: needed };
  return exists ? undefined : { path, copy: current };
}

/** The files get today's date. With their old one, the tool's clean-up would take them again. */
export async function restore(store: Store, missing: readonly MissingFile[]): Promise<void> {
  for (const { path, copy, versions } of missing) {
    const stamp = stampOf(path);
    const joins = versions && path.endsWith(".jsonl");
    const content = joins ? joinedLines(versions) : contentOf(copy);
    if (!stamp) await createIfMissing(store.disk, path, content);
    else if (stamp.size === 0) {
      const beforeRename = (): Promise<void> => Promise.resolve(refuseChanged(path, stamp));
      await replaceFile(store.disk, realPath(path), content, { beforeRename });
    }
  }
}

function refuseChanged(path: string, before: Stamp): void {
  if (sameStamp(before, stampOf(path))) return;
  const cause = "something is writing to it, so end that first";
  throw new ConflictError(`Cannot put back what ${path} has lost: ${cause}`);
}

function isCopy({ archived, mirror }: Place): boolean {
  return archived || !!mirror;
}

/** The root that a copy came from, or the tool's usual one if that is gone. */
function rootToRestore(store: Store, { source, origin, archived }: Place): string {
  if (archived && isAbsolute(origin) && fs.exists(origin)) return origin;
  const [usual] = source.roots(store);
  if (usual) return usual;
  throw new InputError(`Cannot place the files of ${source.kind}: HOME is not set, so set it`);
}
