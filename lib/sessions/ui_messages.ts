/** Stores the AI SDK's UI messages. */
import { asFields, asList } from "../base/json.ts";
import { checkUiMessage } from "../events/formats/ai_sdk_ui.ts";
import type { Handle } from "../store/handle.ts";
import { withPermissions } from "./approvals.ts";
import { Chat, type UiInput } from "./chat.ts";
import { checkKind } from "./keys.ts";
import { EVENTS } from "./nodes.ts";
import { type Ack, type AppendOptions, requireActive } from "./write.ts";

/** Takes messages, each alone or as `{ message, steps }`. Gives the node that is then active. */
export async function appendUiMessages(
  handle: Handle,
  input: unknown,
  label: (number?: number) => string,
  options?: AppendOptions & { key?: string },
): Promise<Ack> {
  const inputs: UiInput[] = [];
  for (const [at, value] of (Array.isArray(input) ? input : [input]).entries()) {
    const name = (): string => label(Array.isArray(input) ? at + 1 : undefined);
    const { message, steps, role } = asFields(value);
    if (role !== undefined || message === undefined) {
      inputs.push({ message: checkUiMessage(value, name) });
      continue;
    }
    // A stream that failed has no steps, but what it said and did is kept.
    const made = asList(await Promise.resolve(steps).catch(() => [])).map(asFields);
    inputs.push({ message: checkUiMessage(message, name), steps: made });
  }
  return await changeChat(handle, (chat) => chat.add(inputs), options);
}

/** Runs `work` under the session's lock, and stores what it changed with one write. */
export function changeChat(
  handle: Handle,
  work: (chat: Chat) => void,
  { ifActive, key }: AppendOptions & { key?: string } = {},
): Promise<Ack> {
  const keys = key === undefined ? [] : [key];
  return handle.writeConversation("add to", async (writer) => {
    const earlier = (await writer.keyed(keys)).get(key!);
    if (earlier) checkKind(key!, earlier, "message");
    if (earlier?.type === "message") return { seq: earlier.seq!, id: earlier.id };
    const chat = new Chat(await writer.look(EVENTS));
    work(chat);
    const { drafts } = chat;
    if (ifActive !== undefined && drafts.length > 0) requireActive(writer.end.active, ifActive);
    const last = drafts.findLast(({ type }) => type === "message");
    if (last) last.key = key;
    writer.write(await withPermissions(drafts, writer, chat.last?.nodes));
    return { seq: writer.end.seq, id: writer.end.active };
  }, { views: [EVENTS], keys });
}
