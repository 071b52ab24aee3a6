/** The one fold of where a plan's latest text stands. `status` and a plan's history both use it. */
import { firstLine } from "../base/text.ts";
import type { Event, Process } from "./types.ts";

/** Where one text of a plan stands. */
export type PlanState = "draft" | "ready" | "approved" | "rejected";

export interface Review {
  revision: number;
  state: PlanState;
  /** Since when it has been ready. */
  since?: string;
  /** The hook that waits for the verdict, while the agent's own dialog shows the plan too. */
  dialog?: Process;
  /** The text, or the one that it is an edit of, came from a dialog. Only a hook can reply to it. */
  fromDialog?: boolean;
  decidedInDialog?: boolean;
  /** The approval also lets the agent edit files without asking. */
  acceptsEdits?: boolean;
  /** It was ready, and was dismissed without a verdict. */
  withdrawn?: boolean;
  /** The agent has had the outcome. */
  received?: boolean;
  swept?: boolean;
}

/** Gives the review as it is after an event: the same object, if the event changes nothing. */
export function stepReview(review: Review | undefined, event: Event): Review | undefined {
  if (event.type === "inherited") return undefined;
  if (event.type === "plan") {
    // A person may change the text while the hook waits, and then approve that.
    const dialog = review?.dialog;
    const isSamePlan = dialog !== undefined || event.edited;
    const fromDialog = isSamePlan ? review?.fromDialog : undefined;
    return { revision: event.revision, state: "draft", dialog, fromDialog };
  }
  if (!review) return undefined;
  const { revision, fromDialog } = review;
  // If the line of a revision is lost, its verdict must not fall to the text before it.
  if ("revision" in event && (event.revision ?? revision) !== revision) return review;
  switch (event.type) {
    case "plan_ready": {
      const dialog = event.dialog ?? review.dialog;
      const since = event.time;
      return { revision, state: "ready", since, dialog, fromDialog: !!dialog || fromDialog };
    }
    case "verdict": {
      const state = event.approved ? "approved" : "rejected";
      const { in_dialog: decidedInDialog, accept_edits: acceptsEdits } = event;
      return { revision, state, fromDialog, decidedInDialog, acceptsEdits };
    }
    case "dismissed":
      if (event.question !== undefined) return review;
      if (review.state !== "ready" && !review.dialog) return review;
      return { revision, state: "draft", fromDialog, withdrawn: true };
    case "listener":
      // With an MCP server listening, a verdict can reach the agent without a hook.
      return fromDialog && !review.dialog ? { ...review, fromDialog: undefined } : review;
    case "received":
      return event.revision === undefined ? review : { ...review, received: true };
    case "plan_swept":
      return { ...review, swept: true };
    default:
      return review;
  }
}

export function isDecided(state: PlanState | undefined): boolean {
  return state === "approved" || state === "rejected";
}

export function planTitle(plan: string): string {
  return firstLine(plan).replace(/^#+\s*/, "");
}
