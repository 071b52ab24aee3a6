/** Tells a session that several machines have from sessions that only share an id. */
import { hashText } from "../../base/hash.ts";
import { compareTimes } from "../../base/time.ts";
import { overviews } from "../../progress/overview.ts";
import { aliveBy } from "../../progress/presence/presence.ts";
import { findEntries } from "../../store/catalog.ts";
import { logsOf } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";
import type { ItemOf } from "./calls.ts";
import type { Round } from "./round.ts";

/** A session on whichever machine. */
export type SessionKey = { source: string; id: string };
/** One machine can have several sessions with a key, each from another origin. */
export type CopyKey = SessionKey & { origin: string };
type Copy = ItemOf<"copies"> & CopyKey;

/** Whether a machine's copy is the one to show. `machine` is the index of its list in a round. */
export type IsBest = (copy: CopyKey, machine: number) => boolean;

export function keyOf({ source, id }: SessionKey): string {
  return `${source}:${id}`;
}

/** What this machine has of these sessions. */
export async function copiesIn(store: Store, sessions: readonly SessionKey[]): Promise<Copy[]> {
  const wanted = new Set(sessions.map(keyOf));
  const entries = (await findEntries(store))
    .filter((entry) => !entry.shadowed && wanted.has(keyOf(entry)));
  const copies: Copy[] = [];
  for (const { entry, presence, updated } of await overviews(store, entries, { quiet: true })) {
    const first = await logsOf(entry)[0].opening().catch(() => undefined);
    const opening = hashText(first?.record ?? "").toString(16);
    const original = !entry.machine && !entry.archived;
    const { id, source, origin } = entry;
    copies.push({ id, source, origin, opening, alive: !!aliveBy(presence), updated, original });
  }
  return copies;
}

/** The sessions that are in more than one of the lists. */
export function inSeveral<T extends SessionKey>(lists: readonly (readonly T[])[]): T[] {
  const earlier = new Set<string>();
  const repeated: T[] = [];
  for (const list of lists) {
    for (const session of list) if (earlier.has(keyOf(session))) repeated.push(session);
    for (const session of list) earlier.add(keyOf(session));
  }
  return repeated;
}

/** The best copy has the live agent, or else went on longest, or else can take a reply. */
function bestFirst(a: Copy, b: Copy): number {
  // If both are alive, both see the same process and the same file.
  if (a.alive || b.alive) return Number(b.alive) - Number(a.alive);
  return compareTimes(b.updated, a.updated) || Number(b.original) - Number(a.original);
}

/** Sessions are copies of each other if they share their id and their first record. */
export async function compareCopies(round: Round, among: readonly SessionKey[]): Promise<IsBest> {
  if (among.length === 0) return () => true;
  const sessions = among.map(({ source, id }) => ({ source, id }));
  const lists = await round.ask(
    () => copiesIn(round.store, sessions),
    (machine, signal) => machine.labeled("copies", { sessions }, signal),
  );
  const copies = lists.flatMap((list, machine) => list.map((copy) => ({ ...copy, machine })));
  const nameOf = (copy: CopyKey, machine: number): string =>
    `${machine} ${copy.origin} ${keyOf(copy)}`;
  const worse = new Set<string>();
  for (const same of Map.groupBy(copies, (copy) => `${keyOf(copy)} ${copy.opening}`).values()) {
    const [, ...others] = same.sort(bestFirst);
    for (const copy of others) worse.add(nameOf(copy, copy.machine));
  }
  return (copy, machine) => !worse.has(nameOf(copy, machine));
}

/**
 * Joins the lists, with each session once. The `doubtful` sessions are compared even if only one
 * list has them, since they may have a better copy that no list shows.
 */
export async function eachSessionOnce<T extends CopyKey>(
  round: Round,
  lists: readonly T[][],
  doubtful: readonly T[] = [],
): Promise<T[]> {
  const isBest = await compareCopies(round, [...inSeveral(lists), ...doubtful]);
  return lists.flatMap((list, machine) => list.filter((session) => isBest(session, machine)));
}
