/** What providers' messages share: content as a string or a list, and a call's input as JSON text. */
import { asFields, asList, asText, type Fields, isFields, stringify } from "../../base/json.ts";
import { argumentsIn, parseArguments } from "../arguments.ts";
import { spokenText, type ToolUse } from "../content.ts";
import type { Block, Native } from "../types.ts";

/** A call whose input came as JSON text, and that text if the input could not give it back. */
export function callWithArguments(
  id: unknown,
  name: unknown,
  text: string,
): [Block, Pick<Native, "arguments">] {
  const input = parseArguments(text);
  const isPlain = isFields(input) && stringify(input) === text;
  const call: Block = { type: "tool_use", id: asText(id), name: asText(name), input };
  return [call, { arguments: isPlain ? undefined : text }];
}

export function argumentsOf(call: ToolUse): string {
  return argumentsIn(call) ?? stringify(call.input ?? {});
}

/** The form in which a message gave its content, so that it can be given back the same way. */
export function formOf(content: unknown): "string" | "list" | "null" | "absent" {
  if (typeof content === "string") return "string";
  if (Array.isArray(content)) return "list";
  return content === null ? "null" : "absent";
}

/** A string or a list of parts, as blocks. An empty string is a text too. */
export function decodeContent(content: unknown, read: (part: Fields) => Block): Block[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return asList(content).map((part) => read(asFields(part)));
}

/** Undoes {@linkcode decodeContent}. With no form, one plain text becomes a string. */
export function encodeContent(
  blocks: readonly Block[],
  form: string | undefined,
  write: (block: Block) => Fields,
): unknown {
  if (form === "null") return null;
  if (form === "absent") return undefined;
  const isOneText = blocks.length === 1 && blocks[0].type === "text" && !blocks[0].native;
  return form === "string" || (!form && isOneText) ? spokenText(blocks) : blocks.map(write);
}
