/** A conversation as a person reads it: one whole branch, a turn at a time. */
import { mapLazily } from "../base/iterables.ts";
import { quote } from "../base/text.ts";
import { type Node, Tree } from "../events/tree.ts";
import type { Role } from "../events/types.ts";
import { withContent } from "../sessions/bodies.ts";
import { type TreeNode, wholeNodeId } from "../sessions/nodes.ts";
import { type PassagePart, passagesOf } from "./passages.ts";
import type { Skeleton } from "./skeleton.ts";

/** Which branch to read: by default the active one. */
export type ReadOptions = {
  /** A node's id, or the start of one. The branch is one that has this node. */
  at?: string;
};

/** A text, a call with its result, or another piece of a turn, and who it is from. */
export type TurnPart = PassagePart & { role: Role };

/** A prompt and the work on it, with any prompt typed meanwhile. What precedes the first is one too. */
export type Turn = {
  /** Its first node. */
  node: string;
  /** As in `status` and `usage`. It is 0 before the first prompt, and in what a fork has copied. */
  number: number;
  time: string | null;
  /**
   * They are made at each call, so a turn that is not read costs next to nothing. A long session's
   * come from its log, so this throws if that has been removed or rewritten since.
   */
  parts(): TurnPart[];
};

/** One branch from its first message to its last, through every compaction. */
export type Conversation = {
  turns: Turn[];
  /** The node that was asked for, with the index of its turn and those of its parts there. */
  at: { node: string; turn: number; parts: number[] } | null;
  /** It is false for a branch that was left, as by a rewind. */
  active: boolean;
  /** The directory that the session worked in, if that is known. */
  cwd: string | null;
  /** Whether there may be more to read by now. It is always false for another machine's session. */
  hasChanged(): boolean;
};

export function conversationOf(
  tree: Tree,
  { at }: ReadOptions,
  { numbers, ...about }: Omit<Skeleton, "tree"> = knownOf(tree),
): Conversation {
  const { nodes, target, active } = branchToRead(tree, at);
  const groups = nodesByTurn(nodes, numbers);
  const turns = groups.map(({ number, nodes }): Turn => ({
    node: nodes[0].id,
    number,
    time: nodes[0].created,
    parts: () => partsOf(nodes),
  }));
  if (!target) return { turns, at: null, active, ...about };
  const turn = groups.findIndex(({ nodes }) => nodes.includes(target));
  const parts = partsShowing(groups[turn].nodes, target);
  return { turns, at: { node: target.id, turn, parts }, active, ...about };
}

/** The active branch, unless the node that `at` names is only on another. */
export function branchToRead(
  tree: Tree,
  at: string | undefined,
): { nodes: Node[]; target?: Node; active: boolean } {
  const target = at === undefined ? undefined : nodeNamed(tree, at);
  const nodes = tree.branch();
  if (!target || nodes.includes(target)) return { nodes, target, active: true };
  return { nodes: branchThrough(tree, target), target, active: false };
}

/** The tree of a session whose nodes another machine has listed. */
export function treeOfListed(nodes: readonly TreeNode[]): Tree {
  const tree = Tree.ofPath(nodes);
  tree.active = nodes.find(({ active }) => active) ?? null;
  return tree;
}

/** A tree alone does not tell where turns begin, so each prompt is taken for one. */
function knownOf(tree: Tree): Omit<Skeleton, "tree"> {
  const numbers = new Map(tree.nodes.filter(isPrompt).map(({ id }, at) => [id, at + 1]));
  return { numbers, cwd: null, hasChanged: () => false };
}

export function nodesByTurn(
  branch: readonly Node[],
  numbers: Skeleton["numbers"],
): { number: number; nodes: Node[] }[] {
  const groups: { number: number; nodes: Node[] }[] = [];
  for (const node of branch) {
    const number = isPrompt(node) ? numbers.get(node.id) ?? 0 : undefined;
    const last = groups.at(-1);
    const isWithin = last && (number === undefined || (number > 0 && number === last.number));
    if (isWithin) last.nodes.push(node);
    else groups.push({ number: number ?? 0, nodes: [node] });
  }
  return groups;
}

export function isPrompt({ role, compacted_count }: Node): boolean {
  return role === "user" && compacted_count === 0;
}

function nodeNamed(tree: Tree, name: string): Node {
  const about = { action: `Cannot read at ${quote(name)}`, place: "the session" };
  return tree.find(name) ?? tree.find(wholeNodeId(name, tree.nodes.map(({ id }) => id), about))!;
}

/** Below the node, it takes the newest way at each branching. */
function branchThrough(tree: Tree, node: Node): Node[] {
  const below = new Set<string | null>([node.id]);
  let last = node;
  for (const each of tree.depthFirst()) {
    if (!below.has(each.parent)) continue;
    below.add(each.id);
    last = each;
  }
  const nodes = tree.branch(last);
  // A summary that holds on one branch alone is left out of the others.
  if (!nodes.includes(node)) nodes.splice(tree.branch(node).length, 0, node);
  return nodes;
}

function partsOf(nodes: readonly Node[]): TurnPart[] {
  const all: TurnPart[] = [];
  for (const { role, parts } of passagesOf(mapLazily(nodes, withContent), (text) => text)) {
    for (const part of parts) all.push({ role, ...part });
  }
  return all;
}

/** A node with nothing to show stands for the next one that has something, or else the last. */
function partsShowing(nodes: readonly Node[], target: Node): number[] {
  const parts = partsOf(nodes);
  const own = [...parts.keys()]
    .filter((at) => parts[at].node === target.id || parts[at].result_node === target.id);
  if (own.length > 0 || parts.length === 0) return own;
  const later = new Set<unknown>(nodes.slice(nodes.indexOf(target)).map(({ id }) => id));
  const next = parts.findIndex(({ node }) => later.has(node));
  return [next >= 0 ? next : parts.length - 1];
}
