/** The checks that come before anything is removed. */
import { join } from "@std/path";
import { entriesOf } from "../../base/disk/folders.ts";
import { unlessMissing } from "../../base/errors.ts";
import { upward } from "../../base/host.ts";
import { fs } from "../../base/platform/mod.ts";
import type { Overview } from "../../progress/overview.ts";
import { aliveBy } from "../../progress/presence/presence.ts";

/** Why a session must not be removed without force, if there is a reason. */
export function protectionOf(
  { entry, details, phase, presence, guessed, needs, summary }: Overview,
): string | undefined {
  if (details.pinned) return "pinned";
  // An archived copy never ends its turn, or closes its dialog.
  if (entry.archived && needs.length === 0) return undefined;
  if (phase === "waiting") return "waiting for a person";
  if (guessed && phase === "lost") return "running";
  const mayBeAlive = aliveBy(presence) ?? summary.progress.memory.processes !== undefined;
  return phase === "running" || mayBeAlive ? "running" : undefined;
}

/** Whether the way from `root` down to `path`, that included, goes through a symlink. */
export function passesSymlink(root: string, path: string): boolean {
  for (const step of upward(path)) {
    if (step === root) return false;
    if (unlessMissing(() => fs.lstat(step))?.isSymlink) return true;
  }
  return true;
}

/** The bytes in a file or folder, following no symlink. */
export function bytesAt(path: string): number {
  const info = unlessMissing(() => fs.lstat(path));
  if (!info?.isDirectory) return info?.size ?? 0;
  return entriesOf(path).reduce((sum, { name }) => sum + bytesAt(join(path, name)), 0);
}
