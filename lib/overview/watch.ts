/** Keeps overviews up to date, at a cost that follows what is going on and not what is stored. */
import { DAY } from "../base/time.ts";
import { fs } from "../platform/mod.ts";
import { hasEnded } from "../platform/processes.ts";
import { findEntries } from "../store/catalog.ts";
import { timesToLook } from "../store/changes.ts";
import { type Entry, logsOf, pathOf } from "../store/entry.ts";
import type { Store } from "../store/store.ts";
import { type Overview, overviews } from "./overview.ts";

/** A scan of every source makes up for lost events. It gets this small a share of idle time. */
const IDLE_RATIO = 200;
const MAX_SCAN_PAUSE_MS = 60_000;
/** How often a session that is under way is read with no sign that it has changed. */
const RECHECK_MS = 4000;
/** With fewer sessions than this to leave out, a first look at the recent ones gains nothing. */
const MANY = 200;

export interface WatchOptions {
  signal?: AbortSignal;
  /** The sessions to read. By default, all. */
  find?: () => Promise<Entry[]>;
  /** If there is much to read, begins with a partial look at the logs written in the last day. */
  recentFirst?: boolean;
}

export interface Look {
  all: Overview[];
  hasChanged: boolean;
  isPartial?: boolean;
}

/** Yields at every change, and at every tick in between. It says nothing of damage. */
export async function* watchOverviews(
  store: Store,
  { signal, find = () => findEntries(store), recentFirst }: WatchOptions,
): AsyncGenerator<Look> {
  const read = (
    entries: readonly Entry[],
    dry = true,
    beside: Overview[] = [],
  ): Promise<Overview[]> =>
    overviews(store, entries, { quiet: true, shareTime: true, dry, beside });
  let known: Known | undefined;
  let nextScan = 0;
  let cost = Infinity;
  for await (const paths of timesToLook(store, signal)) {
    const suspects = performance.now() < nextScan ? await known?.suspects(paths) : undefined;
    if (suspects?.length === 0) {
      yield { all: known!.all, hasChanged: false };
      continue;
    }
    const outcome = suspects
      ? known!.update(suspects, await read(suspects, true, known!.all))
      : "unsure";
    if (outcome !== "unsure") {
      yield { all: known!.all, hasChanged: outcome === "changed" };
      continue;
    }

    const start = performance.now();
    const entries = await find();
    if (!known && recentFirst && entries.length > MANY) {
      const recent = entries.filter((entry) => wasWrittenSince(entry, store.now() - DAY));
      yield { all: await read(recent), hasChanged: true, isPartial: true };
    }
    known = new Known(await read(entries, !!known));
    // One slow scan, such as the first, says little about the next.
    cost = Math.min(performance.now() - start, Number.isFinite(cost) ? 4 * cost : 50);
    nextScan = performance.now() + Math.min(IDLE_RATIO * cost, MAX_SCAN_PAUSE_MS);
    yield { all: known.all, hasChanged: true };
  }
}

/** The sessions as the last scan found them, and as they have gone on since. */
class Known {
  readonly #sessions = new Map<Entry, { overview: Overview; progress: string }>();
  readonly #byFile = new Map<string, Entry[]>();
  /** Those that can change with no event: a process dies, a plan is edited, or time passes. */
  readonly #unsettled = new Set<Entry>();
  #nextRecheck = performance.now() + RECHECK_MS;

  constructor(public all: Overview[]) {
    for (const overview of all) {
      this.#keep(overview);
      for (const file of logsOf(overview.entry).flatMap(({ files }) => files)) {
        this.#byFile.set(file, [...this.#byFile.get(file) ?? [], overview.entry]);
      }
    }
  }

  /** The sessions to read again, or nothing if a path belongs to none of them. */
  async suspects(paths: ReadonlySet<string>): Promise<Entry[] | undefined> {
    const isDue = performance.now() >= this.#nextRecheck;
    if (isDue) this.#nextRecheck = performance.now() + RECHECK_MS;
    const suspects = new Set<Entry>();
    for (const entry of this.#unsettled) {
      if (isDue || await mayHaveDied(this.#sessions.get(entry)!.overview)) suspects.add(entry);
    }
    for (const path of paths) {
      const entries = this.#byFile.get(path);
      // A session whose process was gone may have a new one, which only a scan finds.
      if (
        !entries || entries.some((entry) => this.#sessions.get(entry)!.overview.alive === false)
      ) {
        return undefined;
      }
      for (const entry of entries) suspects.add(entry);
    }
    return [...suspects];
  }

  /** A new phase is `unsure`, since it also depends on what a tool keeps beside its logs. */
  update(suspects: readonly Entry[], fresh: readonly Overview[]): "same" | "changed" | "unsure" {
    if (fresh.length < suspects.length) return "unsure";
    let hasChanged = false;
    for (const now of fresh) {
      const { overview, progress } = this.#sessions.get(now.entry)!;
      if (now.phase !== overview.phase || now.alive !== overview.alive) return "unsure";
      hasChanged ||= progress !== progressOf(now);
      this.#keep(now);
    }
    if (!hasChanged) return "same";
    this.all = Array.from(this.#sessions.values(), ({ overview }) => overview);
    return "changed";
  }

  #keep(overview: Overview): void {
    const { entry, alive, needs, phase, stale } = overview;
    this.#sessions.set(entry, { overview, progress: progressOf(overview) });
    if (alive || needs.length > 0 || (phase === "running" && !stale)) this.#unsettled.add(entry);
    else this.#unsettled.delete(entry);
  }
}

async function mayHaveDied({ alive, process }: Overview): Promise<boolean> {
  return alive === true && (!process || await hasEnded(process.pid));
}

/** A text, because the next reading changes a summary in place. */
function progressOf(
  { summary, journal, updated, stale, needs, damage, process }: Overview,
): string {
  const open = needs.map(({ since, text }) => since + text);
  return [summary.events, journal?.events, updated, stale, damage.length, process?.pid, open]
    .join();
}

function wasWrittenSince(entry: Entry, time: number): boolean {
  try {
    return !!entry.companion || fs.stat(pathOf(entry)).modified >= time;
  } catch {
    return false; // The whole look says what is wrong with it.
  }
}
