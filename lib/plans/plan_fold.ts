import { type PlanState, type Review, stepReview } from "../events/review.ts";
import type { Event } from "../events/types.ts";
import { plainCheckpoint, type View } from "../store/view.ts";

/** One text that a plan has had. */
export type PlanRevision = {
  revision: number;
  time: string;
  /** It came from an edit of the file. */
  edited: boolean;
  state: PlanState;
  comment: string | null;
};

export interface PlanLog {
  /** The name of the plan's file, if it is not the usual one. */
  file?: string;
  revisions: PlanRevision[];
  /** The text of the last revision. The others stay on disk until they are asked for. */
  text?: string;
  /** Of the last revision. */
  review?: Review;
  /** A ready text was replaced before its verdict, so the reviewer may have read another. */
  contested: boolean;
  /** The plan is in another tool's own log, so it has no file and takes no verdict here. */
  mirrored?: boolean;
}

/** A plan's history. The plan that logbook keeps hides one in the agent's own log. */
export const PLAN: View<PlanLog> = {
  checkpoint: plainCheckpoint("plan"),
  depth: "full",
  start: () => ({ revisions: [], contested: false }),
  step: stepPlan,
  merge: (log, companion) => companion.review ? companion : { ...log, file: companion.file },
};

export function stepPlan(log: PlanLog, event: Event): void {
  if (event.type === "session") log.file = event.plan_file;
  const before = log.review;
  log.review = stepReview(before, event);
  if (log.review === before) return;
  if (!log.review) {
    log.revisions = [];
    log.text = undefined;
    return;
  }
  if (event.type === "plan") {
    const { revision, time, edited = false } = event;
    log.contested ||= before?.state === "ready";
    log.revisions.push({ revision, time, edited, state: "draft", comment: null });
    log.text = event.text;
    log.mirrored = event.mirrored;
    return;
  }
  const last = log.revisions.at(-1)!;
  last.state = log.review.state;
  if (event.type === "verdict") {
    last.comment = event.comment || null;
    log.contested = false;
  }
}

export function nextRevision({ revisions }: PlanLog): number {
  return (revisions.at(-1)?.revision ?? 0) + 1;
}

export function textOfRevision(revision: number): View<{ text?: string }> {
  return {
    depth: "full",
    start: () => ({}),
    step(found, event) {
      if (event.type === "plan" && event.revision === revision) found.text = event.text;
    },
    merge: (log, companion) => companion.text === undefined ? log : companion,
  };
}
