/** Locks between processes, which the system frees when their holder dies. */
import { dirname } from "@std/path";
import { causeOf, LogbookError, TimeoutError, unlessMissing } from "../errors.ts";
import { upward } from "../host.ts";
import { MAX_LOCK_WAIT_MS } from "../limits.ts";
import { fs } from "../platform/mod.ts";
import type { Disk, LockFile } from "../platform/types.ts";
import { isReachable } from "./folders.ts";
import { ensureFolder, removeFile, temporaryIn } from "./write.ts";

const ADVICE = "check that the store is writable and its file system has locks";

// For each path, the last of this process's callers. The system's lock is not fair, so queueing
// here is what keeps one process's writes in their order.
const queues = new Map<string, Promise<unknown>>();

interface LockOptions {
  /** Slow reading. It runs after this process's earlier work on the path, but before the lock. */
  prepare?: () => Promise<unknown>;
  /** How long another process may hold the lock. */
  waitMs?: number;
}

/** Runs `work` while holding the lock at `path`. */
export function withLock<T>(
  disk: Disk,
  path: string,
  work: () => T | Promise<T>,
  { prepare, waitMs = MAX_LOCK_WAIT_MS }: LockOptions = {},
): Promise<T> {
  const run = async (): Promise<T> => {
    if (prepare) await prepare();
    const file = await acquire(disk, path, waitMs);
    try {
      return await work();
    } finally {
      file.close();
    }
  };
  const previous = queues.get(path);
  const result = previous ? previous.then(run) : run();
  const leaveQueue = (): void => {
    if (queues.get(path) === settled) queues.delete(path);
  };
  const settled = result.then(leaveQueue, leaveQueue);
  queues.set(path, settled);
  return result;
}

/** Runs `work` while holding all these locks. Everyone takes them in one order, so none is stuck. */
export function withLocks<T>(
  disk: Disk,
  paths: readonly string[],
  work: () => Promise<T>,
): Promise<T> {
  const ordered = [...new Set(paths)].sort();
  const from = (at: number): Promise<T> =>
    at < ordered.length ? withLock(disk, ordered[at], () => from(at + 1)) : work();
  return from(0);
}

/**
 * Why no lock can be taken in `folder`, if none can. It leaves nothing behind: for a folder that
 * does not exist, it tries the one in which that would be made.
 */
export async function whyNoLock(disk: Disk, folder: string): Promise<string | undefined> {
  const path = temporaryIn([...upward(folder)].find(isReachable) ?? folder);
  try {
    await withLock(disk, path, () => {});
  } catch (error) {
    return `${causeOf((error as Error).cause ?? error)}; ${ADVICE}`;
  } finally {
    if (isReachable(path)) removeFile(disk, path);
  }
}

async function acquire(disk: Disk, path: string, waitMs: number): Promise<LockFile> {
  try {
    while (true) {
      const file = openLockFile(disk, path);
      await lockOrClose(file, path, waitMs);
      // A sweep may have removed the lock file while this process waited on it.
      if (unlessMissing(() => fs.stat(path))?.inode === file.inode()) return file;
      file.close();
    }
  } catch (cause) {
    if (cause instanceof TimeoutError) throw cause;
    throw new LogbookError(`Cannot lock ${path}: ${causeOf(cause)}; ${ADVICE}`, {
      code: "lock_failed",
      cause,
    });
  }
}

function openLockFile(disk: Disk, path: string): LockFile {
  const file = unlessMissing(() => fs.openLock(path));
  if (file) return file;
  ensureFolder(disk, dirname(path));
  return fs.openLock(path);
}

function lockOrClose(file: LockFile, path: string, waitMs: number): Promise<void> {
  return new Promise((resolve, reject) => {
    let hasTimedOut = false;
    const timer = setTimeout(() => {
      hasTimedOut = true;
      reject(lockTimedOut(path, waitMs));
    }, waitMs);
    const onLocked = (): void => {
      // A wait for the lock cannot be canceled, so a lock that comes too late is given back.
      if (hasTimedOut) file.close();
      else resolve();
    };
    const onFailure = (error: unknown): void => {
      file.close();
      reject(error);
    };
    file.lock().then(onLocked, onFailure).finally(() => clearTimeout(timer));
  });
}

function lockTimedOut(path: string, waitMs: number): TimeoutError {
  const cause = `another process has held it for over ${waitMs / 1000} s`;
  const message = `Cannot lock ${path}: ${cause}; end that process or try again`;
  return new TimeoutError(message, { code: "lock_timed_out" });
}
