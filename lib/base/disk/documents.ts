/** Files that are read whole. */
import { parse as parseJsonc } from "@std/jsonc";
import { gather } from "../bytes.ts";
import { attempt, causeOf } from "../errors.ts";
import { type Fields, isFields, parseJson } from "../json.ts";
import { MAX_EVENT_BYTES, MIB } from "../limits.ts";
import { encodingOf, fromBytes, isBlank } from "../text.ts";
import { asUtf8, type Chunks, contentOf, readAt, stampOf, withFile } from "./read.ts";

const MAX_DOCUMENT_BYTES = 4 * MAX_EVENT_BYTES;
const TOO_LARGE = `it is over the limit of ${MAX_DOCUMENT_BYTES / MIB} MiB`;
const COMMENTS = /\/\/.*|\/\*[^]*?\*\//g;

/** The text of a small file, without a byte order mark. */
export function readText(path: string): Promise<string> {
  return textIn(contentOf(path));
}

/** A file that is one JSON object. */
export function readDocument(path: string): Promise<Fields> {
  return documentIn(contentOf(path));
}

export async function documentIn(content: Chunks): Promise<Fields> {
  return parseDocument(await textIn(content));
}

/** For a file that is not compressed. Over many small files it costs far less CPU. */
export function readDocumentSync(path: string): Fields {
  return parseDocument(readTextSync(path));
}

/** A file of JSON that people edit, so with comments and trailing commas. It may hold nothing. */
export function readSettings(path: string): unknown {
  const text = readTextSync(path);
  return isBlank(text.replace(COMMENTS, "")) ? undefined : parseJsonc(text);
}

function readTextSync(path: string): string {
  if ((stampOf(path)?.size ?? 0) > MAX_DOCUMENT_BYTES) throw new Error(TOO_LARGE);
  const bytes = bytesOf(path);
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

export function parseDocument(text: string): Fields {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (cause) {
    throw new Error(`it is not valid JSON (${causeOf(cause)})`, { cause });
  }
  if (!isFields(value)) throw new Error("it is not a JSON object");
  return value;
}

async function textIn(content: Chunks): Promise<string> {
  const bytes = await gather(asUtf8(content), MAX_DOCUMENT_BYTES);
  if (!bytes) throw new Error(TOO_LARGE);
  return fromBytes(bytes).replace(/^\ufeff/, "");
}

/** The UTF-8 text of a small file without a byte order mark, or "" if it cannot be read. */
export function smallText(path: string): string {
  return attempt(() => stampOf(path) && fromBytes(bytesOf(path)))?.replace(/^\ufeff/, "") ?? "";
}

function bytesOf(path: string): Uint8Array {
  return withFile(path, (file) => readAt(file, 0, file.size()));
}
