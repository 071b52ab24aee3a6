/** Goes on reading logs from where an earlier reading stopped. */
import type { Warn } from "../base/disk/folders.ts";
import { compareTimes } from "../base/time.ts";
import type { Log } from "../sources/source.ts";
import { EDITION } from "../store/cache/edition.ts";
import { type Entry, logsOf, scopedKeyOf } from "../store/entry.ts";
import { foldAll, skip, warnOfDamage } from "../store/fold.ts";
import { damageIn, type Reading, readOn } from "../store/reading.ts";
import type { Store } from "../store/store.ts";
import type { View } from "../store/view.ts";
import type { Overview } from "./overview.ts";
import type { Progress, ProgressLine } from "./progress.ts";
import { named, withDotFixed } from "./select.ts";
import { stepSummary, SUMMARY, type Summary } from "./summary.ts";
import {
  type Filter,
  filterOf,
  inTimeOrder,
  lastLines,
  lineOf,
  summaryOfLog,
  type TailLine,
  type TailOptions,
} from "./tail.ts";
import { watchOverviews } from "./watch_overviews.ts";

/** A place in a session's log. It survives JSON. After an upgrade, it goes by time. */
export type Cursor = {
  /** How many bytes of the log have been read. */
  offset: number;
  reading: unknown;
};

/** What a log has said since a cursor, and the cursor to ask with next. */
export type Followed = { progress: Progress; lines: ProgressLine[]; cursor: Cursor };

/** Reads on from a cursor, which stays as it is. Gives nothing if the log is gone. */
export async function followLog(
  log: Log,
  cursor: Cursor | undefined,
  warn: Warn,
): Promise<Followed | undefined> {
  const given = cursor?.reading as Reading<Summary> | undefined;
  const seenUntil = given?.state.latest;
  // Another edition's state may mean something else, so the log is read anew.
  const earlier = (given as { edition?: number })?.edition === EDITION
    ? structuredClone(given)
    : undefined;
  let lines: ProgressLine[] = [];
  const view: View<Summary> = {
    depth: SUMMARY.depth,
    start: SUMMARY.start,
    step(summary, event) {
      stepSummary(summary, event, lines);
      if (event.type === "inherited") lines = [];
    },
  };
  const reading = await readOn(log, view, earlier);
  if (!reading) return undefined;
  damageIn(reading).forEach(warn);
  // A log that was rewritten has been read from its start, and only what is newer is news.
  if (seenUntil && reading !== earlier) {
    lines = lines.filter(({ time }) => compareTimes(time, seenUntil) > 0);
  }
  return { progress: reading.state.progress, lines, cursor: cursorAt(reading) };
}

function cursorAt(reading: Reading<Summary>): Cursor {
  return { offset: reading.offset, reading: { ...reading, edition: EDITION } };
}

/** Yields the last lines, and then each batch of new ones, new sessions included. */
export async function* followAll(
  store: Store,
  options: TailOptions & { signal?: AbortSignal },
): AsyncGenerator<TailLine[]> {
  const filter = filterOf(store, options);
  let { names = [] } = options;
  let cursors: Map<string, Cursor> | undefined;
  for await (const { all, hasChanged } of watchOverviews(store, { signal: options.signal })) {
    if (!hasChanged) continue;
    for (const { damage } of all) warnOfDamage(store, damage, all.length === 1);
    names = withDotFixed(store, all, names);
    const sessions = named(store, all, names);
    if (!cursors) {
      cursors = await cursorsAtEnd(store, sessions);
      yield await lastLines(store, sessions, filter);
      continue;
    }

    const lines = await newLines(store, sessions, cursors, filter);
    if (lines.length > 0) yield lines.sort(inTimeOrder);
  }
}

/** A cursor stays with its session when that moves to another origin, as into the archive. */
function cursorName(log: Log, entry: Entry): string {
  return `${log.source.kind} ${scopedKeyOf(entry)} ${entry.shadowed ? entry.origin : ""}`;
}

async function cursorsAtEnd(store: Store, sessions: Overview[]): Promise<Map<string, Cursor>> {
  const cursors = new Map<string, Cursor>();
  for (const { entry } of sessions) {
    const readings = await foldAll(store, SUMMARY, logsOf(entry), { saveCache: false });
    for (const [log, reading] of readings) {
      cursors.set(cursorName(log, entry), cursorAt(structuredClone(reading)));
    }
  }
  return cursors;
}

/** The lines that come after the cursors, which it moves on. */
async function newLines(
  store: Store,
  sessions: Overview[],
  cursors: Map<string, Cursor>,
  filter: Filter,
): Promise<TailLine[]> {
  const lines: TailLine[] = [];
  for (const overview of sessions) {
    for (const log of logsOf(overview.entry)) {
      const key = cursorName(log, overview.entry);
      const cursor = cursors.get(key);
      const seen = (cursor?.reading as Reading<Summary> | undefined)?.state;
      const summary = summaryOfLog(overview, log);
      if (seen?.events === summary?.events && seen?.latest === summary?.latest) continue;
      const followed = await followLog(log, cursor, store.warn)
        .catch((error) => skip(store, log, error));
      if (!followed) continue;
      cursors.set(key, followed.cursor);
      for (const line of followed.lines) {
        if (filter.passes(line)) lines.push(lineOf(overview, line));
      }
    }
  }
  return lines;
}
