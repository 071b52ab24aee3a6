/** The latest events of sessions, as lines merged by time. */
import { checkOptions } from "../base/options.ts";
import { checkCount, compare, oneLine } from "../base/text.ts";
import { compareTimes } from "../base/time.ts";
import { sinceTime, Zone } from "../base/zone.ts";
import { parseKinds } from "../events/line_kinds.ts";
import type { LineKind } from "../events/types.ts";
import type { Log } from "../sources/source.ts";
import { findEntries } from "../store/catalog.ts";
import { logsOf } from "../store/entry.ts";
import { fold } from "../store/fold.ts";
import type { Store } from "../store/store.ts";
import { ByFileTime } from "./by_file_time.ts";
import { type Logged, readLogs } from "./overview.ts";
import type { ProgressLine } from "./progress.ts";
import { recentLines } from "./recent_lines.ts";
import { agentOf, named, requireNames } from "./select.ts";
import type { Summary } from "./summary.ts";

/** One line of `tail`. */
export type TailLine = {
  time: string | null;
  session: string;
  origin: string;
  agent: string;
  kind: LineKind;
  text: string;
};

/** Which lines `tail` gives. */
export type TailOptions = {
  /** Agents, ids or the starts of ids. */
  names?: readonly string[];
  /** How many of the last lines: 50 by default, `Infinity` for all. */
  count?: number;
  kinds?: readonly LineKind[];
  /** A date, a time or an age such as `2h`. */
  since?: string | Date;
};

/**
 * A line as `tail` prints it to a pipe: `HH:MM:SS agent kind text`, with nothing in it that could
 * command a terminal. The time is local unless `tz` names a zone, and `00:00:00` if it is unknown.
 */
export function formatTailLine(
  { time, agent, kind, text }: Pick<TailLine, "time" | "agent" | "kind" | "text">,
  options: { tz?: string } = {},
): string {
  checkOptions("formatTailLine", options, ["tz"]);
  const zone = new Zone(options.tz);
  const ms = Date.parse(time ?? "");
  const clock = Number.isNaN(ms) ? "00:00:00" : zone.clock(ms).slice(11);
  return `${clock} ${oneLine(agent)} ${kind} ${oneLine(text)}`;
}

export function inTimeOrder(a: TailLine, b: TailLine): number {
  return compareTimes(a.time ?? "", b.time ?? "") || compare(a.agent, b.agent) ||
    compare(a.session, b.session);
}

export function latestLines(lines: TailLine[], count: number): TailLine[] {
  return lines.sort(inTimeOrder).slice(Math.max(0, lines.length - count));
}

export function lineOf(overview: Logged, { time, kind, text }: ProgressLine): TailLine {
  const { id: session, origin } = overview.entry;
  return { time: time || null, session, origin, agent: agentOf(overview), kind, text };
}

/** Checks the options, and gives the test that a line has to pass. */
export function filterOf(store: Store, options: TailOptions): Filter {
  const count = checkCount(options.count ?? 50, "count of lines");
  const kinds = parseKinds(options.kinds?.join() ?? "");
  const since = sinceTime(options.since, store.now());
  return {
    count,
    kinds,
    since,
    passes: ({ kind, time }) => kinds.includes(kind) && compareTimes(time, since) >= 0,
  };
}

export interface Filter {
  count: number;
  kinds: LineKind[];
  since: string;
  passes(line: ProgressLine): boolean;
}

export async function tail(store: Store, options: TailOptions): Promise<TailLine[]> {
  const filter = filterOf(store, options);
  if (!options.names?.length) return await lastLinesOfAll(store, filter);
  const all = await readLogs(store);
  requireNames(store, all, options.names);
  return await lastLines(store, named(store, all, options.names), filter);
}

async function lastLinesOfAll(store: Store, filter: Filter): Promise<TailLine[]> {
  if (filter.count === 0) return [];
  const files = new ByFileTime(await findEntries(store), filter.count);
  let lines: TailLine[] = [];
  let oldest = "";
  while (!files.hasReadSince(oldest)) {
    const sessions = await files.readMore((entries) => readLogs(store, entries));
    const more = await lastLines(store, sessions, { ...filter, since: oldest || filter.since });
    lines = latestLines(lines.concat(more), filter.count);
    if (lines.length === filter.count) oldest = lines[0].time ?? "";
  }
  return lines;
}

export function summaryOfLog({ entry, summary, journal }: Logged, log: Log): Summary | undefined {
  return log === entry.companion ? journal : summary;
}

/** The last lines, as of the overviews. Sessions too old to have any of them are not read. */
export async function lastLines(
  store: Store,
  sessions: Logged[],
  filter: Filter,
): Promise<TailLine[]> {
  if (filter.count === 0) return [];
  const view = recentLines(filter.count, filter.kinds);
  const logs: { overview: Logged; log: Log; latest: string; events: number }[] = [];
  for (const overview of sessions) {
    for (const log of logsOf(overview.entry)) {
      const summary = summaryOfLog(overview, log);
      if (summary) logs.push({ overview, log, latest: summary.latest, events: summary.events });
    }
  }
  logs.sort((a, b) => compareTimes(b.latest, a.latest));

  let lines: TailLine[] = [];
  let oldestWanted = filter.since;
  for (const { overview, log, latest, events } of logs) {
    if (compareTimes(latest, oldestWanted) < 0) break;
    const recent = await fold(store, view, log, { saveCache: false });
    for (const line of recent?.lines ?? []) {
      if (line.event <= events && filter.passes(line)) lines.push(lineOf(overview, line));
    }
    if (lines.length < filter.count) continue;
    lines = latestLines(lines, filter.count);
    oldestWanted = lines[0].time ?? "";
  }
  await store.cache.save();
  return lines.sort(inTimeOrder);
}
