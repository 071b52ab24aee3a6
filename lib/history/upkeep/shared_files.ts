/** The files that lie apart from the sessions that use them, such as Claude Code's plans. */
import { SUMMARY } from "../../progress/summary.ts";
import type { Entry } from "../../store/entry.ts";
import { foldAll, ON_THE_SIDE } from "../../store/fold.ts";
import type { Place } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";

/** An archived version of a shared file, and the sessions that use it. */
interface SharedCopy {
  path: string;
  users: Entry[];
}

/** The shared files in the archives among `places`, each with its users among `entries`. */
export async function sharedCopies(
  store: Store,
  places: readonly Place[],
  entries: readonly Entry[],
): Promise<SharedCopy[]> {
  const copies = places.filter(({ archived }) => archived)
    .flatMap(({ source, root }) => source.sharedFiles?.under(root) ?? []);
  if (copies.length === 0) return [];
  // A log that cannot be read has no use for a file either.
  const logs = entries.flatMap(({ log }) => log ?? []);
  const readings = await foldAll(store, SUMMARY, logs, ON_THE_SIDE);
  const uses = entries.flatMap((entry) => {
    const reading = entry.log && readings.get(entry.log);
    const names = reading && entry.log!.source.sharedFiles?.usedBy(reading.cursor);
    return (names ?? []).map((name) => ({ name, entry }));
  });
  const byName = Map.groupBy(uses, ({ name }) => name);
  return copies.map(({ name, path }) => ({
    path,
    users: byName.get(name)?.map(({ entry }) => entry) ?? [],
  }));
}
