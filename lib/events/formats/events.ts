/** Turns what a caller gives in a provider's format into the messages to store. */
import { canonicalJson, type Fields } from "../../base/json.ts";
import { type CheckedEvent, checkEvent } from "../input.ts";
import { checkGiven, Flaw } from "../rules.ts";
import type { Block } from "../types.ts";
import { typedValuesIn } from "../values.ts";
import type { BareMessage, Codec, ModelCall } from "./codec.ts";

/** A message, with the model and the usage of its call if it is a reply. */
type DecodedMessage = BareMessage & Omit<ModelCall, "items" | "pathOf" | "ends_turn">;

/** `value` is one message or a whole response. The error names it by `label`, and its field. */
export function eventsFrom(value: unknown, codec: Codec, label: () => string): CheckedEvent[] {
  const what = (): string => `${label()} as ${codec.format}`;
  const messages = checkGiven(value, what, (given): DecodedMessage[] => {
    const calls = codec.modelCallsIn(given);
    return calls?.flatMap((call) => messagesOf(call, codec)) ?? [decodeChecked(given, codec)];
  });
  return messages.map(({ content, ...rest }) => {
    const isThought = rest.role === "assistant" && !rest.stop_reason && isOnlyThought(content);
    const ends_turn = isThought ? false : rest.ends_turn;
    // The content has passed the format's check. Ours would refuse a call with an empty id.
    const event = checkEvent({ type: "message", ...rest, content: [], ends_turn }, label);
    return { ...event, content } as CheckedEvent;
  });
}

/** Whether it is only reasoning, or work that the provider did itself, so the answer is to come. */
function isOnlyThought(content: readonly Block[]): boolean {
  return content.length > 0 &&
    content.every(({ type }) => !["text", "tool_use", "image", "document"].includes(type));
}

/** What the model said in one call is one message, which has the call's usage. */
function messagesOf(
  { items, pathOf, model, stop_reason, ...call }: ModelCall,
  codec: Codec,
): DecodedMessage[] {
  const messages: DecodedMessage[] = [];
  for (const [at, item] of items.entries()) {
    let message: BareMessage;
    try {
      message = decodeChecked(item, codec);
    } catch (error) {
      if (error instanceof Flaw) error.path.unshift(...pathOf?.(at) ?? []);
      throw error;
    }
    const last = messages.at(-1);
    if (isItemOfReply(last) && isItemOfReply(message)) last!.content.push(...message.content);
    else messages.push(message);
  }
  let reply = messages.findLast(({ role }) => role === "assistant");
  // A call that gave nothing still cost tokens and ends the turn. This message is in no request.
  if (!reply && (call.usage || stop_reason)) {
    reply = { role: "assistant", content: [] };
    messages.push(reply);
  }
  if (reply) {
    Object.assign(reply, call, {
      ends_turn: call.ends_turn,
      model: model || undefined,
      stop_reason: stop_reason || undefined,
    });
  }
  return messages;
}

/** A message that has nothing of its own beside its blocks can be joined to another. */
function isItemOfReply(message: BareMessage | undefined): boolean {
  return message?.role === "assistant" && Object.keys(message.native!).length === 1;
}

function decodeChecked(item: unknown, codec: Codec): BareMessage {
  codec.check(item, "caller");
  const given = item as Fields;
  const expected = fingerprintOf(given);
  const message = codec.decode(given);
  const encoded = codec.encode(message, new Map());
  if (encoded.length === 1 && fingerprintOf(encoded[0]) === expected) return message;
  // No codec can foresee every form, and storing one twice is better than changing it.
  return { ...message, native: { format: codec.format, whole: given } };
}

/** Equal for equal messages. It throws for a value that cannot be stored, and names the field. */
function fingerprintOf(message: Fields): string {
  const kinds = typedValuesIn(message, 1).map(({ path, kind }) => `${path} ${kind}`).sort();
  return canonicalJson([kinds, message]);
}
