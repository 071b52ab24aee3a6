/** A plan can change behind its log's back: by an edit of the file, or in an agent's own dialog. */
import { unlessMissing } from "../base/errors.ts";
import { fs } from "../base/platform/mod.ts";
import { formatUtc, later } from "../base/time.ts";
import { isDecided } from "../events/review.ts";
import type { Event } from "../events/types.ts";
import { hasClosed } from "../progress/unheard.ts";
import { RunningFold } from "../store/cache/running_fold.ts";
import { planPathOf } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import type { Writer } from "../store/journal.ts";
import type { Draft } from "../store/journal_lines.ts";
import { planTextAt, writtenAt } from "./files.ts";
import { nextRevision, PLAN, type PlanLog, stepPlan } from "./plan_fold.ts";
import { revisionFor } from "./shown.ts";

/** A plan as it is now. */
export interface CurrentPlan extends PlanLog {
  path: string;
  onDisk: boolean;
  /** The last revision is an edit of the file that no reader has been shown. */
  unseen?: boolean;
}

/** For readers, which take no lock: the log as it will be once a writer has caught it up. */
export async function currentPlan(handle: Handle): Promise<CurrentPlan> {
  const logged = await handle.journal.read(PLAN) ?? PLAN.start();
  const { current, unlogged } = await findUnlogged(handle, logged, true);
  for (const draft of unlogged) stepPlan(current, { time: "", ...draft } as Event);
  return current;
}

/**
 * For writers: logs what the log lacks, so that nothing they do next can lose it.
 * A writer that only replaces or removes a symlink need not follow it: the target stays as it is.
 */
export async function catchUp(
  handle: Handle,
  writer: Writer,
  followLink = true,
): Promise<CurrentPlan> {
  const { current, unlogged } = await findUnlogged(handle, await writer.look(PLAN), followLink);
  for (const draft of unlogged) {
    // An edit keeps its own time, so it does not look like new activity. But time never goes back.
    if (draft.time) draft.time = later(draft.time, writer.end.time);
    stepPlan(current, { time: "", ...draft } as Event);
  }
  if (unlogged.length > 0) writer.write(unlogged);
  return current;
}

/** Compares the log with the file and the dialog, and gives the events that it lacks. */
async function findUnlogged(
  handle: Handle,
  folded: PlanLog,
  followLink: boolean,
): Promise<{ current: CurrentPlan; unlogged: Draft[] }> {
  // A copy, since another call may move the fold on while this one waits.
  const log = { ...folded, revisions: folded.revisions.map((revision) => ({ ...revision })) };
  const path = planPathOf(handle.entry, log.file);
  const unlogged = await outcomeOfDialog(handle, log);
  const skipsFile = !followLink && unlessMissing(() => fs.lstat(path))?.isSymlink;
  const text = skipsFile ? undefined : await planTextAt(path);
  const current: CurrentPlan = { ...log, path, onDisk: text !== undefined };
  if (text !== undefined && text !== log.text) {
    const time = formatUtc(Math.min(writtenAt(path), handle.store.now())) || undefined;
    const { revision, seen } = revisionFor(handle, nextRevision(log), text);
    unlogged.push({ type: "plan", revision, text, edited: true, time });
    current.unseen = !seen;
  }
  return { current, unlogged };
}

/** The verdict or dismissal for a review whose dialog has closed with no hook to record it. */
async function outcomeOfDialog(
  handle: Handle,
  { review, revisions, text }: PlanLog,
): Promise<Draft[]> {
  if (!review?.dialog || !await hasClosed(handle, review.dialog)) return [];
  const shown = await handle.readConversation(new RunningFold(PLAN, handle.store.cache));
  const { revision } = revisions.at(-1)!;
  const { state, comment } = shown.revisions.at(-1) ?? {};
  const isSameText = shown.text === text || shown.text === "";
  if (!isSameText || !isDecided(state)) return [{ type: "dismissed", revision }];
  return [{
    type: "verdict",
    revision,
    approved: state === "approved",
    comment: comment ?? undefined,
    in_dialog: true,
  }];
}
