/** SQLite makes files beside a database even to read it, so some are read from a copy. */
import { basename, join } from "@std/path";
import { hashText } from "../hash.ts";
import { fs } from "../platform/mod.ts";
import type { Disk } from "../platform/types.ts";
import { entriesOf } from "./folders.ts";
import { hashStamp, modifiedAt, rawChunks, stampOf } from "./read.ts";
import { ensureFolder, removeFile, temporaryIn, writeAll } from "./write.ts";

/** A copy of the database as it is now, under `folder`. It takes the place of earlier ones. */
export function copyOfDatabase(disk: Disk, folder: string, path: string): string {
  const files = [path, `${path}-wal`].filter((file) => stampOf(file)?.size);
  const prefix = `${hashText(path).toString(16)}-`;
  // A database must never meet the WAL of another version, so each version has a folder.
  const version = files.map(stampOf).reduce(hashStamp, 0).toString(16);
  const versionFolder = join(folder, prefix + version);
  const copy = join(versionFolder, basename(path));
  if (fs.exists(copy)) return copy;

  for (const { name } of entriesOf(folder)) {
    if (name.startsWith(prefix)) removeFile(disk, join(folder, name));
  }
  const temporary = temporaryIn(folder);
  try {
    ensureFolder(disk, temporary);
    for (const file of new Set([path, ...files])) {
      copyFile(disk, file, join(temporary, basename(file)));
    }
    disk.rename(temporary, versionFolder);
  } catch (error) {
    removeFile(disk, temporary);
    // Another reader may have been quicker.
    if (!fs.exists(copy)) throw error;
  }
  return copy;
}

function copyFile(disk: Disk, from: string, to: string): void {
  const file = disk.create(to);
  try {
    for (const chunk of rawChunks(from)) writeAll(file, chunk);
    file.syncDataSync();
  } finally {
    file.close();
  }
  disk.setModified(to, new Date(modifiedAt(from)));
}
