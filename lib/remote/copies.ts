/** Tells a session that several machines have from sessions that only share an id. */
import { hashText } from "../base/hash.ts";
import { compareTimes } from "../base/time.ts";
import { overviews } from "../overview/overview.ts";
import { findEntries } from "../store/catalog.ts";
import { logsOf } from "../store/entry.ts";
import type { Store } from "../store/store.ts";
import type { ItemOf } from "./calls.ts";
import type { Round } from "./round.ts";

type Copy = ItemOf<"copies">;
export type SessionKey = Pick<Copy, "source" | "id">;

/** Whether a machine's copy is the one to show. Machine 0 is this one. */
export type IsBest = (session: SessionKey, machine: number) => boolean;

export function keyOf({ source, id }: SessionKey): string {
  return `${source}:${id}`;
}

/** What this machine has of these sessions. */
export async function copiesIn(store: Store, sessions: readonly SessionKey[]): Promise<Copy[]> {
  const wanted = new Set(sessions.map(keyOf));
  const entries = (await findEntries(store))
    .filter((entry) => !entry.shadowed && wanted.has(keyOf(entry)));
  const copies: Copy[] = [];
  for (const { entry, alive, updated } of await overviews(store, entries, { quiet: true })) {
    const first = await logsOf(entry)[0].opening().catch(() => undefined);
    const opening = hashText(first?.record ?? "").toString(16);
    const original = !entry.machine && !entry.archived;
    const { id, source } = entry;
    copies.push({ id, source, opening, alive: alive === true, updated, original });
  }
  return copies;
}

/** The sessions that are in more than one of the lists. */
export function inSeveral<T extends SessionKey>(lists: readonly (readonly T[])[]): T[] {
  const firstList = new Map<string, number>();
  return lists.flatMap((list, at) =>
    list.filter((session) => {
      if (!firstList.has(keyOf(session))) firstList.set(keyOf(session), at);
      return firstList.get(keyOf(session)) !== at;
    })
  );
}

/** The best copy has the live agent, or else went on longest, or else can take a reply. */
function bestFirst(a: Copy, b: Copy): number {
  // If both are alive, both see the same process and the same file.
  if (a.alive || b.alive) return +b.alive - +a.alive;
  return compareTimes(b.updated, a.updated) || +b.original - +a.original;
}

/** Sessions are copies of each other if they share their id and their first record. */
export async function compareCopies(round: Round, among: readonly SessionKey[]): Promise<IsBest> {
  if (among.length === 0) return () => true;
  const sessions = among.map(({ source, id }) => ({ source, id }));
  const lists = await round.ask(
    () => copiesIn(round.store, sessions),
    (machine, signal) => machine.all("copies", { sessions }, { signal }),
  );
  const copies = lists.flatMap((list, machine) => list.map((copy) => ({ ...copy, machine })));
  const worse = new Set<string>();
  for (const same of Map.groupBy(copies, (copy) => `${keyOf(copy)} ${copy.opening}`).values()) {
    same.sort(bestFirst);
    for (const copy of same.slice(1)) worse.add(`${copy.machine} ${keyOf(copy)}`);
  }
  return (session, machine) => !worse.has(`${machine} ${keyOf(session)}`);
}

/** The lists as one, with each session once. The `doubtful` may have a better copy that is in none. */
export async function eachSessionOnce<T extends SessionKey>(
  round: Round,
  lists: readonly T[][],
  doubtful: readonly T[] = [],
): Promise<T[]> {
  const isBest = await compareCopies(round, [...inSeveral(lists), ...doubtful]);
  return lists.flatMap((list, machine) => list.filter((session) => isBest(session, machine)));
}

/** Knows lines and hits by their content, so that what only one copy of a session has is kept. */
export class Repeats {
  readonly #counts = new Map<string, number[]>();

  constructor(readonly memory = Infinity) {}

  /** Whether a machine has now given this more often than any other has. */
  isNew(content: readonly unknown[], machine: number): boolean {
    const key = JSON.stringify(content);
    const counts = this.#counts.get(key) ?? [];
    const most = Math.max(0, ...Object.values(counts));
    counts[machine] = (counts[machine] ?? 0) + 1;
    this.#counts.set(key, counts);
    if (this.#counts.size > this.memory) this.#counts.delete(this.#counts.keys().next().value!);
    return counts[machine] > most;
  }
}
