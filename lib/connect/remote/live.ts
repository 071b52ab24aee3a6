/** The reading calls that go on, over all machines. */
import type {
  FirstSnapshot,
  MonitoredRow,
  MonitorOptions,
  Snapshot,
} from "../../progress/monitor.ts";
import type { StatusRow } from "../../progress/status.ts";
import { filterOf, inTimeOrder, latestLines, type TailLine } from "../../progress/tail.ts";
import { keyOf } from "../../store/entry.ts";
import { Channel } from "./channel.ts";
import { type BetterCopy, compareCopies, inSeveral } from "./copies.ts";
import { inStatusOrder, maybeAnswered } from "./lists.ts";
import { AWAY, type Feed, type FollowOptions, type Machine, statusRowOf } from "./machine.ts";
import { shareOutLive } from "./names.ts";
import { contentOfLine, REMEMBERED_LINES, Repeats } from "./repeats.ts";
import { Round } from "./round.ts";

const NOT_ASKED: Snapshot = { rows: [], alerts: [], partial: false };
const NOT_YET: Snapshot = { rows: [], alerts: [], partial: true };

export async function* monitor(
  round: Round,
  options: MonitorOptions,
  first: FirstSnapshot,
): AsyncGenerator<Snapshot> {
  const { store, machines, others } = round;
  const snapshots = interleave(
    round,
    options,
    (machine, asked) => machine.monitor(asked, first),
    NOT_ASKED,
  );
  const latest: (Snapshot | typeof AWAY)[] = machines.map(() => NOT_YET);
  const othersThatAre = (state: Snapshot | typeof AWAY) =>
    others.filter((machine) => latest[machines.indexOf(machine)] === state);
  let betterCopy: BetterCopy = () => undefined;
  let lastCompared = "";
  for await (const [from, snapshot] of snapshots) {
    if (snapshot === AWAY && latest[from] === AWAY) continue;
    latest[from] = snapshot;
    const lists = latest.map((one) => one === AWAY ? [] : one.rows);
    const away = othersThatAre(AWAY);

    // To compare copies, every machine has to be asked, so it is done only after a change in one.
    const silent = [...away, ...othersThatAre(NOT_YET), ...othersThatAre(NOT_ASKED)];
    const heard = others.filter((machine) => !silent.includes(machine));
    const inDoubt = heard.length > 0 ? [...inSeveral(lists), ...maybeAnswered(lists, options)] : [];
    const state = JSON.stringify([heard.map(({ name }) => name), statesOf(inDoubt, lists)]);
    if (state !== lastCompared) {
      betterCopy = await compareCopies(new Round(store, others, silent), inDoubt);
      lastCompared = state;
    }

    const merged: Snapshot = {
      rows: inStatusOrder(lists.flatMap((rows, at) => rows.filter((row) => !betterCopy(row, at)))),
      alerts: snapshot === AWAY ? [] : snapshot.alerts.filter((alert) => !betterCopy(alert, from)),
      partial: latest.some((one) => one !== AWAY && one.partial),
    };
    const limits = latest.flatMap((one) => one === AWAY ? [] : one.limits ?? []);
    if (limits.length > 0) merged.limits = limits;
    if (away.length > 0) merged.unreachable = away.map(({ name }) => name);
    yield merged;
  }
}

/** What each machine's list says of these sessions, as far as it bears on which copy is best. */
function statesOf(sessions: readonly MonitoredRow[], lists: readonly MonitoredRow[][]): string[][] {
  const keys = new Set(sessions.map(keyOf));
  return lists.map((rows) =>
    rows.filter((row) => keys.has(keyOf(row)))
      .map(({ name, phase, alive, turn }) => `${name} ${phase} ${alive} ${turn}`).sort()
  );
}

export async function* watch(round: Round, options: MonitorOptions): AsyncGenerator<StatusRow[]> {
  let last = "";
  for await (const snapshot of monitor(round, options, "whole")) {
    const rows = snapshot.rows.map(statusRowOf);
    const text = JSON.stringify(rows);
    if (snapshot.partial || text === last) continue;
    last = text;
    yield rows;
  }
}

/** The first batch is the last lines of all machines, so it waits until each has been heard of. */
export async function* follow(round: Round, options: FollowOptions): AsyncGenerator<TailLine[]> {
  const { count } = filterOf(round.store, options);
  const batches = interleave(round, options, (machine, asked) => machine.follow(asked), []);
  const repeats = new Repeats(REMEMBERED_LINES);
  const awaited = new Set(round.machines.keys());
  let past: TailLine[] = [];
  let fresh: TailLine[] = [];
  for await (const [from, batch] of batches) {
    const isNew = (line: TailLine): boolean => repeats.isNew(contentOfLine(line), from);
    const lines = batch === AWAY ? [] : batch.filter(isNew);
    const isFirstBatch = awaited.delete(from);
    if (isFirstBatch) past = past.concat(lines);
    else fresh = fresh.concat(lines);
    if (awaited.size > 0) continue;

    if (isFirstBatch) yield latestLines(past, count);
    if (fresh.length > 0) yield fresh.sort(inTimeOrder);
    past = [];
    fresh = [];
  }
}

/**
 * Yields what any machine gives, with its index, or `none` if no name is for it. A machine's next
 * item is asked for only once its last has been dealt with, so a slow reader piles nothing up.
 */
async function* interleave<Options extends { names?: readonly string[]; signal?: AbortSignal }, T>(
  round: Round,
  options: Options,
  feedOf: (machine: Machine, options: Options) => Feed<T>,
  none: NoInfer<T>,
): AsyncGenerator<[from: number, item: T | typeof AWAY]> {
  const namesFor = await shareOutLive(round, options.names);
  if (options.signal?.aborted) return;
  const arrived = new Channel<[number, T | typeof AWAY]>();
  const stopFeeds = new AbortController();
  const stop = (): void => {
    stopFeeds.abort();
    arrived.close();
  };
  const feeds = round.machines.map((machine) => {
    const names = namesFor(machine);
    return names && feedOf(machine, { ...options, names, signal: stopFeeds.signal });
  });
  const askNext = (from: number): Promise<void> | undefined =>
    feeds[from]?.next().then(
      ({ done, value }) => done ? arrived.close() : arrived.put([from, value]),
      (error) => arrived.close(error),
    );
  options.signal?.addEventListener("abort", stop);
  try {
    feeds.forEach((feed, from) => feed ? askNext(from) : arrived.put([from, none]));
    for await (const [from, item] of arrived) {
      yield [from, item];
      askNext(from);
    }
  } finally {
    options.signal?.removeEventListener("abort", stop);
    stop();
    await Promise.all(feeds.map((feed) => feed?.return(undefined)));
  }
}
