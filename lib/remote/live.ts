/** The calls that go on for good, over all machines. Each keeps one connection, and renews it. */
import * as monitors from "../agents/monitor.ts";
import { compareTimes, formatUtc, later, sleep } from "../base/time.ts";
import { type Alert, alertFor } from "../progress/alerts.ts";
import { followAll } from "../progress/follow.ts";
import type { StatusRow } from "../progress/status.ts";
import { filterOf, type TailLine, type TailOptions } from "../progress/tail.ts";
import { formatName } from "../store/names.ts";
import type { Store } from "../store/store.ts";
import type { ArgsOf } from "./calls.ts";
import { Channel } from "./channel.ts";
import { compareCopies, inSeveral, type IsBest, keyOf, Repeats } from "./copies.ts";
import { inStatusOrder, lastOf, newLines } from "./lists.ts";
import type { Machine } from "./machine.ts";
import { shareOut, tailArgs } from "./options.ts";
import { Round } from "./round.ts";
import { whyLate } from "./ssh.ts";

type Snapshot = monitors.Snapshot;

/** Gives `undefined` each time that its machine turns out to be away. */
type Feed<T> = (signal: AbortSignal) => AsyncIterable<T | undefined> | Iterable<T>;

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** Lets a failure to connect come first, since that knows its cause. */
const LATE_MS = 1000;
/** How many lines are remembered, to know them again when a second machine gives them. */
const REMEMBERED_LINES = 10_000;
const NOTHING: Snapshot = { rows: [], alerts: [], partial: false };

export async function* monitor(
  store: Store,
  machines: readonly Machine[],
  options: monitors.MonitorOptions,
): AsyncGenerator<Snapshot> {
  const namesFor = shareOut(machines, options.names);
  const args = { all: options.all, usage: options.usage };
  const feeds = [undefined, ...machines].map((machine): Feed<Snapshot> => (signal) => {
    const names = namesFor(machine);
    if (!names) return [NOTHING];
    if (machine) return snapshotsOf(machine, { ...args, names }, signal);
    return monitors.monitor(store, { ...options, names, signal });
  });

  const latest: (Snapshot | undefined)[] = feeds.map(() => ({ ...NOTHING, partial: true }));
  let isBest: IsBest = () => true;
  let compared = "";
  for await (const [from, snapshot] of interleave(feeds, options.signal)) {
    if (!snapshot && !latest[from]) continue;
    latest[from] = snapshot;
    const lists = latest.map((one) => one?.rows ?? []);
    const shared = inSeveral(lists);
    const keys = new Set(shared.map(keyOf));
    const standings = JSON.stringify(lists.map((rows) =>
      rows.filter((row) => keys.has(keyOf(row)))
        .map(({ name, phase, alive, turn }) => [name, phase, alive, turn]).sort()
    ));
    if (standings !== compared) {
      const silent = machines.filter((_, at) => lists[at + 1].length === 0);
      isBest = await compareCopies(new Round(store, machines, silent), shared);
      compared = standings;
    }
    const unreachable = machines.filter((_, at) => !latest[at + 1]).map(({ name }) => name);
    yield {
      rows: lists.flatMap((rows, at) => rows.filter((row) => isBest(row, at))).sort(inStatusOrder),
      alerts: snapshot?.alerts.filter((alert) => isBest(alert, from)) ?? [],
      partial: latest.some((one) => one?.partial),
      ...unreachable.length > 0 && { unreachable },
    };
  }
}

export async function* watch(
  store: Store,
  machines: readonly Machine[],
  options: monitors.MonitorOptions,
): AsyncGenerator<StatusRow[]> {
  let last = "";
  for await (const snapshot of monitor(store, machines, options)) {
    const rows = snapshot.rows.map(statusRowOf);
    const text = JSON.stringify(rows);
    if (snapshot.partial || text === last) continue;
    last = text;
    yield rows;
  }
}

/** Going away is no news of its sessions. What they did meanwhile is told when it is back. */
async function* snapshotsOf(
  machine: Machine,
  args: ArgsOf<"monitor">,
  signal: AbortSignal,
): AsyncGenerator<Snapshot | undefined> {
  const start = machine.store.now();
  const connect = () => machine.stream("monitor", args, { patient: true, signal });
  let before: monitors.MonitoredRow[] = [];
  let wasAway = false;
  for await (const snapshot of reconnecting(machine, connect, signal)) {
    if (!snapshot) {
      wasAway = true;
      yield undefined;
    } else {
      const rows = snapshot.rows.map((row) => machine.label(row))
        .map((row) => ({ ...row, name: formatName(row), reply_on: null }));
      const alerts = wasAway
        ? alertsBetween(before, rows, start)
        : snapshot.alerts.map((alert) => machine.label(alert));
      before = rows;
      wasAway = false;
      yield { rows, alerts, partial: false };
    }
  }
}

