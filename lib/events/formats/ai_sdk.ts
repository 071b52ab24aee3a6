/** The `ModelMessage` of Vercel's AI SDK, from version 5 on. */
import {
  asEmbeddedJson,
  asFields,
  asList,
  asText,
  type Fields,
  isFields,
  isSameJson,
  stringify,
} from "../../base/json.ts";
import { spokenText, type ToolResult, type ToolUse } from "../content.ts";
import { Flaw, name, object, text } from "../rules.ts";
import type { Block, Role } from "../types.ts";
import { decodeFile, encodeFile, FORMAT } from "./ai_sdk_files.ts";
import { aiSdkBilling } from "./ai_sdk_usage.ts";
import { type Media, thinking, toolResult, toolUse } from "./blocks.ts";
import { ofAnotherFormat, oneOf, present, textOrParts } from "./checks.ts";
import type { Codec, ModelCall } from "./codec.ts";
import { decodeContent, encodeContent, formOf } from "./content.ts";
import {
  keepAll,
  keepNested,
  makeNative,
  nativeOf,
  opaqueBlock,
  opaquePartOf,
  withNative,
} from "./native.ts";
import { isBlankText, replyWith } from "./resend.ts";

const CONTENT = textOrParts({
  text: { text },
  reasoning: { text },
  image: { image: present },
  file: { data: present },
  "tool-call": { toolCallId: text, toolName: text },
  "tool-result": { toolCallId: text, toolName: text, output: object({ type: name }) },
});

export const aiSdk: Codec = {
  format: FORMAT,
  modelCallsIn,
  check: object({
    role: oneOf("system", "user", "assistant", "tool"),
    content: CONTENT,
    tool_calls: ofAnotherFormat,
    tool_call_id: ofAnotherFormat,
    stop_sequence: ofAnotherFormat,
  }),
  decode(message) {
    const fields = keepAll(message, ["role", "content"]);
    return {
      role: message.role === "tool" ? "tool_result" : message.role as Role,
      content: decodeContent(message.content, (part) => decodePart(part, message.role)),
      native: makeNative(FORMAT, { fields, form: formOf(message.content) }),
    };
  },
  encode(message, calls) {
    const { role, content } = message;
    const { form = role === "system" ? "string" : undefined, fields } = nativeOf(message, FORMAT);
    const parts = encodeContent(content, form, (block) => encodePart(block, calls));
    return [{ role: role === "tool_result" ? "tool" : role, content: parts, ...fields }];
  },
  // A blank text with provider options may carry a signature.
  resend: (reply) =>
    replyWith(reply, reply.content.filter((block) => !isBlankText(block) || block.native)),
  request: (messages) => ({ messages }),
  accepts: {
    reasoning: () => false,
    imagesInResults: true,
    documentsByUrl: true,
    callIdLength: 40,
  },
};

/** Takes one step, or a whole result with all its steps. */
function modelCallsIn(result: Fields): ModelCall[] | undefined {
  const { role, response, steps, responseMessages } = result;
  const hasSteps = Array.isArray(steps);
  if (role !== undefined || (!hasSteps && !isFields(response))) return undefined;
  let earlier: unknown[] = [];
  const allSteps = hasSteps ? steps.map(asFields) : [result];
  const calls = allSteps.map((step, at): ModelCall => {
    const path = hasSteps ? ["steps", at, "response", "messages"] : ["response", "messages"];
    const { messages } = asFields(step.response);
    if (!Array.isArray(messages)) {
      throw new Flaw("expected a list; of a stream, give its whole result", path);
    }
    const start = repeatedCount(messages, earlier);
    earlier = messages;
    return {
      items: messages.slice(start),
      pathOf: (index) => [...path, start + index],
      ...stepDetails(step),
    };
  });
  // The results of calls that were approved since the last run come before any step.
  const all = asList(responseMessages);
  const count = all.length - calls.reduce((sum, { items }) => sum + items.length, 0);
  return count > 0 ? [{ items: all.slice(0, count) }, ...calls] : calls;
}

export function stepDetails(step: Fields): Omit<ModelCall, "items"> {
  return {
    model: asText(asFields(step.response).modelId) || undefined,
    ...aiSdkBilling(step),
    stop_reason: asText(step.finishReason) || undefined,
  };
}

