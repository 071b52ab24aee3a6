/** Copies other tools' files into the store, compressed and laid out as they were. */
import { onceEach, type Warn } from "../../base/disk/folders.ts";
import { withLock } from "../../base/disk/lock.ts";
import { stampOf } from "../../base/disk/read.ts";
import { causeOf } from "../../base/errors.ts";
import { rememberWorktrees } from "../../base/repo.ts";
import { readLogs } from "../../progress/overview.ts";
import { findEntries, warnOfMissingHomes } from "../../store/catalog.ts";
import type { Place } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import { type Copied, isCopied, isExtracted, writeCopy, writeExtract } from "./archive_write.ts";
import { missingMovedRoots, originalsIn, placesToArchive } from "./originals.ts";

/** What one run of `archive` did. */
export type ArchiveReport = {
  /** `kept` is where the earlier copy went, if it holds something that the file has lost. */
  copied: { path: string; copy: string; bytes: number; kept: string | null }[];
  unchanged: number;
  errors: { path: string; message: string }[];
};

/** One copy to keep up to date. */
interface Task {
  path: string;
  size: number;
  isDone(): boolean | Promise<boolean>;
  /** Needs the archive's lock. Gives nothing if the original is gone. */
  run(): Promise<Copied | undefined>;
}

export function withArchiveLock<T>(store: Store, work: () => T | Promise<T>): Promise<T> {
  return withLock(store.disk, store.path("locks", "@archive.lock"), work);
}

export async function archive(store: Store): Promise<ArchiveReport> {
  const report: ArchiveReport = { copied: [], unchanged: 0, errors: [] };
  const fail = onceEach(({ path, message }) => report.errors.push({ path, message }));
  const homes = store.homesToKeep(fail);
  // A folder may be on a disk that is not always mounted, but a bad entry needs a person.
  for (const home of homes) warnOfMissingHomes(store, home.fault ? fail : store.warn, [home]);
  const places = store.placesToKeep(homes);
  for (const { source, root } of missingMovedRoots(store, places)) {
    const cause = "a variable names that folder, but it does not exist, so check the path";
    store.warn({ path: root, message: `${source.kind} is skipped: ${cause}` });
  }
  const tasks = fileTasks(store, places, fail).concat(await extractTasks(store, places, fail));
  const due: Task[] = [];
  for (const task of tasks) {
    try {
      if (await task.isDone()) report.unchanged++;
      else due.push(task);
    } catch (error) {
      fail({ path: task.path, message: causeOf(error) });
    }
  }

  const total = due.reduce((sum, { size }) => sum + size, 0);
  let done = 0;
  for (const { path, size, run } of due) {
    try {
      const copied = await withArchiveLock(store, run);
      if (copied) report.copied.push(copied);
    } catch (error) {
      fail({ path, message: causeOf(error) });
    }
    done += size;
    store.progress(done, total);
  }
  await keepWorktrees(store, places).catch((error) =>
    fail({ path: store.dir, message: causeOf(error) })
  );
  return report;
}

/** A session's repository is lost with its worktree, as its conversation is with its log. */
async function keepWorktrees(store: Store, places: readonly Place[]): Promise<void> {
  const quiet = store.with({ onWarning: undefined, onProgress: undefined });
  const entries = (await findEntries(quiet, { places })).filter(({ machine, archived }) =>
    !machine && !archived
  );
  const sessions = await readLogs(quiet, entries);
  const folders = sessions.flatMap(({ details, summary }) => summary.folders ?? details.cwd ?? []);
  await rememberWorktrees(store, folders);
}

function fileTasks(store: Store, places: readonly Place[], fail: Warn): Task[] {
  const tasks: Task[] = [];
  for (const original of originalsIn(store, places, fail)) {
    const { path } = original.item;
    try {
      const stamp = stampOf(path);
      if (!stamp) continue;
      tasks.push({
        path,
        size: stamp.size,
        isDone: () => isCopied(store, original, stamp),
        run: () => writeCopy(store, original, stamp),
      });
    } catch (error) {
      fail({ path, message: causeOf(error) });
    }
  }
  return tasks;
}

/** A session in a database has no file to copy, so its rows are extracted into one. */
async function extractTasks(store: Store, places: readonly Place[], fail: Warn): Promise<Task[]> {
  const tasks: Task[] = [];
  for (const place of placesToArchive(store, places)) {
    // Another machine's database may still be on its way here, so that is only a warning.
    const warn = place.theirStore ? store.warn : fail;
    const context = { warn, copyOfDatabase: store.databaseCopier(place) };
    for (const extract of await place.source.extracts?.(place.root, context) ?? []) {
      tasks.push({
        path: extract.path,
        size: extract.size,
        isDone: () => isExtracted(store, place, extract),
        run: () => writeExtract(store, place, extract),
      });
    }
  }
  return tasks;
}
