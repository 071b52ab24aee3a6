/** Reads a session's active branch and its cost, for transcripts and exports. */
import { mapLazily } from "../base/iterables.ts";
import { hasTokens, noUsage, sumAmounts, sumUsage } from "../events/content.ts";
import { type Node, Tree } from "../events/tree.ts";
import type { Usage } from "../events/types.ts";
import { eachReply } from "../history/usage/each_reply.ts";
import { REPLIES, type Replies, ROW } from "../history/usage/replies.ts";
import { modelOf, type Overview, overviewOf } from "../progress/overview.ts";
import { Bodies, withContent } from "../sessions/bodies.ts";
import type { Handle } from "../store/handle.ts";
import type { View } from "../store/view.ts";

/** Tokens with their known cost, and the estimate for the rest. */
export type PricedUsage = Usage & { estimated_usd: number };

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
  turns: number;
  usage: PricedUsage;
  /** `cost_usd` leaves some replies out. */
  unpriced: boolean;
  /** Some replies have neither a cost nor an estimate. */
  unestimated: boolean;
  /** What the session spent on its other branches. */
  elsewhere: PricedUsage | null;
  /** The model replies behind each node, by its id. Their usage adds up to the branch's. */
  replies: Map<string, { count: number; model: string; usage: PricedUsage }>;
}

interface State {
  tree: Tree;
  replies: Replies;
  /** The node of each row of `replies`. */
  nodes: (Node | null | undefined)[];
  inherited: number;
  /** The id of the latest row's reply, if its usage was logged ahead of its message. */
  awaited?: string;
}

function branchView(bodies: Bodies): View<State> {
  return {
    depth: "full",
    start: () => ({ tree: new Tree(), replies: REPLIES.start(), nodes: [], inherited: 0 }),
    step(state, event, offsetOf) {
      const { tree, replies, nodes } = state;
      // A subagent's replies are in its own transcript.
      if (event.type === "usage" && event.side_request && event.copied) return;
      if (event.type === "inherited") state.inherited = tree.nodes.length;
      const problem = tree.add(bodies.hold(event));
      REPLIES.step(replies, event, offsetOf);
      if (nodes.length * ROW < replies.rows.length) {
        state.awaited = event.type === "usage" && event.before_reply ? event.reply : undefined;
        nodes.push(event.type === "message" || state.awaited ? tree.active : tree.latestReply);
      } else if (event.type === "usage" && !event.before_reply && event.reply === state.awaited) {
        nodes[nodes.length - 1] = tree.latestReply;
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
  const branch: Branch = {
    overview,
    model: modelOf(overview),
    tree: state.tree,
    inherited: state.inherited,
    nodes: mapLazily(nodes, withContent),
    turns: nodes.filter(({ usage }) => hasTokens(usage)).length,
    usage: { ...noUsage(), estimated_usd: 0 },
    unpriced: false,
    unestimated: false,
    elsewhere: null,
    replies: new Map(),
  };
  const counted = new Set(nodes.filter(({ usage }) => usage));
  for (const reply of await eachReply(handle.store, ownReplies(state, branch.model))) {
    const { node } = reply.session;
    const usage = { ...reply.usage, cost_usd: reply.cost, estimated_usd: reply.estimate };
    if (!node || !counted.has(node)) {
      branch.elsewhere = sumPriced(branch.elsewhere, usage);
      continue;
    }
    branch.usage = sumPriced(branch.usage, usage);
    branch.unpriced ||= reply.cost === undefined;
    branch.unestimated ||= reply.cost === undefined && !reply.guess;
    const before = branch.replies.get(node.id);
    branch.replies.set(node.id, {
      count: (before?.count ?? 0) + 1,
      model: reply.model,
      usage: sumPriced(before?.usage ?? null, usage),
    });
  }
  return branch;
}

export function sumPriced(a: PricedUsage | null, b: PricedUsage): PricedUsage {
  return { ...sumUsage(a, b), estimated_usd: sumAmounts(a?.estimated_usd ?? 0, b.estimated_usd) };
}

/** Each reply with its node. Inherited ones are left to the session that made them. */
function ownReplies(state: State, model: string): { node?: Node | null; replies: Replies }[] {
  const inherited = new Set<unknown>(state.tree.nodes.slice(0, state.inherited));
  const all = { ...state.replies, model: state.replies.model || model };
  const own: { node?: Node | null; replies: Replies }[] = [];
  for (const [at, node] of state.nodes.entries()) {
    if (inherited.has(node)) continue;
    own.push({ node, replies: { ...all, rows: all.rows.slice(at * ROW, (at + 1) * ROW) } });
  }
  return own;
}
