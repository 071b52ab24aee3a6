/** The sessions that are too old for the live list. They are read only while they are shown. */
import type { Item } from "./list.ts";
import type { Past, Screen } from "./state.ts";

export function togglePast(screen: Screen): void {
  screen.past?.watching.abort();
  screen.past = screen.past
    ? undefined
    : { rows: [], isPartial: true, watching: new AbortController() };
  if (screen.past) follow(screen, screen.past).catch(screen.showError);
}

/** They come after the live list, newest first. */
export function pastItems({ past, rows }: Screen): Item[] {
  const live = new Set(rows.map(({ name }) => name));
  return (past?.rows ?? [])
    .filter(({ name }) => !live.has(name))
    .map((row) => ({ name: row.name, row }));
}

async function follow(screen: Screen, past: Past): Promise<void> {
  const options = { ...screen.where, all: true, usage: true, signal: past.watching.signal };
  for await (const { rows, partial } of screen.logbook.monitor(options)) {
    // A log in which nothing was said has no title.
    past.rows = rows.filter(({ parent, title }) => !parent && title);
    past.isPartial = partial;
    screen.redraw();
  }
}
