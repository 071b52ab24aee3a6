/** Messages that wait for an agent: one process sends them, and the agent takes them in order. */
import { randomId } from "../base/ids.ts";
import { quote, requireText } from "../base/text.ts";
import { spokenText, textBlocks } from "../events/content.ts";
import { checkKey } from "../events/input.ts";
import {
  followCalls,
  openCalls,
  openCallsOn,
  type Pairing,
  startPairing,
} from "../events/pairing.ts";
import type { Handle } from "../store/handle.ts";
import type { View } from "../store/view.ts";
import { withContent } from "./bodies.ts";
import { messageWithKey } from "./keys.ts";
import { pathFoldOf } from "./nodes.ts";
import { storeEvents } from "./write.ts";

/** A queued message that is now in the conversation. */
export type Taken = { node: string; text: string };

/** A message has been sent. The `note` tells how it differs from one that was typed, if it does. */
export type Sent = { note?: string };

interface Queue {
  /** The texts that are still queued, by id and oldest first. */
  waiting: Map<string, string>;
  /** Of the calls' ids. Unknown after a rewind or a compaction, when only the path can tell. */
  calls?: Pairing<string>;
}

const QUEUE: View<Queue> = {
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
    if (event.type === "message" && event.dequeued) queue.waiting.delete(event.dequeued);
    queue.calls = followCalls(queue.calls, event, ({ id }) => id);
  },
};

export async function send(handle: Handle, text: string, givenKey?: string): Promise<Sent> {
  const key = checkKey(givenKey);
  requireText(text, "send a message");
  handle.refuseForeign("send to");
  await storeEvents(handle, [{ type: "queued", id: randomId(), text, key }]);
  return {};
}

/** One event both leaves the queue and enters the conversation, so a crash cannot do only one. */
export async function take(handle: Handle, givenKey?: string): Promise<Taken | undefined> {
  const key = checkKey(givenKey);
  const pathFold = pathFoldOf(handle, { lazy: true });
  const openCallsOnPath = async (): Promise<string[]> => {
    const { tree } = await handle.readConversation(pathFold, true);
    return openCallsOn(tree.path().map(withContent)).map(({ id }) => id);
  };
  const prepare = async (): Promise<void> => {
    const { waiting, calls } = await handle.readJournal(QUEUE);
    if (waiting.size > 0 && !calls) await handle.readConversation(pathFold);
  };
  return await handle.writeConversation("take from", async (writer) => {
    const earlier = await messageWithKey(writer, key, "take");
    if (earlier) return { node: earlier.id, text: spokenText(earlier.content) };
    const { waiting: [oldest], calls } = await writer.look(QUEUE);
    if (!oldest) return undefined;
    const [openCall] = calls ? openCalls(calls) : await openCallsOnPath();
    if (openCall !== undefined) {
      // Providers refuse a conversation that has a message between a call and its result.
      const call = `the tool call ${quote(openCall)}`;
      const message = `a message stays queued until ${call} has its result`;
      handle.store.warn({ path: handle.journal.path, message });
      return undefined;
    }
    const [dequeued, text] = oldest;
    const id = randomId();
    writer.write([{ type: "message", id, role: "user", content: textBlocks(text), dequeued, key }]);
    return { node: id, text };
  }, { keys: key ? [key] : [], prepare });
}