export function isStreamResult(value: unknown): boolean {
  return typeof asFields(asFields(value).steps).then === "function";
}

/** The result of `streamText` as `generateText` would give it, once the stream has ended. */
export async function finishedResult(stream: unknown): Promise<Fields> {
  const result = asFields(stream);
  return { steps: await result.steps, responseMessages: await result.responseMessages };
}

/** Before version 7, each step repeats the messages of the steps before it. */
function repeatedCount(messages: unknown[], earlier: unknown[]): number {
  const isRepeat = messages.length > earlier.length &&
    isSameJson(messages.slice(0, earlier.length), earlier);
  return isRepeat ? earlier.length : 0;
}

function decodePart(part: Fields, role: unknown): Block {
  const { toolCallId, toolName, input } = part;
  const withUnused = (block: Block, ...used: string[]): Block =>
    withNative(block, FORMAT, { fields: keepAll(part, ["type", ...used]) });
  switch (part.type) {
    case "text":
      return withUnused({ type: "text", text: asText(part.text) }, "text");
    case "reasoning":
      return withUnused(thinking(part.text), "text");
    case "tool-call":
      // The provider has run such a call itself, and its result is in the same message.
      if (part.providerExecuted === true) break;
      return withUnused(toolUse(toolCallId, toolName, input), "toolCallId", "toolName", "input");
    case "tool-result":
      if (role !== "tool") break;
      return decodeResult(part);
  }
  return decodeFile(part) ?? opaqueBlock(part, FORMAT);
}

function decodeResult(part: Fields): Block {
  const output = asFields(part.output);
  const form = asText(output.type);
  const [content, ...used] = decodeOutput(output);
  const failed = form === "execution-denied" || form.startsWith("error-");
  const fields = keepNested(part, ["type", "toolCallId"], "output", ["type", ...used]);
  return withNative(toolResult(part.toolCallId, content, failed), FORMAT, { fields, form });
}

/** Gives the content of a result, and the field that it came from. */
function decodeOutput({ type, value, reason }: Fields): [string | Block[], ...string[]] {
  switch (type) {
    case "content":
      return [decodeContent(value, (inner) => decodePart(inner, "result")), "value"];
    case "text":
    case "error-text":
      return [asText(value), "value"];
    case "json":
    case "error-json":
      return [stringify(value ?? null), "value"];
    default:
      return asText(reason) ? [asText(reason), "reason"] : [""];
  }
}

function encodePart(block: Block, calls: ReadonlyMap<string, ToolUse>): Fields {
  const { fields } = nativeOf(block, FORMAT);
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text, ...fields };
    case "thinking":
      return { type: "reasoning", text: block.text, ...fields };
    case "tool_use":
      return {
        type: "tool-call",
        toolCallId: block.id,
        toolName: block.name,
        input: block.input,
        ...fields,
      };
    case "tool_result": {
      const toolName = calls.get(block.tool_use_id)?.name;
      const output = { ...outputOf(block, calls), ...asFields(fields?.output) };
      return { type: "tool-result", toolCallId: block.tool_use_id, toolName, ...fields, output };
    }
    case "image":
    case "document":
      return encodeFile(block);
    default:
      return opaquePartOf(block);
  }
}

function outputOf(result: ToolResult, calls: ReadonlyMap<string, ToolUse>): Fields {
  const { content, is_error } = result;
  const { form } = nativeOf(result, FORMAT);
  if (typeof content !== "string" && (form || !is_error)) {
    const write = (block: Block): Fields =>
      block.type === "image" && !form ? imageInResult(block) : encodePart(block, calls);
    return { type: "content", value: content.map(write) };
  }
  const type = form ?? (is_error ? "error-text" : "text");
  const text = spokenText(content);
  if (type === "text" || type === "error-text") return { type, value: text };
  if (type === "json" || type === "error-json") return { type, value: asEmbeddedJson(text) };
  return text ? { type, reason: text } : { type };
}

function imageInResult({ url, data, mime_type }: Media): Fields {
  return url === undefined
    ? { type: "image-data", data, mediaType: mime_type }
    : { type: "image-url", url };
}
