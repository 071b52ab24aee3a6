/** Stores the AI SDK's UI messages. */
import { asFields, asList } from "../base/json.ts";
import { checkUiMessage } from "../events/formats/ai_sdk_ui.ts";
import { checkKey } from "../events/input.ts";
import type { Handle } from "../store/handle.ts";
import { withPermissions } from "./approvals.ts";
import { Chat, type UiInput } from "./chat.ts";
import { messageWithKey } from "./keys.ts";
import { EVENTS } from "./nodes.ts";
import { type Ack, type AppendOptions, requireActive } from "./write.ts";

/** Takes messages, each alone or as `{ message, steps }`. Gives the node that is then active. */
export async function appendUiMessages(
  handle: Handle,
  input: unknown,
  label: (number?: number) => string,
  { ifActive, key }: AppendOptions & { key?: string },
): Promise<Ack> {
  const inputs: UiInput[] = [];
  for (const [at, value] of (Array.isArray(input) ? input : [input]).entries()) {
    const name = (): string => label(Array.isArray(input) ? at + 1 : undefined);
    const given = asFields(value);
    const isWrapper = given.role === undefined && given.message !== undefined;
    const message = isWrapper ? given.message : value;
    // A stream that failed has no steps, but what it said and did is kept.
    const steps = isWrapper ? await Promise.resolve(given.steps).catch(() => []) : [];
    inputs.push({
      message: checkUiMessage(message, name),
      steps: asList(steps).map(asFields),
      key: checkKey(given.key ?? asFields(message).key, name),
    });
  }
  if (!Array.isArray(input)) key ??= inputs[0].key;
  return await changeChat(handle, (chat) => chat.add(inputs), { ifActive, key });
}

/** Runs `work` under the session's lock, and stores what it changed with one write. */
export function changeChat(
  handle: Handle,
  work: (chat: Chat) => void,
  { ifActive, key }: AppendOptions & { key?: string } = {},
): Promise<Ack> {
  return handle.writeConversation("add to", async (writer) => {
    const earlier = await messageWithKey(writer, key, "message");
    if (earlier) return { seq: earlier.seq!, id: earlier.id };
    const chat = new Chat(await writer.look(EVENTS));
    work(chat);
    const { drafts } = chat;
    if (ifActive !== undefined && drafts.length > 0) requireActive(writer.end.active, ifActive);
    const last = drafts.findLast(({ type }) => type === "message");
    if (last && key) last.key = key;
    writer.write(await withPermissions(drafts, writer, chat.last?.nodes));
    return { seq: writer.end.seq, id: writer.end.active };
  }, { views: [EVENTS], keys: key ? [key] : [] });
}
