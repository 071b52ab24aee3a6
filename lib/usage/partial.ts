import { isWithin } from "../base/host.ts";
import type { Reading } from "../folds/reading.ts";
import type { Log } from "../sources/source.ts";
import type { Entry } from "../store/entry.ts";
import { fileInTransit } from "../store/homes.ts";
import type { Store } from "../store/store.ts";

/** The `home` origins with a file that was `skipped`, is unreadable, or is still being copied. */
export function partialHomes(
  store: Store,
  skipped: readonly string[],
  entries: readonly Entry[],
  readings: ReadonlyMap<Log, Reading<unknown>>,
): string[] {
  const homes = store.homes();
  if (homes.length === 0) return [];
  const partial = new Set<string>();
  for (const { machine, log } of entries) {
    if (machine && log && !readings.has(log)) partial.add(machine);
  }
  for (const place of store.places()) {
    if (!place.theirStore || place.archived) continue;
    const path = fileInTransit(place);
    if (!path) continue;
    store.warn({
      path,
      message: `the origin ${place.origin} is still being copied, or was left so`,
    });
    partial.add(place.origin);
  }
  return homes
    .filter(({ name, home }) => partial.has(name) || skipped.some((path) => isWithin(home, path)))
    .map(({ name }) => name);
}
