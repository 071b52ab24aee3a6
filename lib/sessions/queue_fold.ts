/** The messages that were sent to an agent and not taken yet. */
import { closesAllCalls, stepOpenCalls } from "../events/open_calls.ts";
import type { View } from "../store/view.ts";

interface Queue {
  /** The texts that are still queued, by id and oldest first. */
  waiting: Map<string, string>;
  /** The tool calls that have no result yet. Unknown after a fork, when only the path can tell. */
  calls?: string[];
}

export const QUEUE: View<Queue> = {
  checkpoint: {
    name: "queue",
    save: ({ waiting, calls }) => ({ value: { waiting: [...waiting], calls } }),
    load(value) {
      const { waiting, calls } = value as { waiting: [string, string][]; calls?: string[] };
      return { waiting: new Map(waiting), calls };
    },
  },
  depth: "full",
  start: () => ({ waiting: new Map(), calls: [] }),
  step(queue, event) {
    if (event.type === "queued") queue.waiting.set(event.id, event.text);
    if (event.type === "fork") queue.calls = undefined;
    if (event.type !== "message") return;
    if (event.dequeued) queue.waiting.delete(event.dequeued);
    if (queue.calls) queue.calls = stepOpenCalls(queue.calls, event);
    else if (closesAllCalls(event)) queue.calls = [];
  },
};
