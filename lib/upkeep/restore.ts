/** Puts a session's files back where its tool reads them. It never writes over a file. */
import { basename, isAbsolute, join, relative } from "@std/path";
import { InputError } from "../base/errors.ts";
import { isWithin } from "../base/host.ts";
import { walk } from "../disk/folders.ts";
import { contentOf, isCompressed } from "../disk/read.ts";
import { createIfMissing, isTemporary } from "../disk/write.ts";
import { fs } from "../platform/mod.ts";
import type { Entry } from "../store/entry.ts";
import type { Place } from "../store/places.ts";
import type { Store } from "../store/store.ts";

/** A file that a tool has lost, and the store's copy of it. */
export type MissingFile = { path: string; copy: string };

/** Where a tool will find a session, once the missing files are back. */
export interface Restoration {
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
  const copyRoots = [...store.places(), place].filter(isCopy).map(({ root }) => root)
    .sort((a, b) => b.length - a.length);
  const pathFor = (file: string): string => {
    const copyRoot = copyRoots.find((copyRoot) => isWithin(copyRoot, file));
    return copyRoot ? join(root, relative(copyRoot, unpacked(file))) : file;
  };

  // Tools move and compress their logs, so versions of one are known by name. The last is the latest.
  const logs = [...await log.past(), ...log.files];
  const lost = [...Map.groupBy(logs, (file) => basename(unpacked(file))).values()]
    .filter((versions) => versions.every((file) => pathFor(file) !== file))
    .map((versions) => versions.at(-1)!);
  // What is gone from beside a log that is still there, the tool removed on purpose.
  const beside = original ? [] : log.folders().flatMap((folder) => [...walk(folder)])
    .filter(({ path, isDirectory }) =>
      !isDirectory && !isTemporary(basename(path)) && !logs.includes(path)
    ).map(({ path }) => path);
  const missing = [...new Set([...beside, ...lost])].map((copy) => ({ path: pathFor(copy), copy }))
    .filter(({ path }) => !fs.exists(path));
  return { root, path: pathFor(log.path), missing };
}

/** The files get today's date. With their old one, the tool's clean-up would take them again. */
export async function restore(store: Store, missing: readonly MissingFile[]): Promise<void> {
  for (const { path, copy } of missing) await createIfMissing(store.disk, path, contentOf(copy));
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

function unpacked(path: string): string {
  return isCompressed(path) ? path.slice(0, path.lastIndexOf(".")) : path;
}
