/**
 * Gemini CLI writes an old message again when it changes what the model sees of it, as when it
 * masks a long output. That changes the message on the path, and nothing after it.
 */
import type { Fields } from "../../base/json.ts";
import { spokenText, textBlocks } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import type { Emit } from "../source.ts";
import { blocksOf } from "./parts.ts";
import { inputOf } from "./prompts.ts";
import { contentOf, endedCallsOf, takeNewCalls } from "./replies.ts";

export function resultId(reply: string, call: string): string {
  return `${reply}-result-${call}`;
}

/** `reply` is the id of the reply whose results the message has, if it has any. */
export function editMessage(fields: Fields, id: string, reply: string, emit: Emit): void {
  const edit = (node: string, content: Block[]): void => {
    if (content.length > 0) emit({ type: "edited", time: "", node, content });
  };
  const sent = blocksOf(fields.content);
  if (fields.type === "gemini") {
    edit(id, [...contentOf(fields), ...takeNewCalls({ id, calls: [], answered: [] }, fields)]);
  } else if (fields.type === "user") {
    edit(id, inputOf(sent, spokenText(blocksOf(fields.displayContent)))?.content ?? []);
  }
  for (const block of [...sent, ...endedCallsOf(fields).map(({ result }) => result)]) {
    if (block.type !== "tool_result") continue;
    const { tool_use_id, content } = block;
    edit(resultId(reply, tool_use_id), typeof content === "string" ? textBlocks(content) : content);
  }
}
