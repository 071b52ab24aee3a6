/** The Claude Agent SDK's keys as file names. No two keys share a name, and none leaves its folder. */
import { storableName } from "../../base/disk/file_names.ts";
import { InputError } from "../../base/errors.ts";
import { isId } from "../../base/ids.ts";
import { quote } from "../../base/text.ts";

// Escapes use a dot, which no plain name has. A percent sign is not allowed in a session's id.
const ESCAPED_PREFIX = "key.-";
// Leaves room for a suffix within the 255 bytes that file systems allow.
const MAX_NAME = 240;

/** The keys that the SDK itself makes stay as they are. */
export function nameFor(key: string, field: string): string {
  if (typeof key !== "string") {
    throw new InputError(`Cannot use ${quote(key)} as a ${field}: give text`);
  }
  const name = /^[\w-]+$/.test(key) && storableName(key) === key ? key : escaped(key);
  if (name.length <= MAX_NAME) return name;
  throw tooLong(key, field);
}

/** The id that logbook knows a session by. */
export function idFor(sessionId: string): string {
  const id = [nameFor(sessionId, "sessionId"), escaped(sessionId)].find(isId);
  if (id) return id;
  throw tooLong(sessionId, "sessionId");
}

/** Undoes {@linkcode nameFor} and {@linkcode idFor}. */
export function keyFromName(name: string): string {
  if (!name.startsWith(ESCAPED_PREFIX)) return name;
  return name.slice(ESCAPED_PREFIX.length)
    .replace(/\.([0-9a-f]{4})/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

function escaped(key: string): string {
  const hexOf = (unit: string): string => `.${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return ESCAPED_PREFIX + key.replace(/[^\w-]/g, hexOf);
}

function tooLong(key: string, field: string): InputError {
  return new InputError(
    `Cannot use ${quote(key)} as a ${field}: it is too long for a file name, so shorten or hash it`,
  );
}
