/** Which sessions are listed, in what order, and which one the keys act on. */
import { MINUTE } from "../../base/time.ts";
import type { MonitoredRow, RecallHit } from "../../mod.ts";
import { shownState } from "../format.ts";

/** A line of the list: a session that is being watched, or one that a search found. */
export type Item =
  | { name: string; row: MonitoredRow; hit?: undefined }
  | { name: string; row?: undefined; hit: RecallHit };

const GROUPS = ["waiting", "broken", "your turn", "running", "idle", "exited"] as const;
export type Group = (typeof GROUPS)[number];

/** A session that failed or was lost stands out for this long, and then counts as exited. */
const BROKEN_MS = 60 * MINUTE;

/** The group follows from the state that the row's line shows, so the two cannot disagree. */
export function groupOf(row: MonitoredRow): Group {
  const state = shownState(row);
  switch (state) {
    case "running":
      return row.stale ? "idle" : "running";
    case "waiting":
      // Its dialog was dismissed, or has lapsed.
      return row.needs === null ? "idle" : "waiting";
    case "lost":
    case "failed": {
      const isRecent = Date.now() - Date.parse(row.last_activity ?? "") < BROKEN_MS;
      return row.alive || isRecent ? "broken" : "exited";
    }
    case "open":
      return row.alive === false ? "exited" : "idle";
    case "closed":
    case "canceled":
      return row.alive ? "idle" : "exited";
    default:
      return state;
  }
}

/** The selection is a session and not a position, so nothing but a key ever moves it. */
export class List {
  items: Item[] = [];
  #selected: string | undefined;
  #top = 0;

  get selected(): Item | undefined {
    return this.items.find(({ name }) => name === this.#selected);
  }

  /** The selected session stays, as it was last seen, even if it is not among the new ones. */
  show(items: Item[]): void {
    const { selected } = this;
    const isGone = selected && !items.some(({ name }) => name === selected.name);
    const heir = isGone && items.find((item) => hasBecome(selected, item));
    if (heir) this.#selected = heir.name;
    this.items = isGone && !heir ? [...items, withNothingOpen(selected)] : items;
    this.#selected ??= items[0]?.name;
  }

  move(steps: number): void {
    const at = this.items.indexOf(this.selected!) + steps;
    this.#selected = this.items[Math.max(0, Math.min(at, this.items.length - 1))]?.name;
  }

  /** Selects the next item that matches, if there is one. It wraps round at the end. */
  moveToNext(matches: (item: Item) => boolean): void {
    const at = this.items.indexOf(this.selected!) + 1;
    const next = [...this.items.slice(at), ...this.items.slice(0, at)].find(matches);
    this.#selected = next?.name ?? this.#selected;
  }

  /** The items that fit, scrolled no further than it takes to show the selected one. */
  window(height: number): Item[] {
    const at = this.items.indexOf(this.selected!);
    const top = Math.min(Math.max(this.#top, at - height + 1), at, this.items.length - height);
    this.#top = Math.max(0, top);
    return this.items.slice(this.#top, this.#top + height);
  }
}

/** An agent that was known only by its process gets its session's name at its first prompt. */
function hasBecome({ row: before }: Item, { row }: Item): boolean {
  if (!before?.unprompted || !row?.alive || row.parent) return false;
  if (row.origin !== before.origin || row.source !== before.source) return false;
  if (row.pid && before.pid) return row.pid === before.pid;
  return row.cwd === before.cwd && row.turn === 1;
}

function withNothingOpen(item: Item): Item {
  if (!item.row) return item;
  // An agent with no log leaves the list by quitting.
  const alive = item.row.unprompted ? false : null;
  const row = { ...item.row, phase: "open", alive, needs: null } as const;
  return { name: item.name, row: { ...row, waits_for: [] } };
}

/** Those who need a person come first. Within a group, rows keep their places as they work. */
export function arrange(rows: readonly MonitoredRow[], list: List, withExited: boolean): Item[] {
  const places = new Map(list.items.map(({ name }, at) => [name, at]));
  const place = ({ name }: MonitoredRow): number => places.get(name) ?? places.size;
  const rank = (row: MonitoredRow): number => GROUPS.indexOf(groupOf(row));
  const selected = list.selected?.name;
  return rows
    .filter((row) => withExited || groupOf(row) !== "exited" || row.name === selected)
    .sort((a, b) => rank(a) - rank(b) || place(a) - place(b))
    .map((row) => ({ name: row.name, row }));
}

/** A subagent has a line of its own only while it waits. */
export function withoutBusySubagents(rows: readonly MonitoredRow[]): MonitoredRow[] {
  const ids = new Set(rows.map(({ id }) => id));
  return rows.filter(({ parent, phase }) => !ids.has(parent ?? "") || phase === "waiting");
}
