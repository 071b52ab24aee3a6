/** Usage over all machines. It is counted and priced here, as if the logs were all here. */
import { causeOf } from "../../base/errors.ts";
import type { Skipped, UsageGaps } from "../../history/usage/gaps.ts";
import { parseGroupings } from "../../history/usage/groupings.ts";
import type { UsageLimit } from "../../history/usage/limits.ts";
import * as at from "../../history/usage/replies.ts";
import { type UsageOptions, type UsageReport, usageReport } from "../../history/usage/report.ts";
import { type ReplyRow, replyRows } from "../../history/usage/rows.ts";
import {
  inOrderOfClaim,
  readScope,
  type Scope,
  type SessionUsage,
  type UsageSpan,
} from "../../history/usage/scope.ts";
import { nameAmong } from "../../store/names.ts";
import { keyOf } from "./copies.ts";
import type { Round } from "./round.ts";
import { sessionFrom } from "./usage_items.ts";

export async function usage(round: Round, options: UsageOptions): Promise<UsageReport> {
  const titles = parseGroupings(options.by).includes("session");
  const limits: UsageLimit[] = [];
  const report = await usageReport(round.store, options, () => allSessions(round, titles, limits));
  report.limits?.push(...limits);
  return report;
}

export function usageRows(round: Round, span: UsageSpan): Promise<Iterable<ReplyRow> & UsageGaps> {
  return replyRows(round.store, span, () => allSessions(round, false, []));
}

/** The sessions of all machines. The other machines' limits are added to `limits`. */
async function allSessions(round: Round, titles: boolean, limits: UsageLimit[]): Promise<Scope> {
  const skipped: Skipped[] = [];
  const here = async (): Promise<SessionUsage[]> => {
    const scope = await readScope(round.store);
    for (const gap of scope.skipped) skipped.push(gap);
    return scope.sessions;
  };
  const lists = await round.ask(here, async (machine, signal) => {
    const sessions: SessionUsage[] = [];
    for (const { session, limit, gap } of await machine.all("usage", { titles }, { signal })) {
      if (session) sessions.push(sessionFrom(machine.name, session));
      if (limit) limits.push(machine.label(limit));
      if (gap) skipped.push({ ...gap, origin: machine.name });
    }
    return sessions;
  });
  // Copies of a session have the same id and began at the same time.
  const identityOf = ({ entry, replies }: SessionUsage): string =>
    `${keyOf(entry)} ${replies.began}`;
  const groups = [...Map.groupBy(lists.flat(), identityOf).values()];
  const nameOf = nameAmong(groups.map(([first]) => first.entry));
  const sessions = groups.flatMap((copies) =>
    withoutRepeats(copies).map((copy) => ({ ...copy, name: nameOf(copies[0].entry) }))
  ).sort(inOrderOfClaim);
  for (const machine of round.missing) {
    const message = causeOf(round.failureOf(machine));
    skipped.push({ origin: machine.name, path: machine.origin.ssh, line: null, message });
  }
  return { sessions, skipped };
}

/**
 * The report counts a reply with a key once, wherever it is. A reply with no key can be recognized
 * only within its session, so here it is taken out of all but the first copy that has it.
 */
function withoutRepeats(copies: readonly SessionUsage[]): readonly SessionUsage[] {
  if (copies.length === 1) return copies;
  const earlier = new Set<number>();
  return copies.map((copy) => {
    const { rows } = copy.replies;
    const kept: number[] = [];
    for (let row = 0; row < rows.length; row += at.ROW) {
      const isRepeat = copy.remote && rows[row + at.KEY] === 0 && earlier.has(rows[row + at.CHECK]);
      if (!isRepeat) kept.push(...rows.slice(row, row + at.ROW));
    }
    for (let row = 0; row < rows.length; row += at.ROW) earlier.add(rows[row + at.CHECK]);
    return { ...copy, replies: { ...copy.replies, rows: kept } };
  });
}
