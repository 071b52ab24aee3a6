/**
 * The cache: how far each log has been folded, and what was made of it. It may be deleted. An entry
 * is checked against its file's size, times and inode, and both ends of what was read.
 */
import { join } from "@std/path";
import { entriesOf, isReachable } from "../../base/disk/folders.ts";
import { stampIfReadable } from "../../base/disk/read.ts";
import { removeFile, replaceFile } from "../../base/disk/write.ts";
import { attempt } from "../../base/errors.ts";
import { hashText } from "../../base/hash.ts";
import { fs } from "../../base/platform/mod.ts";
import type { Disk } from "../../base/platform/types.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { Log, Revise } from "../../sources/source.ts";
import { damageIn, type Reading } from "../reading.ts";
import type { View } from "../view.ts";
import { isCheckpointFile, READING } from "./running_fold.ts";
import { Shard } from "./shard.ts";

const SHARDS = 32;
/** A store may have many small scopes, and a scan of them all opens each one's files. */
const SHARDS_IN_SCOPE = 4;
const READINGS_FILE = /^[a-z]+-\d+$/;

interface DeadEntries {
  path: string;
  count: number;
  drop(): Promise<void> | void;
}

interface Scoping {
  /** In a scope, the folder of its sessions. */
  sessions?: string;
  /** Outside, the cache of the scope that a log is in. */
  cacheFor?: (path: string) => Cache | undefined;
}

/** A view, or just the name of a place for states that are made from another view's. */
type Kept<State> = Partial<View<State>>;

/** A state's `rows`, if it has any, are stored apart and come back as a `Float64Array`. */
type WithRows = { rows?: ArrayLike<number> };

/**
 * Keeps readings between calls and between processes, unless it has no folder. They are split
 * over files so that one session's growth rewrites little. Any fault here only costs time.
 */
export class Cache {
  readonly #shards = new Map<string, Shard>();
  /** In a scope, each file as it was when this process last read or wrote it. */
  readonly #stamps = new Map<string, string | undefined>();
  /** The caches of scopes that may have something to save. */
  readonly #unsaved = new Set<Cache>();
  readonly #scoping: Scoping;

  constructor(readonly disk: Disk, readonly folder: string | undefined, scoping: Scoping = {}) {
    this.#scoping = scoping;
  }

  /** The cache that keeps what is read from a log. */
  of({ path }: Log): Cache {
    return this.#scoping.cacheFor?.(path) ?? this;
  }

  /** Drops what is held in memory. */
  forget(): void {
    this.#shards.clear();
  }

  get<State>(view: Kept<State>, log: Log): Reading<State> | undefined {
    const { key } = log;
    const stored = this.of(log).#shardFor(view, key)?.get(key);
    const reading = stored?.value as Reading<State & WithRows> | undefined;
    if (!reading || !stored?.numbers) return reading;
    return { ...reading, state: { ...reading.state, rows: stored.numbers } };
  }

  put<State>(view: Kept<State>, log: Log, reading: Reading<State> | undefined): void {
    const { key } = log;
    const cache = this.of(log);
    if (cache !== this) this.#unsaved.add(cache);
    const shard = cache.#shardFor(view, key);
    if (!shard || !reading) return shard?.set(key, undefined);
    const { rows } = reading.state as WithRows;
    // A damaged log never counts as at rest, so that its warning is not skipped along with it.
    const isDamaged = damageIn(reading).length > 0;
    const restingSince = isDamaged ? undefined : view.restingSince?.(reading.state);
    shard.set(key, {
      stamp: reading.version ?? NaN,
      time: restingSince || Infinity,
      value: rows ? { ...reading, state: { ...reading.state, rows: [] } } : reading,
      numbers: rows,
    });
  }

  /** Whether a log is known to have been at rest since before `time`. It parses nothing. */
  isResting<State>(view: View<State>, log: Log, time: number): boolean {
    const { key } = log;
    const label = this.of(log).#shardFor(view, key)?.labelOf(key);
    // If the log has no version, reading it will say what is wrong.
    return !!label && label.time < time && label.stamp === attempt(() => log.version());
  }

