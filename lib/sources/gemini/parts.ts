/** The parts of a message in the Gemini API, in which Gemini CLI and Qwen Code both log. */
import { asFields, asText, type Fields, leavesOf } from "../../base/json.ts";
import { textBlocks } from "../../events/content.ts";
import { media, thinking, toolResult, toolUse } from "../../events/formats/blocks.ts";
import type { Block } from "../../events/types.ts";

/** Content is a string, a part, or a list of either. */
export function partsOf(content: unknown): Fields[] {
  return [content ?? []].flat().map((part) =>
    typeof part === "string" ? { text: part } : asFields(part)
  );
}

export function blocksOf(content: unknown): Block[] {
  return partsOf(content).flatMap((part) => {
    if (part.functionCall) {
      const { id, name, args } = asFields(part.functionCall);
      return [toolUse(id, name, args)];
    }
    if (part.functionResponse) return [resultOf(asFields(part.functionResponse))];
    return plainBlocksOf(part);
  });
}

/** A `functionResponse`. Files that the tool read are parts of it, or else lie `beside` it. */
export function resultOf({ id, response, parts }: Fields, beside: Fields[] = []): Block {
  const { output, error } = asFields(response);
  const text = leavesOf(error ?? output ?? response).join("\n");
  const more = [...partsOf(parts), ...beside].flatMap(plainBlocksOf);
  return toolResult(id, more.length > 0 ? [...textBlocks(text), ...more] : text, !!error);
}

/** A result can read like any other, while the log says beside it that the call failed. */
export function asFailure(block: Block): Block {
  return block.type === "tool_result" ? { ...block, is_error: true } : block;
}

function plainBlocksOf({ text, thought, inlineData, fileData }: Fields): Block[] {
  if (!inlineData && !fileData) {
    return thought === true && text ? [thinking(text)] : textBlocks(asText(text));
  }
  const { mimeType, data, fileUri } = asFields(inlineData ?? fileData);
  const block = media(asText(mimeType).startsWith("image/") ? "image" : "document", mimeType, data);
  return [fileUri ? { ...block, url: asText(fileUri) } : block];
}
