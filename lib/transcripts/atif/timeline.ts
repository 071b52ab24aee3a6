/** The active branch in the order in which it happened. */
import type { Node } from "../../events/tree.ts";
import type { Branch } from "../branch.ts";

export interface TimelineItem {
  node: Node;
  /** It was copied from another session. */
  inherited?: boolean;
  /** On a summary: the earlier messages that the model still sees beside it. */
  kept?: Node[];
}

/** The tree puts a summary before the messages that it kept, though it was written after them. */
export function* timelineOf({ tree, inherited }: Branch): Generator<TimelineItem> {
  const branch = tree.branch();
  const places = new Map(branch.map((node, at) => [node, at]));
  const written = new Set<Node>();
  for (const [at, node] of tree.nodes.entries()) {
    const place = places.get(node);
    if (place === undefined) continue;
    written.add(node);
    const item: TimelineItem = { node, inherited: at < inherited };
    if (node.compacted_count > 0) {
      item.kept = tree.path(node).filter((lead) => lead !== node);
      for (let after = place + 1; after < branch.length; after++) {
        if (branch[after].compacted_count > 0) continue;
        if (!written.has(branch[after])) break;
        item.kept.push(branch[after]);
      }
    }
    yield item;
  }
}
