/** Folds sessions through the cache, and reports what had to be skipped. */
import { skippedFile, type Warning } from "../base/disk/folders.ts";
import { KernelError } from "../base/disk/kernel.ts";
import { unreadable } from "../base/errors.ts";
import { Pacer, timeSharer } from "../base/pacer.ts";
import { fs, os } from "../base/platform/mod.ts";
import type { Log } from "../sources/source.ts";
import { damageIn, isCurrent, type Reading, readOn, type ReadOnOptions } from "./reading.ts";
import type { Store } from "./store.ts";
import type { View } from "./view.ts";

export interface FoldOptions extends ReadOnOptions {
  /** What to warn of. Damage is left out by callers that report it in their own way. */
  warnings?: "all" | "unreadable" | "none";
  saveCache?: boolean;
  /** Lets timers and input in now and then, so that a long scan freezes no screen. */
  shareTime?: boolean;
  /** Takes each reading as it is done, for callers that cannot hold them all. */
  onReading?: (reading: Reading<unknown>) => void;
  /** Told of each session that cannot be read, in place of a warning. */
  onFailure?: (log: Log, error: unknown) => void;
}

/** For a look on the side: whoever reads these logs for an answer warns, and saves the cache. */
export const ON_THE_SIDE = { warnings: "none", saveCache: false } as const;

/** How often a long scan saves what it has read, so that an interrupted one is not lost. */
const SAVE_PACE = { minMs: 2000, ratio: 30 };

/** Folds many sessions. One that is gone or cannot be read is left out. */
export async function foldAll<State>(
  store: Store,
  view: View<State>,
  logs: Iterable<Log>,
  options: FoldOptions = {},
): Promise<Map<Log, Reading<State>>> {
  const readings = new Map<Log, Reading<State>>();
  const { warnings = "all", saveCache = true } = options;
  const fail = (log: Log, error: unknown): void => {
    if (options.onFailure) options.onFailure(log, error);
    else if (warnings !== "none") skip(store, log, error);
  };
  const stale: Log[] = [];
  let total = 0;
  for (const log of logs) {
    try {
      const reading = store.cache.get(view, log);
      if (reading && isCurrent(reading, log)) readings.set(log, reading);
      else {
        total += Math.max(0, log.size() - (reading?.offset ?? 0));
        stale.push(log);
      }
    } catch (error) {
      fail(log, error);
    }
  }

  let done = 0;
  const giveWay = options.shareTime ? timeSharer() : undefined;
  const onRead = (bytes: number): Promise<void> | undefined => {
    done += bytes;
    store.progress(done, total);
    return giveWay?.();
  };
  const saves = new Pacer(SAVE_PACE);
  saves.take();
  for (const log of stale) {
    if (saveCache && saves.restMs === 0) {
      const endSave = saves.begin();
      await store.cache.save();
      endSave(Infinity);
    }
    const earlier = store.cache.get(view, log);
    // Reading on changes it in place, and no other call may see or save it half done.
    if (earlier) store.cache.put(view, log, undefined);
    try {
      const reading = await readOn(log, view, earlier, { ...options, onRead });
      if (!reading) continue;
      store.cache.put(view, log, reading);
      if (options.onReading) options.onReading(reading);
      else readings.set(log, reading);
    } catch (error) {
      if (error instanceof KernelError) throw error;
      // A sweep may have removed it since it was found.
      if (os.codeOf(error) !== "ENOENT" || fs.exists(log.path)) fail(log, error);
    }
  }
  if (total > 0) store.progress(total, total);
  if (saveCache) await store.cache.save();
  if (warnings === "all") {
    const [first, ...others] = readings.keys();
    const isOneSession = others.every(({ id }) => id === first.id);
    for (const reading of readings.values()) warnOfDamage(store, damageIn(reading), isOneSession);
  }
  return readings;
}

export function warnOfDamage(store: Store, damage: readonly Warning[], isShown: boolean): void {
  for (const warning of damage) store.warn(isShown ? warning : { ...warning, incidental: true });
}

/** Folds one log, or gives nothing if it is gone. By default it throws if that cannot be read. */
export async function fold<State>(
  store: Store,
  view: View<State>,
  log: Log,
  options: FoldOptions = { onFailure: refuseUnreadable },
): Promise<State | undefined> {
  return (await foldAll(store, view, [log], options)).get(log)?.state;
}

export function refuseUnreadable({ path }: Log, error: unknown): never {
  throw unreadable(path, error);
}

/** Warns of a log that cannot be read, unless no other could be either. */
export function skip(store: Store, log: Log, error: unknown): void {
  if (error instanceof KernelError) throw error;
  store.warn(skippedFile(log.path, error));
}
