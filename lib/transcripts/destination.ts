/** Keeps an export from taking the place of a log, or of anything else that a store or tool keeps. */
import { basename, dirname, join, relative, SEPARATOR } from "@std/path";
import { filesUnder, isReachable } from "../base/disk/folders.ts";
import { readAt, withFile } from "../base/disk/read.ts";
import { ConflictError, unlessMissing } from "../base/errors.ts";
import { isWithin, realPath, upward } from "../base/host.ts";
import { fs } from "../base/platform/mod.ts";
import type { FileInfo } from "../base/platform/types.ts";
import { fromBytes } from "../base/text.ts";
import { findEntries } from "../store/catalog.ts";
import { logsOf } from "../store/entry.ts";
import type { Place } from "../store/places.ts";
import type { Store } from "../store/store.ts";

/** How each format begins. */
const EXPORT_START =
  /^(?:# [^\n]*\n\n- \*\*Session:\*\* |<!doctype html>\n.*"x-dns-prefetch-control"|\{\n"schema_version": "ATIF)/s;
// No export has such a name, and a log that no source was told to look for is a log all the same.
const LOG_NAME = /\.(?:jsonl(?:\.gz|\.zst)?|db(?:-wal)?)$/i;
const STORE_PARTS = ["archive", "session_plans", "locks", "scopes", "config.json"];

const quietly = (): void => {};

/** Throws unless `path` is a harmless place for an export. */
export async function checkDestination(store: Store, path: string): Promise<void> {
  const cause = await reasonToKeep(store, path);
  if (!cause) return;
  throw new ConflictError(`Cannot export to ${path}: ${cause}, so choose another file`, {
    subject: path,
  });
}

async function reasonToKeep(store: Store, path: string): Promise<string | undefined> {
  const file = unlessMissing(() => fs.stat(path));
  if (file && !file.isFile) return "that is not a plain file";
  // `from` narrows what is read, and not what is worth keeping.
  const places = [store, store.with({ from: [] })].flatMap((each) => each.places());
  const paths = [path, withRealFolder(path), realPath(path)];
  const holder = (folders: string[]): string | undefined =>
    folders.find((folder) =>
      [folder, realPath(folder)].some((form) => paths.some((each) => isWithin(form, each)))
    );

  // Even a new file there would be read as a log, a plan or settings.
  const logFolder = holder([
    ...STORE_PARTS.map((name) => join(store.outerDir, name)),
    ...places.flatMap(({ source, root }) => source.folders(root)),
  ]);
  if (logFolder) return `${logFolder} is kept by logbook or by an agent`;
  if (!file || isExport(path)) return undefined;

  const owned = holder([store.outerDir, ...places.map(ownFolderOf)]);
  if (owned) return `it would replace a file in ${owned}, which is kept by logbook or by an agent`;
  if (paths.some((each) => LOG_NAME.test(each))) return "it would replace a log";
  const twin = (await keptFiles(store, places)).find((kept) => isSameFile(kept, file));
  return twin && `it is the same file as ${twin}`;
}

/** The path with no symlink in the folders that exist so far. */
function withRealFolder(path: string): string {
  const folder = [...upward(dirname(path))].find(isReachable) ?? dirname(path);
  return join(realPath(folder), relative(folder, dirname(path)), basename(path));
}

function isExport(path: string): boolean {
  return EXPORT_START.test(fromBytes(withFile(path, (file) => readAt(file, 0, 2048))));
}

/** A root is the tool's own, unless it is a project in which the tool has a hidden folder. */
function ownFolderOf({ source, root }: Place): string {
  const [first] = relative(root, source.folders(root)[0]).split(SEPARATOR);
  return first.startsWith(".") ? join(root, first) : root;
}

/** Any of these may be a link to a file elsewhere. */
async function keptFiles(store: Store, places: Place[]): Promise<string[]> {
  const logs = (await findEntries(store, { places, warn: quietly })).flatMap(logsOf);
  const others = places.flatMap((place) => [
    ...place.source.belongings(place.root, quietly),
    ...filesUnder(ownFolderOf(place), 0, quietly),
  ]);
  return [...logs, ...others].map(({ path }) => path);
}

/** Two disks can give out the same inode, but hardly with the same size and time. */
function isSameFile(path: string, { inode, size, modified }: FileInfo): boolean {
  const other = isReachable(path) ? fs.stat(path) : undefined;
  return other?.inode === inode && other.size === size && other.modified === modified;
}
