/** Usage over all machines. It is counted and priced here, as if the logs were all here. */
import * as at from "../folds/replies.ts";
import { nameAmong } from "../store/names.ts";
import { parseGroupings } from "../usage/groupings.ts";
import type { UsageLimit } from "../usage/limits.ts";
import { type UsageOptions, type UsageReport, usageReport } from "../usage/report.ts";
import { type ReplyRow, replyRows } from "../usage/rows.ts";
import {
  inOrderOfClaim,
  type Scope,
  sessionsIn,
  type SessionUsage,
  type UsageSpan,
} from "../usage/scope.ts";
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

export function usageRows(round: Round, span: UsageSpan): Promise<Iterable<ReplyRow>> {
  return replyRows(round.store, span, () => allSessions(round, false, []));
}

/** Adds the other machines' limits to `limits`. */
async function allSessions(
  round: Round,
  titles: boolean,
  limits: UsageLimit[],
): Promise<Scope> {
  const partial: string[] = [];
  const here = async (): Promise<SessionUsage[]> => {
    const scope = await sessionsIn(round.store);
    partial.push(...scope.partial);
    return scope.sessions;
  };
  const lists = await round.ask(here, async (machine, signal) => {
    const items = await machine.all("usage", { titles }, { signal });
    limits.push(...items.flatMap(({ limit }) => limit ? machine.label(limit) : []));
    return items.flatMap(({ session }) => session ? sessionFrom(machine.name, session) : []);
  });
  const groups = [
    ...Map.groupBy(lists.flat(), ({ entry, replies }) => `${keyOf(entry)} ${replies.began}`)
      .values(),
  ];
  const nameOf = nameAmong(groups.map(([first]) => first.entry));
  const sessions = groups.flatMap((copies) =>
    withoutRepeats(copies).map((copy) => ({ ...copy, name: nameOf(copies[0].entry) }))
  ).sort(inOrderOfClaim);
  return { sessions, partial: [...partial, ...round.missing] };
}

/**
 * A reply with a key counts once wherever it is. One with none is known only within its session,
 * so it is taken out of the later copies of that.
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
