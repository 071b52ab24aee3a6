/** The reading calls that give a list, over all machines. */
import { compare } from "../base/text.ts";
import { compareTimes } from "../base/time.ts";
import { commandFor, type InboxAction } from "../progress/actions.ts";
import * as inboxes from "../progress/inbox.ts";
import * as statuses from "../progress/status.ts";
import * as tails from "../progress/tail.ts";
import type { SearchHit, SearchOptions } from "../search/search.ts";
import { type ListOptions, listSessions, type SessionSummary } from "../sessions/list.ts";
import { formatName } from "../store/names.ts";
import type { ItemOf } from "./calls.ts";
import { compareCopies, eachSessionOnce, Repeats, type SessionKey } from "./copies.ts";
import type { Machine } from "./machine.ts";
import * as args from "./options.ts";
import type { Round } from "./round.ts";

export async function status(
  round: Round,
  options: statuses.StatusOptions,
): Promise<statuses.StatusRow[]> {
  const lists = await askByNames(
    round,
    options.names,
    (names) => statuses.status(round.store, { ...options, names }),
    (machine, names, signal) => machine.all("status", { all: options.all, names }, { signal }),
  );
  // As in the inbox, a later copy may have the answer. But what was asked for by name is shown.
  const waiting = options.names?.length
    ? []
    : lists.flat().filter(({ phase }) => phase === "waiting");
  return (await eachSessionOnce(round, lists, waiting)).sort(inStatusOrder);
}

export function inStatusOrder(a: statuses.StatusRow, b: statuses.StatusRow): number {
  return +(b.phase === "waiting") - +(a.phase === "waiting") ||
    compareTimes(b.last_activity ?? "", a.last_activity ?? "") || compare(a.id, b.id);
}

export async function counts(
  round: Round,
  options: statuses.StatusOptions,
): Promise<statuses.StatusCounts> {
  const counted = statuses.countRows(await status(round, options));
  return round.missing.length > 0 ? { ...counted, partial: round.missing } : counted;
}

export async function tail(round: Round, options: tails.TailOptions): Promise<tails.TailLine[]> {
  const { count } = tails.filterOf(round.store, options);
  const lists = await askByNames(
    round,
    options.names,
    (names) => tails.tail(round.store, { ...options, names }),
    (machine, names, signal) =>
      machine.all("tail", { ...args.tailArgs(round.store, options), names }, { signal }),
  );
  const repeats = new Repeats();
  return lastOf(lists.flatMap((lines, machine) => newLines(repeats, lines, machine)), count);
}

export function newLines(
  repeats: Repeats,
  lines: readonly tails.TailLine[],
  machine: number,
): tails.TailLine[] {
  return lines.filter(({ session, time, kind, text }) =>
    repeats.isNew([session, time, kind, text], machine)
  );
}

export function lastOf(lines: tails.TailLine[], count: number): tails.TailLine[] {
  return lines.sort(tails.inTimeOrder).slice(Math.max(0, lines.length - count));
}

export async function inbox(round: Round): Promise<inboxes.InboxItem[]> {
  const lists = await round.ask(
    () => inboxes.inbox(round.store),
    async (machine, signal) =>
      (await machine.all("inbox", {}, { signal })).map((item) => withActions(machine.label(item))),
  );
  const sessionOf = ({ source, session }: inboxes.InboxItem): SessionKey => ({
    source,
    id: session,
  });
  // Every machine is asked, since a later copy may have the answer and so be in no inbox.
  const isBest = await compareCopies(round, lists.flat().map(sessionOf));
  return lists.flatMap((items, machine) => items.filter((item) => isBest(sessionOf(item), machine)))
    .sort((a, b) => compareTimes(a.since, b.since));
}

/** The commands are made here, so that no machine can suggest one of its own. */
function withActions({ has_namesake, can_open, ...item }: ItemOf<"inbox">): inboxes.InboxItem {
  const { origin, source, session: id, kind } = item;
  const session = formatName({ origin, source: has_namesake ? source : undefined, id });
  const target = { session, store: null };
  const actions: InboxAction[] = kind === "prompt"
    ? [{ type: can_open ? "open" : "show_session", ...target, from: null }]
    : inboxes.replyActions(item, target);
  const command = commandFor(actions.find(({ type }) => type !== "show_plan")!);
  return { ...item, reply_on: null, command, actions };
}

export async function list(round: Round, options: ListOptions): Promise<SessionSummary[]> {
  const { store } = round;
  const { metadata, skipEmpty, limit } = options;
  const asked = { metadata, skipEmpty, limit: args.countArg(limit) };
  const lists = await round.ask(
    () => listSessions(store, options),
    async (machine, signal) =>
      (await machine.all("list", asked, { signal })).map((row) => machine.label(row)),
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
  const since = args.sinceArg(store, options.since);
  const asked = { text, ignoreCase, regex, words, role, since, limit: args.countArg(limit) };
  const lists = await round.ask(
    async () => (await import("../search/search.ts")).search(store, text, options),
    async (machine, signal) => {
      const hits: SearchHit[] = [];
      try {
        for await (const hit of machine.stream("search", asked, { signal })) {
          hits.push({ ...machine.label(hit), resume: null });
        }
      } catch (error) {
        if (hits.length === 0) throw error;
        // They come newest first, so those that came in time are worth having.
        machine.warnOf(error, "its older hits are left out");
      }
      return hits;
    },
  );
  const repeats = new Repeats();
  return lists.flatMap((hits, machine) =>
    hits.filter(({ source, session, node, time, snippet }) =>
      repeats.isNew([source, session, node, time, snippet], machine)
    )
  ).sort((a, b) => compareTimes(b.time ?? "", a.time ?? "")).slice(0, limit);
}

async function askByNames<T extends object>(
  round: Round,
  wanted: readonly string[] | undefined,
  here: (names: string[]) => Promise<T[]>,
  there: (machine: Machine, names: string[], signal: AbortSignal) => Promise<T[]>,
): Promise<T[][]> {
  const namesFor = await args.shareOutKnown(round, wanted);
  return await round.ask<T>(
    () => namesFor() ? here(namesFor()!) : [],
    async (machine, signal) => {
      const names = namesFor(machine);
      return names ? (await there(machine, names, signal)).map((row) => machine.label(row)) : [];
    },
  );
}
