/** The live calls to another machine, which are renewed when they break. */
import { formatUtc, later, sleep } from "../../base/time.ts";
import { type Alert, alertFor } from "../../progress/alerts.ts";
import type { MonitoredRow, Snapshot } from "../../progress/monitor.ts";
import type { TailLine } from "../../progress/tail.ts";
import { formatName } from "../../store/names.ts";
import { type ArgsOf, countArg } from "./calls.ts";
import { Channel } from "./channel.ts";
import type { Link } from "./link.ts";
import { AWAY, type Feed, statusRowOf } from "./machine.ts";
import { contentOfLine, REMEMBERED_LINES, Repeats } from "./repeats.ts";
import { whyLate } from "./ssh.ts";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** Added to a machine's timeout, so that a failure to connect, which knows its cause, comes first. */
const GRACE_MS = 1000;

/** Gives the items of `connect`, and calls it again after each failure. An outage warns once. */
function reconnecting<T>(
  machine: Link,
  connect: () => AsyncIterable<T>,
  signal?: AbortSignal,
): AsyncIterable<T | typeof AWAY> {
  const { origin } = machine;
  const items = new Channel<T | typeof AWAY>();
  let isAway = false;
  const markAway = (cause: unknown): void => {
    if (!isAway) machine.warnOf(cause);
    isAway = true;
    items.put(AWAY);
  };
  const lateTimer = setTimeout(() => markAway(whyLate(origin)), origin.timeoutMs + GRACE_MS);

  async function keepConnected(): Promise<void> {
    let pause = FIRST_PAUSE_MS;
    while (!signal?.aborted) {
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

/** A machine's batches. After a break, they go on from the last line that it gave. */
export async function* linesOf(
  machine: Link,
  args: ArgsOf<"follow">,
  signal?: AbortSignal,
): Feed<TailLine[]> {
  const start = later(formatUtc(machine.store.now()), args.since ?? "");
  const repeats = new Repeats(REMEMBERED_LINES);
  let lastTime = "";
  let connections = 0;
  // Lines are counted as they arrive: by the time they are read, the connection may be another.
  async function* connect(): AsyncGenerator<TailLine[]> {
    const connection = ++connections;
    // A missed line may have the same time as the last one, so all of that time are asked for again.
    const missed = { since: lastTime || start, count: countArg(Infinity) };
    const asked = connection === 1 ? args : { ...args, ...missed };
    for await (const batch of machine.stream("follow", asked, { patient: true, signal })) {
      for (const { time } of batch) lastTime = later(lastTime, time ?? "");
      const fresh = batch.filter((line) => repeats.isNew(contentOfLine(line), connection));
      yield fresh.map((line) => machine.label(line));
    }
  }
  yield* reconnecting(machine, connect, signal);
}

/** A machine's snapshots. Its going away raises no alert; what happened meanwhile does, later. */
export async function* snapshotsOf(
  machine: Link,
  args: ArgsOf<"monitor">,
  signal?: AbortSignal,
): Feed<Snapshot> {
  const start = machine.store.now();
  const connect = () => machine.stream("monitor", args, { patient: true, signal });
  let before: MonitoredRow[] = [];
  let wasAway = false;
  for await (const snapshot of reconnecting(machine, connect, signal)) {
    if (snapshot === AWAY) {
      wasAway = true;
      yield AWAY;
      continue;
    }
    const rows = snapshot.rows.map((row) => machine.label(row))
      .map((row) => ({ ...row, name: formatName(row), reply_on: null }));
    const alerts = wasAway
      ? alertsBetween(before, rows, start)
      : snapshot.alerts.map((alert) => machine.label(alert));
    before = rows;
    wasAway = false;
    const limits = snapshot.limits?.map((limit) => ({ ...limit, origin: machine.name }));
    yield { rows, alerts, partial: false, ...limits && { limits } };
  }
}

function alertsBetween(
  before: readonly MonitoredRow[],
  now: readonly MonitoredRow[],
  start: number,
): Alert[] {
  const standingOf = (row: MonitoredRow) => ({ row: statusRowOf(row), needs: row.waits_for });
  const earlier = new Map(before.map((row) => [row.name, standingOf(row)]));
  return now.map((row) => alertFor(earlier.get(row.name), standingOf(row), start))
    .filter((alert) => alert !== undefined);
}
