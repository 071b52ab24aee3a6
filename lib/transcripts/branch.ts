/** Reads a session's active branch and its cost, for transcripts and exports. */
import { mapLazily } from "../base/iterables.ts";
import { type Node, Tree } from "../events/tree.ts";
import type { SubagentTask } from "../events/types.ts";
import { Costs } from "../history/usage/costs.ts";
import type { Reply } from "../history/usage/each_reply.ts";
import { CHECK, REPLIES, type Replies, ROW } from "../history/usage/replies.ts";
import { modelOf, type Overview, overviewOf } from "../progress/overview.ts";
import { Bodies, withContent } from "../sessions/bodies.ts";
import type { Handle } from "../store/handle.ts";
import type { View } from "../store/view.ts";

/** What happened on a session's active branch, compacted messages included. */
export interface Branch {
  overview: Overview;
  model: string;
  /** Read the content of its nodes through `withContent`. */
  tree: Tree;
  /** How many of the tree's first nodes were copied from another session. */
  inherited: number;
  /** A long session's content is read from disk each time that it is asked for. */
  nodes: Iterable<Node>;
  /** The subagents that its log lists. */
  tasks: SubagentTask[];
  /** All that the session spent, on this branch or not. */
  spent: Reply<unknown>[];
  /** Those of `spent` that are behind a node of this branch, by its id. */
  replies: Map<string, Reply<unknown>[]>;
}

interface State {
  tree: Tree;
  replies: Replies;
  /** The node of each reply, by its `CHECK`. */
  nodes: Map<number, Node | null | undefined>;
  inherited: number;
  tasks?: SubagentTask[];
  /** The id of the latest reply, if its usage was logged ahead of its message. */
  awaited?: string;
}

function branchView(bodies: Bodies): View<State> {
  return {
    depth: "full",
    start: () => ({ tree: new Tree(), replies: REPLIES.start(), nodes: new Map(), inherited: 0 }),
    step(state, event, offsetOf) {
      const { tree, replies, nodes } = state;
      // A subagent's reply that this log echoes belongs to none of its nodes.
      if (event.type === "usage" && event.side_request && event.copied) return;
      if (event.type === "inherited") state.inherited = tree.nodes.length;
      if (event.type === "subagents") state.tasks = event.tasks;
      const problem = tree.add(bodies.hold(event));
      REPLIES.step(replies, event, offsetOf);
      const latest = replies.rows.at(CHECK - ROW);
      if (latest === undefined) return problem;
      if (!nodes.has(latest)) {
        state.awaited = event.type === "usage" && event.before_reply ? event.reply : undefined;
        const isAtActive = event.type === "message" || state.awaited;
        nodes.set(latest, isAtActive ? tree.active : tree.latestReply);
      } else if (event.type === "usage" && !event.before_reply && event.reply === state.awaited) {
        nodes.set(latest, tree.latestReply);
      }
      return problem;
    },
  };
}

/** Branches that are held at the same time can share `bodies`, and so one budget of memory. */
export async function activeBranch(
  handle: Handle,
  bodies: Bodies = new Bodies(handle.store.cache),
): Promise<Branch> {
  const overview = await overviewOf(handle);
  const state = await handle.read(branchView(bodies));
  const nodes = state.tree.branch();
  const spent = await new Costs(handle.store).repliesOf(handle.entry);
  const counted = new Set<unknown>(nodes.filter(({ usage }) => usage));
  const onBranch = spent.filter(({ check }) => counted.has(state.nodes.get(check)));
  return {
    overview,
    model: modelOf(overview),
    tree: state.tree,
    inherited: state.inherited,
    nodes: mapLazily(nodes, withContent),
    tasks: state.tasks ?? [],
    spent,
    replies: Map.groupBy(onBranch, ({ check }) => state.nodes.get(check)!.id),
  };
}
