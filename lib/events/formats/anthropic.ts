/** Anthropic's Messages API, which Claude Code's logs also hold. */
import { asFields, asText, type Fields } from "../../base/json.ts";
import { textBlocks } from "../content.ts";
import { name, object, optional, text } from "../rules.ts";
import { leadingSystemCount } from "../tree.ts";
import type { Block, Role } from "../types.ts";
import { textOfPart } from "./anthropic_text.ts";
import { anthropicBilling } from "./anthropic_usage.ts";
import { blocksFrom, type Media, media, thinking, toolResult, toolUse } from "./blocks.ts";
import { ofAnotherFormat, oneOf, present, textOrParts } from "./checks.ts";
import type { Codec } from "./codec.ts";
import { decodeContent, encodeContent, formOf } from "./content.ts";
import {
  type Keep,
  keepAll,
  keepNone,
  makeNative,
  nativeOf,
  opaqueBlock,
  opaquePartOf,
  withNative,
} from "./native.ts";
import { isBlankText, replyWith } from "./resend.ts";

const FORMAT = "anthropic";

/** The reasons to stop after which the model is called again as it is. */
const PAUSES = ["pause_turn", "compaction"];

const MEDIA = { source: object({ type: name }) };
const CONTENT = textOrParts({
  text: { text },
  thinking: { thinking: text },
  tool_use: { id: name, name, input: present },
  tool_result: {
    tool_use_id: name,
    content: optional(textOrParts({ text: { text }, image: MEDIA })),
  },
  image: MEDIA,
  document: MEDIA,
});

export const anthropic: Codec = {
  format: FORMAT,
  modelCallsIn(response) {
    if (response.type !== "message" || response.usage === undefined) return undefined;
    const { role, content, model, stop_reason } = response;
    return [{
      // The API can give an empty reply, and refuses a conversation that has one.
      items: Array.isArray(content) && content.length === 0 ? [] : [{ role, content }],
      model: asText(model),
      ...anthropicBilling(response),
      stop_reason: asText(stop_reason),
      ends_turn: PAUSES.includes(asText(stop_reason)) ? false : undefined,
    }];
  },
  check: object({
    role: oneOf("user", "assistant", "system"),
    content: CONTENT,
    tool_calls: ofAnotherFormat,
  }),
  decode(message) {
    const content = decodeContent(message.content, (part) => decodeBlock(part, keepAll));
    const isResult = message.role === "user" && content.some(({ type }) => type === "tool_result");
    const fields = keepAll(message, ["role", "content"]);
    return {
      role: isResult ? "tool_result" : message.role as Role,
      content,
      native: makeNative(FORMAT, { fields, form: formOf(message.content) }),
    };
  },
  encode(message) {
    const { form, fields } = nativeOf(message, FORMAT);
    const role = message.role === "tool_result" ? "user" : message.role;
    return [{ role, content: encodeContent(message.content, form, encodeBlock), ...fields }];
  },
  resend: (reply) => replyWith(reply, reply.content.filter((block) => !isBlankText(block))),
  request(all) {
    const system = all.slice(0, leadingSystemCount(all as { role: Role }[]));
    const messages = all.slice(system.length);
    if (system.length === 0) return { messages };
    const blocks = system.flatMap(({ content }) =>
      typeof content === "string" ? textBlocks(content) : content
    );
    return { system: system.length === 1 ? system[0].content : blocks, messages };
  },
  accepts: {
    // A signature holds only after the very messages, system prompt and tools that it was made with.
    reasoning: () => false,
    imagesInResults: true,
    documentsByUrl: true,
    callIdLength: 256,
    strictOrder: true,
  },
};

/** The content of a message in another tool's log. */
export function anthropicBlocks(content: unknown): Block[] {
  return blocksFrom(content, (part) => decodeBlock(part, keepNone));
}

function decodeBlock(part: Fields, keep: Keep): Block {
  const withUnused = (block: Block, used: string[], form?: string): Block => {
    const fields = keep(part, used);
    return fields || form ? withNative(block, FORMAT, { fields, form }) : block;
  };
  switch (part.type) {
    case "text":
      return withUnused({ type: "text", text: asText(part.text) }, ["type", "text"]);
    case "thinking":
      return withUnused(thinking(part.thinking), ["type", "thinking"]);
    case "tool_use":
      return withUnused(toolUse(part.id, part.name, part.input), ["type", "id", "name", "input"]);
    case "tool_result": {
      const { tool_use_id, content, is_error } = part;
      // A result holds no calls or results, which also bounds the depth.
      const read = (inner: Fields): Block =>
        asText(inner.type).startsWith("tool_")
          ? opaqueBlock(inner, FORMAT)
          : decodeBlock(inner, keep);
      const block = toolResult(
        tool_use_id,
        typeof content === "string" ? content : decodeContent(content, read),
        is_error,
      );
      const used = ["type", "tool_use_id", "content"];
      if (is_error === true) used.push("is_error");
      const isAbsent = content === undefined && keep === keepAll;
      return withUnused(block, used, isAbsent ? "absent" : undefined);
    }
    case "image":
    case "document":
      return decodeMedia(part, part.type, keep);
    default:
      return opaqueBlock(part, FORMAT);
  }
}

function decodeMedia(part: Fields, type: Media["type"], keep: Keep): Block {
  const source = asFields(part.source);
  const withUnused = (block: Block, used: string[], form?: string): Block => {
    const fields = keep({ ...part, source: keep(source, used) }, ["type"]);
    return withNative(block, FORMAT, { fields, form });
  };
  const { media_type, data, url } = source;
  const inline = ["type", "media_type", "data"];
  switch (source.type) {
    case "base64":
      return withUnused(media(type, media_type, data), inline);
    case "text":
      return withUnused({ ...media(type, media_type, ""), text: asText(data) }, inline, "text");
    case "url":
      return withUnused({ ...media(type, "", ""), url: asText(url) }, ["type", "url"]);
    default: {
      // A log's source is not kept, so its text has to be in the block.
      const text = keep === keepAll ? "" : textOfPart(part);
      return withUnused({ ...media(type, media_type, data), ...text && { text } }, []);
    }
  }
}

function encodeBlock(block: Block): Fields {
  const { form, fields } = nativeOf(block, FORMAT);
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text, ...fields };
    case "thinking":
      return { type: "thinking", thinking: block.text, ...fields };
    case "tool_use":
      return { type: "tool_use", id: block.id, name: block.name, input: block.input, ...fields };
    case "tool_result": {
      const { tool_use_id, content, is_error } = block;
      return {
        type: "tool_result",
        tool_use_id,
        ...form !== "absent" &&
          { content: typeof content === "string" ? content : content.map(encodeBlock) },
        ...is_error && { is_error },
        ...fields,
      };
    }
    case "image":
    case "document":
      return {
        type: block.type,
        ...fields,
        source: sourceOf(block, form, asFields(fields?.source)),
      };
    default:
      return opaquePartOf(block);
  }
}

function sourceOf(block: Media, form: string | undefined, rest: Fields): Fields {
  const { mime_type, data, url, text } = block;
  // A source of another type, such as a file's id, was kept whole.
  if (rest.type !== undefined) return rest;
  if (form === "text") return { type: "text", media_type: mime_type, data: text, ...rest };
  if (url !== undefined) return { type: "url", url, ...rest };
  return { type: "base64", media_type: mime_type, data, ...rest };
}
