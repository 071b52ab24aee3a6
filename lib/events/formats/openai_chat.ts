/** OpenAI's Chat Completions API, which many other providers serve too. */
import { asFields, asList, asText, type Fields, isFields } from "../../base/json.ts";
import { readableText, spokenText, type ToolUse } from "../content.ts";
import { Flaw, listOf, name, object, optional, text } from "../rules.ts";
import type { Block, Role } from "../types.ts";
import { mediaAt, toolResult, toolUse, urlOf } from "./blocks.ts";
import { ofAnotherFormat, tagged, textOrParts } from "./checks.ts";
import type { BareMessage, Codec } from "./codec.ts";
import { argumentsOf, callWithArguments, decodeContent, encodeContent, formOf } from "./content.ts";
import {
  keepAll,
  keepNested,
  makeNative,
  nativeOf,
  opaqueBlock,
  opaquePartOf,
  withNative,
  without,
} from "./native.ts";
import { openAiTier, openAiUsage } from "./openai_usage.ts";
import { isBlankText, replyWith } from "./resend.ts";

const FORMAT = "openai-chat";

/** Text that a reply has beside its content. A block made from one names it as its `form`. */
const SIDE_TEXTS = {
  reasoning_content: "thinking",
  reasoning: "thinking",
  refusal: "text",
} as const;

const CONTENT = textOrParts({
  text: { text },
  thinking: {},
  image_url: { image_url: object({ url: text }) },
});
const TOOL_CALL = tagged(
  "type",
  { custom: { id: text, custom: object({ name, input: text }) } },
  object({ id: text, function: object({ name, arguments: text }) }),
);

export const openAiChat: Codec = {
  format: FORMAT,
  modelCallsIn({ choices, model, usage, service_tier }) {
    if (!Array.isArray(choices)) return undefined;
    if (choices.length !== 1) {
      throw new Flaw("expected one choice, so give the message that you chose", ["choices"]);
    }
    const { message, finish_reason } = asFields(choices[0]);
    const { prompt_tokens, completion_tokens, prompt_tokens_details } = asFields(usage);
    return [{
      items: [withoutParsed(message)],
      pathOf: () => ["choices", 0, "message"],
      model: asText(model),
      usage: usage
        ? openAiUsage(prompt_tokens, completion_tokens, prompt_tokens_details)
        : undefined,
      tier: openAiTier(service_tier),
      stop_reason: asText(finish_reason),
    }];
  },
  check: tagged("role", {
    system: { content: CONTENT },
    developer: { content: CONTENT },
    user: { content: CONTENT },
    assistant: {
      content: optional(CONTENT),
      tool_calls: optional(listOf(TOOL_CALL)),
      stop_sequence: ofAnotherFormat,
    },
    tool: { content: CONTENT, tool_call_id: text },
    function: { name },
  }),
  decode,
  encode,
  resend,
  request: (messages) => ({ messages }),
  accepts: {
    reasoning: () => false,
    imagesInResults: false,
    documentsByUrl: false,
    callIdLength: 40,
    oneMessageReplies: true,
  },
};

/** The SDK's helpers add parsed copies of the text and the arguments, which are not the API's. */
function withoutParsed(message: unknown): unknown {
  const bare = without(message, "parsed");
  if (!isFields(bare) || !Array.isArray(bare.tool_calls)) return bare;
  const tool_calls = bare.tool_calls.map((call) =>
    call?.function ? { ...call, function: without(call.function, "parsed_arguments") } : call
  );
  return { ...bare, tool_calls };
}

/** A reply needs words, calls or audio. An empty list of calls is refused too. */
function resend(reply: BareMessage): BareMessage | undefined {
  const { form, fields = {}, whole } = nativeOf(reply, FORMAT);
  if (fields.audio || fields.function_call) return reply;
  const content = reply.content.filter((block) => !isBlankText(block));
  const native = makeNative(FORMAT, {
    form: content.length === reply.content.length ? form : undefined,
    fields: keepAll(fields, Array.isArray(fields.tool_calls) ? ["tool_calls"] : []),
    whole,
  });
  return replyWith({ ...reply, native }, content);
}

