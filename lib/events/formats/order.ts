/**
 * Applies a provider's rules on the order of messages and blocks. Only messages that were given in
 * the provider's own format have a `native` here, and those are left as they are.
 */
import { textBlocks } from "../content.ts";
import { leadingSystemCount } from "../tree.ts";
import type { Block } from "../types.ts";
import type { BareMessage, Codec } from "./codec.ts";

const OPENING = "(The conversation begins.)";

export function inProviderOrder(all: readonly BareMessage[], { accepts }: Codec): BareMessage[] {
  const messages: BareMessage[] = [];
  for (const message of all) {
    if (message.native || message.role !== "assistant") {
      messages.push(message);
      continue;
    }
    const ordered = accepts.strictOrder ? inStrictOrder(message.content) : message.content;
    // Reasoning is refused unless a text or a call follows it.
    const content = ordered.slice(0, ordered.findLastIndex(isTextOrCall) + 1);
    if (content.length > 0) messages.push({ role: "assistant", content });
  }
  return accepts.strictOrder ? withTrimmedEnd(withOpening(joinUserMessages(messages))) : messages;
}

function isTextOrCall({ type }: Block): boolean {
  return type === "text" || type === "tool_use";
}

/** No text comes after a call. */
function inStrictOrder(content: Block[]): Block[] {
  return ["text", "tool_use"].flatMap((type) => content.filter((block) => block.type === type));
}

function joinUserMessages(all: readonly BareMessage[]): BareMessage[] {
  const messages: BareMessage[] = [];
  for (const message of all) {
    const last = messages.at(-1);
    if (!last || !belongTogether(last, message)) messages.push(message);
    else messages.splice(-1, 1, { role: last.role, content: last.content.concat(message.content) });
  }
  return messages;
}

function belongTogether(first: BareMessage, second: BareMessage): boolean {
  if (first.native || (first.role !== "user" && first.role !== "tool_result")) return false;
  // The results of one reply go in one message, even if some of them have a `native`.
  if (second.role === "tool_result") return first.role === "tool_result";
  return second.role === "user" && !second.native;
}

function withOpening(messages: BareMessage[]): BareMessage[] {
  const start = leadingSystemCount(messages);
  if (messages[start]?.role !== "assistant") return messages;
  return messages.toSpliced(start, 0, { role: "user", content: textBlocks(OPENING) });
}

/** A last reply is one for the model to go on with, and must not end in white space. */
function withTrimmedEnd(messages: BareMessage[]): BareMessage[] {
  const last = messages.at(-1);
  const end = last?.content.at(-1);
  if (last?.role !== "assistant" || last.native || end?.type !== "text") return messages;
  const content = last.content.with(-1, { type: "text", text: end.text.trimEnd() });
  return messages.with(-1, { role: "assistant", content });
}
