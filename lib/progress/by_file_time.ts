/** Lets work that wants only the newest of something leave old logs unread. */
import { compareTimes, DAY, formatUtc, later } from "../base/time.ts";
import { type Entry, isToolsOwn, latestByFiles } from "../store/entry.ts";
import type { Logged } from "./types.ts";

const END_OF_TIME = "9999-12-31T23:59:59.999Z";

/** No message of a session is later than this. */
export function latestIn({ summary, journal }: Logged): string {
  return later(summary.latest, journal?.latest ?? "");
}

/** By its files alone, a session has nothing later than this. */
export function latestOf(entry: Entry): number {
  return isToolsOwn(entry) && !entry.companion ? latestByFiles(entry) : Infinity;
}

/** Hands out sessions in batches, from the last written back. */
export class ByFileTime {
  /** The last written comes last. */
  readonly #unread: { entry: Entry; latest: number }[];
  #readCount = 0;
  #trustsTimes: boolean;

  /** With no `limit` on the answer, every session is needed, and all come in one batch. */
  constructor(entries: readonly Entry[], limit: number) {
    this.#trustsTimes = limit < Infinity;
    this.#unread = entries.map((entry) => ({
      entry,
      latest: this.#trustsTimes ? latestOf(entry) : Infinity,
    }))
      .reverse().sort((a, b) => a.latest - b.latest || 0);
  }

  /** No unread session has anything later than this. It is `undefined` once all have been read. */
  get unreadUntil(): string | undefined {
    const next = this.#unread.at(-1);
    return next && (this.#trustsTimes && formatUtc(next.latest) || END_OF_TIME);
  }

  /** Whether all that happened at `time` or later has been read. */
  hasReadSince(time: string): boolean {
    const until = this.unreadUntil;
    return until === undefined || compareTimes(until, time) < 0;
  }

  /** Gives the next batch to `read`, and returns what that makes of it. */
  async readMore(read: (entries: Entry[]) => Promise<Logged[]>): Promise<Logged[]> {
    const unread = this.#unread;
    // A file's time is sure only to a day. Batches also grow, since each has a cost of its own.
    const since = this.#trustsTimes ? unread.at(-1)!.latest - DAY : -Infinity;
    const sameDay = unread.length - unread.findIndex(({ latest }) => latest >= since);
    const batch = unread.splice(-Math.max(sameDay, this.#readCount >> 2)).reverse();
    this.#readCount += batch.length;
    const sessions = await read(batch.map(({ entry }) => entry));
    const promised = new Map(batch.map(({ entry, latest }) => [entry, latest]));
    // If one file is much older than its records, others may be too.
    if (sessions.some((one) => Date.parse(latestIn(one)) > promised.get(one.entry)!)) {
      this.#trustsTimes = false;
    }
    return sessions;
  }
}