  /** Caches the result of `make`. It must survive JSON, and depend only on `name` and `version`. */
  async remember<T>(name: string, version: number, make: () => Promise<T>): Promise<T> {
    const shard = this.folder ? this.#shard("remembered") : undefined;
    const known = shard?.get(hashText(name));
    if (known?.stamp === version) return known.value as T;
    const value = await make();
    shard?.set(hashText(name), { value, stamp: version, time: 0 });
    return value;
  }

  readonly revise: Revise = <T>(name: string, update: (earlier: T | undefined) => T) => {
    const shard = this.folder ? this.#shard("listings") : undefined;
    const earlier = shard?.get(hashText(name))?.value as T | undefined;
    const value = update(earlier);
    if (value === earlier || JSON.stringify(value) === JSON.stringify(earlier)) return;
    shard?.set(hashText(name), { value, stamp: 0, time: 0 });
  };

  async save(): Promise<void> {
    for (const [name, shard] of this.#shards) {
      // If it cannot be written, the next reader folds these logs again.
      if (!shard.changed) continue;
      if (this.#mayHoldRemovedText(name)) this.#shards.delete(name);
      else await this.#write(name, shard).catch(() => {});
    }
    for (const cache of this.#unsaved) {
      this.#unsaved.delete(cache);
      await cache.save();
    }
  }

  /** Another process may have removed the scope, or one of its sessions, since this was read. */
  #mayHoldRemovedText(name: string): boolean {
    const { sessions } = this.#scoping;
    return !!sessions && (!isReachable(sessions) || this.#stamps.get(name) !== this.#stampOf(name));
  }

  #stampOf(name: string): string | undefined {
    const path = join(this.folder!, name);
    if (!this.#scoping.sessions || !isReachable(path)) return undefined;
    return JSON.stringify(stampIfReadable(path));
  }

  /** For each file that holds readings of logs that are gone, how many and how to drop them. */
  deadEntries(): DeadEntries[] {
    const names = this.folder ? entriesOf(this.folder).map(({ name }) => name) : [];
    return names.map((name) => this.#deadEntriesIn(name)).filter((dead) => dead !== undefined);
  }

  async dropDeadEntries(): Promise<void> {
    try {
      for (const { drop } of this.deadEntries()) await drop();
    } catch {
      // A sweep will try again.
    }
  }

  #deadEntriesIn(name: string): DeadEntries | undefined {
    const path = join(this.folder!, name);
    if (isCheckpointFile(name) && !isOfLiveLog(new Shard(path), READING)) {
      return { path, count: 1, drop: () => void removeFile(this.disk, path) };
    }
    if (!READINGS_FILE.test(name)) return undefined;
    const shard = this.#shard(name);
    const dead = shard.keys().filter((key) => !isOfLiveLog(shard, key));
    if (dead.length === 0) return undefined;
    const drop = (): Promise<void> => {
      for (const key of dead) shard.set(key, undefined);
      return this.#write(name, shard);
    };
    return { path, count: dead.length, drop };
  }

  async #write(name: string, shard: Shard): Promise<void> {
    shard.changed = false;
    await replaceFile(this.disk, join(this.folder!, name), [shard.toBytes()]);
    this.#stamps.set(name, this.#stampOf(name));
  }

  #shardFor({ name }: { name?: string }, key: number): Shard | undefined {
    const count = this.#scoping.sessions ? SHARDS_IN_SCOPE : SHARDS;
    return name && this.folder ? this.#shard(`${name}-${key % count}`) : undefined;
  }

  #shard(name: string): Shard {
    let shard = this.#shards.get(name);
    if (!shard) {
      this.#stamps.set(name, this.#stampOf(name));
      shard = new Shard(join(this.folder!, name));
      this.#shards.set(name, shard);
    }
    return shard;
  }
}

function isOfLiveLog(shard: Shard, key: number): boolean {
  const reading = shard.get(key)?.value as Reading<unknown> | undefined;
  return !!reading && fs.exists(reading.path) &&
    !SOURCES.some((source) => source.hasDeleted?.(reading.path, reading.cursor));
}
