/** The reading calls that give a list, over all machines. */
import { compare } from "../../base/text.ts";
import { compareTimes } from "../../base/time.ts";
import type { SearchHit, SearchOptions } from "../../history/search/search.ts";
import { commandFor, type InboxAction } from "../../progress/actions.ts";
import { inbox as inboxHere, type InboxItem, replyActions } from "../../progress/inbox.ts";
import {
  countRows,
  status as statusHere,
  type StatusCounts,
  type StatusOptions,
  type StatusRow,
} from "../../progress/status.ts";
import {
  filterOf,
  inTimeOrder,
  tail as tailHere,
  type TailLine,
  type TailOptions,
} from "../../progress/tail.ts";
import { type ListOptions, listSessions, type SessionSummary } from "../../sessions/list.ts";
import { formatName } from "../../store/names.ts";
import { countArg, sinceArg, tailArgs } from "./args.ts";
import type { ArgsOf, ItemOf } from "./calls.ts";
import { compareCopies, type CopyKey, eachSessionOnce } from "./copies.ts";
import type { Machine } from "./machine.ts";
import { shareOutKnown } from "./names.ts";
import { Repeats } from "./repeats.ts";
import type { Round } from "./round.ts";

export async function status(round: Round, options: StatusOptions): Promise<StatusRow[]> {
  const lists = await askByNames(
    round,
    options.names,
    (names) => statusHere(round.store, { ...options, names }),
    (machine, names, signal) => machine.labeled("status", { all: options.all, names }, signal),
  );
  const rows = await eachSessionOnce(round, lists, maybeAnswered(lists, options));
  return rows.sort(inStatusOrder);
}

/**
 * The rows that wait, since a later copy that is in no list may have the answer. A session that was
 * asked for by name is shown all the same.
 */
export function maybeAnswered<Row extends StatusRow>(
  lists: readonly Row[][],
  { names = [] }: StatusOptions,
): Row[] {
  return names.length > 0 ? [] : lists.flat().filter(({ phase }) => phase === "waiting");
}

export function inStatusOrder(a: StatusRow, b: StatusRow): number {
  const rank = ({ phase }: StatusRow): number => phase === "waiting" ? 0 : 1;
  return rank(a) - rank(b) ||
    compareTimes(b.last_activity ?? "", a.last_activity ?? "") || compare(a.id, b.id);
}

export async function counts(round: Round, options: StatusOptions): Promise<StatusCounts> {
  const counted = countRows(await status(round, options));
  const partial = round.missing.map(({ name }) => name);
  return partial.length > 0 ? { ...counted, partial } : counted;
}

export async function tail(round: Round, options: TailOptions): Promise<TailLine[]> {
  const { count } = filterOf(round.store, options);
  const lists = await askByNames(
    round,
    options.names,
    (names) => tailHere(round.store, { ...options, names }),
    (machine, names, signal) =>
      machine.labeled("tail", { ...tailArgs(round.store, options), names }, signal),
  );
  const repeats = new Repeats();
  return latestLines(lists.flatMap((lines, machine) => newLines(repeats, lines, machine)), count);
}

/** The lines that no other sender has given already. */
export function newLines(repeats: Repeats, lines: readonly TailLine[], sender: number): TailLine[] {
  return lines.filter(({ session, time, kind, text }) =>
    repeats.isNew([session, time, kind, text], sender)
  );
}

export function latestLines(lines: TailLine[], count: number): TailLine[] {
  return lines.sort(inTimeOrder).slice(Math.max(0, lines.length - count));
}

export async function inbox(round: Round): Promise<InboxItem[]> {
  const lists = await round.ask(
    () => inboxHere(round.store),
    async (machine, signal) => (await machine.labeled("inbox", {}, signal)).map(withActions),
  );
  const sessionOf = (item: InboxItem): CopyKey => ({ ...item, id: item.session });
  // Every machine is asked, since a later copy may have the answer and so be in no inbox.
  const isBest = await compareCopies(round, lists.flat().map(sessionOf));
  return lists.flatMap((items, machine) => items.filter((item) => isBest(sessionOf(item), machine)))
    .sort((a, b) => compareTimes(a.since, b.since));
}

/** The commands are made here, so that no machine can suggest one of its own. */
function withActions({ has_namesake, can_open, ...item }: ItemOf<"inbox">): InboxItem {
  const { origin, source, session: id, kind } = item;
  const session = formatName({ origin, source: has_namesake ? source : undefined, id });
  const target = { session, store: null };
  const actions: InboxAction[] = kind === "prompt"
    ? [{ type: can_open ? "open" : "show_session", ...target, from: null }]
    : replyActions(item, target);
  const command = commandFor(actions.find(({ type }) => type !== "show_plan")!);
  return { ...item, reply_on: null, command, actions };
}

export async function list(round: Round, options: ListOptions): Promise<SessionSummary[]> {
  const { store } = round;
  const { metadata, skipEmpty, limit } = options;
  const asked = { metadata, skipEmpty, limit: countArg(limit) };
  const lists = await round.ask(
    () => listSessions(store, options),
    (machine, signal) => machine.labeled("list", asked, signal),
  );
  return (await eachSessionOnce(round, lists))
    .sort((a, b) => compareTimes(b.updated ?? "", a.updated ?? "") || compare(a.id, b.id))
    .slice(0, limit);
}

export async function search(
  round: Round,
  text: string,
  options: SearchOptions,
): Promise<SearchHit[]> {
  const { store } = round;
  const { ignoreCase, regex, words, role, limit } = options;
  const since = sinceArg(store, options.since);
  const asked = { text, ignoreCase, regex, words, role, since, limit: countArg(limit) };
  const lists = await round.ask(
    async () => (await import("../../history/search/search.ts")).search(store, text, options),
    (machine, signal) => hitsOn(machine, asked, signal),
  );
  const repeats = new Repeats();
  const newest = lists.flatMap((hits, machine) =>
    hits.filter(({ source, session, node, time, snippet }) =>
      repeats.isNew([source, session, node, time, snippet], machine)
    )
  ).sort((a, b) => compareTimes(b.time ?? "", a.time ?? "")).slice(0, limit);
  return options.bySession ? groupBySession(newest).flat() : newest;
}

export function groupBySession(hits: readonly SearchHit[]): SearchHit[][] {
  const sessionOf = (hit: SearchHit): string => formatName({ ...hit, id: hit.session });
  return [...Map.groupBy(hits, sessionOf).values()];
}

/** Hits come newest first, so those that came before a machine failed are worth having. */
async function hitsOn(
  machine: Machine,
  args: ArgsOf<"search">,
  signal: AbortSignal,
): Promise<SearchHit[]> {
  const hits: SearchHit[] = [];
  try {
    for await (const hit of machine.stream("search", args, { signal })) {
      hits.push({ ...machine.label(hit), resume: null });
    }
  } catch (error) {
    if (hits.length === 0) throw error;
    machine.warnOf(error, "its older hits are left out");
  }
  return hits;
}

/** Like `Round.ask`, but each machine is asked only for those of the names that it knows. */
async function askByNames<T>(
  round: Round,
  wanted: readonly string[] | undefined,
  here: (names: string[]) => Promise<T[]>,
  there: (machine: Machine, names: string[], signal: AbortSignal) => Promise<T[]>,
): Promise<T[][]> {
  const namesFor = await shareOutKnown(round, wanted);
  const namesHere = namesFor();
  return await round.ask<T>(
    () => namesHere ? here(namesHere) : [],
    (machine, signal) => {
      const names = namesFor(machine);
      return names ? there(machine, names, signal) : [];
    },
  );
}
