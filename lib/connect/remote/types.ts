import type { Format } from "../../events/formats/names.ts";
import type { Node } from "../../events/tree.ts";
import type { Plan } from "../../plans/plan.ts";
import type { Changes } from "../../progress/git/diff.ts";
import type { AnswerOptions } from "../../plans/questions.ts";
import type { SessionInfo } from "../../sessions/info.ts";
import type { NativeSession } from "../../sessions/native.ts";
import type { TreeNode } from "../../sessions/nodes.ts";
import type { Sent } from "../../sessions/queue.ts";
import type { Conversation, ReadOptions } from "../../transcripts/turns.ts";
import type { Destination, OpenOptions } from "../open/open.ts";

/** What can be done with a plan on any machine. */
export type ReachedPlan = Pick<
  Plan,
  "read" | "diff" | "approve" | "reject" | "approveEdited" | "rejectAnnotated"
>;

/** What can be done with a session on any machine. Each member is as in `Session`. */
export type ReachedSession = {
  readonly id: string;
  readonly origin: string;
  readonly source: string;
  readonly plan: ReachedPlan;
  changes(): Promise<Changes>;
  info(): Promise<SessionInfo>;
  nodes(): Promise<Node[]>;
  lazyNodes(): Promise<Iterable<Node>>;
  lastNodes(count: number): Promise<Node[]>;
  tree(): Promise<TreeNode[]>;
  lazyTree(): Promise<Iterable<TreeNode>>;
  read(options?: ReadOptions): Promise<Conversation>;
  as<F extends Format>(format: F): Pick<NativeSession<F>, "request">;
  answer(text: string, options?: AnswerOptions): Promise<string>;
  send(text: string, options?: { key?: string }): Promise<Sent>;
  dismiss(): Promise<void>;
  howToOpen(options?: OpenOptions): Promise<Destination>;
  open(options?: OpenOptions): Promise<number>;
  stop(): Promise<number>;
};
