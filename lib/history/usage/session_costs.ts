import type { Overview } from "../../progress/overview.ts";
import type { Entry } from "../../store/entry.ts";
import { foldAll } from "../../store/fold.ts";
import { formatName } from "../../store/names.ts";
import type { Store } from "../../store/store.ts";
import { eachReply } from "./each_reply.ts";
import { REPLIES, type Replies } from "./replies.ts";
import { inOrderOfClaim } from "./scope.ts";
import { addTo, noTotals, rounded, type UsageTotals } from "./totals.ts";

/**
 * The usage of these sessions, by whole name, each with that of its subagents among them. It reads
 * no other session, so a fork whose original is not among them counts what it copied.
 */
export async function usageOfSessions(
  store: Store,
  sessions: readonly Overview[],
): Promise<Map<string, UsageTotals>> {
  const logs = sessions.flatMap(({ entry }) => entry.log ?? []);
  const readings = await foldAll(store, REPLIES, logs, { quiet: true, dry: true, shareTime: true });
  const holders: { entry: Entry; replies: Replies; names: string[] }[] = [];
  for (const { entry, details: { parent } } of sessions) {
    const replies = entry.log && readings.get(entry.log)?.state;
    if (!replies) continue;
    const ids = parent ? [entry.id, parent] : [entry.id];
    holders.push({ entry, replies, names: ids.map((id) => formatName({ ...entry, id })) });
  }
  holders.sort(inOrderOfClaim);

  const totals = new Map<string, UsageTotals>();
  for (const reply of await eachReply(store, holders)) {
    for (const name of reply.session.names) {
      if (!totals.has(name)) totals.set(name, noTotals());
      addTo(totals.get(name)!, reply);
    }
  }
  return new Map([...totals].map(([name, sum]) => [name, rounded(sum)]));
}
