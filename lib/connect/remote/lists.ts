/** The reading calls that give a list, over all machines. */
import { compareTimes } from "../../base/time.ts";
import type { HistoryOptions, ListedSession } from "../../history/digest.ts";
import type { SearchHit, SearchOptions } from "../../history/search/search.ts";
import { type InboxItem, longestWaitingFirst } from "../../progress/inbox.ts";
import {
  countRows,
  type PhaseRow,
  type StatusCounts,
  type StatusOptions,
  type StatusRow,
  waitingFirst,
} from "../../progress/status.ts";
import { filterOf, latestLines, type TailLine, type TailOptions } from "../../progress/tail.ts";
import { pageOf } from "../../sessions/pages.ts";
import { formatName } from "../../store/names.ts";
import { eachSessionOnce } from "./copies.ts";
import { listHere, type Machine } from "./machine.ts";
import { shareOutKnown } from "./names.ts";
import { contentOfLine, eachOnce } from "./repeats.ts";
import type { Round } from "./round.ts";

export async function status(round: Round, options: StatusOptions): Promise<StatusRow[]> {
  const lists = await askByNames(round, options, (machine, ...asked) => machine.status(...asked));
  return inStatusOrder(await eachSessionOnce(round, lists, maybeAnswered(lists, options)));
}

export async function counts(round: Round, options: StatusOptions): Promise<StatusCounts> {
  const lists = await askByNames(round, options, (machine, ...asked) => machine.phases(...asked));
  const counted = countRows(await eachSessionOnce(round, lists, maybeAnswered(lists, options)));
  const partial = round.missing.map(({ name }) => name);
  return partial.length > 0 ? { ...counted, partial } : counted;
}

/**
 * The rows that wait, since a later copy that is in no list may have the answer. A session that was
 * asked for by name is shown all the same.
 */
export function maybeAnswered<Row extends PhaseRow>(
  lists: readonly Row[][],
  { names = [] }: StatusOptions,
): Row[] {
  return names.length > 0 ? [] : lists.flat().filter(({ phase }) => phase === "waiting");
}

export function inStatusOrder<Row extends StatusRow>(rows: readonly Row[]): Row[] {
  return rows.map((row) => ({ entry: row, updated: row.last_activity ?? "", phase: row.phase }))
    .sort(waitingFirst).map(({ entry }) => entry);
}

export async function tail(round: Round, options: TailOptions): Promise<TailLine[]> {
  const { count } = filterOf(round.store, options);
  const lists = await askByNames(round, options, (machine, ...asked) => machine.tail(...asked));
  return latestLines(eachOnce(lists, contentOfLine), count);
}

export async function inbox(round: Round): Promise<InboxItem[]> {
  const items = await round.ask((machine, signal) => machine.inbox(signal), []);
  const lists = items.map((list) => list.map((item) => ({ ...item, id: item.session, item })));
  // All are in doubt, since a later copy may have the answer and so be in no inbox.
  const open = await eachSessionOnce(round, lists, lists.flat());
  return open.map(({ item }) => item).sort(longestWaitingFirst);
}

export async function list(round: Round, options: HistoryOptions): Promise<ListedSession[]> {
  if (round.others.length === 0) return await listHere(round.store, options);
  // The last row may be any machine's, so a later page is cut from the whole list.
  const asked = options.after === undefined
    ? options
    : { ...options, after: undefined, limit: undefined };
  const lists = await round.ask((machine, signal) => machine.list(asked, signal), []);
  const all = (await eachSessionOnce(round, lists))
    .map((entry) => ({ entry, updated: entry.updated ?? "" }));
  return pageOf(all, options).map(({ entry }) => entry);
}

/**
 * With other machines, no hit is sure to be next until all have answered. Of one that runs out of
 * time, the hits that came are kept, which are its newest.
 */
export async function* search(
  round: Round,
  text: string,
  options: SearchOptions,
): AsyncGenerator<SearchHit[]> {
  if (round.others.length === 0) {
    const { lazySearch } = await import("../../history/search/search.ts");
    return yield* lazySearch(round.store, text, options);
  }
  const lists = await round.ask((machine, signal) => machine.search(text, options, signal), []);
  const hits = eachOnce(lists, (hit) => [hit.source, hit.session, hit.node, hit.time, hit.snippet])
    .sort((a, b) => compareTimes(b.time ?? "", a.time ?? "")).slice(0, options.limit);
  const batchOf = (hit: SearchHit): string =>
    options.bySession ? formatName({ ...hit, id: hit.session }) : "";
  yield* Map.groupBy(hits, batchOf).values();
}

/** Like `Round.ask`, but each machine is asked only for those of the names that it knows. */
async function askByNames<Options extends { names?: readonly string[] }, T>(
  round: Round,
  options: Options,
  question: (machine: Machine, options: Options, signal: AbortSignal) => Promise<T[]>,
): Promise<T[][]> {
  const namesFor = await shareOutKnown(round, options.names);
  return await round.ask<T[]>((machine, signal) => {
    const names = namesFor(machine);
    return names ? question(machine, { ...options, names }, signal) : [];
  }, []);
}
