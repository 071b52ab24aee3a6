import { ConflictError, NotFoundError } from "../base/errors.ts";
import { checkOptions } from "../base/options.ts";
import { quote } from "../base/text.ts";
import { WAIT_OPTIONS, waitFor, type WaitOptions } from "../base/wait.ts";
import { isDecided, type PlanState } from "../events/review.ts";
import { planPathOf } from "../store/entry.ts";
import type { Handle } from "../store/handle.ts";
import { type CurrentPlan, currentPlan } from "./current.ts";
import { PLAN, type PlanRevision, textOfRevision } from "./plan_fold.ts";
import {
  checkAcceptEdits,
  giveVerdict,
  markReady,
  planNotFound,
  withPlan,
  writePlan,
} from "./review.ts";
import { noteShown } from "./shown.ts";

/** One text of a plan, and where it stands. */
export type PlanText = {
  session: string;
  path: string;
  content: string;
  revision: number;
  state: PlanState;
  comment: string | null;
};

/**
 * A verdict belongs to one text. Naming its `revision` makes sure that it is the one you read. You
 * have to name it once a ready text has been replaced before its verdict.
 */
export type VerdictOptions = { revision?: number; comment?: string };

/** An approval may grant more than the plan. */
export type ApproveOptions = VerdictOptions & {
  /** Claude Code then edits files without asking, for the rest of its session. No agent may set it. */
  acceptEdits?: boolean;
};

export const VERDICT_OPTIONS = ["revision", "comment"] as const;
export const APPROVE_OPTIONS = [...VERDICT_OPTIONS, "acceptEdits"] as const;

