/** The part of a sweep that judges plan files. */
import { basename } from "@std/path";
import { plainName } from "../../base/disk/file_names.ts";
import { modifiedAt } from "../../base/disk/read.ts";
import { removeDurably, removeFile } from "../../base/disk/write.ts";
import { isId } from "../../base/ids.ts";
import { fs } from "../../base/platform/mod.ts";
import { formatUtc } from "../../base/time.ts";
import { catchUp } from "../../plans/current.ts";
import { writtenAt } from "../../plans/files.ts";
import { PLAN } from "../../plans/plan_fold.ts";
import { locate } from "../../sessions/locate.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { Store } from "../../store/store.ts";
import { entriesFor, type Owner, ownersOf, rereadOwner } from "./owners.ts";
import { CHANGED, GONE, judgeAge, type Judgement, type Policy } from "./policy.ts";
import { bytesAt } from "./protection.ts";
import { isStrayPlan } from "./strays.ts";

export function isOldPlan(path: string, { plansMs, now }: Policy): boolean {
  return writtenAt(path) < now - plansMs;
}

/** The sessions of other tools for which these plans were written by hand, with no log made yet. */
export async function ownersWithoutLog(store: Store, plans: readonly string[]): Promise<Owner[]> {
  const ids = plans.filter((path) => !isStrayPlan(path)).map(planNameOf).filter(isId);
  const possible = ids.flatMap((id) => SOURCES.map(({ kind }) => ({ about: kind, id })));
  const found = (await entriesFor(store, possible))
    .filter(({ log, companion }) => log && companion && !fs.exists(companion.path));
  return await ownersOf(store, found);
}

/**
 * Judges one plan file, whose session may be missing. It stays for as long as that session is in
 * use, and its text outlives it in the log.
 */
export function judgePlan(
  store: Store,
  path: string,
  owner: Owner | undefined,
  { plansMs, now }: Policy,
): Judgement {
  const written = writtenAt(path);
  const { old, reason } = judgeAge("written", written, plansMs, now);
  if (!old) return { path, reason };
  if (owner?.spared) {
    return { path, reason: `its session is ${owner.spared}`, failed: owner.failed };
  }
  if (isStrayPlan(path) || (!owner && !isId(planNameOf(path)))) {
    return { path, reason: "not named for a session" };
  }
  const activity = owner && judgeAge("its session was last active", owner.updated, plansMs, now);
  if (activity && !activity.old) return { path, reason: activity.reason };

  const run = () => removeUnchanged(store, path, owner, written);
  return { path, reason, removal: { bytes: bytesAt(path), run } };
}

/** Logs the plan's text and then removes its file. Gives a reason if it is kept after all. */
async function removeUnchanged(
  store: Store,
  path: string,
  owner: Owner | undefined,
  written: number,
): Promise<string | void> {
  const handle = owner?.handle ?? await locate(store, planNameOf(path), "whole", true);
  const { journal } = handle;
  const hadLog = !!owner?.overview?.journal;
  return await journal.locked(async () => {
    if (Number.isNaN(writtenAt(path))) return GONE;
    if (writtenAt(path) !== written || journal.exists() !== hadLog) return CHANGED;
    if (owner) {
      const { spared, updated } = await rereadOwner(owner);
      if (spared) return `its session is ${spared}`;
      if (updated !== owner.updated) return CHANGED;
    }
    if (!hadLog && fs.lstat(path).isSymlink) {
      removeFile(store.disk, path); // The text stays where the link led.
      return;
    }
    if (!hadLog) await journal.create({ time: formatUtc(written) });
    const lastWritten = new Date(hadLog ? modifiedAt(journal.path) : written);
    const writer = journal.writer()!;
    try {
      const plan = await catchUp(handle, writer, false);
      if (plan.path !== path) return "its session has another plan";
      const revision = plan.revisions.at(-1)?.revision;
      // This write also syncs the text, which a killed writer may have left unsynced.
      if (revision) writer.write([{ type: "plan_swept", revision }]);
    } finally {
      // A sweep's own writes are no sign of life.
      store.disk.setModified(journal.path, lastWritten);
    }
    removeDurably(store.disk, path);
  }, { views: [PLAN] });
}

/** The name of a plan file without `.md`, and without what was escaped for Windows. */
export function planNameOf(path: string): string {
  return basename(plainName(basename(path)), ".md");
}
