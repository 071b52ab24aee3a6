/** Finds the edits that were made to a file while it had another name. Its content decides. */
import { join } from "@std/path";
import { fs } from "../../base/platform/mod.ts";
import { isFile } from "../../base/platform/peek.ts";
import { repoPathFinder } from "../../base/repo.ts";
import type { Store } from "../../store/store.ts";
import { type Author, endsOf, type FoundEdit, foundEdit } from "./edits.ts";

/** Fewer lines than this are shared by files that have nothing to do with each other. */
const MIN_SHARED = 5;

/**
 * The edits of files that are gone, and that had half of the `wanted` lines of a path. For a file
 * of this very repository, it is enough that half of the lines written to it are wanted.
 */
export function editsBeforeMove(
  store: Store,
  authors: readonly Author[],
  root: string,
  wanted: ReadonlyMap<string, Set<number>>,
): Map<string, FoundEdit[]> {
  const pathOf = new Map<number, string>();
  for (const [path, lines] of wanted) {
    if (lines.size < MIN_SHARED) continue;
    for (const line of lines) pathOf.set(line, path);
  }
  const found = new Map<string, FoundEdit[]>();
  if (pathOf.size === 0) return found;
  const all = authors.flatMap((author) => author.written.edits.map((act) => ({ author, act })));
  const inRepo = repoPathFinder(store);
  for (const [logged, acts] of Map.groupBy(all, ({ act }) => act.path)) {
    const shared = new Set<number>();
    for (const { author: { written: { rows } }, act: { start, end } } of acts) {
      for (let at = start; at < end; at++) if (pathOf.has(rows[at])) shared.add(rows[at]);
    }
    if (shared.size < MIN_SHARED) continue;
    // What is still there was copied, not moved.
    if (fs.exists(logged) || endsOf(logged).some((end) => isFile(join(root, end)))) continue;
    const edits = acts.map(({ author, act }) => foundEdit(author, act, false));
    const written = new Set(edits.flatMap(({ lines }) => [...lines].filter((line) => line > 0)));
    const enough = inRepo(logged)?.root === root ? written.size : Infinity;
    for (const [path, { length }] of Map.groupBy(shared, (line) => pathOf.get(line)!)) {
      if (length < Math.max(MIN_SHARED, Math.min(wanted.get(path)!.size, enough) / 2)) continue;
      found.set(path, [...found.get(path) ?? [], ...edits]);
    }
  }
  return found;
}
