/** From a LangChain message to a `message` event, and back. */
import { asFields, asList, asText, type Fields, isFields } from "../../../base/json.ts";
import { textBlocks, type ToolUse, usageOfPrompt } from "../../../events/content.ts";
import { media, mediaAt, toolResult, urlOf } from "../../../events/formats/blocks.ts";
import {
  keepAll,
  keepNested,
  makeNative,
  nativeOf,
  opaqueBlock,
  opaquePartOf,
  withNative,
} from "../../../events/formats/native.ts";
import type { Block, EventOf, Role, Usage } from "../../../events/types.ts";

const FORMAT = "langchain";

/** A message as JSON. `kind` is its class, or `text`, `pair` or `object` for a shorthand. */
export type Message = { kind: string; fields: Fields };

/** A `message` event without its place in the tree. */
export type Body = Pick<
  EventOf<"message">,
  "role" | "content" | "model" | "usage" | "stop_reason" | "native"
>;

const ROLES = new Map<string, Role>([
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["ai", "assistant"],
  ["system", "system"],
  ["developer", "system"],
  ["tool", "tool_result"],
  ["function", "tool_result"],
]);

/** Gives nothing for what is no part of a conversation, such as a `RemoveMessage`. */
export function roleOf({ kind, fields }: Message): Role | undefined {
  const name = /^(.+)Message/.exec(kind)?.[1].toLowerCase();
  if (name === "chat") return ROLES.get(asText(fields.role)) ?? "user";
  return ROLES.get(name ?? asText(fields.role ?? fields.type));
}

export function bodyOf(message: Message, role: Role): Body {
  const { kind, fields } = message;
  const calls = asList(fields.tool_calls).map(asFields);
  const hasCalls = calls.length > 0 && calls.every(({ id, name }) => asText(id) && asText(name));
  const unplaced = new Map(hasCalls ? calls.map((call) => [call.id, call]) : []);
  const isText = typeof fields.content === "string";
  let content = isText
    ? textBlocks(fields.content as string)
    : asList(fields.content).map((part) => blockOf(asFields(part), unplaced));
  const callId = role === "tool_result" && asText(fields.tool_call_id);
  if (callId) {
    const result = isText ? fields.content as string : content;
    content = [toolResult(callId, result, fields.status === "error")];
  }
  content.push(...[...unplaced.values()].map(callOf));

  const used = ["content", ...hasCalls ? ["tool_calls"] : [], ...callId ? ["tool_call_id"] : []];
  const native = makeNative(FORMAT, {
    form: isText ? "string" : undefined,
    item: { kind },
    fields: keepAll(fields, used),
  });
  if (role !== "assistant") return { role, content, native };
  const about = asFields(fields.response_metadata);
  const model = asText(about.model_name ?? about.model) || undefined;
  const stop = about.stop_reason ?? about.finish_reason ??
    asFields(fields.additional_kwargs).stop_reason;
  const usage = usageIn(fields.usage_metadata);
  return { role, content, model, usage, stop_reason: asText(stop) || undefined, native };
}

function usageIn(given: unknown): Usage | undefined {
  if (!isFields(given)) return undefined;
  const { cache_read, cache_creation } = asFields(given.input_token_details);
  return usageOfPrompt(given.input_tokens, given.output_tokens, cache_read, cache_creation);
}

function callOf({ id, name, args }: Fields): ToolUse {
  return { type: "tool_use", id: asText(id), name: asText(name), input: args ?? {} };
}

/** The field that holds the text, for each type of part that is text. */
const TEXT_FIELDS = ["text", "thinking", "reasoning"];

/** A part that repeats one of `calls` takes it from there. */
function blockOf(part: Fields, calls: Map<unknown, Fields>): Block {
  const form = asText(part.type);
  const keep = (block: Block, fields: Fields | undefined): Block =>
    withNative(block, FORMAT, { form: form === "text" ? undefined : form, fields });
  const text = part[form];
  if (TEXT_FIELDS.includes(form) && typeof text === "string") {
    return keep({ type: form === "text" ? form : "thinking", text }, keepAll(part, ["type", form]));
  }
  const call = calls.get(part.id);
  if (call && (form === "tool_use" || form === "tool_call")) {
    calls.delete(part.id);
    const input = isFields(part.input) ? "input" : "args";
    return keep(callOf(call), keepAll(part, ["type", "id", "name", input]));
  }
  const url = asFields(part.image_url).url;
  if (form === "image_url" && typeof url === "string") {
    return keep(mediaAt("image", url), keepNested(part, ["type"], form, ["url"]));
  }
  if (form === "image" || form === "file") {
    const type = form === "image" ? form : "document";
    const block = media(type, part.mimeType ?? part.mime_type, part.data);
    if (block.data) return keep(block, keepAll(part, ["type", "data"]));
    if (asText(part.url)) return keep({ ...block, url: asText(part.url) }, keepAll(part, ["type"]));
  }
  return opaqueBlock(part, FORMAT, "opaque");
}

/** Undoes {@linkcode bodyOf}, for all but odd messages. Whoever stores one notes what differs. */
export function messageOf(body: Pick<Body, "content" | "native">): Message {
  const { form, item, fields: kept } = nativeOf(body, FORMAT);
  const fields = { ...kept };
  const [first] = body.content;
  if (first?.type === "tool_result") fields.tool_call_id = first.tool_use_id;
  const content = first?.type === "tool_result" ? first.content : body.content;
  if (typeof content === "string") fields.content = content;
  else if (form === "string") fields.content = first?.type === "text" ? first.text : "";
  else fields.content = content.flatMap(partsOf);
  const calls = body.content.filter((block) => block.type === "tool_use");
  if (calls.length > 0) {
    fields.tool_calls = calls.map(({ id, name, input }) => ({
      name,
      args: input,
      id,
      type: "tool_call",
    }));
  }
  return { kind: asText(item?.kind), fields };
}

function partsOf(block: Block): Fields[] {
  const { form, fields } = nativeOf(block, FORMAT);
  const type = form ?? "text";
  if (block.type === "text" || block.type === "thinking") {
    return [{ type, [type]: block.text, ...fields }];
  }
  if (block.type === "tool_use") {
    const input = form === "tool_use" ? "input" : "args";
    return form ? [{ type, id: block.id, name: block.name, [input]: block.input, ...fields }] : [];
  }
  if (block.type !== "image" && block.type !== "document") return [opaquePartOf(block)];
  if (form !== "image_url") return [{ type, ...block.data ? { data: block.data } : {}, ...fields }];
  return [{ type, ...fields, image_url: { url: urlOf(block), ...asFields(fields?.image_url) } }];
}
