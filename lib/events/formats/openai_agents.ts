/**
 * The items of the OpenAI Agents SDK, for its adapter alone. Each item is one message, so that
 * taking the last item back is a rewind.
 */
import {
  asEmbeddedJson,
  asList,
  asText,
  type Fields,
  isFields,
  stringify,
} from "../../base/json.ts";
import { readableText, spokenText, type ToolResult, type ToolUse } from "../content.ts";
import { listOf, name, object, text } from "../rules.ts";
import type { Block, Role } from "../types.ts";
import { mediaAt, thinking, toolResult, toolUse, urlOf } from "./blocks.ts";
import { ofAnotherFormat, oneOf, present, tagged, textOrParts } from "./checks.ts";
import type { BareMessage, Codec } from "./codec.ts";
import { argumentsOf, callWithArguments, decodeContent, encodeContent, formOf } from "./content.ts";
import {
  isInFormat,
  keepAll,
  makeNative,
  nativeOf,
  opaqueBlock,
  opaquePartOf,
  withNative,
} from "./native.ts";

const FORMAT = "openai-agents";

/** The calls of built-in tools that get a result, each with the fields that may hold its input. */
const INPUT_FIELDS = new Map<unknown, string[]>([
  ["computer_call", ["actions", "action"]],
  ["shell_call", ["action"]],
  ["apply_patch_call", ["operation"]],
  ["program", ["code"]],
]);
const RESULTS = new Set<unknown>([
  "function_call_result",
  "computer_call_result",
  "shell_call_output",
  "apply_patch_call_output",
  "program_output",
]);

/** The parts that logbook understands, each with its block's type and the field for its content. */
const PARTS = new Map<unknown, ["text" | "image" | "document", string]>([
  ["input_text", ["text", "text"]],
  ["output_text", ["text", "text"]],
  ["text", ["text", "text"]],
  ["refusal", ["text", "refusal"]],
  ["input_image", ["image", "image"]],
  ["image", ["image", "image"]],
  ["computer_screenshot", ["image", "data"]],
  ["input_file", ["document", "file"]],
  ["file", ["document", "file"]],
]);

const MESSAGE = {
  role: oneOf("user", "assistant", "system"),
  content: textOrParts({ input_text: { text }, output_text: { text }, input_image: {}, image: {} }),
  tool_calls: ofAnotherFormat,
};
const ITEM = tagged("type", {
  message: MESSAGE,
  reasoning: { content: listOf(object({ text })) },
  function_call: { callId: text, name: text, arguments: text },
  function_call_result: { callId: text, output: present },
}, object({ type: name }));

export const openAiAgents: Codec = {
  format: FORMAT,
  modelCallsIn: () => undefined,
  check: (item, from) =>
    isFields(item) && item.type === undefined ? object(MESSAGE)(item, from) : ITEM(item, from),
  decode,
  encode,
  pairsCallsItself: true,
  request: (input) => ({ input }),
  accepts: {
    reasoning: () => false,
    imagesInResults: true,
    documentsByUrl: true,
    callIdLength: 64,
  },
};

function decode(item: Fields): BareMessage {
  const { type = "message", callId } = item;
  const withUnused = (
    role: Role,
    content: Block[],
    form: string | undefined,
    ...used: string[]
  ): BareMessage => ({
    role,
    content,
    native: makeNative(FORMAT, { fields: keepAll(item, used), form }),
  });

  if (type === "message") {
    const content = decodeContent(item.content, decodePart);
    return withUnused(item.role as Role, content, formOf(item.content), "role", "content");
  }
  if (type === "reasoning") {
    const field = ["content", "rawContent"].find((field) => asList(item[field]).length > 0);
    if (!field) return withUnused("assistant", [thinking("")], undefined);
    return withUnused("assistant", decodeContent(item[field], decodeThought), field, field);
  }
  const hasId = asText(callId) !== "";
  if (hasId && type === "function_call" && item.name) {
    const [call, extras] = callWithArguments(callId, item.name, asText(item.arguments));
    const content = [withNative(call, FORMAT, extras)];
    return withUnused("assistant", content, undefined, "callId", "name", "arguments");
  }
  const field = INPUT_FIELDS.get(type)?.find((field) => item[field] !== undefined);
  if (hasId && field) {
    const call = toolUse(callId, asText(type).replace(/_call$/, ""), item[field]);
    return withUnused("assistant", [call], field, "callId", field);
  }
  if (hasId && RESULTS.has(type)) {
    const [content, form] = decodeOutput(item);
    const result = toolResult(callId, content, item.status === "failed");
    return withUnused("tool_result", [result], form, "callId", "output");
  }
  return { role: "assistant", content: [opaqueBlock(item, FORMAT)], native: makeNative(FORMAT) };
}

