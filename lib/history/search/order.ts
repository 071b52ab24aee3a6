/** Reads sessions from the newest back, and no more of them than the next hits need. */
import { compareTimes, later } from "../../base/time.ts";
import { ByFileTime, latestIn } from "../../progress/by_file_time.ts";
import type { Logged } from "../../progress/overview.ts";
import type { Entry } from "../../store/entry.ts";
import type { Match } from "./matches.ts";
import { type Found, MatchQueue, type Searched } from "./queue.ts";
import type { Scan } from "./scan.ts";

/** Only the newest `limit` matches from `since` on, in `roles` if any, are given. */
interface Wanted {
  limit: number;
  since: string;
  roles: Match["role"][];
}

export class NewestFirst {
  readonly #scan: Scan;
  readonly #since: string;
  readonly #queue: MatchQueue;
  readonly #limit: number;
  /** The sessions whose files have not been looked at. */
  readonly #files: ByFileTime;
  /** The sessions that may have a match. The newest is last. */
  #unread: Logged[] = [];

  constructor(scan: Scan, sessions: readonly Entry[], { limit, since, roles }: Wanted) {
    const isWanted = (match: Match): boolean =>
      (roles.length === 0 || roles.includes(match.role)) && compareTimes(match.time, since) >= 0;
    this.#scan = scan;
    this.#since = since;
    this.#queue = new MatchQueue(sessions, isWanted);
    this.#limit = limit;
    this.#files = new ByFileTime(sessions, limit);
  }

  /** Yields the hits in order of time. */
  async *byTime(): AsyncGenerator<Found[]> {
    let left = this.#limit;
    while (left > 0 && await this.#readNewest()) {
      const batch: Found[] = [];
      for (const found of this.#takeNewest()) {
        batch.push(found);
        if (batch.length === left) break;
      }
      left -= batch.length;
      yield batch;
    }
  }

  /** Yields the same hits as `byTime`, in one batch for each session. */
  bySession(): AsyncGenerator<Found[]> {
    return this.#limit === Infinity ? this.#wholeSessions() : grouped(this.byTime());
  }

  /** With no limit, a session's older hits are all wanted, so they go out with its newest. */
  async *#wholeSessions(): AsyncGenerator<Found[]> {
    while (true) {
      const [newest] = this.#takeNewest();
      if (newest) yield [newest, ...await this.#restOf(newest.session)];
      else if (!await this.#readNewest()) return;
    }
  }

  /** Some matches may be copies, so the sessions that could have the originals are read first. */
  async #restOf(session: Searched): Promise<Found[]> {
    if (session.waiting.size === 0) return [];
    while (true) {
      const at = this.#queue.findRival(session, this.#unread);
      if (at < 0) return this.#queue.takeRestOf(session);
      const [rival] = this.#unread.splice(at, 1);
      await this.#read(rival);
    }
  }

  #takeNewest(): Generator<Found> {
    const next = this.#unread.at(-1);
    const until = this.#files.unreadUntil;
    return this.#queue.take(next ? later(latestIn(next), until ?? "") : until);
  }

  /** Gives false if no session is left that could change the answer. */
  async #readNewest(): Promise<boolean> {
    const next = this.#unread.at(-1);
    if (!this.#files.hasReadSince(next ? latestIn(next) : "")) {
      await this.#findCandidates();
      return true;
    }
    if (!next) return false;
    if (this.#queue.isEmpty && compareTimes(latestIn(next), this.#since) < 0) return false;
    this.#unread.pop();
    await this.#read(next);
    return true;
  }

  async #findCandidates(): Promise<void> {
    const found = await this.#files.readMore(async (entries) => {
      const candidates = await this.#scan.candidates(entries);
      const kept = new Set(candidates.map(({ entry }) => entry));
      for (const entry of entries) if (!kept.has(entry)) this.#queue.ruleOut(entry);
      return candidates;
    });
    this.#unread = found.reverse().concat(this.#unread)
      .sort((a, b) => compareTimes(latestIn(a), latestIn(b)));
  }

  async #read(session: Logged): Promise<void> {
    this.#queue.add(session, await this.#scan.read(session));
  }
}

/** Holds a session's hits back until it has no more to come. */
async function* grouped(batches: AsyncIterable<Found[]>): AsyncGenerator<Found[]> {
  const held = new Map<Searched, Found[]>();
  for await (const batch of batches) {
    for (const found of batch) {
      if (!held.has(found.session)) held.set(found.session, []);
      held.get(found.session)!.push(found);
    }
    for (const [session, group] of held) {
      if (session.waiting.size > 0) break;
      held.delete(session);
      yield group;
    }
  }
  yield* held.values();
}
