/** Keeps overviews up to date, at a cost that follows what is going on and not what is stored. */
import { hashStamp, stampIfReadable } from "../base/disk/read.ts";
import { Pacer } from "../base/pacer.ts";
import { hasEnded } from "../base/platform/processes.ts";
import { DAY } from "../base/time.ts";
import { findEntries } from "../store/catalog.ts";
import { timesToLook } from "../store/changes.ts";
import { type Entry, logsOf, wasWrittenSince } from "../store/entry.ts";
import type { Store } from "../store/store.ts";
import { type Overview, type OverviewOptions, overviews } from "./overview.ts";
import { aliveBy } from "./presence/presence.ts";

/** A full scan makes up for lost file events, and for disks that raise none, such as NFS. */
const SCAN_PACE = { minMs: 1000, ratio: 200, maxMs: 120_000 };
/** What a scan that finds nothing new is expected to take, until one has been timed. */
const LEAST_SCAN_MS = 50;
const SCAN_MS_PER_SESSION = 0.05;
/** How often a session that is under way is read with no sign that it has changed. */
const RECHECK_MS = 4000;
/** With no more sessions than this, reading the recent ones first gains nothing. */
const MANY = 200;
const IN_BACKGROUND = { warnings: "unreadable", shareTime: true, saveCache: false } as const;

interface WatchOptions {
  signal?: AbortSignal;
  /** The sessions to read. By default, all. */
  find?: () => Promise<Entry[]>;
  /** If there is much to read, begins with only the logs written in the last day. */
  recentFirst?: boolean;
}

interface WatchUpdate {
  all: Overview[];
  hasChanged: boolean;
  /** Only the recently written logs have been read yet. */
  isPartial?: boolean;
}

/** Yields at every change, and at every tick in between. It says nothing of damage. */
export async function* watchOverviews(
  store: Store,
  { signal, find = () => findEntries(store), recentFirst }: WatchOptions,
): AsyncGenerator<WatchUpdate> {
  const read = (entries: readonly Entry[], more?: OverviewOptions): Promise<Overview[]> =>
    overviews(store, entries, { ...IN_BACKGROUND, beside: [], ...more });
  let watched: WatchedSessions | undefined;
  const scans = new Pacer(SCAN_PACE);
  for await (const paths of timesToLook(store, signal)) {
    if (watched && scans.restMs > 0) {
      const beside = watched.all;
      const outcome = await watched.catchUp(paths, (entries) => read(entries, { beside }));
      if (outcome !== "needs_scan") {
        yield { all: watched.all, hasChanged: outcome === "changed" };
        continue;
      }
    }

    const endScan = scans.begin();
    const entries = await find();
    const isFirstScan = !watched;
    if (isFirstScan && recentFirst && entries.length > MANY) {
      const recent = entries.filter((entry) => wasWrittenSince(entry, store.now() - DAY));
      yield { all: await read(recent), hasChanged: true, isPartial: true };
    }
    // Only the first scan is saved in the cache.
    watched = new WatchedSessions(await read(entries, { saveCache: isFirstScan }));
    endScan(Math.max(LEAST_SCAN_MS, SCAN_MS_PER_SESSION * entries.length));
    yield { all: watched.all, hasChanged: true };
  }
}

/** The sessions as the last scan found them, and as they have gone on since. */
class WatchedSessions {
  readonly #sessions = new Map<Entry, { overview: Overview; fingerprint: string }>();
  readonly #byFile = new Map<string, Entry[]>();
  /** Those that can change with no event: a process dies, a plan is edited, or time passes. */
  readonly #unsettled = new Set<Entry>();
  readonly #versions = new Map<Entry, number>();
  readonly #rechecks = new Pacer({ minMs: RECHECK_MS });

  constructor(public all: Overview[]) {
    this.#rechecks.take();
    for (const overview of all) {
      this.#keep(overview);
      for (const file of logsOf(overview.entry).flatMap(({ files }) => files)) {
        this.#byFile.set(file, [...this.#byFile.get(file) ?? [], overview.entry]);
      }
    }
  }

  /** Reads again the sessions that may have changed. `paths` are the files that did. */
  async catchUp(
    paths: ReadonlySet<string>,
    read: (entries: Entry[]) => Promise<Overview[]>,
  ): Promise<"same" | "changed" | "needs_scan"> {
    const entries = await this.#entriesToReread(paths);
    if (!entries) return "needs_scan";
    if (entries.length === 0) return "same";
    const fresh = await read(entries);
    if (fresh.length < entries.length) return "needs_scan";
    let hasChanged = false;
    for (const now of fresh) {
      const { overview, fingerprint } = this.#sessions.get(now.entry)!;
      // A phase also depends on the files that a tool keeps beside its logs, which a scan reads.
      if (now.phase !== overview.phase || now.presence.kind !== overview.presence.kind) {
        return "needs_scan";
      }
      hasChanged ||= fingerprint !== fingerprintOf(now);
      this.#keep(now);
    }
    if (!hasChanged) return "same";
    this.all = Array.from(this.#sessions.values(), ({ overview }) => overview);
    return "changed";
  }

  /** Gives nothing if only a scan can tell what has changed. */
  async #entriesToReread(paths: ReadonlySet<string>): Promise<Entry[] | undefined> {
    const isDue = this.#rechecks.take();
    const overviewOf = (entry: Entry): Overview => this.#sessions.get(entry)!.overview;
    const toReread = new Set<Entry>();
    for (const entry of this.#unsettled) {
      const hasGrown = this.#hasGrown(entry);
      if (isDue || hasGrown || await mayHaveDied(overviewOf(entry))) toReread.add(entry);
    }
    for (const path of paths) {
      const entries = this.#byFile.get(path);
      if (!entries) return undefined;
      // A session whose process was gone may have a new one, which only a scan finds.
      if (entries.some((entry) => aliveBy(overviewOf(entry).presence) === false)) return undefined;
      for (const entry of entries) toReread.add(entry);
    }
    return [...toReread];
  }

  /** Some appends raise no event, such as Codex's on macOS, so the few live logs are asked too. */
  #hasGrown(entry: Entry): boolean {
    const before = this.#versions.get(entry);
    const files = logsOf(entry).flatMap(({ files }) => files);
    this.#versions.set(entry, files.map(stampIfReadable).reduce(hashStamp, 0));
    return this.#versions.get(entry) !== before;
  }

  #keep(overview: Overview): void {
    const { entry, presence, needs, phase, stale } = overview;
    this.#sessions.set(entry, { overview, fingerprint: fingerprintOf(overview) });
    const isRunning = phase === "running" && !stale;
    const mayRun = aliveBy(presence) || presence.kind === "in_doubt";
    if (mayRun || needs.length > 0 || isRunning) this.#unsettled.add(entry);
    else this.#unsettled.delete(entry);
  }
}

async function mayHaveDied({ presence }: Overview): Promise<boolean> {
  return !!aliveBy(presence) && (!presence.process || await hasEnded(presence.process.pid));
}

/** Changes when the session does. Overviews cannot be compared, since they share their summaries. */
function fingerprintOf(
  { summary, journal, updated, stale, needs, damage, presence: { process } }: Overview,
): string {
  const open = needs.map(({ id, since, text }) => id + since + text);
  return [summary.events, journal?.events, updated, stale, damage.length, process?.pid, open]
    .join();
}
