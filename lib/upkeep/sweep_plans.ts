/** The part of a sweep that judges plan files. */
import { basename } from "@std/path";
import { isId } from "../base/ids.ts";
import { formatUtc } from "../base/time.ts";
import { plainName } from "../disk/file_names.ts";
import { modifiedAt } from "../disk/read.ts";
import { removeDurably, removeFile } from "../disk/write.ts";
import { PLAN } from "../folds/plan.ts";
import { catchUp } from "../plans/current.ts";
import { writtenAt } from "../plans/files.ts";
import { fs } from "../platform/mod.ts";
import { locate } from "../sessions/locate.ts";
import type { Store } from "../store/store.ts";
import { type Owner, rereadOwner } from "./owners.ts";
import { CHANGED, GONE, judgeAge, type Judgement, type Policy } from "./policy.ts";
import { bytesAt } from "./protection.ts";

/** Judges one plan file, whose session may be missing. Its text outlives it in the log. */
export function judgePlan(
  store: Store,
  path: string,
  owner: Owner | undefined,
  policy: Policy,
): Judgement {
  const id = planNameOf(path);
  if (owner?.spared) {
    return { path, reason: `its session is ${owner.spared}`, failed: owner.failed };
  }
  if (!owner && !isId(id)) return { path, reason: "not named for a session" };
  const written = writtenAt(path);
  const { old, reason } = judgeAge("written", written, policy.plansMs, policy.now);
  if (!old) return { path, reason };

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
  // A file with no log may have been written by hand for another tool's session.
  const handle = owner?.handle ?? await locate(store, planNameOf(path), "whole", true);
  const { journal } = handle;
  return await journal.locked(async () => {
    if (Number.isNaN(writtenAt(path))) return GONE;
    if (writtenAt(path) !== written || journal.exists() !== !!owner) return CHANGED;
    if (owner) {
      const { spared } = await rereadOwner(owner);
      if (spared) return `its session is ${spared}`;
    } else if (fs.lstat(path).isSymlink) {
      removeFile(store.disk, path); // The text stays where the link led.
      return;
    } else {
      await journal.create({ time: formatUtc(written) });
    }
    const lastWritten = new Date(owner ? modifiedAt(journal.path) : written);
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
