import { quote } from "../base/text.ts";
import type { Handle } from "../store/handle.ts";
import type { View } from "../store/view.ts";
import { wholeNodeId } from "./node_ids.ts";

const NODE_IDS: View<string[]> = {
  depth: "outline",
  start: () => [],
  step(ids, event) {
    if (event.type === "message" || event.type === "compaction") ids.push(event.id);
  },
};

/** Makes a node active: one named by its id or the start of it, or with `null` the root. */
export function fork(handle: Handle, node: string | null): Promise<void> {
  return handle.writeConversation("fork", async ({ write, look }) => {
    if (node === null) return write([{ type: "fork", node }]);
    const id = wholeNodeId(node, await look(NODE_IDS), {
      action: `Cannot fork at ${quote(node)}`,
      place: "this session's tree",
    });
    write([{ type: "fork", node: id }]);
  }, { views: node ? [NODE_IDS] : [] });
}