function decodeThought(part: Fields): Block {
  return withNative(thinking(part.text), FORMAT, { fields: keepAll(part, ["text"]) });
}

/** A result's content, and the form that it had. */
function decodeOutput({ type, output }: Fields): [string | Block[], string] {
  if (output === undefined) return ["", "absent"];
  if (typeof output === "string") return [output, "string"];
  if (isFields(output)) return [[decodePart(output)], "part"];
  const isParts = Array.isArray(output) && type === "function_call_result";
  return isParts ? [decodeContent(output, decodePart), "list"] : [stringify(output), "json"];
}

function decodePart(part: Fields): Block {
  const [type, field = ""] = PARTS.get(part.type) ?? [];
  const given = part[field];
  const isWrapped = type !== "text" && isFields(given) && Object.keys(given).join() === "url";
  const value = isWrapped ? given.url : given;
  // A file's id and bare base64 have no colon, and mean nothing to another provider.
  if (!type || typeof value !== "string" || (type !== "text" && !value.includes(":"))) {
    return opaqueBlock(part, FORMAT, "opaque");
  }
  const named = typeof part.filename === "string" ? { name: part.filename } : {};
  const block = type === "text" ? { type, text: value } : { ...mediaAt(type, value), ...named };
  const extras = { fields: keepAll(part, [field]), form: isWrapped ? "url" : undefined };
  return withNative(block, FORMAT, extras);
}

function encode(message: BareMessage, calls: ReadonlyMap<string, ToolUse>): Fields[] {
  const own = isInFormat(message, FORMAT) ? encodeOwn(message) : undefined;
  return own ? [own] : encodeForeign(message, calls);
}

/** Gives nothing if the message's `native` is too incomplete to make an item from. */
function encodeOwn(message: BareMessage): Fields | undefined {
  const { role, content } = message;
  const { fields, form } = nativeOf(message, FORMAT);
  const [first] = content;
  if (first?.type === "tool_use") {
    const input = form ? { [form]: first.input } : functionOf(first);
    return { ...fields, callId: first.id, ...input };
  }
  if (first?.type === "tool_result") {
    const output = form === "absent" ? {} : { output: encodeOutput(first, form) };
    return { ...fields, callId: first.tool_use_id, ...output };
  }
  if (first?.type === "thinking") {
    const parts = content.map((block) => ({
      ...nativeOf(block, FORMAT).fields,
      text: readableText(block),
    }));
    return { ...fields, ...form && { [form]: parts } };
  }
  if (form) return { ...fields, role, content: encodeContent(content, form, encodePart) };
  const isOpaque = content.length === 1 && isInFormat(first, FORMAT);
  return isOpaque ? opaquePartOf(first) : undefined;
}

function encodeForeign(
  { role, content }: BareMessage,
  calls: ReadonlyMap<string, ToolUse>,
): Fields[] {
  if (role === "system") return [{ type: "message", role, content: spokenText(content) }];
  if (role === "user") {
    return [{ type: "message", role, content: encodeContent(content, undefined, encodePart) }];
  }
  const status = "completed";
  return content.map((block) => {
    if (block.type === "tool_use") {
      return { type: "function_call", callId: block.id, ...functionOf(block), status };
    }
    if (block.type === "tool_result") {
      const callId = block.tool_use_id;
      const { name } = calls.get(callId) ?? { name: "tool" };
      return { type: "function_call_result", callId, name, status, output: encodeOutput(block) };
    }
    const part = { type: "output_text", text: readableText(block) };
    return { type: "message", role: "assistant", status, content: [part] };
  });
}

function functionOf(call: ToolUse): Fields {
  return { name: call.name, arguments: argumentsOf(call) };
}

function encodeOutput({ content }: ToolResult, form?: string): unknown {
  if (typeof content === "string") return form === "json" ? asEmbeddedJson(content) : content;
  const parts = content.map(encodePart);
  return form === "part" && parts.length === 1 ? parts[0] : parts;
}

function encodePart(block: Block): Fields {
  const { fields, form } = nativeOf(block, FORMAT);
  if (form === "opaque") return opaquePartOf(block);
  const isMedia = block.type === "image" || block.type === "document";
  const value = isMedia ? urlOf(block) : readableText(block);
  const part = fields && PARTS.has(fields.type) ? fields : usualPartFor(block);
  const [, field] = PARTS.get(part.type)!;
  return { ...part, [field]: form === "url" ? { url: value } : value };
}

function usualPartFor(block: Block): Fields {
  if (block.type === "document") return { type: "input_file", filename: block.name };
  return { type: block.type === "image" ? "input_image" : "input_text" };
}
