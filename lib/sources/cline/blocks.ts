/** The content of Cline's messages, without what the client wraps it in. */
import {
  asEmbeddedJson,
  asFields,
  asText,
  type Fields,
  isFields,
  isTooDeep,
} from "../../base/json.ts";
import { describeInput, textBlocks } from "../../events/content.ts";
import { blocksFrom, media, thinking, toolResult, toolUse } from "../../events/formats/blocks.ts";
import type { Block } from "../../events/types.ts";
import { withoutLeadingElements } from "../elements.ts";

const INPUT = /^\s*<user_input\b[^>]*>([^]*)<\/user_input>\s*$/;
const COMMAND = /^<user_command slash="([^"]*)">([^]*)<\/user_command>$/;

export function blocksOf(content: unknown): Block[] {
  return blocksFrom(content, readBlock);
}

/** What the person typed. */
export function typedIn(text: string): string {
  const input = withoutLeadingElements(text.replace(INPUT, "$1"), /^<(mode_notice)>/);
  return input.replace(COMMAND, "/$1 $2");
}

function readBlock(block: Fields): Block | undefined {
  switch (block.type) {
    case "thinking":
      return thinking(block.thinking);
    case "tool_use":
      return toolUse(block.id, block.name, block.input);
    case "tool_result":
      return resultOf(block);
    default:
      return attachmentOf(block);
  }
}

function attachmentOf({ type, mediaType, data, path, content }: Fields): Block | undefined {
  if (type === "image") return media("image", mediaType, data);
  if (type !== "file") return undefined;
  return { ...media("document", "text/plain", ""), name: asText(path), text: asText(content) };
}

/** Cline's own tools give an outcome for each command or file, and mark a failure only there. */
function resultOf({ tool_use_id, content, is_error }: Fields): Block {
  const isEmbedded = asText(content).startsWith('{"query":');
  const parts = [isEmbedded ? asEmbeddedJson(content) : content ?? []].flat();
  const blocks = parts.flatMap((part) =>
    isOutcome(part) ? outcomeBlocks(part, parts.length > 1) : partBlocks(part)
  );
  const hasFailed = parts.some((part) => isOutcome(part) && !part.success);
  return toolResult(tool_use_id, blocks, is_error === true || hasFailed);
}

function isOutcome(part: unknown): part is Fields {
  return isFields(part) && typeof part.success === "boolean" && "query" in part;
}

function outcomeBlocks({ query, result, error }: Fields, isOneOfMany: boolean): Block[] {
  const heading = isOneOfMany ? `${asText(query)}:` : "";
  const cause = asText(result).includes(asText(error)) ? "" : error;
  return [heading, cause, result].flat().flatMap(partBlocks);
}

function partBlocks(part: unknown): Block[] {
  const fields = asFields(part);
  const text = fields.type === "text" ? asText(fields.text) : part ?? "";
  const attachment = attachmentOf(fields);
  if (attachment) return [attachment];
  return textBlocks(isTooDeep(text) ? "" : describeInput(text));
}
