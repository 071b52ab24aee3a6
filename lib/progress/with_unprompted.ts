/** Adds the agents that have no log yet to the sessions that were read from logs. */
import { Pacer } from "../base/pacer.ts";
import { keyOf, scopedKeyOf } from "../store/entry.ts";
import type { Store } from "../store/store.ts";
import { type Overview, overviews } from "./overview.ts";
import { findUnprompted } from "./presence/unprompted.ts";

/** `since` is the time from which a list of processes will do. */
export async function withUnprompted(
  store: Store,
  logged: Overview[],
  since: number,
): Promise<Overview[]> {
  const entries = await findUnprompted(store, logged, since);
  if (entries.length === 0) return logged;
  const found = await overviews(store, entries, { warnings: "none", saveCache: false, beside: [] });
  // One that has asked a question through logbook is listed already, but with no process.
  const keys = new Set(entries.map(keyOf));
  return logged.filter(({ entry }) => entry.machine || !keys.has(scopedKeyOf(entry))).concat(found);
}

interface Update {
  all: Overview[];
  hasChanged: boolean;
}

/** Keeps looking for such agents, since some start and quit without touching a file. */
export class LiveUnprompted {
  readonly #looks = new Pacer({ minMs: 1000, ratio: 100, maxMs: 10_000 });
  #lookedAt = 0;
  #all: Overview[] = [];
  #found = "";

  constructor(readonly store: Store) {}

  async addTo({ all, hasChanged }: Update): Promise<Update> {
    const isDue = this.#looks.restMs === 0;
    // A session that has changed can take the place of such an agent, but cannot add one.
    if (!isDue && !this.#found) return { all, hasChanged };
    if (!isDue && !hasChanged) return { all: this.#all, hasChanged };
    const end = isDue ? this.#looks.begin() : undefined;
    if (isDue) this.#lookedAt = Date.now();
    this.#all = await withUnprompted(this.store, all, this.#lookedAt);
    end?.();
    const before = this.#found;
    this.#found = this.#all.filter(({ entry }) => entry.unprompted)
      .map(({ entry, presence, phase }) => `${keyOf(entry)} ${presence.kind} ${phase}`).join();
    return { all: this.#all, hasChanged: hasChanged || this.#found !== before };
  }
}
