/** The AI SDK's images and files, whose data may be bytes, base64 or a URL, bare or in a wrapper. */
import { isBytes, toBase64 } from "../../base/bytes.ts";
import { asFields, asText, type Fields } from "../../base/json.ts";
import type { Block } from "../types.ts";
import { restoreValues, typedValuesIn } from "../values.ts";
import { type Media, media, mediaAt, urlOf } from "./blocks.ts";
import { keepAll, keepNested, nativeOf, withNative } from "./native.ts";

export const FORMAT = "ai-sdk";

/** The parts that hold a file, each with its field for that. */
const DATA_FIELDS = new Map<unknown, string>([
  ["image", "image"],
  ["file", "data"],
  ["image-data", "data"],
  ["file-data", "data"],
  ["media", "data"],
  ["image-url", "url"],
  ["file-url", "url"],
]);

/** The types of wrapper that hold a file, each in the field of the same name. */
const WRAPPERS = ["data", "url", "text"];

/** Gives nothing for a part that is no file, or is only a provider's id for one. */
export function decodeFile(part: Fields): Block | undefined {
  const field = DATA_FIELDS.get(part.type);
  if (!field) return undefined;
  const wrapper = asFields(part[field]);
  const inner = WRAPPERS.find((type) => type === wrapper.type);
  const value = inner ? wrapper[inner] : part[field];
  const form = inner === "text" ? "text" : kindOf(value);
  if (!form) return undefined;

  const block = fileFrom(part, isBytes(value) ? toBase64(value) : `${value}`, form);
  const name = typeof part.filename === "string" ? { name: part.filename } : {};
  const fields = inner ? keepNested(part, [], field, [inner]) : keepAll(part, [field]);
  return withNative({ ...block, ...name }, FORMAT, { fields, form });
}

/** How a file's data was given: "base64", "address" for a URL in a string, or a class's name. */
function kindOf(value: unknown): string | undefined {
  // Base64 has no colon.
  if (typeof value === "string") return value.includes(":") ? "address" : "base64";
  return isBytes(value) || value instanceof URL ? typedValuesIn(value)[0].kind : undefined;
}

function isAddress(form: string): boolean {
  return form === "URL" || form === "address";
}

function fileFrom(part: Fields, data: string, form: string): Media {
  const mediaType = asText(part.mediaType);
  if (form === "text") return { ...media("document", mediaType, ""), text: data };
  const isImage = asText(part.type).startsWith("image") || mediaType.startsWith("image");
  const type = isImage ? "image" : "document";
  if (!isAddress(form)) return media(type, mediaType, data);
  const block = mediaAt(type, data);
  return { ...block, mime_type: block.mime_type || mediaType };
}

export function encodeFile(block: Media): Fields {
  const { form, fields } = nativeOf(block, FORMAT);
  if (!form) return encodeForeignFile(block);
  const field = DATA_FIELDS.get(fields?.type) ?? "data";
  const value = valueOf(block, form);
  const wrapper = asFields(fields?.[field]);
  const inner = asText(wrapper.type);
  return { ...fields, [field]: inner ? { ...wrapper, [inner]: value } : value };
}

/** The file's data as the kind of value that it was given as. */
function valueOf(block: Media, form: string): unknown {
  if (form === "text") return block.text;
  const holder = { value: isAddress(form) ? urlOf(block) : block.data };
  restoreValues(holder, [{ path: ["value"], kind: form }]);
  return holder.value;
}

function encodeForeignFile({ type, url, data, mime_type, name }: Media): Fields {
  if (type === "image") {
    return { type, image: url ?? data, ...mime_type && { mediaType: mime_type } };
  }
  return { type: "file", data: url ?? data, mediaType: mime_type, filename: name };
}
