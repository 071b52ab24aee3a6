/**
 * OpenAI's Responses API, whose items Codex's logs also hold. A reply is several items and one
 * message, so an item's own fields go with the first of its blocks.
 */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { readableText, type ToolUse } from "../content.ts";
import { listOf, name, object, text } from "../rules.ts";
import type { Block, Role } from "../types.ts";
import { thinking } from "./blocks.ts";
import { ofAnotherFormat, oneOf, tagged, textOrParts, unknownType } from "./checks.ts";
import type { BareMessage, Codec } from "./codec.ts";
import { decodeContent, encodeContent } from "./content.ts";
import {
  isInFormat,
  type Keep,
  keepAll,
  makeNative,
  nativeOf,
  opaqueBlock,
  opaquePartOf,
  without,
} from "./native.ts";
import { decodePart, encodePart, FORMAT } from "./openai_responses_parts.ts";
import {
  callBlock,
  encodeCall,
  encodeResult,
  isCall,
  isResult,
  resultBlock,
} from "./openai_responses_tools.ts";
import { openAiTier, openAiUsage } from "./openai_usage.ts";
import { isBlankText, replyWith } from "./resend.ts";

const CONTENT = textOrParts({ input_text: { text }, output_text: { text }, input_image: {} });
const MESSAGE = {
  role: oneOf("user", "assistant", "system", "developer"),
  content: CONTENT,
  tool_calls: ofAnotherFormat,
};
const ITEM = tagged("type", {
  message: MESSAGE,
  reasoning: { summary: listOf(object({ text })) },
  function_call: { call_id: text, name, arguments: text },
  function_call_output: { output: CONTENT },
  custom_tool_call: { call_id: text, name, input: text },
  custom_tool_call_output: { call_id: text, output: CONTENT },
}, object({ type: unknownType }));
const UNTYPED_MESSAGE = object(MESSAGE);
const RESPONSE = object({ output: listOf(object({})) });

export const openAiResponses: Codec = {
  format: FORMAT,
  modelCallsIn(response) {
    const isUnnamed = response.type === undefined && Array.isArray(response.output);
    if (response.object !== "response" && !isUnnamed) return undefined;
    RESPONSE(response, "caller");
    const { input_tokens, output_tokens, input_tokens_details } = asFields(response.usage);
    return [{
      items: asList(response.output).map((item) => asInput(asFields(item))),
      pathOf: (index) => ["output", index],
      model: asText(response.model),
      usage: response.usage
        ? openAiUsage(input_tokens, output_tokens, input_tokens_details)
        : undefined,
      tier: openAiTier(response.service_tier),
      stop_reason: asText(asFields(response.incomplete_details).reason) || asText(response.status),
    }];
  },
  check(item, from) {
    const { type, id, ...rest } = asFields(item);
    // A message may leave its type out, and so may a reference to an item that the provider has.
    if (type !== undefined && type !== null) return ITEM(item, from);
    const isReference = typeof id === "string" && Object.keys(rest).length === 0;
    return isReference ? item : UNTYPED_MESSAGE(item, from);
  },
  decode: (item) => ({ ...decodeItem(item), native: makeNative(FORMAT) }),
  encode,
  resend: (reply) =>
    replyWith(reply, itemsIn(reply.content).filter((item) => !item.every(isBlankText)).flat()),
  request: (input) => ({ input }),
  accepts: {
    reasoning: (block) =>
      block.type === "thinking" && !!asText(nativeOf(block, FORMAT).item?.encrypted_content),
    imagesInResults: true,
    documentsByUrl: true,
    callIdLength: 64,
  },
};

/** An output item without what the API refuses as input, such as the SDK's parsed copies. */
function asInput(item: Fields): unknown {
  const content = item.type === "message" && Array.isArray(item.content)
    ? item.content.map((part) => without(part, "parsed"))
    : item.content;
  return without({ ...item, content }, "parsed_arguments", "created_by");
}

function decodeItem(item: Fields): BareMessage {
  const impliedType = item.role === undefined ? undefined : "message";
  const type = item.type ?? impliedType;
  if (type === "reasoning") return { role: "assistant", content: reasoningBlocks(item, keepAll) };
  if (isCall(item)) return { role: "assistant", content: [callBlock(item, keepAll)] };
  if (isResult(item)) return { role: "tool_result", content: [resultBlock(item)] };
  if (type !== "message") {
    return { role: "assistant", content: [opaqueBlock(item, FORMAT, "item")] };
  }

  const blocks = decodeContent(item.content, (part) => decodePart(part, keepAll));
  const form = typeof item.content === "string" ? "string" : undefined;
  const role = item.role === "developer" ? "system" : item.role as Role;
  const content = asItem(blocks, keepAll(item, ["content"]) ?? {}, form);
  return { role, content, ends_turn: item.phase === "commentary" ? false : undefined };
}

/** Marks blocks as one item, by putting the item's own fields in the first one's `native`. */
function asItem(blocks: readonly Block[], item: Fields, form?: string): Block[] {
  return blocks.map((block, at) => ({
    ...block,
    native: makeNative(FORMAT, {
      ...block.native,
      ...at === 0 && { item, form: form ?? block.native?.form },
    }),
  }));
}

/** One block for each part of the summary, or else of the reasoning itself, or one with no text. */
export function reasoningBlocks(item: Fields, keep: Keep): Block[] {
  const form = ["summary", "content"].find((field) => asList(item[field]).length > 0);
  const blocks = form
    ? asList(item[form]).map((part) => thinking(asFields(part).text))
    : [thinking("")];
  return asItem(blocks, keep(item, ["type", form ?? ""]) ?? {}, form);
}

function encode(message: BareMessage, calls: ReadonlyMap<string, ToolUse>): Fields[] {
  const isOwn = isInFormat(message, FORMAT);
  return itemsIn(message.content).map((blocks) => {
    const [first] = blocks;
    const { item, form } = nativeOf(first, FORMAT);
    if (form === "item") return opaquePartOf(first);
    switch (first.type) {
      case "thinking":
        return encodeReasoning(blocks);
      case "tool_use":
        return encodeCall(first);
      case "tool_result":
        return encodeResult(first, calls.get(first.tool_use_id), isOwn);
    }
    const write = (block: Block): Fields => encodePart(block, isOwn);
    if (item) {
      return { ...item, content: encodeContent(blocks, form === "string" ? form : "list", write) };
    }
    // A reply in parts would have to be a whole output item, with an id.
    const usualForm = message.role === "assistant" ? "string" : undefined;
    return { role: message.role, content: encodeContent(blocks, usualForm, write) };
  });
}

/** The blocks of each item. */
function itemsIn(content: readonly Block[]): Block[][] {
  const isAlone = (block: Block): boolean =>
    block.type === "tool_use" || block.type === "tool_result" ||
    nativeOf(block, FORMAT).form === "item";
  const items: Block[][] = [];
  for (const block of content) {
    const last = items.at(-1);
    const goesOn = last && !isAlone(block) && !isAlone(last[0]) && !nativeOf(block, FORMAT).item &&
      (block.type === "thinking") === (last[0].type === "thinking");
    if (goesOn) last.push(block);
    else items.push([block]);
  }
  return items;
}

function encodeReasoning(blocks: readonly Block[]): Fields {
  const { item, form } = nativeOf(blocks[0], FORMAT);
  const type = form === "content" ? "reasoning_text" : "summary_text";
  const parts = blocks.map((block) => ({ type, text: readableText(block) }));
  return { type: "reasoning", summary: [], ...item, ...form && { [form]: parts } };
}
