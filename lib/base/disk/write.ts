/** Changes to files, each in an order of steps that survives a killed process and lost power. */
import { basename, dirname, join } from "@std/path";
import { attempt, causeOf, LogbookError, unlessMissing } from "../errors.ts";
import { upward } from "../host.ts";
import { randomId } from "../ids.ts";
import { fs, os } from "../platform/mod.ts";
import type { Disk, WritableFile } from "../platform/types.ts";
import { toBytes } from "../text.ts";
import { sleep } from "../time.ts";

type Content = string | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

const TEMPORARY = /^\.logbook-[0-9a-f]{16}\.tmp$/;

/** Whether a name is one that an interrupted write or removal leaves behind. */
export function isTemporary(name: string): boolean {
  return TEMPORARY.test(name);
}

export function temporaryIn(folder: string): string {
  return join(folder, `.logbook-${randomId()}.tmp`);
}

/** One call to `writeSync` may take only part of what it is given. */
export function writeAll(file: Pick<WritableFile, "writeSync">, bytes: Uint8Array): void {
  let written = 0;
  while (written < bytes.length) written += file.writeSync(bytes.subarray(written));
}

/** Creates a folder and those above it, each private and each durable. */
export function ensureFolder(disk: Disk, path: string): void {
  const missing: string[] = [];
  for (const folder of upward(path)) {
    if (fs.exists(folder)) break;
    missing.unshift(folder);
  }
  for (const folder of missing) {
    try {
      disk.makeFolder(folder);
    } catch (error) {
      if (os.codeOf(error) !== "EEXIST") throw writeError(folder, error);
    }
    disk.syncFolder(dirname(folder));
  }
}

/** Adds bytes to the end of a file and syncs it. The caller holds the file's lock. */
export function appendFile(disk: Disk, path: string, bytes: Uint8Array): void {
  try {
    const file = disk.append(path);
    try {
      writeAll(file, bytes);
      file.syncDataSync();
    } finally {
      file.close();
    }
  } catch (error) {
    throw writeError(path, error);
  }
}

/** Makes durable what an earlier writer, killed or failed, may have left unsynced. */
export function syncFile(disk: Disk, path: string): void {
  appendFile(disk, path, new Uint8Array());
}

/** Writes a file with no rename and no sync. Its readers need a lock, and a way to check it. */
export function writeInPlace(disk: Disk, path: string, text: string): void {
  removeFile(disk, path);
  const file = disk.create(path);
  try {
    writeAll(file, toBytes(text));
  } finally {
    file.close();
  }
}

interface ReplaceOptions {
  modified?: Date;
  /** Sees the new file once it is whole, while the old one is still in place. */
  beforeRename?: (temporary: string) => Promise<void>;
}

/** Replaces a file, or a symlink, so that readers see the old content or the new, whole. */
export function replaceFile(
  disk: Disk,
  path: string,
  content: Content,
  { modified, beforeRename }: ReplaceOptions = {},
): Promise<void> {
  return publish(disk, path, content, async (temporary) => {
    await beforeRename?.(temporary);
    if (modified) disk.setModified(temporary, modified);
    await renameWithRetries(disk, temporary, path);
  });
}

/** Writes a whole file at the first path that is free, and returns that path. */
export function createFile(
  disk: Disk,
  pathFor: (tryNumber: number) => string,
  content: Content,
): Promise<string> {
  return publish(disk, pathFor(1), content, (temporary) => {
    for (let tryNumber = 1;; tryNumber++) {
      const path = pathFor(tryNumber);
      if (moveIfFree(disk, temporary, path)) return path;
    }
  });
}

/** Writes a whole file, unless there is one by that name. Tells whether it did. */
export function createIfMissing(disk: Disk, path: string, content: Content): Promise<boolean> {
  return publish(disk, path, content, (temporary) => {
    if (moveIfFree(disk, temporary, path)) return true;
    disk.remove(temporary);
    return false;
  });
}

/** A hard link fails if the name is taken, where a rename would replace the file. */
function moveIfFree(disk: Disk, from: string, to: string): boolean {
  try {
    disk.link(from, to);
  } catch (error) {
    if (os.codeOf(error) === "EEXIST" || fs.exists(to)) return false;
    // This file system has no hard links, so the check above has to do.
    disk.rename(from, to);
    return true;
  }
  disk.remove(from);
  return true;
}

/**
 * Writes a temporary file, syncs it, moves it into place and syncs the folder. In any other order,
 * lost power could leave the name on a file that is not whole.
 */
async function publish<T>(
  disk: Disk,
  path: string,
  content: Content,
  moveIntoPlace: (temporary: string) => T | Promise<T>,
): Promise<T> {
  const temporary = temporaryIn(dirname(path));
  const chunks = typeof content === "string" ? [toBytes(content)] : content;
  // An error from whatever produces the chunks is passed on as it is, not as a failed write.
  let isProducing = false;
  try {
    ensureFolder(disk, dirname(path));
    const file = disk.create(temporary);
    try {
      isProducing = true;
      for await (const bytes of chunks) {
        isProducing = false;
        writeAll(file, bytes);
        isProducing = true;
      }
      isProducing = false;
      file.syncDataSync();
    } finally {
      file.close();
    }
    const result = await moveIntoPlace(temporary);
    disk.syncFolder(dirname(path));
    return result;
  } catch (error) {
    // If this fails, it was never made, or a later sweep will take it.
    attempt(() => disk.remove(temporary));
    throw isProducing ? error : writeError(path, error);
  }
}

/** On Windows a reader's open handle blocks a rename for a moment. */
async function renameWithRetries(disk: Disk, from: string, to: string): Promise<void> {
  for (let pause = 5;; pause *= 2) {
    try {
      return disk.rename(from, to);
    } catch (error) {
      const code = os.codeOf(error);
      const isBusy = code === "EACCES" || code === "EBUSY";
      if (!isBusy || pause > 500) throw error;
      await sleep(pause);
    }
  }
}

/** Removes a folder by one rename and then deletion, so that it is only ever whole or gone. */
export async function removeFolder(disk: Disk, path: string): Promise<void> {
  const temporary = temporaryIn(dirname(path));
  await renameWithRetries(disk, path, temporary);
  disk.syncFolder(dirname(path));
  removeFile(disk, temporary);
}

/** Removes what is at `path`, and tells whether anything was. */
export function removeFile(disk: Disk, path: string): boolean {
  const remove = (): true => {
    disk.remove(path);
    return true;
  };
  return unlessMissing(remove) ?? false;
}

/** Removes a file so that lost power cannot bring it back. */
export function removeDurably(disk: Disk, path: string): void {
  if (removeFile(disk, path)) disk.syncFolder(dirname(path));
}

/** The same disk without syncing: safe against a killed process, not against lost power. */
export function withoutSync(disk: Disk): Disk {
  const unsynced = (file: WritableFile): WritableFile => ({
    writeSync: (bytes) => file.writeSync(bytes),
    syncDataSync() {},
    close: () => file.close(),
  });
  return {
    ...disk,
    create: (path) => unsynced(disk.create(path)),
    append: (path) => unsynced(disk.append(path)),
    syncFolder() {},
  };
}

function writeError(path: string, cause: unknown): LogbookError {
  if (cause instanceof LogbookError) return cause;
  const advice = `check the space and permissions of ${dirname(path)}, then try again`;
  const message = `Cannot write ${basename(path)}: ${causeOf(cause)}; ${advice}`;
  return new LogbookError(message, { code: "write_failed", cause });
}
