import { warnOfDamage } from "../store/fold.ts";
import type { Store } from "../store/store.ts";
import { LiveCounts } from "./git/live_counts.ts";
import type { Overview } from "./overview.ts";
import { candidates, rowsOf, shown, type StatusOptions, type StatusRow } from "./status.ts";
import { watchOverviews } from "./watch_overviews.ts";

/** Yields the rows, and again whenever they change. */
export async function* watchStatus(
  store: Store,
  options: StatusOptions & { signal?: AbortSignal },
): AsyncGenerator<StatusRow[]> {
  const git = new LiveCounts(store.env);
  const find = () => candidates(store, options);
  let sessions: Overview[] = [];
  let last = "";
  let counted = 0;
  for await (const { all, hasChanged } of watchOverviews(store, { signal: options.signal, find })) {
    if (hasChanged) sessions = shownWithWarnings(store, all, options);
    const counting = git.refresh(sessions);
    if (last === "") await counting;
    if (!hasChanged && counted === git.version) continue;
    counted = git.version;
    const rows = await rowsOf(store, sessions, git);
    const text = JSON.stringify(rows);
    if (text !== last) yield rows;
    last = text;
  }
}

/** The sessions that `status` shows. The damage of the others is incidental. */
export function shownWithWarnings(
  store: Store,
  all: Overview[],
  options: StatusOptions,
): Overview[] {
  const sessions = new Set(shown(store, all, options));
  for (const overview of all) warnOfDamage(store, overview.damage, sessions.has(overview));
  return [...sessions];
}
