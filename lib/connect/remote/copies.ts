/** Shows a session that several machines have as its best copy. */
import { compareTimes } from "../../base/time.ts";
import { keyOf, type Reference } from "../../store/entry.ts";
import { formatName } from "../../store/names.ts";
import type { Copy, SessionKey } from "./machine.ts";
import type { Round } from "./round.ts";

/** The copy to show in the place of this one, if there is a better. `machine` is its index. */
export type BetterCopy = (session: Reference, machine: number) => Reference | undefined;

/** The sessions that are in more than one of the lists. */
export function inSeveral<T extends SessionKey>(
  [first, ...others]: readonly (readonly T[])[],
): T[] {
  if (others.length === 0) return [];
  const keys = new Set(first.map(keyOf));
  return others.flat().filter((session) => keys.has(keyOf(session))).concat(inSeveral(others));
}

/** The best copy has the live agent, or else went on longest, or else can take a reply. */
function bestFirst(a: Copy, b: Copy): number {
  // If both are alive, both see the same process and the same file.
  if (a.alive || b.alive) return Number(b.alive) - Number(a.alive);
  return compareTimes(b.updated, a.updated) || Number(b.original) - Number(a.original);
}

/** Asks all machines which of these sessions are copies of each other. */
export async function compareCopies(
  round: Round,
  among: readonly SessionKey[],
): Promise<BetterCopy> {
  if (among.length === 0 || round.others.length === 0) return () => undefined;
  const sessions = among.map(({ source, id }) => ({ source, id }));
  const lists = await round.ask((machine, signal) => machine.copies(sessions, signal), []);
  const copies = lists.flatMap((list, machine) => list.map((copy) => ({ ...copy, machine })));
  const nameOf = (copy: Reference, machine: number): string => `${machine} ${formatName(copy)}`;
  const better = new Map<string, Reference>();
  for (const same of Map.groupBy(copies, (copy) => `${keyOf(copy)} ${copy.opening}`).values()) {
    const [best] = same.sort(bestFirst);
    for (const copy of same) {
      if (copy.machine !== best.machine) better.set(nameOf(copy, copy.machine), best);
    }
  }
  return (session, machine) => better.get(nameOf(session, machine));
}

/**
 * Joins the lists, with each session once. The `doubtful` sessions are compared even if only one
 * list has them, since they may have a better copy that no list shows.
 */
export async function eachSessionOnce<T extends Reference>(
  round: Round,
  lists: readonly T[][],
  doubtful: readonly T[] = [],
): Promise<T[]> {
  const betterCopy = await compareCopies(round, [...inSeveral(lists), ...doubtful]);
  return lists.flatMap((list, machine) => list.filter((session) => !betterCopy(session, machine)));
}