function alertsBetween(
  before: readonly monitors.MonitoredRow[],
  now: readonly monitors.MonitoredRow[],
  start: number,
): Alert[] {
  const earlier = new Map(before.map((row) => [row.name, { row, needs: row.waits_for }]));
  return now.flatMap((row) =>
    alertFor(earlier.get(row.name), { row: statusRowOf(row), needs: row.waits_for }, start) ?? []
  );
}

function statusRowOf(monitored: monitors.MonitoredRow): StatusRow {
  const { name: _name, waits_for: _needs, reply_on: _origin, usage: _usage, ...row } = monitored;
  return row;
}

export async function* follow(
  store: Store,
  machines: readonly Machine[],
  options: TailOptions & { signal?: AbortSignal },
): AsyncGenerator<TailLine[]> {
  const { count } = filterOf(store, options);
  const namesFor = shareOut(machines, options.names);
  const feeds = [undefined, ...machines].map((machine): Feed<TailLine[]> => (signal) => {
    const names = namesFor(machine);
    if (!names) return [[]];
    if (machine) return linesOf(machine, { ...tailArgs(store, options), names }, signal);
    return followAll(store, { ...options, names, signal });
  });

  const repeats = new Repeats(REMEMBERED_LINES);
  const awaited = new Set(feeds.keys());
  let past: TailLine[] = [];
  let fresh: TailLine[] = [];
  for await (const [from, batch = []] of interleave(feeds, options.signal)) {
    const lines = newLines(repeats, batch, from);
    const isFirst = awaited.delete(from);
    if (isFirst) past = past.concat(lines);
    else fresh = fresh.concat(lines);
    if (awaited.size > 0) continue;
    if (isFirst) yield lastOf(past.splice(0), count);
    if (fresh.length > 0) yield lastOf(fresh.splice(0), Infinity);
  }
}

/** After a break it goes on from the last line that it gave. */
async function* linesOf(
  machine: Machine,
  args: ArgsOf<"follow">,
  signal: AbortSignal,
): AsyncGenerator<TailLine[] | undefined> {
  const start = later(formatUtc(machine.store.now()), args.since ?? "");
  let last = "";
  let isCatchingUp = false;
  const connect = () => {
    const missed = isCatchingUp && { since: last || start, count: Number.MAX_SAFE_INTEGER };
    return machine.stream("follow", { ...args, ...missed }, { patient: true, signal });
  };
  for await (const batch of reconnecting(machine, connect, signal)) {
    const lines = batch?.filter(({ time }) => !isCatchingUp || compareTimes(time ?? "", last) > 0);
    for (const { time } of lines ?? []) last = later(last, time ?? "");
    isCatchingUp = !batch;
    yield lines?.map((line) => machine.label(line));
  }
}

/** Yields `undefined` for a machine that has failed or is late, and goes on trying. */
function reconnecting<T>(
  machine: Machine,
  connect: () => AsyncIterable<T>,
  signal: AbortSignal,
): AsyncIterable<T | undefined> {
  const items = new Channel<T | undefined>();
  let isAway = false;
  const lose = (cause: unknown): void => {
    if (!isAway) machine.warnOf(cause);
    isAway = true;
    items.put(undefined);
  };
  const late = setTimeout(() => lose(whyLate(machine.origin)), machine.origin.timeoutMs + LATE_MS);
  async function keepConnected(): Promise<void> {
    for (
      let pause = FIRST_PAUSE_MS;
      !signal.aborted;
      pause = Math.min(2 * pause, LONGEST_PAUSE_MS)
    ) {
      try {
        for await (const item of connect()) {
          clearTimeout(late);
          isAway = false;
          pause = FIRST_PAUSE_MS;
          items.put(item);
        }
      } catch (error) {
        lose(error);
      }
      clearTimeout(late);
      await sleep(pause, signal);
    }
  }
  keepConnected().then(() => items.close(), (error) => items.close(error));
  return items;
}

/** Yields what any of the feeds gives, with the feed's place. They all stop when it does. */
async function* interleave<T>(
  feeds: readonly Feed<T>[],
  signal: AbortSignal | undefined,
): AsyncGenerator<[number, T | undefined]> {
  const channel = new Channel<[number, T | undefined]>();
  const stopper = new AbortController();
  const stop = (): void => {
    stopper.abort();
    channel.close();
  };
  if (signal?.aborted) return;
  signal?.addEventListener("abort", stop);
  const pumps = feeds.map(async (feed, at) => {
    try {
      for await (const value of feed(stopper.signal)) channel.put([at, value]);
    } catch (error) {
      channel.close(error);
    }
  });
  try {
    yield* channel;
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
    await Promise.all(pumps);
  }
}
