/** The tool calls of OpenAI's Responses API, and their results. Each is an item, and one block. */
import { asEmbeddedJson, asText, type Fields, isFields, stringify } from "../../base/json.ts";
import { spokenText, type ToolResult, type ToolUse } from "../content.ts";
import type { Block } from "../types.ts";
import { toolResult, toolUse } from "./blocks.ts";
import { argumentsOf, callWithArguments, formOf } from "./content.ts";
import { type Keep, keepAll, nativeOf, withNative } from "./native.ts";
import { decodePart, encodePart, FORMAT, responsesContent } from "./openai_responses_parts.ts";

/** The calls that the caller has to answer, each with the field that holds its input. */
const INPUT_FIELDS = new Map<unknown, string>([
  ["function_call", "arguments"],
  ["custom_tool_call", "input"],
  ["computer_call", "action"],
  ["local_shell_call", "action"],
  ["shell_call", "action"],
  ["apply_patch_call", "operation"],
]);

/** The form of a local shell's result, which names its call by `id` and has no `call_id`. */
const BY_ID = "by id";

export function isCall({ type, call_id }: Fields): boolean {
  return INPUT_FIELDS.has(type) && typeof call_id === "string";
}

export function isResult(item: Fields): boolean {
  const [, call] = /^(.*)_output$/.exec(asText(item.type)) ?? [];
  return INPUT_FIELDS.has(call) && typeof item[idFieldOf(item)] === "string";
}

function idFieldOf({ type, call_id }: Fields): string {
  return type === "local_shell_call_output" && call_id === undefined ? "id" : "call_id";
}

export function callBlock(item: Fields, keep: Keep): Block {
  const type = asText(item.type);
  const isBatch = type === "computer_call" && Array.isArray(item.actions) && !item.action;
  const field = isBatch ? "actions" : INPUT_FIELDS.get(type) ?? "action";
  const id = item.call_id ?? item.id;
  const name = item.name ?? type.replace(/_call$/, "");
  const [block, extras] = typeof item.arguments === "string"
    ? callWithArguments(id, name, item.arguments)
    : [toolUse(id, name, item.arguments ?? item[field] ?? item.input), {}];
  return withNative(block, FORMAT, {
    ...extras,
    form: INPUT_FIELDS.has(type) && type !== "function_call" ? type : undefined,
    item: keep(item, ["type", "call_id", "name", field]),
  });
}

export function encodeCall(call: ToolUse): Fields {
  const { id: call_id, name, input } = call;
  const { item, form: type } = nativeOf(call, FORMAT);
  const field = INPUT_FIELDS.get(type);
  if (!field) {
    return { type: "function_call", call_id, name, arguments: argumentsOf(call), ...item };
  }
  if (type === "custom_tool_call") return { type, call_id, name, input, ...item };
  return { type, call_id, [Array.isArray(input) ? "actions" : field]: input, ...item };
}

export function resultBlock(item: Fields): Block {
  const idField = idFieldOf(item);
  const [content, form] = decodeOutput(item);
  return withNative(toolResult(item[idField], content, item.status === "failed"), FORMAT, {
    item: keepAll(item, [idField, "output"]),
    form: idField === "id" ? BY_ID : form,
  });
}

function decodeOutput({ type, output }: Fields): [content: string | Block[], form?: string] {
  if (output === undefined || output === null) return ["", formOf(output)];
  if (type === "computer_call_output" && isFields(output)) {
    return [[decodePart(output, keepAll)], "part"];
  }
  const isContent = typeof output === "string" ||
    (Array.isArray(output) && type !== "shell_call_output");
  return isContent ? [responsesContent(output, keepAll)] : [stringify(output), "json"];
}

export function encodeResult(
  result: ToolResult,
  call: ToolUse | undefined,
  isOwn: boolean,
): Fields {
  const { item, form } = nativeOf(result, FORMAT);
  const callType = call && nativeOf(call, FORMAT).form;
  const builtIn = isOwn ? undefined : builtInResult(callType, result);
  return builtIn ?? {
    type: callType === "custom_tool_call" ? "custom_tool_call_output" : "function_call_output",
    [form === BY_ID ? "id" : "call_id"]: result.tool_use_id,
    ...form !== "absent" && { output: encodeOutput(result.content, form, isOwn) },
    ...item,
  };
}

/** A built-in tool takes only its own kind of output, so another format's result is put in that. */
function builtInResult(callType: string | undefined, result: ToolResult): Fields | undefined {
  const { tool_use_id: call_id, is_error } = result;
  const type = `${callType}_output`;
  const text = spokenText(result.content);
  switch (callType) {
    case "local_shell_call":
      return { type, id: call_id, output: text };
    case "apply_patch_call":
      return { type, call_id, status: is_error ? "failed" : "completed", output: text };
    case "shell_call": {
      const outcome = { type: "exit", exit_code: is_error ? 1 : 0 };
      return { type, call_id, output: [{ stdout: text, stderr: "", outcome }] };
    }
    case "computer_call":
      return { type, call_id, status: "incomplete", output: { type: "computer_screenshot" } };
  }
}

function encodeOutput(
  content: string | Block[],
  form: string | undefined,
  isOwn: boolean,
): unknown {
  if (form === "null") return null;
  if (form === "json") return asEmbeddedJson(spokenText(content));
  if (typeof content === "string") return content;
  const parts = content.map((block) => encodePart(block, isOwn));
  return form === "part" ? parts[0] : parts;
}
