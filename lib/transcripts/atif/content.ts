/** Blocks as the content of an ATIF message or result. */
import { asText } from "../../base/json.ts";
import type { Block } from "../../events/types.ts";
import type { Mask } from "../mask/mask.ts";
import { IMAGE_TYPE } from "../passages.ts";
import type { Content, ContentPart } from "./types.ts";

/** One string, unless there is an image. */
export function contentOf(blocks: string | readonly Block[], mask: Mask): Content {
  if (typeof blocks === "string") return mask.text(blocks);
  const parts = blocks.map((block) => partOf(block, mask))
    .filter((part) => part.type !== "text" || part.text);
  const texts = parts.filter((part) => part.type === "text").map(({ text }) => text);
  return texts.length === parts.length ? texts.join("\n\n") : parts;
}

function partOf(block: Block, mask: Mask): ContentPart {
  if (block.type === "text") return { type: "text", text: mask.text(block.text) };
  const { type, name, mime_type, url, text } = block as Record<string, unknown>;
  // ATIF points to media and never holds it, so an image with no address can only be named.
  const address = /^\w+:\/\//.test(asText(url)) ? asText(url) : "";
  if (type === "image" && address && IMAGE_TYPE.test(asText(mime_type))) {
    return { type, source: { media_type: asText(mime_type), path: mask.text(address) } };
  }
  const about = asText(name) || address || asText(mime_type);
  const label = mask.text(`${type}${about && `: ${about}`}`);
  const body = asText(text) ? `\n${mask.text(asText(text))}` : "";
  return { type: "text", text: `[${label}]${body}` };
}
