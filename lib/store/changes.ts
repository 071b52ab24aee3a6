import { sleep } from "../base/time.ts";
import { isReachable } from "../disk/folders.ts";
import { fs } from "../platform/mod.ts";
import type { Store } from "./store.ts";

/** Short enough that a process which dies without touching a file is noticed within a second. */
const TICK_MS = 400;
const MAX_REST_MS = 250;
/** While logs are busy, looking is kept to about a tenth of the time. */
const BUSY_RATIO = 10;

/**
 * Yields the paths that have changed: at once, then after each change, and at every tick even if
 * there are none, since events get lost and some disks have none. They come from the `only` folder,
 * or else from those of all sources.
 */
export async function* timesToLook(
  store: Store,
  signal?: AbortSignal,
  only?: string,
): AsyncGenerator<ReadonlySet<string>> {
  const folders = only ? [only] : foldersOf(store);
  const watchers = new Map<string, () => void>();
  let changed = new Set<string>();
  let hint = new AbortController();
  const wake = (): void => hint.abort();
  const note = (path: string): void => {
    changed.add(path);
    wake();
  };
  signal?.addEventListener("abort", wake);
  try {
    for (let cost = Infinity; !signal?.aborted;) {
      for (const folder of folders) watch(folder, watchers, note);
      const paths = changed;
      changed = new Set();
      hint = new AbortController();
      const start = performance.now();
      yield paths;
      // One slow look, such as the first, says little about the next.
      cost = Math.min(performance.now() - start, Number.isFinite(cost) ? 2 * cost + 1 : 0);
      const rest = paths.size > 0 ? Math.min(BUSY_RATIO * cost + 10, MAX_REST_MS) : 0;
      if (rest > 0) await sleep(rest, signal);
      await sleep(TICK_MS - rest, hint.signal);
    }
  } finally {
    signal?.removeEventListener("abort", wake);
    for (const stop of watchers.values()) stop();
  }
}

function foldersOf(store: Store): string[] {
  return store.places().flatMap(({ source, root, archived }) =>
    archived ? [] : source.folders(root)
  );
}

/** A folder that has just appeared counts as a change itself. */
function watch(
  folder: string,
  watchers: Map<string, () => void>,
  note: (path: string) => void,
): void {
  if (watchers.has(folder) || !isReachable(folder)) return;
  const forget = (): void => void watchers.delete(folder);
  const onChange = (path: string): void => {
    // A watch does not follow its folder's name to a new folder.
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
