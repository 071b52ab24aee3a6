/** Picks the sessions that may be under way, without reading any log. */
import { modifiedAt } from "../../base/disk/read.ts";
import { DAY } from "../../base/time.ts";
import { OWN } from "../../sources/logbook.ts";
import type { Entry } from "../../store/entry.ts";
import { LOCAL } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import { SUMMARY } from "../summary.ts";
import { reportsIn } from "./reports.ts";

/** A copy or a shared disk can leave a file's time some hours behind its last record. */
const CLOCK_MARGIN_MS = DAY;

/** Leaves out the sessions that are known to have been at rest since before `time`. */
export function awakeSince(store: Store, entries: readonly Entry[], time: number): Entry[] {
  // An agent that leaves no sign of itself may have been waiting at a question for days.
  const isOver = (entry: Entry): boolean => leavesSigns(entry) && isUntouchedSince(entry, time);
  return withoutResting(store, entries, time, isOver);
}

/** Leaves out the sessions that cannot need a person. Another tool's prompt lapses after a day. */
export function mayNeedPerson(store: Store, entries: readonly Entry[]): Entry[] {
  const dayAgo = store.now() - DAY;
  return withoutResting(store, entries, Infinity, (entry) => isUntouchedSince(entry, dayAgo));
}

function withoutResting(
  store: Store,
  entries: readonly Entry[],
  time: number,
  isOver: (entry: Entry) => boolean,
): Entry[] {
  const reportOf = reportsIn(store);
  return entries.filter((entry) => {
    const { log, companion } = entry;
    if (entry.unmerged) return true;
    if (!log || companion || log.facts?.claims || log.facts?.locked || reportOf(entry)) return true;
    return !isOver(entry) && !store.cache.isResting(SUMMARY, log, time);
  });
}

/** Whether its tool keeps a claim or a lock for as long as it has the session. */
function leavesSigns({ log }: Entry): boolean {
  const program = log?.source.program;
  return !!(program?.makesClaims || program?.holdsLog);
}

/** Goes by the times of another tool's files, so it works with an empty cache too. */
function isUntouchedSince({ log, origin, source }: Entry, time: number): boolean {
  if (!log || log.files.length === 0 || source === OWN || origin !== LOCAL) return false;
  return log.files.every((path) => {
    const modified = modifiedAt(path);
    return modified > 0 && modified < time - CLOCK_MARGIN_MS;
  });
}
