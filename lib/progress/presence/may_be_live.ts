/** Picks the sessions that may be live, without reading any log. */
import { DAY } from "../../base/time.ts";
import { type Entry, isToolsOwn, mayHaveRecordsSince } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";
import { SUMMARY } from "../summary.ts";
import { oldestAgents } from "./agent_processes.ts";
import { isAlive } from "./liveness.ts";
import { reportsIn } from "./reports.ts";

/**
 * A session may be live if something beside its log says so, if it was active in the last day, or
 * if it was active in the lifetime of a process of its tool that still runs.
 */
export async function mayBeLive(store: Store, entries: readonly Entry[]): Promise<Entry[]> {
  const reportOf = reportsIn(store);
  const dayAgo = store.now() - DAY;
  const oldest = entries.some(({ log }) => log?.source.program) ? await oldestAgents() : undefined;
  const kept: Entry[] = [];
  for (const entry of entries) {
    const { log, companion, source } = entry;
    const since = Math.min(dayAgo, oldest?.get(source) ?? dayAgo);
    const hasSign = !log || companion || entry.unmerged || log.facts?.locked || reportOf(entry) ||
      (log.facts?.claims && await hasLiveClaim(entry));
    if (hasSign || !isAtRestSince(store, entry, since)) kept.push(entry);
  }
  return kept;
}

async function hasLiveClaim({ log, machine }: Entry): Promise<boolean> {
  for (const { process, doing } of log!.facts!.claims!) {
    if (machine || doing || await isAlive(process) !== false) return true;
  }
  return false;
}

/** Goes by the times of another tool's files, or else by the cache. */
function isAtRestSince(store: Store, entry: Entry, time: number): boolean {
  return (isToolsOwn(entry) && !mayHaveRecordsSince(entry, time)) ||
    store.cache.isResting(SUMMARY, entry.log!, time);
}
