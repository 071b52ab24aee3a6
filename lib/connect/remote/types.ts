import type { Format } from "../../events/formats/names.ts";
import type { Plan } from "../../plans/plan.ts";
import type { Session } from "../../session.ts";
import type { NativeSession } from "../../sessions/native.ts";

/** What can be done with a plan on any machine. */
export type ReachedPlan = Pick<
  Plan,
  "read" | "diff" | "approve" | "reject" | "approveEdited" | "rejectAnnotated"
>;

/** What can be done with a session on any machine. */
export type ReachedSession =
  & Pick<Session, "id" | "origin" | "source" | "info">
  & Pick<Session, "nodes" | "lazyNodes" | "lastNodes" | "tree" | "lazyTree">
  & Pick<Session, "answer" | "dismiss" | "howToOpen" | "open" | "stop">
  & {
    readonly plan: ReachedPlan;
    as<F extends Format>(format: F): Pick<NativeSession<F>, "request">;
  };
