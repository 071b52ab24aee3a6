/** Tells watchers when to read the logs again. */
import { isReachable } from "../base/disk/folders.ts";
import { fs } from "../base/platform/mod.ts";
import { sleep } from "../base/time.ts";
import type { Store } from "./store.ts";

/** Short enough that a process which dies without touching a file is noticed within a second. */
const TICK_MS = 400;
/** While logs keep changing, a watcher rests this many times as long as it last took to read. */
const REST_RATIO = 10;
const MIN_REST_MS = 10;
const MAX_REST_MS = 250;

/**
 * Yields the paths that have changed: at once, then after each change, and at every tick even if
 * there are none, since the system can lose notices and some disks give none. It watches the `only`
 * folder, or else the folders of all sources.
 */
export async function* timesToLook(
  store: Store,
  signal?: AbortSignal,
  only?: string,
): AsyncGenerator<ReadonlySet<string>> {
  const folders = only ? [only] : foldersOf(store);
  const watchers = new Map<string, () => void>();
  let changed = new Set<string>();
  let wakeUp = new AbortController();
  const wake = (): void => wakeUp.abort();
  const note = (path: string): void => {
    changed.add(path);
    wake();
  };
  signal?.addEventListener("abort", wake);
  try {
    let readingMs: number | undefined;
    while (!signal?.aborted) {
      for (const folder of folders) watch(folder, watchers, note);
      const paths = changed;
      changed = new Set();
      wakeUp = new AbortController();
      const start = performance.now();
      yield paths;
      // One slow reading, such as the first, says little about the next, so this at most doubles.
      const limit = readingMs === undefined ? 0 : 2 * readingMs + 1;
      readingMs = Math.min(performance.now() - start, limit);
      const busyRest = Math.min(REST_RATIO * readingMs + MIN_REST_MS, MAX_REST_MS);
      const rest = paths.size > 0 ? busyRest : 0;
      if (rest > 0) await sleep(rest, signal);
      await sleep(TICK_MS - rest, wakeUp.signal);
    }
  } finally {
    signal?.removeEventListener("abort", wake);
    for (const stop of watchers.values()) stop();
  }
}

function foldersOf(store: Store): string[] {
  const originals = store.places().filter(({ archived }) => !archived);
  return originals.flatMap(({ source, root }) => source.folders(root));
}

/** Starts to watch a folder if it is there and not watched yet. That counts as a change to it. */
function watch(
  folder: string,
  watchers: Map<string, () => void>,
  note: (path: string) => void,
): void {
  if (watchers.has(folder) || !isReachable(folder)) return;
  const forget = (): void => {
    watchers.delete(folder);
  };
  const onChange = (path: string): void => {
    // A watch stays with a folder that is removed, so a new one of that name needs a new watch.
    if (!isReachable(folder)) {
      watchers.get(folder)?.();
      forget();
    }
    note(path);
  };
  try {
    watchers.set(folder, fs.watch(folder, onChange, forget));
  } catch {
    // The system has no watches left. Trying again at every tick would cost more than polling.
    watchers.set(folder, () => {});
  }
  note(folder);
}