function decode(message: Fields): BareMessage {
  const parts = decodeContent(message.content, decodePart);
  const withUnused = (role: Role, content: Block[], used: string[]): BareMessage => {
    const fields = keepAll(message, ["content", ...used]);
    return { role, content, native: makeNative(FORMAT, { fields, form: formOf(message.content) }) };
  };
  switch (message.role) {
    case "assistant": {
      const sides = Object.entries(SIDE_TEXTS).filter(([field]) => asText(message[field]));
      const sideBlocks = sides.map(([form, type]) =>
        withNative({ type, text: asText(message[form]) }, FORMAT, { form })
      );
      const calls = asList(message.tool_calls).map((call) => decodeCall(asFields(call)));
      const used = ["role", ...sides.map(([field]) => field)];
      if (calls.length > 0) used.push("tool_calls");
      return withUnused("assistant", [...sideBlocks, ...parts, ...calls], used);
    }
    case "tool": {
      const content = typeof message.content === "string" ? message.content : parts;
      const result = toolResult(message.tool_call_id, content, false);
      return withUnused("tool_result", [result], ["role", "tool_call_id"]);
    }
    // logbook has no such roles, so these two keep theirs in `native`.
    case "function":
      return withUnused("tool_result", parts, []);
    case "developer":
      return withUnused("system", parts, []);
    default:
      return withUnused(message.role as Role, parts, ["role"]);
  }
}

function decodePart(part: Fields): Block {
  const withUnused = (block: Block, inner: string, ...used: string[]): Block =>
    withNative(block, FORMAT, { fields: keepNested(part, ["type"], inner, used) });
  if (part.type === "text") return withUnused({ type: "text", text: asText(part.text) }, "text");
  if (part.type === "refusal" && typeof part.refusal === "string") {
    const fields = keepAll(part, ["refusal"]);
    return withNative({ type: "text", text: part.refusal }, FORMAT, { fields });
  }
  if (part.type === "image_url") {
    return withUnused(mediaAt("image", asText(asFields(part.image_url).url)), "image_url", "url");
  }
  const { file_data, filename } = asFields(part.file);
  if (part.type !== "file" || typeof file_data !== "string" || typeof filename !== "string") {
    return opaqueBlock(part, FORMAT);
  }
  const document = { ...mediaAt("document", file_data), name: filename };
  return withUnused(document, "file", "file_data", "filename");
}

function decodeCall(call: Fields): Block {
  if (call.type === "custom") {
    const { name, input } = asFields(call.custom);
    return withNative(toolUse(call.id, name, input), FORMAT, {
      fields: keepNested(call, ["id", "type"], "custom", ["name", "input"]),
      form: "custom",
    });
  }
  const { name, arguments: text } = asFields(call.function);
  const [block, extras] = callWithArguments(call.id, name, asText(text));
  const used = call.type === "function" ? ["id", "type"] : ["id"];
  return withNative(block, FORMAT, {
    ...extras,
    fields: keepNested(call, used, "function", ["name", "arguments"]),
    form: call.type === undefined ? "untyped" : undefined,
  });
}

function encode(message: BareMessage): Fields[] {
  const { form, fields } = nativeOf(message, FORMAT);
  const results = message.content.filter((block) => block.type === "tool_result");
  if (results.length > 0) {
    return results.map(({ tool_use_id, content }) => ({
      role: "tool",
      tool_call_id: tool_use_id,
      content: form === "list" && Array.isArray(content)
        ? content.map(encodePart)
        : spokenText(content),
      ...fields,
    }));
  }

  const sideOf = (block: Block): string | undefined =>
    Object.keys(SIDE_TEXTS).find((field) => field === nativeOf(block, FORMAT).form);
  const calls = message.content.filter((block) => block.type === "tool_use");
  const parts = message.content.filter((block) => block.type !== "tool_use" && !sideOf(block));
  // Not every server takes a list of parts from anyone but the user.
  const usualForm = message.role === "user" ? undefined : "string";
  const contentForm = form ?? (parts.length > 0 ? usualForm : "null");
  const encoded: Fields = { role: message.role };
  if (form !== "absent") encoded.content = encodeContent(parts, contentForm, encodePart);
  for (const block of message.content.filter(sideOf)) encoded[sideOf(block)!] = readableText(block);
  if (calls.length > 0) encoded.tool_calls = calls.map(encodeCall);
  return [{ ...encoded, ...fields }];
}

function encodePart(block: Block): Fields {
  const { fields } = nativeOf(block, FORMAT);
  switch (block.type) {
    case "text":
      if (fields?.type === "refusal") return { ...fields, refusal: block.text };
      return { type: "text", text: block.text, ...fields };
    case "image":
      return {
        type: "image_url",
        ...fields,
        image_url: { url: urlOf(block), ...asFields(fields?.image_url) },
      };
    case "document":
      return {
        type: "file",
        ...fields,
        file: { filename: block.name, file_data: urlOf(block), ...asFields(fields?.file) },
      };
    default:
      return opaquePartOf(block);
  }
}

function encodeCall(call: ToolUse): Fields {
  const { id, name, input } = call;
  const { form, fields } = nativeOf(call, FORMAT);
  if (form === "custom") {
    return { id, type: "custom", ...fields, custom: { name, input, ...asFields(fields?.custom) } };
  }
  return {
    id,
    ...form !== "untyped" && { type: "function" },
    ...fields,
    function: { name, arguments: argumentsOf(call), ...asFields(fields?.function) },
  };
}
