/** The writes of a review: a new text, the call for a verdict, and the verdict. */
import { replaceFile } from "../base/disk/write.ts";
import { ConflictError, type ErrorCode, InputError } from "../base/errors.ts";
import { isBlank, quote, requireText } from "../base/text.ts";
import { isDecided } from "../events/review.ts";
import type { Process } from "../events/types.ts";
import { whereToReply } from "../progress/inbox.ts";
import { overviewOf } from "../progress/overview.ts";
import { isAtPlanDialog } from "../progress/settle.ts";
import { whyUnheard } from "../progress/unheard.ts";
import { OWN } from "../sources/logbook.ts";
import { SOURCES } from "../sources/mod.ts";
import { refuseOtherMachine } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import type { Writer } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import { catchUp, type CurrentPlan, currentPlan } from "./current.ts";
import { checkSize, PlanNotFoundError, refuseOtherSpelling } from "./files.ts";
import { nextRevision, PLAN, type PlanRevision } from "./plan_fold.ts";
import { revisionFor } from "./shown.ts";

/** Locks a session, new or not, catches its plan up, and gives the plan as `work` left it. */
export async function withPlan(
  handle: Handle,
  work: (plan: CurrentPlan, writer: Writer) => void | Promise<void>,
  { followLink = true } = {},
): Promise<CurrentPlan> {
  await handle.createIfNew();
  return await handle.writeJournal(async (writer) => {
    const plan = await catchUp(handle, writer, followLink);
    await work(plan, writer);
    return { ...plan, ...structuredClone(await writer.look(PLAN)) };
  }, { views: [PLAN] });
}

export async function writePlan(
  handle: Handle,
  given: string,
  ifRevision?: number,
): Promise<CurrentPlan> {
  const text = checkText(given, "write a plan");
  const refuseIfStale = (plan: CurrentPlan): void => {
    const latest = nextRevision(plan) - 1;
    if (ifRevision === undefined || (ifRevision === latest && !plan.unseen)) return;
    // A script that was killed after this very write may make it again.
    const previous = plan.revisions.at(-2)?.revision ?? 0;
    if (ifRevision === previous && plan.text === text && !plan.revisions.at(-1)!.edited) return;
    const cause = ifRevision === latest
      ? "its file has an edit that was not read"
      : `it is at revision ${latest}, not ${ifRevision}`;
    throw new ConflictError(`Cannot write the plan: ${cause}; read it again`, {
      code: "stale_revision",
    });
  };
  if (!handle.journal.exists()) {
    const plan = await currentPlan(handle);
    refuseOtherSpelling(plan.path);
    refuseIfStale(plan);
  }
  // Readers give the text behind a symlink a revision, so a write that names one has to see it too.
  const followLink = ifRevision !== undefined;
  return await withPlan(handle, async (plan, writer) => {
    refuseIfStale(plan);
    await putText(handle, plan, writer, text);
  }, { followLink });
}

function checkText(given: string, action: string): string {
  return checkSize(requireText(given, action)).toWellFormed();
}

/**
 * Stores a text and gives its revision. With `isNewRevision`, even the same text gets a new one.
 * The file is written before the log, so that a crash between the two looks like an edit by hand.
 */
async function putText(
  handle: Handle,
  plan: CurrentPlan,
  writer: Writer,
  text: string,
  { isNewRevision, in_dialog }: { isNewRevision?: boolean; in_dialog?: boolean } = {},
): Promise<number> {
  const isRepeat = text === plan.text && !isNewRevision;
  const { revision } = isRepeat
    ? plan.revisions.at(-1)!
    : revisionFor(handle, nextRevision(plan), text);
  await replaceFile(handle.store.disk, plan.path, text);
  writer.write(isRepeat ? [] : [{ type: "plan", revision, text, in_dialog }]);
  return revision;
}

export async function markReady(handle: Handle): Promise<CurrentPlan> {
  requirePlan(await currentPlan(handle));
  return await withPlan(handle, (plan, { write }) => {
    const { revision, state } = requirePlan(plan);
    if (isBlank(plan.text!)) {
      throw new InputError("Cannot mark the plan ready: it is blank, so write it first");
    }
    write(state === "draft" ? [{ type: "plan_ready", revision }] : []);
  });
}

function requirePlan(plan: CurrentPlan): PlanRevision {
  if (!plan.onDisk) throw planNotFound(plan);
  return plan.revisions.at(-1)!;
}

export function planNotFound({ path, revisions, review }: CurrentPlan): PlanNotFoundError {
  const last = revisions.at(-1);
  if (!last) return new PlanNotFoundError(path);
  const fate = review?.swept ? "swept" : "removed";
  return new PlanNotFoundError(
    path,
    `it was ${fate}, but its history still has revision ${last.revision}`,
    { code: "plan_removed", subject: last.revision },
  );
}

