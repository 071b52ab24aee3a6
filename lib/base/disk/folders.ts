/** Lists and walks folders, and warns of what has to be skipped. */
import { basename, dirname, join, SEPARATOR } from "@std/path";
import { attempt, causeOf, unlessMissing } from "../errors.ts";
import { fs, os } from "../platform/mod.ts";
import type { FolderEntry } from "../platform/types.ts";
import { isCompressed, unpackedName } from "./read.ts";

/** Something that was skipped, and why. */
export type Warning = {
  path: string;
  message: string;
  line?: number;
  offset?: number;
  /** It came up in a scan of many sessions, and concerns none of those that the call returns. */
  incidental?: boolean;
  /** What it concerns was read from an archived copy instead, so nothing is missing. */
  recovered?: boolean;
};

export function skippedFile(path: string, error: unknown): Warning {
  return { path, message: `skipped: ${causeOf(error)}` };
}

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

/** Whether a path exists. An error counts as no, and is reported when its folder is listed. */
export function isReachable(path: string): boolean {
  return attempt(() => fs.exists(path)) ?? false;
}

/** Lists a folder for reading: symlinks are followed, and a bad entry costs only itself. */
export function listFolder(folder: string, warn: Warn): Item[] {
  const orWarn = <T>(path: string, operation: () => T): T | undefined => {
    try {
      return operation();
    } catch (error) {
      const blamed = os.codeOf(error) === "EACCES" ? blockingFolder(path) : path;
      warn(skippedFile(blamed, error));
    }
  };
  const entries = orWarn(folder, () => entriesOf(folder)) ?? [];
  const items: Item[] = [];
  let names: Set<string> | undefined;
  for (const entry of entries) {
    const path = folder + SEPARATOR + entry.name;
    if (entry.name.includes("\ufffd") && !unlessMissing(() => fs.lstat(path))) {
      warn({ path, message: "skipped: its name is not UTF-8, so rename it" });
      continue;
    }
    const info = entry.isSymlink ? orWarn(path, () => fs.stat(path)) : entry;
    if (!info) continue;
    let { name } = entry;
    if (!info.isDirectory && isCompressed(name)) {
      const original = unpackedName(name);
      names ??= new Set(entries.map(({ name }) => name));
      if (!names.has(original)) name = original;
    }
    items.push({ name, path, isFolder: info.isDirectory });
  }
  return items;
}

export function subfoldersOf(folder: string, warn: Warn): Item[] {
  return listFolder(folder, warn).filter(({ isFolder }) => isFolder);
}

/** The outermost folder that denies access to a path, so that its contents share one warning. */
function blockingFolder(path: string): string {
  const parent = dirname(path);
  return parent === path || attempt(() => fs.list(parent)) ? path : blockingFolder(parent);
}

/** The files at most `depth` folders below `folder`. The bound also ends a loop of symlinks. */
export function filesUnder(folder: string, depth: number, warn: Warn): Item[] {
  return listFolder(folder, warn).flatMap((item) => {
    if (!item.isFolder) return item;
    return depth > 0 ? filesUnder(item.path, depth - 1, warn) : [];
  });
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

/** On a disk that ignores case, the real name of the file at `path`, if its case is different. */
export function otherSpellingOf(path: string): string | undefined {
  const folder = dirname(path);
  const name = basename(path);
  const respelled = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
  if (respelled === name) return undefined;
  // A listing is slow, and this check avoids it on disks that respect case.
  if (!fs.exists(join(folder, respelled)) || !fs.exists(path)) return undefined;
  const names = entriesOf(folder).map((entry) => entry.name);
  if (names.includes(name)) return undefined;
  return names.find((other) => other.toLowerCase() === name.toLowerCase());
}
