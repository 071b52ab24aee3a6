/** The one count of replies and their cost, behind `usage`, exports and the status line. */
import { noUsage } from "../../events/content.ts";
import type { Usage } from "../../events/types.ts";
import type { Store } from "../../store/store.ts";
import type { Guess } from "./estimates.ts";
import { pricesFor } from "./prices.ts";
import { costAt, ratesAt } from "./rates.ts";
import * as column from "./replies.ts";
import type { Replies } from "./replies.ts";

/** One reply. The object is reused for the next, since a report visits a great many. */
export interface Reply<Session> {
  session: Session;
  /** The two hashes that tell it from every other reply. */
  key: number;
  check: number;
  time: number;
  model: string;
  /** The git branch that it was made on, or "". */
  branch: string;
  usage: Usage;
  /** In dollars, or `undefined` if its price is not known. */
  cost: number | undefined;
  /** In dollars, and 0 unless there is a `guess`. */
  estimate: number;
  guess: Guess | undefined;
}

interface WithReplies {
  replies: Replies;
}

/** A reply's session and time, and where its numbers are. */
interface Copy<Session> {
  session: Session;
  time: number;
  replies: Replies;
  row: number;
}

/**
 * Gives each reply of these sessions once, with its cost. A reply that several of them hold counts
 * for the first. The result can be iterated more than once.
 */
export async function eachReply<Session extends WithReplies>(
  store: Store,
  sessions: readonly Session[],
): Promise<Iterable<Reply<Session>>> {
  const prices = await pricesFor(store, sessions.map(({ replies }) => replies));
  const usage = noUsage();
  const reply = { usage } as Reply<Session>;
  const read = (session: Session, time: number, replies: Replies, row: number): typeof reply => {
    const { rows } = replies;
    const served = replies.models[rows[row + column.MODEL]];
    reply.session = session;
    reply.key = rows[row + column.KEY];
    reply.check = rows[row + column.CHECK];
    reply.time = time;
    reply.model = served.model || replies.model;
    reply.branch = served.branch ?? "";
    usage.input = rows[row + column.INPUT];
    usage.output = rows[row + column.OUTPUT];
    usage.cache_read = rows[row + column.CACHE_READ];
    usage.cache_write = rows[row + column.CACHE_WRITE];

    const logged = rows[row + column.COST];
    const price = logged < 0 ? prices.get(served) : undefined;
    const rates = price && ratesAt(price.tariffs, time);
    const long = Math.min(rows[row + column.CACHE_WRITE_1H], usage.cache_write);
    const amount = price ? rates && costAt(rates, usage, long) : logged;
    reply.guess = rates && price?.guess;
    reply.cost = reply.guess ? undefined : amount;
    reply.estimate = reply.guess ? amount! : 0;
    return reply;
  };
  const repeated = repeatedKeys(sessions);
  return { [Symbol.iterator]: () => eachRowOnce(sessions, repeated, read) };
}

/**
 * Forks and archives repeat replies. Each is read once, with the session and time of its
 * first copy that is not marked as one, and with the row of whichever copy has most output.
 */
function* eachRowOnce<Session extends WithReplies, T>(
  sessions: readonly Session[],
  repeated: ReadonlySet<number>,
  read: (session: Session, time: number, replies: Replies, row: number) => T,
): Generator<T> {
  const seen = new Map<number, Copy<Session>>();
  for (const copied of [0, 1]) {
    for (const session of sessions) {
      const { replies } = session;
      const { rows } = replies;
      for (let row = 0; row < rows.length; row += column.ROW) {
        if (rows[row + column.COPIED] !== copied) continue;
        const key = rows[row + column.KEY];
        const time = rows[row + column.TIME];
        if (!repeated.has(key)) {
          yield read(session, time, replies, row);
          continue;
        }
        const first = seen.get(key);
        if (!first) seen.set(key, { session, time, replies, row });
        else if (rows[row + column.OUTPUT] > first.replies.rows[first.row + column.OUTPUT]) {
          Object.assign(first, { replies, row });
        }
      }
    }
  }
  for (const { session, time, replies, row } of seen.values()) {
    yield read(session, time, replies, row);
  }
}

/** Few keys are repeated, and sorting finds those far sooner than a map of them all would. */
function repeatedKeys(sessions: readonly WithReplies[]): Set<number> {
  const keys = new Float64Array(
    sessions.reduce((sum, { replies }) => sum + replies.rows.length / column.ROW, 0),
  );
  let count = 0;
  for (const { replies: { rows } } of sessions) {
    for (let row = 0; row < rows.length; row += column.ROW) keys[count++] = rows[row + column.KEY];
  }
  keys.sort();
  const repeated = new Set<number>();
  for (let index = 1; index < count; index++) {
    if (keys[index] === keys[index - 1] && keys[index] !== 0) repeated.add(keys[index]);
  }
  return repeated;
}
