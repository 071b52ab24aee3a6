/** The parts that the messages and tool results of OpenAI's Responses API are made of. */
import { asText, type Fields } from "../../base/json.ts";
import type { Block } from "../types.ts";
import { mediaAt, urlOf } from "./blocks.ts";
import { decodeContent } from "./content.ts";
import { type Keep, nativeOf, opaqueBlock, opaquePartOf, withNative } from "./native.ts";

export const FORMAT = "openai-responses";

export function responsesContent(content: unknown, keep: Keep): string | Block[] {
  return typeof content === "string"
    ? content
    : decodeContent(content, (part) => decodePart(part, keep));
}

export function decodePart(part: Fields, keep: Keep): Block {
  const { type, text, refusal, image_url } = part;
  const withUnused = (block: Block, usualType: string, ...used: string[]): Block =>
    withNative(block, FORMAT, {
      fields: keep(part, type === usualType ? ["type", ...used] : used),
    });
  if (type === "refusal" && typeof refusal === "string") {
    return withUnused({ type: "text", text: refusal }, "input_text", "refusal");
  }
  if (typeof text === "string") return withUnused({ type: "text", text }, "input_text", "text");
  if (typeof image_url === "string") {
    return withUnused(mediaAt("image", image_url), "input_image", "image_url");
  }
  if (type !== "input_file") return opaqueBlock(part, FORMAT);
  const { file_data, file_url, filename } = part;
  if (typeof file_url === "string") {
    return withUnused(mediaAt("document", file_url), type, "file_url");
  }
  if (asText(file_data).startsWith("data:") && asText(filename)) {
    const document = { ...mediaAt("document", asText(file_data)), name: asText(filename) };
    return withUnused(document, type, "file_data", "filename");
  }
  return opaqueBlock(part, FORMAT);
}

/** `isOwn` says that the block's message was given in this format. */
export function encodePart(block: Block, isOwn: boolean): Fields {
  const { fields } = nativeOf(block, FORMAT);
  switch (block.type) {
    case "text":
      if (fields?.type === "refusal") return { ...fields, refusal: block.text };
      return { type: "input_text", text: block.text, ...fields };
    case "image":
      return {
        type: "input_image",
        image_url: urlOf(block),
        ...!isOwn && { detail: "auto" },
        ...fields,
      };
    case "document": {
      const file = block.url === undefined
        ? { filename: block.name, file_data: urlOf(block) }
        : { file_url: block.url };
      return { type: "input_file", ...file, ...fields };
    }
    default:
      return opaquePartOf(block);
  }
}
