/** The fold of a session's active path. With `bodies`, a long one's content stays on disk. */
import { MIB } from "../base/limits.ts";
import { type Node, Tree } from "../events/tree.ts";
import type { Event } from "../events/types.ts";
import { packValues, unpackValues } from "../events/values.ts";
import { type Saved, StaleCheckpoint, type View } from "../store/view.ts";
import { type Bodies, sizeOf, withContent } from "./bodies.ts";

export interface PathFold {
  /** It has the active path, but may lack every other node. */
  tree: Tree;
  /** The log is logbook's own, whose events say all that a tree of the path needs. */
  isJournal?: boolean;
  /** A node has been edited, so the path alone no longer makes a tree. */
  hasEdits?: boolean;
  /** The tree was loaded from a checkpoint, which holds the path alone. */
  isPathOnly?: boolean;
  /** A compaction or a rewind has come since that checkpoint, so a new one may be much smaller. */
  hasShrunk?: boolean;
  /** Of the last event that was folded. */
  seq: number;
}

// A path of more nodes than this is saved only if it is a small part of its tree.
const SHORT_PATH = 1000;
// In characters. It is more than a model takes in, and so more than a compacted path holds.
const MAX_SAVED_LENGTH = 8 * MIB;

/** The active path, at the cost of the path and what is new, however much was compacted. */
export function pathView(bodies?: Bodies): View<PathFold> {
  return {
    checkpoint: { name: "path", save, load, hasShrunk: (fold) => !!fold.hasShrunk },
    depth: "full",
    start: () => ({ tree: new Tree(), seq: 0 }),
    step(fold, event) {
      if (fold.isPathOnly && needsWholeTree(fold, event)) throw new StaleCheckpoint();
      if (event.type === "session") fold.isJournal = true;
      if (event.type === "edited") fold.hasEdits = true;
      if (event.type === "compaction" || event.type === "fork") fold.hasShrunk = fold.isPathOnly;
      fold.seq = event.seq ?? 0;
      const problem = fold.tree.add(bodies?.hold(event) ?? event);
      if (problem && fold.isPathOnly) throw new StaleCheckpoint();
      return problem;
    },
  };
}

/** Whether an event may name a node that is not on the path. */
function needsWholeTree({ tree, seq }: PathFold, event: Event): boolean {
  // An event that is out of order may repeat one of those nodes.
  if (event.seq === undefined || event.seq <= seq) return true;
  if (event.type === "edited") return true;
  if (event.type === "compaction") {
    // For each of these, the summary's place is further up, where this tree may have no nodes.
    const kept = tree.find(event.before ?? null);
    return !kept || kept.role === "tool_result" || kept.compacted_count > 0;
  }
  return event.type !== "message" && tree.find(event.active ?? null) === undefined;
}

function save({ tree, isJournal, hasEdits, seq }: PathFold, logBytes: number): Saved | undefined {
  if (!isJournal || hasEdits) return undefined;
  const path = tree.path();
  if (path.length > Math.max(SHORT_PATH, tree.nodes.length / 2)) return undefined;
  const size = path.reduce((sum, { content }) => sum + sizeOf(content), 0);
  if (size > Math.min(MAX_SAVED_LENGTH, logBytes / 2)) return undefined;
  const nodes = path.map((node) => packValues({ ...withContent(node) }));
  return nodes.includes(undefined) ? undefined : { value: { nodes, seq } };
}

function load(value: unknown): PathFold {
  const { nodes, seq } = value as { nodes: string[]; seq: number };
  const tree = Tree.ofPath(nodes.map(unpackValues) as Node[]);
  return { tree, isJournal: true, isPathOnly: true, seq };
}
