/** Usage over all machines. It is counted and priced here, as if the logs were all here. */
import { causeOf, InputError } from "../../base/errors.ts";
import type { UsageLimit } from "../../events/types.ts";
import type { UsageGaps } from "../../history/usage/gaps.ts";
import { parseGroupings } from "../../history/usage/groupings.ts";
import * as at from "../../history/usage/replies.ts";
import { type UsageOptions, type UsageReport, usageReport } from "../../history/usage/report.ts";
import { type ReplyRow, replyRows } from "../../history/usage/rows.ts";
import {
  inOrderOfClaim,
  type Scope,
  type SessionUsage,
  type UsageSpan,
} from "../../history/usage/scope.ts";
import { locate } from "../../sessions/locate.ts";
import { keyOf } from "../../store/entry.ts";
import { formatName, nameAmong } from "../../store/names.ts";
import { compareCopies, inSeveral } from "./copies.ts";
import { Repeats } from "./repeats.ts";
import type { Round } from "./round.ts";
import type { ReachedSession } from "./types.ts";

/** `session` is the one that the options name. */
export async function usage(
  round: Round,
  options: UsageOptions,
  session?: ReachedSession,
): Promise<UsageReport> {
  const by = parseGroupings(options.by);
  const [titles, turns] = [by.includes("session"), by.includes("turn")];
  if (session && by.includes("block")) {
    throw new InputError(
      "Cannot group one session by block: all sessions share those, so group by day or turn",
    );
  }
  if (session) {
    return await usageReport(round.store, options, () => oneSession(round, session, titles, turns));
  }
  if (turns) {
    throw new InputError("Cannot group all sessions by turn: name one, as in --session ID");
  }
  const limits: UsageLimit[] = [];
  const report = await usageReport(round.store, options, () => allSessions(round, titles, limits));
  report.limits?.push(...limits);
  return report;
}

export function usageRows(round: Round, span: UsageSpan): Promise<Iterable<ReplyRow> & UsageGaps> {
  return replyRows(round.store, span, () => allSessions(round, false, []));
}

/** A session's subagents and forks are looked for on its own machine. */
async function oneSession(
  { store, others }: Round,
  session: ReachedSession,
  titles: boolean,
  turns: boolean,
): Promise<Scope> {
  const machine = others.find(({ name }) => name === session.origin);
  if (!machine) {
    const { sessionScope } = await import("../../history/usage/session_scope.ts");
    return await sessionScope(await locate(store, formatName(session), "whole"), turns);
  }
  const args = { session: keyOf(session), titles, turns };
  const items = await machine.all("session_usage", args, { patient: true });
  return (await import("./usage_items.ts")).usageFrom(machine.name, items);
}

/** The sessions of all machines. The other machines' limits are added to `limits`. */
async function allSessions(round: Round, titles: boolean, limits: UsageLimit[]): Promise<Scope> {
  const none = { sessions: [], skipped: [] };
  const scopes = await round.ask((machine, signal) => machine.usage(titles, signal), none);
  limits.push(...scopes.flatMap((scope) => scope.limits ?? []));
  const sessions = await joined(round, scopes.map((scope) => scope.sessions));
  const skipped = scopes.flatMap((scope) => scope.skipped);
  for (const machine of round.missing) {
    const message = causeOf(round.failures.get(machine));
    skipped.push({ origin: machine.name, path: machine.origin.ssh, line: null, message });
  }
  return { sessions, skipped };
}

/** Every copy of a session is kept, for the replies that only it has, under the best one's name. */
async function joined(round: Round, lists: SessionUsage[][]): Promise<SessionUsage[]> {
  const idsElsewhere = new Set(lists.slice(1).flat().map(({ entry }) => entry.id));
  if (idsElsewhere.size === 0) return lists[0];
  const entries = lists.map((list) => list.map(({ entry }) => entry));
  const betterCopy = await compareCopies(round, inSeveral(entries));
  const all = lists.flatMap((list, machine) =>
    list.map((session) => ({ session, machine, better: betterCopy(session.entry, machine) }))
  );
  const nameOf = nameAmong(all.filter(({ better }) => !better).map(({ session }) => session.entry));
  const withCopies = new Set(all.flatMap(({ better }) => better ? keyOf(better) : []));
  const repeats = new Repeats();
  return all.map(({ session, machine, better }) => {
    const { entry, replies } = session;
    const key = keyOf(entry);
    const isNew = (check: number): boolean => repeats.isNew([key, check], machine);
    return {
      ...session,
      name: idsElsewhere.has(entry.id) ? nameOf(better ?? entry) : session.name,
      replies: withCopies.has(key) ? withoutRepeats(replies, isNew) : replies,
    };
  }).sort(inOrderOfClaim);
}

/**
 * The report counts a reply with a key once, wherever it is. A reply with no key can be recognized
 * only within its session, so here it is taken out of all but the first copy that has it.
 */
function withoutRepeats(replies: at.Replies, isNew: (check: number) => boolean): at.Replies {
  const { rows } = replies;
  const kept: number[] = [];
  for (let row = 0; row < rows.length; row += at.ROW) {
    const isKept = rows[row + at.KEY] !== 0 || isNew(rows[row + at.CHECK]);
    if (isKept) kept.push(...rows.slice(row, row + at.ROW));
  }
  return { ...replies, rows: kept };
}
