/** `watch` and `monitor` over all machines. */
import { type Alert, alertFor } from "../../progress/alerts.ts";
import {
  monitor as monitorHere,
  type MonitoredRow,
  type MonitorOptions,
  type Snapshot,
} from "../../progress/monitor.ts";
import type { StatusRow } from "../../progress/status.ts";
import { formatName } from "../../store/names.ts";
import type { Store } from "../../store/store.ts";
import type { ArgsOf } from "./calls.ts";
import { compareCopies, inSeveral, type IsBest, keyOf } from "./copies.ts";
import { AWAY, type Feed, type FeedItem, interleave, reconnecting } from "./feeds.ts";
import { inStatusOrder, maybeAnswered } from "./lists.ts";
import type { Machine } from "./machine.ts";
import { shareOut } from "./names.ts";
import { Round } from "./round.ts";

const NOT_ASKED: Snapshot = { rows: [], alerts: [], partial: false };
const NOT_YET: Snapshot = { rows: [], alerts: [], partial: true };

export async function* monitor(
  store: Store,
  machines: readonly Machine[],
  options: MonitorOptions,
): AsyncGenerator<Snapshot> {
  const namesFor = shareOut(machines, options.names);
  const args = { all: options.all, usage: options.usage };
  const feeds = [undefined, ...machines].map((machine): Feed<Snapshot> => (signal) => {
    const names = namesFor(machine);
    if (!names) return [NOT_ASKED];
    if (machine) return snapshotsOf(machine, { ...args, names }, signal);
    return monitorHere(store, { ...options, names, signal });
  });

  // This machine comes first, here and in `lists`.
  const latest: FeedItem<Snapshot>[] = feeds.map(() => NOT_YET);
  const machinesThatAre = (state: FeedItem<Snapshot>): Machine[] =>
    machines.filter((_, at) => latest[at + 1] === state);
  let isBest: IsBest = () => true;
  let lastCompared = "";
  for await (const [from, snapshot] of interleave(feeds, options.signal)) {
    if (snapshot === AWAY && latest[from] === AWAY) continue;
    latest[from] = snapshot;
    const lists = latest.map((one) => one === AWAY ? [] : one.rows);
    const away = machinesThatAre(AWAY);

    // To compare copies, every machine has to be asked, so it is done only after a change in one.
    const silent = [...away, ...machinesThatAre(NOT_YET), ...machinesThatAre(NOT_ASKED)];
    const canCompare = silent.length < machines.length;
    const inDoubt = canCompare ? [...inSeveral(lists), ...maybeAnswered(lists, options)] : [];
    const state = JSON.stringify([silent.map(({ name }) => name), statesOf(inDoubt, lists)]);
    if (state !== lastCompared) {
      isBest = await compareCopies(new Round(store, machines, silent), inDoubt);
      lastCompared = state;
    }

    const merged: Snapshot = {
      rows: lists.flatMap((rows, at) => rows.filter((row) => isBest(row, at))).sort(inStatusOrder),
      alerts: snapshot === AWAY ? [] : snapshot.alerts.filter((alert) => isBest(alert, from)),
      partial: latest.some((one) => one !== AWAY && one.partial),
    };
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

export async function* watch(
  store: Store,
  machines: readonly Machine[],
  options: MonitorOptions,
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

/** A machine's snapshots. Its going away raises no alert; what happened meanwhile does, later. */
async function* snapshotsOf(
  machine: Machine,
  args: ArgsOf<"monitor">,
  signal: AbortSignal,
): AsyncGenerator<FeedItem<Snapshot>> {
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
    yield { rows, alerts, partial: false };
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

function statusRowOf(monitored: MonitoredRow): StatusRow {
  const { name: _name, waits_for: _waits, reply_on: _reply, usage: _usage, ...row } = monitored;
  return row;
}
