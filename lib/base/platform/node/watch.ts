import { type FSWatcher, lstatSync, readdirSync, watch as watchFolder } from "node:fs";
import { join } from "@std/path";

// On Linux, Node's recursive watch takes an inotify watch for each file. One a folder is enough.
const recursive = globalThis.process.platform !== "linux";

export function watch(
  root: string,
  onChange: (path: string) => void,
  onFailure: () => void,
): () => void {
  const watchers = new Map<string, FSWatcher>();

  function stop(): void {
    for (const watcher of watchers.values()) watcher.close();
    watchers.clear();
  }

  function fail(): void {
    stop();
    onFailure();
  }

  function add(folder: string): void {
    const watcher = watchFolder(folder, { recursive }, (kind, name) => {
      if (!recursive && kind === "rename" && name) renew(join(folder, name));
      onChange(join(folder, name ?? ""));
    });
    watchers.set(folder, watcher.on("error", fail));
    if (recursive) return;
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (entry.isDirectory()) renew(join(folder, entry.name));
    }
  }

  /** Starts or ends the watch of a path that has appeared or gone. */
  function renew(path: string): void {
    watchers.get(path)?.close();
    watchers.delete(path);
    try {
      if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) add(path);
    } catch {
      // It is gone again, or the system has no watches left. The caller also polls.
    }
  }

  try {
    add(root);
  } catch (error) {
    stop();
    throw error;
  }
  return stop;
}