/** Accepting edits grants a permission, so it takes a plain `true`, and a person. */
export async function checkAcceptEdits(store: Store, acceptEdits: unknown = false): Promise<void> {
  if (typeof acceptEdits !== "boolean") {
    throw new InputError(`Cannot use ${quote(acceptEdits)} for acceptEdits: give true or false`);
  }
  if (!acceptEdits) return;
  const { refuseInsideAgent } = await import("../progress/presence/inside_agent.ts");
  await refuseInsideAgent(store, "accept edits");
}

/** With `edited`, that text becomes a new revision and gets the verdict, under the same lock. */
export async function giveVerdict(
  handle: Handle,
  approved: boolean,
  { revision: wanted, comment, acceptEdits }: {
    revision?: number;
    comment?: string;
    acceptEdits?: boolean;
  },
  edited?: string,
): Promise<CurrentPlan> {
  const text = edited === undefined ? undefined : checkText(edited, "approve a plan");
  if (comment !== undefined && typeof comment !== "string") {
    throw new InputError(`Cannot use ${quote(comment)} as a comment: give text`);
  }
  refuseOtherMachine(handle.entry, "give a verdict in", "reply_elsewhere");
  const refuse = (code: ErrorCode, cause: string, subject?: number): never => {
    const message = `Cannot ${approved ? "approve" : "reject"} the plan: ${cause}`;
    throw new ConflictError(message, { code, subject });
  };
  const elsewhere = `a verdict given here would reach nobody, so ${whereToReply(handle.entry)}`;
  const beforeLock = await currentPlan(handle);
  if (!beforeLock.review) {
    if ((await handle.read(PLAN)).mirrored) refuse("reply_elsewhere", elsewhere);
    throw planNotFound(beforeLock);
  }

  const source = SOURCES.find(({ kind }) => kind === handle.entry.source);
  // Read before the lock, since the agent's log may be long.
  const overview = handle.entry.source === OWN ? undefined : await overviewOf(handle);

  return await withPlan(handle, async (plan, writer) => {
    const { revision, state } = plan.revisions.at(-1)!;
    const unheard = overview && !isDecided(state) && await whyUnheard(overview, plan.review!);
    if (unheard) refuse("reply_elsewhere", `${unheard}; ${elsewhere}`);
    if (plan.review?.decidedInDialog) {
      refuse("reply_elsewhere", `it was ${state} already in its dialog; ${elsewhere}`);
    }
    // The agent has gone on to another plan, which only its own log has.
    if (overview && state !== "ready" && !plan.review!.fromDialog && isAtPlanDialog(overview)) {
      refuse("reply_elsewhere", elsewhere);
    }
    const changed = "the text has changed, so read it again";
    if (wanted !== undefined && wanted !== revision) {
      refuse("stale_revision", `it is at revision ${revision}, not ${wanted}; ${changed}`);
    }
    if (state === "draft") {
      const first = plan.contested ? `${changed}, and ` : "";
      refuse(
        "plan_not_ready",
        `revision ${revision} is a draft; ${first}mark it ready to open its review`,
      );
    }
    if (state !== "ready") {
      refuse(
        "conflict",
        `revision ${revision} is ${state} already, and a new text needs a new review`,
      );
    }
    if (wanted === undefined && plan.contested) {
      refuse("revision_required", `${changed} and name revision ${revision}`, revision);
    }
    if (acceptEdits && !(plan.review!.dialog && source?.ownDialogs?.canAcceptEdits)) {
      refuse("conflict", "no dialog that can accept edits waits on it, so approve it without that");
    }
    const decided = text === undefined ? revision : await putText(handle, plan, writer, text);
    writer.write([{
      type: "verdict",
      revision: decided,
      approved,
      comment: comment || undefined,
      accept_edits: acceptEdits || undefined,
    }]);
  });
}

/** Opens a review of the text in an agent's own dialog. No earlier verdict counts for it. */
export async function openDialog(handle: Handle, given: string, dialog: Process): Promise<void> {
  const text = checkText(given, "review a plan");
  await withPlan(handle, async (plan, writer) => {
    const isNewRevision = isDecided(plan.revisions.at(-1)?.state);
    const revision = await putText(handle, plan, writer, text, { isNewRevision, in_dialog: true });
    writer.write([{ type: "plan_ready", revision, dialog }]);
  }, { followLink: false });
}

/** Records that a dialog is over: with the text that was approved in it, or with no verdict. */
export async function closeDialog(handle: Handle, approvedText?: string): Promise<void> {
  await withPlan(handle, async (plan, writer) => {
    const last = plan.revisions.at(-1);
    if (approvedText === undefined) {
      if (plan.review?.dialog) writer.write([{ type: "dismissed", revision: last!.revision }]);
      return;
    }
    if (last?.state === "approved" && plan.text === approvedText) return;
    const text = checkSize(approvedText).toWellFormed();
    const isNewRevision = last?.state === "rejected";
    const revision = await putText(handle, plan, writer, text, { isNewRevision, in_dialog: true });
    writer.write([{ type: "verdict", revision, approved: true, in_dialog: true }]);
  });
}
