import { randomId } from "../base/ids.ts";
import { requireText } from "../base/text.ts";
import type { Handle } from "../catalog/handle.ts";
import type { View } from "../catalog/reading.ts";
import { spokenText, textBlocks } from "../events/content.ts";
import { KEYS, repeatOf } from "./write.ts";

/** A queued message that is now in the conversation. */
export type Taken = { node: string; text: string };

interface Queue {
  waiting: Map<string, string>;
  takenByKey: Map<string, Taken>;
}

const QUEUE: View<Queue> = {
  depth: "full",
  start: () => ({ waiting: new Map(), takenByKey: new Map() }),
  step({ waiting, takenByKey }, event) {
    if (event.type === "queued") waiting.set(event.id, event.text);
    if (event.type !== "message" || !event.dequeued) return;
    waiting.delete(event.dequeued);
    if (event.key) takenByKey.set(event.key, { node: event.id, text: spokenText(event.content) });
  },
};

export async function send(handle: Handle, text: string, key?: string): Promise<void> {
  requireText(text, "send a message");
  await handle.change("send to", async ({ write, look }) => {
    const isRepeat = key !== undefined && repeatOf(await look(KEYS), key, "queued");
    write(isRepeat ? [] : [{ type: "queued", id: randomId(), text, key }]);
  });
}

/** One event both leaves the queue and enters the conversation, so no crash can part the two. */
export function take(handle: Handle, key?: string): Promise<Taken | undefined> {
  return handle.change("take from", async ({ write, look }) => {
    const { waiting, takenByKey } = await look(QUEUE);
    if (key !== undefined && repeatOf(await look(KEYS), key, "take")) {
      write([]);
      return takenByKey.get(key);
    }
    for (const [dequeued, text] of waiting) {
      const id = randomId();
      write([{ type: "message", id, role: "user", content: textBlocks(text), dequeued, key }]);
      return { node: id, text };
    }
  });
}
