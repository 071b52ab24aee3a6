/** The sessions that a secret passes between: a session, its parents and its subagents. */
import { stampOf } from "../../base/disk/read.ts";
import { InputError, NotFoundError } from "../../base/errors.ts";
import { DAY } from "../../base/time.ts";
import { type Logged, readLogs } from "../../progress/overview.ts";
import { childrenOf } from "../../sessions/children.ts";
import { locate } from "../../sessions/locate.ts";
import { findEntries } from "../../store/catalog.ts";
import type { Entry } from "../../store/entry.ts";
import { formatName } from "../../store/names.ts";
import type { Store } from "../../store/store.ts";

// File times and the times in logs can come from different clocks.
const CLOCK_SLACK_MS = DAY;

/** These sessions, with all that are above and below them. */
export async function withRelatives(store: Store, entries: readonly Entry[]): Promise<Entry[]> {
  const found = new Map(entries.map((entry) => [formatName(entry), entry]));
  const follow = (queue: Logged[], relatives: readonly Logged[]): void => {
    for (const relative of relatives) {
      const name = formatName(relative.entry);
      if (!found.has(name)) queue.push(relative);
      found.set(name, relative.entry);
    }
  };
  const read = (some: readonly Entry[]): Promise<Logged[]> =>
    readLogs(store, [...some], { warnings: "unreadable" });

  const sessions = await read(entries);
  const byParent = Map.groupBy(
    await read(await possibleChildren(store, sessions)),
    ({ details }) => details.parent,
  );
  const below = [...sessions];
  for (const session of below) {
    const children = session.journal?.children?.length
      ? await childrenOf(store, session)
      : byParent.get(session.entry.id) ?? [];
    follow(below, children);
  }
  const above = [...sessions];
  for (const session of above) follow(above, await read(await parentOf(store, session)));
  return [...found.values()];
}

/** A parent is mostly of its child's source. It may be gone, and a log may name it wrongly. */
async function parentOf(store: Store, { entry, details }: Logged): Promise<Entry[]> {
  if (!details.parent) return [];
  for (const name of [formatName({ ...entry, id: details.parent }), details.parent]) {
    try {
      return [(await locate(store, name, "whole")).entry];
    } catch (error) {
      if (!(error instanceof NotFoundError || error instanceof InputError)) throw error;
    }
  }
  return [];
}

/** Other tools name a parent only in its child, whose log was written after the parent began. */
async function possibleChildren(store: Store, sessions: readonly Logged[]): Promise<Entry[]> {
  const parents = sessions.filter(({ entry }) => entry.log?.source.hasSubagents);
  const starts = parents.map(({ summary }) => Date.parse(summary.created) || 0);
  const since = Math.min(...starts) - CLOCK_SLACK_MS;
  const isLater = (path: string): boolean => (stampOf(path)?.modified ?? Infinity) >= since;
  const sources = [...new Set(parents.map(({ entry }) => entry.source))];
  const entries = await Promise.all(sources.map((source) => findEntries(store, { source })));
  return entries.flat().filter(({ log }) => !log?.files.length || log.files.some(isLater));
}
