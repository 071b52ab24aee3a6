/** The reading that a search does: which sessions are worth it, and what each of them holds. */
import { attempt, InputError } from "../../base/errors.ts";
import { type Logged, readLogs } from "../../progress/overview.ts";
import type { Log } from "../../sources/source.ts";
import { type Entry, logsOf } from "../../store/entry.ts";
import { skip } from "../../store/fold.ts";
import type { Store } from "../../store/store.ts";
import { type Matches, matchesIn, mayHaveMatches, type Query } from "./matches.ts";

export class Scan {
  /** The logs that may have a match, with their sizes. */
  readonly #kept = new Map<Log, number>();
  #done = 0;
  #total = 0;

  constructor(readonly store: Store, readonly query: Query) {}

  /** The sessions that may have a match. */
  async candidates(entries: readonly Entry[]): Promise<Logged[]> {
    // A file that cannot be measured is reported when it cannot be read.
    const sizeOf = (log: Log): number => attempt(() => log.size()) ?? 0;
    const sizes = new Map(entries.flatMap(logsOf).map((log) => [log, sizeOf(log)]));
    for (const size of sizes.values()) this.#total += size;
    for (const [log, size] of sizes) {
      const isKept = await this.#reading(
        log,
        size,
        async (onRead) => size === 0 || await mayHaveMatches(log, this.query, onRead),
      );
      if (isKept) this.#kept.set(log, size);
      else this.#done += size;
    }
    const kept = entries.filter((entry) => logsOf(entry).some((log) => this.#kept.has(log)));
    return await readLogs(this.store, kept, { warnings: "unreadable" });
  }

  async read({ entry }: Logged): Promise<Matches> {
    const { warn } = this.store;
    const all: Matches[] = [];
    for (const log of logsOf(entry)) {
      const size = this.#kept.get(log);
      if (size === undefined) continue;
      const matches = await this.#reading(
        log,
        size,
        (onRead) => matchesIn(log, this.query, { onRead, warn }),
      );
      if (matches) all.push(matches);
      this.#done += size;
    }
    const { clonedFrom, hasCopies = false } = all.at(0) ?? {};
    return { clonedFrom, hasCopies, found: all.flatMap(({ found }) => found) };
  }

  /** Takes a progress bar away, so that hits can be printed. */
  endProgress(): void {
    if (this.#total > 0) this.store.progress(this.#total, this.#total);
  }

  /** Shows progress, and skips a log that cannot be read. A bad pattern ends the search. */
  async #reading<T>(
    log: Log,
    size: number,
    work: (onRead: (bytes: number) => void) => Promise<T>,
  ): Promise<T | undefined> {
    let read = 0;
    try {
      return await work((bytes) => {
        read = Math.min(size, read + bytes);
        this.store.progress(this.#done + read, this.#total);
      });
    } catch (error) {
      if (error instanceof InputError && error.code === "invalid_pattern") throw error;
      skip(this.store, log, error);
    }
  }
}
