/** The part of a sweep that judges the archived files that are in no session's own folder. */
import { basename, relative } from "@std/path";
import { isTemporary } from "../../base/disk/write.ts";
import { upward } from "../../base/host.ts";
import { fs } from "../../base/platform/mod.ts";
import { writtenAt } from "../../plans/files.ts";
import type { Entry } from "../../store/entry.ts";
import type { Place } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import { withArchiveLock } from "./archive.ts";
import { removeCopies, sharedCopies, type Survey } from "./copies.ts";
import { CHANGED, GONE, judgeAge, type Judgement, SYMLINK } from "./policy.ts";
import { bytesAt, passesSymlink } from "./protection.ts";
import { isStrayInArchive } from "./strays.ts";

interface SideFileTerms {
  /** The archives to look in. */
  archives: readonly Place[];
  /** The sessions that this sweep takes. */
  going: ReadonlySet<Entry>;
  /** The copies that `archive` would make again. */
  remade: ReadonlySet<string>;
  limit: number;
  now: number;
}

/**
 * A shared file goes with the last session that uses it. A file that has outlived its session,
 * as when the tool deleted the log first, goes by its own age.
 */
export async function judgeSideFiles(
  store: Store,
  survey: Survey,
  { archives, going, remade, limit, now }: SideFileTerms,
): Promise<Judgement[]> {
  const shared = await sharedCopies(store, archives, survey.entries);
  const usersOf = new Map(shared.map(({ path, users }) => [path, users]));
  const isClaimed = claimsOf(survey.entries);
  const judgements: Judgement[] = [];
  for (const { source, root } of archives) {
    for (const { name, path } of source.belongings(root, () => {})) {
      if (remade.has(path) || isTemporary(basename(path)) || isStrayInArchive(path)) continue;
      if (isClaimed(root, path)) continue;
      const users = source.indexes?.includes(name) ? survey.entries : usersOf.get(path) ?? [];
      if (users.some((user) => !going.has(user))) continue;
      const written = writtenAt(path);
      const { old, reason } = users.length > 0
        ? { old: true, reason: "the sessions that use it go" }
        : judgeAge("of no session, and written", written, limit, now);
      if (!old) judgements.push({ path, reason });
      else if (passesSymlink(store.dir, path)) judgements.push({ path, reason: SYMLINK });
      else {
        const run = () => withArchiveLock(store, () => removeUnused(store, path, written, users));
        judgements.push({ path, reason, removal: { bytes: bytesAt(path), run } });
      }
    }
  }
  return judgements;
}

/** Gives a test of whether a file under a root is a session's log, or lies in one's folder. */
function claimsOf(entries: readonly Entry[]): (root: string, path: string) => boolean {
  const claimed = new Set<string>();
  for (const { log, place } of entries.flatMap(({ sightings = [] }) => sightings)) {
    for (const path of log.files) claimed.add(path);
    for (const folder of log.folders()) claimed.add(relative(place.root, folder));
  }
  return (root, path) =>
    claimed.has(path) || [...upward(relative(root, path))].some((step) => claimed.has(step));
}

/** Sessions are removed first, so one that is still there was kept after all. */
function removeUnused(
  store: Store,
  path: string,
  written: number,
  users: readonly Entry[],
): string | void {
  if (!fs.exists(path)) return GONE;
  if (writtenAt(path) !== written) return CHANGED;
  if (users.some(({ log }) => log && fs.exists(log.path))) return "a session that uses it was kept";
  removeCopies(store, [path]);
}
