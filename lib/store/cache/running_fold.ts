/** Keeps one view of one log up to date, and saves checkpoints of it for other processes. */
import { join } from "@std/path";
import type { Warn } from "../../base/disk/folders.ts";
import { replaceFile } from "../../base/disk/write.ts";
import { MIB } from "../../base/limits.ts";
import type { Disk } from "../../base/platform/types.ts";
import type { Log } from "../../sources/source.ts";
import { damageIn, type Reading, readOn } from "../reading.ts";
import { StaleCheckpoint, type View } from "../view.ts";
import { Shard } from "./shard.ts";

/** The key of the reading in a checkpoint's file. Each table's key is its index. */
export const READING = -1;

// Reading this much takes about a millisecond, so a checkpoint would gain nothing.
const MIN_BACKLOG_BYTES = MIB / 4;
const NO_NUMBERS = new Float64Array();

export function isCheckpointFile(name: string): boolean {
  return /^[a-z]+\.[0-9a-f]+$/.test(name);
}

interface FoldRunOptions {
  /** The caller holds the log's lock, so saving a checkpoint is left for later. */
  locked?: boolean;
  warn?: Warn;
}

/**
 * One view of one log, which goes on from where it last stopped: in this object, else at the
 * checkpoint that any process left in the cache. So a call costs what is new since then.
 */
export class RunningFold<State> {
  #reading: Reading<State> | undefined;
  /** How far into the log the checkpoint reaches, and the size of its file. */
  #saved = { offset: 0, bytes: 0 };

  constructor(readonly view: View<State>, readonly cache: { disk: Disk; folder?: string }) {}

  /** Reads to the end, and gives what `use` makes of the state, or nothing if the log is gone. */
  async read<T>(
    log: Log,
    use: (state: State) => T | Promise<T>,
    { locked, warn }: FoldRunOptions = {},
  ): Promise<T | undefined> {
    // The reading is taken out while it is updated, so that no other call sees it half done.
    const kept = this.#reading;
    this.#reading = undefined;
    // Each start is slower than the one before, and is tried only if that one proves stale.
    const fromMemory = (): Reading<State> | undefined => kept;
    const fromCheckpoint = (): Reading<State> | undefined => this.#load(log);
    const fromNothing = (): undefined => undefined;
    const starts = kept ? [fromMemory, fromCheckpoint, fromNothing] : [fromCheckpoint, fromNothing];
    for (const start of starts) {
      try {
        const earlier = start();
        const reading = await readOn(log, this.view, earlier, { locked });
        if (!reading) return undefined;
        if (reading !== earlier) this.#saved = { offset: 0, bytes: 0 };
        const result = await use(reading.state);
        if (warn) damageIn(reading).forEach(warn);
        this.#reading = locked ? reading : await this.#saveIfDue(log, reading);
        return result;
      } catch (error) {
        if (!(error instanceof StaleCheckpoint)) throw error;
      }
    }
    throw new Error("a view found its own state stale");
  }

  /** Reads to the end, and hands the reading over. */
  async toEnd(log: Log): Promise<Reading<State> | undefined> {
    await this.read(log, () => {});
    const reading = this.#reading;
    this.#reading = undefined;
    return reading;
  }

  #pathFor(log: Log): string | undefined {
    const { checkpoint } = this.view;
    const { folder } = this.cache;
    if (!checkpoint || !folder) return undefined;
    return join(folder, `${checkpoint.name}.${log.key.toString(16)}`);
  }

  #load(log: Log): Reading<State> | undefined {
    const path = this.#pathFor(log);
    return path ? this.#readingIn(new Shard(path)) : undefined;
  }

  #readingIn(shard: Shard): Reading<State> | undefined {
    const stored = shard.get(READING)?.value as Reading<unknown> | undefined;
    if (!stored) return undefined;
    this.#saved = { offset: stored.offset, bytes: shard.size };
    const state = this.view.checkpoint!.load(stored.state, (index) => {
      if (!shard.labelOf(index)) return NO_NUMBERS;
      const table = shard.get(index)?.numbers;
      // The file is damaged, or another process has replaced it since it was opened.
      if (!table) throw new StaleCheckpoint();
      return table as Float64Array;
    });
    return { ...stored, state };
  }

  /** Gives the reading to go on with. After a save it is loaded afresh, which frees memory. */
  async #saveIfDue(log: Log, reading: Reading<State>): Promise<Reading<State>> {
    const path = this.#pathFor(log);
    const { checkpoint } = this.view;
    if (!path || !checkpoint) return reading;
    // A large checkpoint is rewritten less often, so that its cost stays in step with the log's.
    const dueAfter = Math.max(MIN_BACKLOG_BYTES, this.#saved.bytes / 8);
    const backlog = reading.offset - this.#saved.offset;
    if (backlog < dueAfter && !checkpoint.hasShrunk?.(reading.state)) return reading;
    const saved = checkpoint.save(reading.state, reading.offset);
    if (!saved) return reading;

    const shard = new Shard();
    const unlabelled = { stamp: 0, time: 0 };
    shard.set(READING, { ...unlabelled, value: { ...reading, state: saved.value } });
    saved.tables?.forEach((numbers, index) => {
      if (numbers.length > 0) shard.set(index, { ...unlabelled, value: null, numbers });
    });
    // If it cannot be written, the next process folds more of the log.
    await replaceFile(this.cache.disk, path, [shard.toBytes()]).catch(() => {});
    return this.#readingIn(shard)!;
  }
}
