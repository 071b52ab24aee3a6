/** The part of a sweep that judges temporary files and the cache. */
import { join } from "@std/path";
import { entriesOf, walk } from "../../base/disk/folders.ts";
import { isTemporary, removeFile } from "../../base/disk/write.ts";
import { fs } from "../../base/platform/mod.ts";
import type { FolderEntry } from "../../base/platform/types.ts";
import { plural } from "../../base/text.ts";
import { HOUR } from "../../base/time.ts";
import { writtenAt } from "../../plans/files.ts";
import type { Store } from "../../store/store.ts";
import { GONE, type Judgement, type Policy } from "./policy.ts";
import { bytesAt, passesSymlink } from "./protection.ts";

type Item = FolderEntry & { path: string };

/** Judges what an interrupted write or removal left in one of the store's folders. */
export function judgeLeftovers(store: Store, name: string, { now }: Policy): Judgement[] {
  const folder = store.path(name);
  if (!fs.exists(folder) || passesSymlink(store.dir, folder)) return [];
  const items = name === "archive" ? [...walk(folder)] : twoLevelsOf(folder);
  return items.filter(({ name }) => isTemporary(name)).map(({ path, isDirectory }) => {
    const isAbandoned = isDirectory || writtenAt(path) < now - HOUR;
    if (!isAbandoned) return { path, reason: "a temporary file that may be in use" };
    const run = (): string | void => removeFile(store.disk, path) ? undefined : GONE;
    const reason = "left by an interrupted write or removal";
    return { path, reason, removal: { bytes: bytesAt(path), run } };
  });
}

/** It goes no deeper, since a session's artifacts may have any name. */
function twoLevelsOf(folder: string): Item[] {
  const itemsIn = (parent: string): Item[] =>
    entriesOf(parent).map((entry) => ({ ...entry, path: join(parent, entry.name) }));
  return itemsIn(folder).flatMap((item) =>
    item.isDirectory && !isTemporary(item.name) ? itemsIn(item.path) : item
  );
}

export function judgeCache(store: Store): Judgement[] {
  if (passesSymlink(store.dir, store.path("cache"))) return [];
  return store.cache.deadEntries().map(({ path, count, drop }) => ({
    path,
    reason: `${plural(count, "cached reading")} of logs that are gone`,
    removal: { bytes: 0, run: drop },
  }));
}
