/** Knows lines and hits by their content, so that what only one copy of a session has is kept. */
import type { TailLine } from "../../progress/tail.ts";

/** How many lines a live call remembers, to know them again when they come a second time. */
export const REMEMBERED_LINES = 10_000;

export function contentOfLine({ session, time, kind, text }: TailLine): unknown[] {
  return [session, time, kind, text];
}

/** Joins the machines' lists, without what an earlier one has given. */
export function eachOnce<T>(lists: readonly T[][], contentOf: (item: T) => unknown[]): T[] {
  if (lists.length === 1) return lists[0];
  const repeats = new Repeats();
  return lists.flatMap((items, at) => items.filter((item) => repeats.isNew(contentOf(item), at)));
}

export class Repeats {
  /** For each content, how often each sender, a machine or a connection, has given it. */
  readonly #counts = new Map<string, number[]>();

  /** Past `capacity` different contents, the oldest is forgotten. */
  constructor(readonly capacity = Infinity) {}

  /** Counts the content, and tells whether this sender has now given it more often than any other. */
  isNew(content: readonly unknown[], sender: number): boolean {
    const key = JSON.stringify(content);
    const counts = this.#counts.get(key) ?? [];
    const most = Math.max(0, ...Object.values(counts));
    counts[sender] = (counts[sender] ?? 0) + 1;
    this.#counts.set(key, counts);
    if (this.#counts.size > this.capacity) {
      const [oldest] = this.#counts.keys();
      this.#counts.delete(oldest);
    }
    return counts[sender] > most;
  }
}
