/** Usage as one flat row for each reply, to load into a database. */
import { hashText } from "../../base/hash.ts";
import { formatUtc } from "../../base/time.ts";
import type { UsageTotals } from "../../events/types.ts";
import type { Store } from "../../store/store.ts";
import { eachReply, type Reply } from "./each_reply.ts";
import { gapsOf, type UsageGaps } from "./gaps.ts";
import { repoOfSessions, type Scope, type SessionUsage, spanOf, type UsageSpan } from "./scope.ts";

/** One model reply. What its log does not say is `null`. */
export type ReplyRow = {
  /** The same wherever a copy or fork of this reply is read, and different for every other. */
  reply: string;
  time: string | null;
  origin: string;
  source: string;
  session: string;
  repo: string | null;
  model: string | null;
} & UsageTotals;

export async function replyRows(
  store: Store,
  span: UsageSpan,
  read: () => Promise<Scope>,
): Promise<Iterable<ReplyRow> & UsageGaps> {
  const { since, until } = spanOf(store, span);
  const { sessions, skipped } = await read();
  const replies = await eachReply(store, sessions);
  const repoOf = repoOfSessions(store);
  function* rows(): Generator<ReplyRow> {
    for (const reply of replies) {
      const { time, session: { entry }, cost } = reply;
      if (time < since || time > until) continue;
      yield {
        reply: idOf(reply),
        time: formatUtc(time) || null,
        origin: entry.origin,
        source: entry.source,
        session: entry.id,
        repo: repoOf(reply.session) || null,
        model: reply.model || null,
        ...reply.usage,
        cost_usd: cost === undefined ? null : withoutNoise(cost),
        estimated_usd: withoutNoise(reply.estimate),
      };
    }
  }
  return { [Symbol.iterator]: rows, ...gapsOf(store, skipped) };
}

/** People store these ids, so every later release has to give the same ones. */
function idOf({ key, check, session: { entry, replies } }: Reply<SessionUsage>): string {
  const first = key || hashText(`${entry.source} ${entry.id} ${replies.began}`);
  return [first, check].map((hash) => hash.toString(16).padStart(14, "0")).join("");
}

/** Keeps significant digits, since errors from rounding to a fixed place add up over many rows. */
function withoutNoise(cost: number): number {
  return cost === 0 ? 0 : Number(cost.toPrecision(14));
}