/** A session's plan: a Markdown file that a person may edit, and its revisions in the log. */
export class Plan {
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle) {
    this.#handle = handle;
  }

  /** Where the file is, or would be. */
  async path(): Promise<string> {
    const { entry, journal } = this.#handle;
    return planPathOf(entry, (await journal.read(PLAN))?.file);
  }

  /** The plan, or an earlier revision of it. Throws `PlanNotFoundError` if there is none. */
  async read(revision?: number): Promise<PlanText> {
    const plan = await this.#shown();
    if (revision === undefined && !plan.onDisk && !plan.mirrored) throw planNotFound(plan);
    const last = plan.revisions.at(-1);
    if (!last) throw planNotFound(plan);
    if (revision === undefined || revision === last.revision) return this.#textOf(plan);
    const earlier = plan.revisions.find((known) => known.revision === revision);
    if (!earlier) {
      const cause = Number.isInteger(revision) && revision > 0 && revision < last.revision
        ? "it was an edit that was replaced before any write had logged it, so read a later one"
        : `it has 1 to ${last.revision}`;
      throw new NotFoundError(`Cannot find revision ${quote(revision)} of the plan: ${cause}`);
    }
    const { text } = await this.#handle.read(textOfRevision(revision), () => !plan.mirrored);
    return this.#textOf({ ...plan, text, revisions: [earlier] });
  }

  /**
   * Replaces the plan, creating the session if need be. The same text again changes nothing.
   * `ifRevision` refuses to replace a revision that you have not read.
   */
  async write(content: string, options: { ifRevision?: number } = {}): Promise<PlanText> {
    checkOptions("write", options, ["ifRevision"]);
    return this.#textOf(await writePlan(this.#handle, content, options.ifRevision));
  }

  /** Logs an edit of the file now. Any other write would do so too. */
  async sync(): Promise<PlanText> {
    await this.read();
    return this.#textOf(await withPlan(this.#handle, () => {}));
  }

  /** Puts a draft in the inbox. A plan that is past that is left as it is. */
  async ready(): Promise<PlanText> {
    return this.#textOf(await markReady(this.#handle));
  }

  /** Approves the text that is ready. */
  async approve(options: ApproveOptions = {}): Promise<PlanText> {
    checkOptions("approve", options, APPROVE_OPTIONS);
    await checkAcceptEdits(this.#handle.store, options.acceptEdits);
    return this.#textOf(await giveVerdict(this.#handle, true, options));
  }

  /** Rejects the text that is ready. */
  async reject(options: VerdictOptions = {}): Promise<PlanText> {
    checkOptions("reject", options, VERDICT_OPTIONS);
    return this.#textOf(await giveVerdict(this.#handle, false, options));
  }

  /**
   * Approves your own version of `revision` in its place, and tells the agent to follow that. It
   * refuses if the plan has moved on.
   */
  async approveEdited(content: string, revision: number): Promise<PlanText> {
    const { content: original } = await this.read(revision);
    if (content === original) return await this.approve({ revision });
    const comment = "The user edited the plan before approving it. Follow the edited plan.";
    return this.#textOf(await giveVerdict(this.#handle, true, { revision, comment }, content));
  }

  /**
   * Rejects `revision`, given a copy of it with comments written in. The agent gets the diff. It
   * refuses if the plan has moved on.
   */
  async rejectAnnotated(content: string, revision: number): Promise<PlanText> {
    const { content: original } = await this.read(revision);
    const { inlineComments } = await import("./diff.ts");
    return await this.reject({ revision, comment: inlineComments(original, content) });
  }

  /** Waits until the latest text has a verdict, which may have been given already. */
  async wait(options: WaitOptions = {}): Promise<PlanText> {
    checkOptions("wait", options, WAIT_OPTIONS);
    return await waitFor("a verdict on the plan", options, async () => {
      const plan = await this.#visible();
      const state = plan.revisions.at(-1)?.state;
      if (!state) throw planNotFound(plan);
      if (plan.review?.withdrawn) {
        throw new ConflictError(
          "The plan was dismissed without a verdict; mark it ready to ask again",
          { code: "dismissed" },
        );
      }
      return isDecided(state) ? this.#textOf(plan) : undefined;
    });
  }

  /** Every revision, oldest first. */
  async history(): Promise<PlanRevision[]> {
    const plan = await this.#shown();
    if (plan.revisions.length === 0) throw planNotFound(plan);
    return plan.revisions;
  }

  /** A unified diff between revisions, where 0 is empty. By default, since the last verdict. */
  async diff(from?: number, to?: number): Promise<{ from: number; to: number; diff: string }> {
    const history = await this.history();
    const last = to ?? history.at(-1)!.revision;
    const earlier = history.filter(({ revision }) => revision < last);
    from ??= revisionToCompareWith(earlier);
    const text = async (revision: number): Promise<string> =>
      revision === 0 ? "" : (await this.read(revision)).content;
    const { unifiedDiff } = await import("./diff.ts");
    return { from, to: last, diff: unifiedDiff(from, await text(from), last, await text(last)) };
  }

  /** The plan that logbook keeps, or failing that the one in the agent's own log. */
  async #visible(): Promise<CurrentPlan> {
    const plan = await currentPlan(this.#handle);
    if (plan.review) return plan;
    const merged = await this.#handle.read(PLAN);
    return merged.mirrored ? { ...plan, ...merged } : plan;
  }

  /** Like `#visible`, but notes that the caller has seen its revision, and so may name it. */
  async #shown(): Promise<CurrentPlan> {
    const plan = await this.#visible();
    if (plan.unseen) await noteShown(this.#handle, plan.review!.revision, plan.text!);
    return plan;
  }

  #textOf({ path, text = "", revisions }: CurrentPlan): PlanText {
    const { revision, state, comment } = revisions.at(-1)!;
    return { session: this.#handle.entry.id, path, content: text, revision, state, comment };
  }
}

/** The last revision that had a verdict, else the last that was ready, else the last, else 0. */
function revisionToCompareWith(earlier: readonly PlanRevision[]): number {
  const decided = earlier.findLast(({ state }) => isDecided(state));
  const ready = earlier.findLast(({ state }) => state === "ready");
  return (decided ?? ready ?? earlier.at(-1))?.revision ?? 0;
}
