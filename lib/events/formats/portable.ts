/**
 * Cuts a block that was stored in another format down to what a provider accepts. A text file, and
 * Anthropic's search results, content documents and `compaction` blocks, become their text. A
 * call's input that is no object becomes `{ input }`. `openai-chat` takes no image in a result, and
 * no PDF by URL.
 */
import { fromBase64 } from "../../base/bytes.ts";
import { asText, isContainer, isFields, parseJson, stringify } from "../../base/json.ts";
import { fromBytes, isBlank } from "../../base/text.ts";
import { argumentsIn } from "../arguments.ts";
import { spokenText, textBlocks, type ToolUse } from "../content.ts";
import type { Block, Role } from "../types.ts";
import { isPlainJson } from "../values.ts";
import { anthropicText } from "./anthropic_text.ts";
import { type Media, media, toolResult } from "./blocks.ts";
import type { Accepts, Codec } from "./codec.ts";
import { isInFormat, nativeOf, withNative } from "./native.ts";

/** How each type of image begins in base64. */
const IMAGE_TYPES = new Map([
  ["iVBOR", "image/png"],
  ["/9j/", "image/jpeg"],
  ["R0lGOD", "image/gif"],
  ["UklGR", "image/webp"],
]);
const PDF = "application/pdf";
const WEB_ADDRESS = /^https?:\/\//;

/** The role of a block's message, or "result" for a block inside a tool's result. */
type Place = Role | "result";

export function portableBlocks(blocks: readonly Block[], place: Place, codec: Codec): Block[] {
  const kept: Block[] = [];
  let isReasoning = false;
  for (const block of blocks) {
    isReasoning = (place === "assistant" && codec.accepts.reasoning(block)) ||
      (isReasoning && continuesReasoning(block, codec.format));
    const portable = isReasoning ? block : portableBlock(block, place, codec);
    if (portable) kept.push(portable);
  }
  return kept;
}

/** Where reasoning comes in parts, the first has the encrypted content for all of them. */
function continuesReasoning(block: Block, format: string): boolean {
  return block.type === "thinking" && isInFormat(block, format) &&
    Object.keys(block.native!).length === 1;
}

function portableBlock(block: Block, place: Place, { format, accepts }: Codec): Block | undefined {
  switch (block.type) {
    case "text":
      return isBlank(block.text) ? undefined : { type: "text", text: block.text };
    case "tool_use":
      return place === "assistant" ? portableCall(block, format) : undefined;
    case "image":
      return place === "user" || (place === "result" && accepts.imagesInResults)
        ? portableImage(block)
        : undefined;
    case "document": {
      const document = place === "user" ? portableDocument(block, accepts) : undefined;
      return document ?? textBlocks((asText(block.text) || anthropicText(block)).trim())[0];
    }
    default:
      return textBlocks(anthropicText(block).trim())[0];
  }
}

function portableCall(call: ToolUse, format: string): Block {
  const name = call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "tool";
  // A tool that takes plain text has a kind of call of its own in some formats.
  const isCustom = nativeOf(call, format).form?.startsWith("custom");
  if (isCustom && typeof call.input === "string") return { ...call, name };
  const given = call.input === "" ? {} : call.input ?? {};
  // An SDK cannot send a bigint, and would send bytes as a list of numbers.
  const input = isPlainJson(given) ? given : parseJson(stringify(given));
  const block = { type: "tool_use", id: call.id, name } as const;
  if (!isFields(input) || !isContainer(input)) return { ...block, input: { input } };
  const text = given === call.input ? argumentsIn(call) : undefined;
  return withNative({ ...block, input }, format, { arguments: text });
}

function isBase64(data: unknown): boolean {
  return typeof data === "string" && data.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(data);
}

/** Providers check an image's type against its first bytes, so those outrank its `mime_type`. */
function portableImage({ data, url, mime_type }: Media): Block | undefined {
  if (WEB_ADDRESS.test(asText(url))) return { ...media("image", "", ""), url };
  const known = [...IMAGE_TYPES].find(([start]) => asText(data).startsWith(start))?.[1] ??
    [...IMAGE_TYPES.values()].find((type) => type === mime_type);
  return known && isBase64(data) ? media("image", known, data) : undefined;
}

function portableDocument(
  { data, url, mime_type, name }: Media,
  accepts: Accepts,
): Block | undefined {
  const pdf = { ...media("document", PDF, data), name: asText(name) || "document.pdf" };
  if (WEB_ADDRESS.test(asText(url))) {
    return accepts.documentsByUrl && (mime_type || PDF) === PDF ? { ...pdf, url } : undefined;
  }
  if (!isBase64(data)) return undefined;
  if (mime_type === PDF) return pdf;
  const isText = asText(mime_type).startsWith("text/");
  return isText ? textBlocks(fromBytes(fromBase64(data)).trim())[0] : undefined;
}

/** What is left of a tool's result. Text alone becomes one string, which every provider takes. */
export function portableResult(
  id: string,
  content: string | readonly Block[],
  failed: unknown,
  codec: Codec,
): Block {
  const given = typeof content === "string" ? textBlocks(content) : content;
  const blocks = portableBlocks(given, "result", codec);
  if (blocks.some(({ type }) => type !== "text") && !failed) return toolResult(id, blocks, false);
  const text = typeof content === "string" ? content : spokenText(blocks, "\n");
  if (!isBlank(text)) return toolResult(id, text, failed);
  // Anthropic refuses a failure with no words.
  if (failed) return toolResult(id, "The call failed.", true);
  const isLost = given.some(({ type }) => type !== "text");
  return toolResult(id, isLost ? "The result is of a kind that cannot be shown here." : "", false);
}
