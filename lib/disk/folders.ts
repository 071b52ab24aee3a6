import { basename, dirname, join, SEPARATOR } from "@std/path";
import { causeOf, unlessMissing } from "../base/errors.ts";
import { fs, os } from "../platform/mod.ts";
import type { FolderEntry } from "../platform/types.ts";
import { isCompressed } from "./read.ts";

/** Something that was skipped, and why. */
export type Warning = {
  path: string;
  message: string;
  line?: number;
  offset?: number;
  /** It was met in a scan of many sessions, and is not in one that the call gives. */
  incidental?: boolean;
};

export type Warn = (warning: Warning) => void;

/** Passes each warning on once, however often its cause is met. */
export function onceEach(warn: Warn): Warn {
  const seen = new Set<string>();
  return (warning) => {
    const key = `${warning.path} ${warning.line} ${warning.message}`;
    if (seen.has(key)) return;
    seen.add(key);
    warn(warning);
  };
}

/** An entry of a folder. */
export interface Item {
  /** Without `.gz` or `.zst`, so that a compressed file stands in for a missing original. */
  name: string;
  path: string;
  isFolder: boolean;
}

/** The entries of a folder as they are, or none if it does not exist. */
export function entriesOf(folder: string): FolderEntry[] {
  return unlessMissing(() => fs.list(folder)) ?? [];
}

/** Whether a path exists, and the way to it may be taken. Listing its folder tells why not. */
export function isReachable(path: string): boolean {
  try {
    return fs.exists(path);
  } catch {
    return false;
  }
}

/** Lists a folder for reading: symlinks are followed, and a bad entry costs only itself. */
export function listFolder(folder: string, warn: Warn): Item[] {
  const attempt = <T>(path: string, operation: () => T): T | undefined => {
    try {
      return operation();
    } catch (error) {
      const blamed = os.codeOf(error) === "EACCES" ? closedAbove(path) : path;
      warn({ path: blamed, message: `skipped: ${causeOf(error)}` });
    }
  };
  const entries = attempt(folder, () => entriesOf(folder)) ?? [];
  const items: Item[] = [];
  let names: Set<string> | undefined;
  for (const entry of entries) {
    const path = folder + SEPARATOR + entry.name;
    const info = entry.isSymlink ? attempt(path, () => fs.stat(path)) : entry;
    if (!info) continue;
    let { name } = entry;
    if (!info.isDirectory && isCompressed(name)) {
      const original = name.slice(0, name.lastIndexOf("."));
      names ??= new Set(entries.map(({ name }) => name));
      if (!names.has(original)) name = original;
    }
    items.push({ name, path, isFolder: info.isDirectory });
  }
  return items;
}

/** The folder that bars the way to a path, so that all that lies in it costs one warning. */
function closedAbove(path: string): string {
  const parent = dirname(path);
  return parent === path || isListable(parent) ? path : closedAbove(parent);
}

function isListable(folder: string): boolean {
  try {
    fs.list(folder);
    return true;
  } catch {
    return false;
  }
}

/** The files at most `depth` folders below `folder`. The bound also ends a loop of symlinks. */
export function filesUnder(folder: string, depth: number, warn: Warn): Item[] {
  return listFolder(folder, warn).flatMap((item) =>
    !item.isFolder ? item : depth > 0 ? filesUnder(item.path, depth - 1, warn) : []
  );
}

export function pathNamed(items: readonly Item[], name: string): string | undefined {
  return items.find((item) => item.name === name)?.path;
}

/** All that is under a folder, following no symlink. A part that vanishes meanwhile is left out. */
export function* walk(folder: string): Generator<FolderEntry & { path: string }> {
  for (const entry of entriesOf(folder)) {
    const path = folder + SEPARATOR + entry.name;
    yield { ...entry, path };
    if (entry.isDirectory) yield* walk(path);
  }
}

/** On a disk that ignores case, the name in another spelling of the file that `path` opens. */
export function otherSpellingOf(path: string): string | undefined {
  const [folder, name] = [dirname(path), basename(path)];
  const respelled = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
  // A listing is slow, and on most disks this rules it out.
  if (!fs.exists(join(folder, respelled)) || !fs.exists(path)) return undefined;
  const names = entriesOf(folder).map((entry) => entry.name);
  if (names.includes(name)) return undefined;
  return names.find((other) => other.toLowerCase() === name.toLowerCase());
}
