/** Messages that wait for an agent: one process sends them, and the agent takes them in order. */
import { randomId } from "../base/ids.ts";
import { quote, requireText } from "../base/text.ts";
import { spokenText, textBlocks } from "../events/content.ts";
import { checkKey } from "../events/input.ts";
import { openCalls, openCallsOn } from "../events/pairing.ts";
import type { EventOf } from "../events/types.ts";
import type { Handle } from "../store/handle.ts";
import type { Draft } from "../store/journal_lines.ts";
import { withContent } from "./bodies.ts";
import { checkKind, checkRepeat } from "./keys.ts";
import { pathFoldOf } from "./nodes.ts";
import { QUEUE } from "./queue_fold.ts";

/** A queued message that is now in the conversation. */
export type Taken = { node: string; text: string };

export async function send(handle: Handle, text: string, givenKey?: string): Promise<void> {
  const key = checkKey(givenKey);
  requireText(text, "send a message");
  const draft: Draft = { type: "queued", id: randomId(), text, key };
  const keys = key === undefined ? [] : [key];
  await handle.writeConversation("send to", async ({ write, keyed }) => {
    const earlier = (await keyed(keys)).get(key!);
    if (earlier) checkRepeat(handle, key!, earlier, draft);
    write(earlier ? [] : [draft]);
  }, { keys });
}

/** One event both leaves the queue and enters the conversation, so a crash cannot do only one. */
export async function take(handle: Handle, givenKey?: string): Promise<Taken | undefined> {
  const key = checkKey(givenKey);
  const keys = key === undefined ? [] : [key];
  const pathFold = pathFoldOf(handle, { lazy: true });
  const openCallsOnPath = async (): Promise<string[]> => {
    const { tree } = await handle.readConversation(pathFold, true);
    return openCallsOn(tree.path().map(withContent)).map(({ id }) => id);
  };
  const prepare = async (): Promise<void> => {
    const { waiting, calls } = await handle.readJournal(QUEUE);
    if (waiting.size > 0 && !calls) await handle.readConversation(pathFold);
  };
  return await handle.writeConversation("take from", async ({ write, look, keyed }) => {
    const earlier = (await keyed(keys)).get(key!) as EventOf<"message"> | undefined;
    if (earlier) {
      checkKind(key!, earlier, "take");
      write([]); // The first take may have been killed before it synced.
      return { node: earlier.id, text: spokenText(earlier.content) };
    }
    const { waiting: [oldest], calls } = await look(QUEUE);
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
    write([{ type: "message", id, role: "user", content: textBlocks(text), dequeued, key }]);
    return { node: id, text };
  }, { keys, prepare });
}
