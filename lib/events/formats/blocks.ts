/** Builds blocks from providers' messages and other tools' records, trusting none of them. */
import { asFields, asList, asText, type Fields, isTooDeep } from "../../base/json.ts";
import { finite, INPUT_DEPTH } from "../arguments.ts";
import { textBlocks } from "../content.ts";
import type { Block } from "../types.ts";

const TOO_DEEP = `[left out: nested over ${INPUT_DEPTH} deep]`;

export type Media = Extract<Block, { type: "image" | "document" }>;

export function toolUse(id: unknown, name: unknown, input: unknown): Block {
  const kept = isTooDeep(input, INPUT_DEPTH) ? TOO_DEEP : finite(input ?? {});
  return { type: "tool_use", id: asText(id), name: asText(name), input: kept };
}

export function toolResult(id: unknown, content: string | Block[], failed: unknown): Block {
  return { type: "tool_result", tool_use_id: asText(id), content, is_error: failed === true };
}

export function thinking(text: unknown): Block {
  return { type: "thinking", text: asText(text) };
}

export function media(type: "image" | "document", mimeType: unknown, data: unknown): Media {
  return { type, mime_type: asText(mimeType), data: asText(data) };
}

/** Reads a string or a list of blocks. `read` gives nothing for a type that it does not know. */
export function blocksFrom(content: unknown, read: (block: Fields) => Block | undefined): Block[] {
  if (typeof content === "string") return textBlocks(content);
  return asList(content).map((item): Block => {
    const block = asFields(item);
    if (block.type === "text") return { type: "text", text: asText(block.text) };
    return read(block) ?? unknownBlock(block);
  });
}

export function unknownBlock(block: Fields): Block {
  if (isTooDeep(block, INPUT_DEPTH)) return { type: "text", text: TOO_DEEP };
  const type = asText(block.type);
  // Readers trust the fields of the types that logbook knows, and these were never checked.
  const isReserved = /^(|thinking|tool_use|tool_result|image|document)$/.test(type);
  return { ...finite(block) as Fields, type: isReserved ? "unknown" : type } as unknown as Block;
}

/** A role or another keyword in lower case, since tools differ in how they spell it. */
export function keyword(value: unknown): string {
  return asText(value).toLowerCase();
}

/** An image or a document from a `data:` URL, or else one that is only its address. */
export function mediaAt(type: "image" | "document", url: string): Media {
  const [start, mimeType] = /^data:([^;,]*);base64,/.exec(url) ?? [];
  return start ? media(type, mimeType, url.slice(start.length)) : { ...media(type, "", ""), url };
}

export function urlOf({ url, mime_type, data }: Media): string {
  return url ?? `data:${asText(mime_type)};base64,${asText(data)}`;
}
