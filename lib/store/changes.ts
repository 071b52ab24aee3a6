/** Tells watchers when to read the logs again. */
import { isReachable } from "../base/disk/folders.ts";
import { Pacer } from "../base/pacer.ts";
import { fs } from "../base/platform/mod.ts";
import { sleep } from "../base/time.ts";
import { SCOPES } from "./scopes.ts";
import type { Store } from "./store.ts";

/** Short enough that a process which dies without touching a file is noticed within a second. */
const TICK_MS = 400;
/** Within the folder of scopes, what changes at each request and is no log. */
const BESIDE_SESSIONS = /^[\\/][^\\/]+[\\/](?:cache|locks)(?:[\\/]|$)/;
/** While logs keep changing, a watcher rests between readings. */
const BUSY_PACE = { minMs: 10, ratio: 10, maxMs: 250 };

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
  const scopes = store.path(SCOPES);
  const note = (path: string): void => {
    if (path.startsWith(scopes) && BESIDE_SESSIONS.test(path.slice(scopes.length))) return;
    changed.add(path);
    wake();
  };
  signal?.addEventListener("abort", wake);
  try {
    const readings = new Pacer(BUSY_PACE);
    while (!signal?.aborted) {
      for (const folder of folders) watch(folder, watchers, note);
      const paths = changed;
      changed = new Set();
      wakeUp = new AbortController();
      const end = readings.begin();
      yield paths;
      end();
      const rest = paths.size > 0 ? readings.restMs : 0;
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
  const folders = originals.flatMap(({ source, root }) => source.folders(root));
  return store.readsScopes ? [...folders, store.path(SCOPES)] : folders;
}

/** Starts to watch a folder if it is there and not watched yet. That counts as a change to it. */
function watch(
  folder: string,
  watchers: Map<string, () => void>,
  note: (path: string) => void,
): void {
  if (watchers.has(folder) || !isReachable(folder)) return;
  const forget = () => watchers.delete(folder);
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
