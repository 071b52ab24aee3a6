/** Which files a session changed, and which sessions changed a file. */
import { basename, dirname, join, resolve } from "@std/path";
import { InputError } from "../base/errors.ts";
import { homeOf, realPath } from "../base/host.ts";
import { liesIn, pathFrom } from "../base/logged_path.ts";
import { memoized } from "../base/memoized.ts";
import type { Logged } from "../progress/overview.ts";
import { foldAll } from "../store/fold.ts";
import { LOCAL } from "../store/places.ts";
import type { Store } from "../store/store.ts";
import { CHANGED_FILES, type ChangedFiles } from "./changed_files.ts";

/**
 * The paths that a session changed, the latest first. Some are still relative after the fold, since
 * some tools record a session's directory outside its log.
 */
export function filesChanged(store: Store, overview: Logged, { files }: ChangedFiles): string[] {
  const home = overview.entry.origin === LOCAL ? homeOf(store.env) : undefined;
  const paths = files.map((path) =>
    home && path.startsWith("~/")
      ? pathFrom(home, path.slice(2))
      : pathFrom(overview.details.cwd ?? "", path)
  );
  return [...new Set(paths.reverse())];
}

/** The sessions that changed the file at `path`, or any file under it. */
export async function sessionsThatChanged(
  store: Store,
  all: Logged[],
  path: string,
): Promise<Logged[]> {
  if (typeof path !== "string" || path === "") {
    throw new InputError("Cannot tell what changed a file with no name: give its path");
  }
  const followLinks = linkFollower();
  const named = pathFrom(store.cwd, path);
  const real = followLinks(named);
  const isWanted = (file: string, { entry }: Logged): boolean =>
    liesIn(named, file) || (!entry.machine && liesIn(real, followLinks(file)));
  const logs = all.map(({ entry }) => entry.log).filter((log) => log !== undefined);
  const readings = await foldAll(store, CHANGED_FILES, logs, { warnings: "unreadable" });
  return all.filter((overview) => {
    const reading = overview.entry.log && readings.get(overview.entry.log);
    if (!reading) return false;
    return filesChanged(store, overview, reading.state).some((file) => isWanted(file, overview));
  });
}

/** Follows the symlinks in as much of a path as still exists. */
function linkFollower(): (path: string) => string {
  const follow = memoized((path: string): string => {
    if (resolve(path) !== path || dirname(path) === path) return path;
    return realPath(join(follow(dirname(path)), basename(path)));
  });
  return follow;
}
