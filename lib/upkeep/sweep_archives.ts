import { SEPARATOR } from "@std/path";
import { findEntries } from "../catalog/entries.ts";
import { foldAll } from "../catalog/fold.ts";
import { isCurrent } from "../catalog/reading.ts";
import type { Place, Store } from "../catalog/store.ts";
import { entriesOf } from "../disk/folders.ts";
import { removeFile } from "../disk/write.ts";
import { overviews } from "../progress/overview.ts";
import { SUMMARY } from "../progress/summary.ts";
import { REPLACED, withArchiveLock } from "./archive.ts";
import { CHANGED, GONE, judgeAge, type Policy, SYMLINK, type Verdict } from "./policy.ts";
import { bytesAt, passesSymlink, protectionOf } from "./protection.ts";
import { pathsOfCopy } from "./remove.ts";

/** Judges the archived sessions of one source, each by the last event in its copy. */
export async function judgeArchive(
  store: Store,
  { source, root }: Place,
  policy: Policy,
): Promise<Verdict[]> {
  if (entriesOf(root).length === 0) return [];
  if (policy.archivesMs === undefined) {
    return [{ path: root, reason: "archived copies go only with --archives" }];
  }
  const copies = await source.discover(root, () => {});
  const options = { dry: true, quiet: true, onFailure() {} };
  const readings = await foldAll(store, SUMMARY, copies, options);
  const ids = new Set(copies.map(({ id }) => id));
  const entries = (await findEntries(store, source.kind, () => {})).filter(({ id }) => ids.has(id));
  const sessions = new Map(
    (await overviews(store, entries, options)).map((one) => [one.entry.id, one]),
  );

  const judged = copies.map((found) => {
    const [reading, session] = [readings.get(found), sessions.get(found.id)];
    const paths = pathsOfCopy(found, root);
    // A copy never ends its turn, so only a log that is still in its place can be running.
    const isLive = !session?.entry.archived || session.details.pinned || session.needs.length > 0;
    const spared = paths.some((path) => passesSymlink(store.dir, path))
      ? SYMLINK
      : session && isLive && protectionOf(session);
    const updated = reading && session ? Date.parse(session.updated) : NaN;
    const age = spared
      ? { old: false, reason: spared }
      : judgeAge("last active", updated, policy.archivesMs!, policy.now);
    return { found, reading, paths, ...age };
  });
  // A fork's past is in its parent's file, and a subagent's log is in its parent's folder.
  const needed = judged.flatMap(({ old, found, reading }) =>
    old ? [] : reading?.files.map(({ path }) => path) ?? found.files
  );
  const verdicts = judged.map(({ found, reading, paths, old, reason }): Verdict => {
    const path = found.files.at(-1)!;
    if (!old) return { path, reason };
    if (
      paths.some((own) => needed.some((file) => file === own || file.startsWith(own + SEPARATOR)))
    ) {
      return { path, reason: "a session that is kept needs its files" };
    }
    const stamps = {
      ...reading!,
      heldBack: undefined,
      partial: false,
      files: reading!.files.slice(-found.files.length),
    };
    const run = (): Promise<string | void> =>
      withArchiveLock(store, () => {
        if (bytesAt(path) === 0) return GONE;
        if (!isCurrent(stamps, found)) return CHANGED;
        for (const own of paths) removeFile(store.disk, own);
      });
    const folders = paths.filter((own) => !found.files.includes(own));
    const loose = found.files.filter((file) =>
      !folders.some((folder) => file.startsWith(folder + SEPARATOR))
    );
    return {
      path,
      reason,
      removal: { bytes: [...loose, ...folders].reduce((sum, own) => sum + bytesAt(own), 0), run },
    };
  });
  const replaced = store.path("archive", source.kind, REPLACED);
  if (entriesOf(replaced).length > 0) {
    verdicts.push({ path: replaced, reason: "replaced copies are only ever removed by hand" });
  }
  // Subagents go before the folder that holds them.
  return verdicts.sort((a, b) => b.path.length - a.path.length);
}
