import { SEPARATOR } from "@std/path";
import { causeOf, unlessMissing } from "../base/errors.ts";

/** Something that was skipped, and why. */
export type Warning = { path: string; message: string; line?: number; offset?: number };

export type Warn = (warning: Warning) => void;

/** An entry of a folder. */
export interface Item {
  /** Without `.gz` or `.zst`, so that a compressed file stands in for its original. */
  name: string;
  path: string;
  isFolder: boolean;
}

/** The entries of a folder as they are, or none if it does not exist. */
export function entriesOf(folder: string): Deno.DirEntry[] {
  return unlessMissing(() => [...Deno.readDirSync(folder)]) ?? [];
}

/** Lists a folder for reading: symlinks are followed, and a bad entry costs only itself. */
export function listFolder(folder: string, warn: Warn): Item[] {
  const attempt = <T>(path: string, operation: () => T): T | undefined => {
    try {
      return operation();
    } catch (error) {
      warn({ path, message: `skipped: ${causeOf(error)}` });
    }
  };
  const items = new Map<string, Item>();
  for (const entry of attempt(folder, () => entriesOf(folder)) ?? []) {
    const path = folder + SEPARATOR + entry.name;
    const info = entry.isSymlink ? attempt(path, () => Deno.statSync(path)) : entry;
    if (!info) continue;
    const name = info.isDirectory ? entry.name : entry.name.replace(/\.(gz|zst)$/, "");
    const isStandIn = name !== entry.name && items.has(name);
    if (!isStandIn) items.set(name, { name, path, isFolder: info.isDirectory });
  }
  return [...items.values()];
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
