/**
 * A provider can give a reply that it refuses to be sent again. Codecs take such parts out. They
 * are an empty reply, blank texts, reasoning that nothing follows, OpenAI's `created_by`, and the
 * `parsed` and `parsed_arguments` that its SDK adds.
 */
import { isBlank } from "../../base/text.ts";
import type { Block } from "../types.ts";
import type { BareMessage } from "./codec.ts";

export function isBlankText(block: Block): boolean {
  return block.type === "text" && isBlank(block.text);
}

/** The reply with this content, less any reasoning that leads to nothing. Nothing if it is empty. */
export function replyWith(reply: BareMessage, blocks: readonly Block[]): BareMessage | undefined {
  const end = blocks.findLastIndex(({ type }) => !/^(redacted_)?thinking$/.test(type));
  return end < 0 ? undefined : { ...reply, content: blocks.slice(0, end + 1) };
}
