import { joinBytes } from "./text.ts";

export type Bytes = Uint8Array | ArrayBuffer;

// A multiple of three, so that only the last piece is padded.
const PIECE_BYTES = 3 * 4096;

/** Goes by the tag, since `instanceof` fails for values from another realm, such as a test's. */
export function isBytes(value: unknown): value is Bytes {
  const tag = (value as Bytes | undefined)?.[Symbol.toStringTag];
  return tag === "Uint8Array" || tag === "ArrayBuffer";
}

/** All the bytes, or `undefined` as soon as there are more than `limit`. */
export async function gather(
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  limit: number,
): Promise<Uint8Array | undefined> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit) return undefined;
    parts.push(chunk.slice());
  }
  return joinBytes(parts);
}

export function toBase64(value: Bytes): string {
  const bytes = ArrayBuffer.isView(value) ? value : new Uint8Array(value);
  let text = "";
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    text += btoa(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + PIECE_BYTES)));
  }
  return text;
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}
