/** What the live calls share: a feed from each machine, which is renewed when it breaks. */
import { sleep } from "../../base/time.ts";
import { Channel } from "./channel.ts";
import type { Machine } from "./machine.ts";
import { whyLate } from "./ssh.ts";

/** What a feed gives each time that its machine turns out to have failed, or to be late. */
export const AWAY = Symbol("away");

export type FeedItem<T> = T | typeof AWAY;
export type Feed<T> = (signal: AbortSignal) => AsyncIterable<FeedItem<T>> | Iterable<T>;

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** Added to a machine's timeout, so that a failure to connect, which knows its cause, comes first. */
const GRACE_MS = 1000;

/** Gives the items of `connect`, and calls it again after each failure. An outage warns once. */
export function reconnecting<T>(
  machine: Machine,
  connect: () => AsyncIterable<T>,
  signal: AbortSignal,
): AsyncIterable<FeedItem<T>> {
  const { origin } = machine;
  const items = new Channel<FeedItem<T>>();
  let isAway = false;
  const markAway = (cause: unknown): void => {
    if (!isAway) machine.warnOf(cause);
    isAway = true;
    items.put(AWAY);
  };
  const lateTimer = setTimeout(() => markAway(whyLate(origin)), origin.timeoutMs + GRACE_MS);

  async function keepConnected(): Promise<void> {
    let pause = FIRST_PAUSE_MS;
    while (!signal.aborted) {
      try {
        for await (const item of connect()) {
          clearTimeout(lateTimer);
          isAway = false;
          pause = FIRST_PAUSE_MS;
          items.put(item);
        }
      } catch (error) {
        markAway(error);
      }
      clearTimeout(lateTimer);
      await sleep(pause, signal);
      pause = Math.min(2 * pause, LONGEST_PAUSE_MS);
    }
  }
  keepConnected().then(() => items.close(), (error) => items.close(error));
  return items;
}

/** Yields what any of the feeds gives, with that feed's index. They all stop when it does. */
export async function* interleave<T>(
  feeds: readonly Feed<T>[],
  signal: AbortSignal | undefined,
): AsyncGenerator<[from: number, item: FeedItem<T>]> {
  if (signal?.aborted) return;
  const channel = new Channel<[number, FeedItem<T>]>();
  const stopFeeds = new AbortController();
  const stop = (): void => {
    stopFeeds.abort();
    channel.close();
  };
  signal?.addEventListener("abort", stop);
  const readers = feeds.map(async (feed, from) => {
    try {
      for await (const item of feed(stopFeeds.signal)) channel.put([from, item]);
    } catch (error) {
      channel.close(error);
    }
  });
  try {
    yield* channel;
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
    await Promise.all(readers);
  }
}
