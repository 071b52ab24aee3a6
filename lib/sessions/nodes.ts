/** Reads a session's conversation: its active path, its whole tree, or its events. */
import { InputError, NotFoundError } from "../base/errors.ts";
import { mapLazily } from "../base/iterables.ts";
import { checkCount, quote } from "../base/text.ts";
import { type Node, Tree } from "../events/tree.ts";
import type { Event } from "../events/types.ts";
import { RunningFold } from "../store/cache/running_fold.ts";
import type { Handle } from "../store/handle.ts";
import type { View } from "../store/view.ts";
import { Bodies, withContent } from "./bodies.ts";
import { type PathFold, pathView } from "./path_fold.ts";

/** A node in a listing of the whole tree. */
export type TreeNode = Node & {
  /** The next message goes under this node. */
  active: boolean;
  /** It is on the active path, and not compacted. */
  on_path: boolean;
};

/** With `lazy`, a long session's content stays on disk, and is read through `withContent`. */
type NodeOptions = { lazy?: boolean };

export const EVENTS: View<Event[]> = {
  depth: "full",
  start: () => [],
  step(events, event) {
    events.push({ seq: events.length + 1, ...event });
  },
};

function bodiesFor({ store }: Handle, { lazy }: NodeOptions): Bodies | undefined {
  return lazy ? new Bodies(store.cache) : undefined;
}

export function treeOf(handle: Handle, options: NodeOptions): Promise<Tree> {
  const bodies = bodiesFor(handle, options);
  return handle.read({
    depth: "full",
    start: () => new Tree(),
    step: (tree, event) => tree.add(bodies?.hold(event) ?? event),
  });
}

/** A fold of the active path, for work that looks at it more than once. */
export function pathFoldOf(handle: Handle, options: NodeOptions): RunningFold<PathFold> {
  return new RunningFold(pathView(bodiesFor(handle, options)), handle.store.cache);
}

async function readPath(handle: Handle, options: NodeOptions): Promise<Node[]> {
  const { tree } = await handle.readConversation(pathFoldOf(handle, options));
  return tree.path();
}

export function activePath(handle: Handle): Promise<Node[]> {
  return readPath(handle, {});
}

/** The same, but a long one's content is read only as each node is reached. */
export async function lazyPath(handle: Handle): Promise<Iterable<Node>> {
  return mapLazily(await readPath(handle, { lazy: true }), withContent);
}

/** The active path as it was just after a node was added, whatever has been compacted since. */
export async function pathAt(handle: Handle, given: string): Promise<Node[]> {
  const action = `Cannot make the request at ${quote(given)}`;
  if (typeof given !== "string") throw new InputError(`${action}: give the id of a node`);
  const bodies = new Bodies(handle.store.cache);
  const { tree, path } = await handle.read<{ tree: Tree; path?: Node[] }>({
    depth: "full",
    start: () => ({ tree: new Tree() }),
    step(state, event) {
      const count = state.tree.nodes.length;
      const problem = state.tree.add(bodies.hold(event));
      const id = state.tree.nodes[count]?.id;
      if (id === given || (!state.path && id?.startsWith(given))) state.path = state.tree.path();
      return problem;
    },
  });
  wholeNodeId(given, tree.nodes.map(({ id }) => id), { action, place: "the session" });
  // Each node is read once, since a request tells its blocks apart by their identity.
  return path!.map((node) => ({ ...withContent(node) }));
}

export async function endOfPath(handle: Handle, count: number): Promise<Node[]> {
  checkCount(count, "count of nodes");
  const path = await readPath(handle, { lazy: true });
  return path.slice(Math.max(0, path.length - count)).map(withContent);
}

export async function allNodes(handle: Handle, options: NodeOptions): Promise<Iterable<TreeNode>> {
  const tree = await treeOf(handle, options);
  const { active } = tree;
  const path = new Set(tree.path().map(({ id }) => id));
  return mapLazily(
    tree.depthFirst(),
    (node) => withContent({ ...node, active: node === active, on_path: path.has(node.id) }),
  );
}

/**
 * The one of `ids` that `given` is, or is the start of. For the errors, `action` is what cannot be
 * done without it, and `place` is where the ids are from.
 */
export function wholeNodeId(
  given: string,
  ids: readonly string[],
  { action, place }: { action: string; place: string },
): string {
  const matches = given ? ids.filter((id) => id.startsWith(given)) : [];
  if (matches.includes(given)) return given;
  if (matches.length === 1) return matches[0];
  if (matches.length === 0) {
    throw new NotFoundError(`${action}: ${place} has no such node`, { code: "node_not_found" });
  }
  throw new InputError(`${action}: it matches ${matches.length} nodes, so give more of the id`, {
    code: "ambiguous_id",
  });
}
