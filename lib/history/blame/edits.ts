/** Finds the sessions' edits of some files, in whichever clone or worktree they were made. */
import { join } from "@std/path";
import { isWindowsPath } from "../../base/logged_path.ts";
import { memoized } from "../../base/memoized.ts";
import { fs } from "../../base/platform/mod.ts";
import { linkFollower, repoPathFinder } from "../../base/repo.ts";
import { compare } from "../../base/text.ts";
import type { Act, Edit, Written } from "../../progress/written/written.ts";
import type { Entry } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";

export type Author = { entry: Entry; written: Written };

/** What a call is credited with. */
export type Credit = { author: Author; act: Act; lines: number };

export interface FoundEdit {
  author: Author;
  act: Edit;
  lines: Set<number>;
  /** It was made in this very repository. Any other may be a clone, or have a file of that name. */
  isHere: boolean;
}

/** The edits of each path. `paths` are from the top of the repository at `root`. */
export function editsOf(
  store: Store,
  authors: readonly Author[],
  root: string,
  paths: Iterable<string>,
): Map<string, FoundEdit[]> {
  const found = new Map([...paths].map((path): [string, FoundEdit[]] => [path, []]));
  const inRepo = repoPathFinder(store);
  const follow = linkFollower();
  const match = memoized((logged: string): { path?: string; isHere?: boolean } => {
    const path = endsOf(logged).find((end) => found.has(end));
    if (path === undefined) return {};
    const place = inRepo(logged);
    if (!place) return { path, isHere: follow(logged) === follow(join(root, path)) };
    // A folder that is gone may have been a worktree, so only a file that exists is surely another.
    if (place.path !== path && place.root === root && fs.exists(logged)) return {};
    return { path, isHere: place.root === root && place.path === path };
  });
  for (const author of authors) {
    for (const act of author.written.edits) {
      const { path, isHere } = match(act.path);
      if (path === undefined) continue;
      found.get(path)!.push(foundEdit(author, act, !!isHere && !author.entry.machine));
    }
  }
  return found;
}

export function foundEdit(author: Author, act: Edit, isHere: boolean): FoundEdit {
  return { author, act, lines: new Set(author.written.rows.slice(act.start, act.end)), isHere };
}

/** What the path could be from the top of a working tree, longest first. */
export function endsOf(logged: string): string[] {
  const names = logged.split(isWindowsPath(logged) ? "\\" : "/");
  return names.map((_, at) => names.slice(at).join("/"));
}

export function oldestFirst(a: FoundEdit, b: FoundEdit): number {
  return a.act.time - b.act.time || compare(b.author.entry.id, a.author.entry.id);
}

/** A credit for each edit, given the edit that wrote each line. */
export function creditsFor(writers: readonly FoundEdit[]): Credit[] {
  return [...Map.groupBy(writers, (edit) => edit)]
    .map(([{ author, act }, { length }]) => ({ author, act, lines: length }));
}
