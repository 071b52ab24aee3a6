/** Session ids: checking, making and shortening them. */
import { type ErrorCode, InputError } from "./errors.ts";
import { hashText } from "./hash.ts";
import { quote } from "./text.ts";

const ID = /^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$/;

/** Ids are shown, and may be abbreviated for writing, down to this length. */
export const SHORT_ID = 8;

/** A session id does not match `^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`. */
export class InvalidIdError extends InputError {
  /** @internal */
  static override readonly defaultCode: ErrorCode = "invalid_id";
  /** @internal */
  override name = "InvalidIdError";
}

export function isId(text: string): boolean {
  return typeof text === "string" && ID.test(text);
}

export function checkId(id: string): string {
  if (isId(id)) return id;
  throw new InvalidIdError(
    `invalid session ID: ${quote(id)}: use up to 128 letters, digits, ".", "_" or "-", ` +
      "beginning with a letter or digit",
  );
}

/**
 * Whether someone chose an id, as opposed to a hexadecimal one or a UUID. The start of a chosen id
 * (`fix` of `fix-cart`) may well be meant as the whole id of another session.
 */
export function isChosenId(id: string): boolean {
  // A number, such as a user's, only looks hexadecimal. A random id has 16 digits.
  if (/^\d+$/.test(id)) return id.length !== 16;
  return !/^(?:[0-9a-f]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/i.test(id);
}

// Asking the system for randomness costs more than the rest of an append, so ask in bulk.
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
const pool = new Uint8Array(4096);
let used = pool.length;

/** Sixteen random hexadecimal digits. */
export function randomId(): string {
  if (used === pool.length) {
    crypto.getRandomValues(pool);
    used = 0;
  }
  let id = "";
  for (let count = 0; count < 8; count++) id += HEX[pool[used++]];
  return id;
}

/**
 * Gives a function that cuts an id to the shortest start that no other of `ids` has. To save memory
 * it goes through `ids` twice, and keeps only the few that share their start with another.
 */
export function idShortener(ids: Iterable<string>): (id: string) => string {
  const startOf = (id: string): number => hashText(id.slice(0, SHORT_ID));
  const starts = Float64Array.from(Array.from(ids, startOf)).sort();
  const shared = new Set(starts.filter((start, at) => start === starts[at + 1]));
  const similar = new Set<string>();
  if (shared.size > 0) {
    for (const id of ids) if (shared.has(startOf(id))) similar.add(id);
  }
  const sorted = [...similar].sort();
  const lengths = new Map(sorted.map((id, at) => [
    id,
    Math.max(sharedLength(id, sorted[at - 1]), sharedLength(id, sorted[at + 1])) + 1,
  ]));
  return (id) => id.slice(0, Math.max(SHORT_ID, lengths.get(id) ?? 0));
}

function sharedLength(a: string, b = ""): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
