/** The messages that were sent to an agent and not taken yet. */
import { givesUpCalls, type Pairing, startPairing, stepPairing } from "../events/pairing.ts";
import type { View } from "../store/view.ts";

interface Queue {
  /** The texts that are still queued, by id and oldest first. */
  waiting: Map<string, string>;
  /** Of the calls' ids. Unknown after a fork or a compaction, when only the path can tell. */
  calls?: Pairing<string>;
}

export const QUEUE: View<Queue> = {
  checkpoint: {
    name: "queue",
    save: ({ waiting, calls }) => ({ value: { waiting: [...waiting], calls } }),
    load(value) {
      const { waiting, calls } = value as Pick<Queue, "calls"> & { waiting: [string, string][] };
      return { waiting: new Map(waiting), calls };
    },
  },
  depth: "full",
  start: () => ({ waiting: new Map(), calls: startPairing() }),
  step(queue, event) {
    if (event.type === "queued") queue.waiting.set(event.id, event.text);
    if (event.type === "fork" || event.type === "compaction") queue.calls = undefined;
    if (event.type !== "message") return;
    if (event.dequeued) queue.waiting.delete(event.dequeued);
    if (givesUpCalls(event)) queue.calls = startPairing();
    else if (queue.calls) stepPairing(queue.calls, event, ({ id }) => id);
  },
};
