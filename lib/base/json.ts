/** Reading and writing JSON without losing digits or bytes, and looking into untyped values. */
import { isBytes, toBase64 } from "./bytes.ts";
import { MAX_JSON_DEPTH, MIB } from "./limits.ts";
import { LongInteger, quoteLongIntegers } from "./long_integer.ts";

/** A JSON object of which nothing is known yet. */
export type Fields = { [name: string]: unknown };

// The first digits are written out on purpose: V8 then skips eight characters at a time.
const LONG_INTEGER = /\d\d\d\d\d\d\d\d\d{8}(?<=[:,[]\s*-?\d{16})/;
const SURROGATE = /\\u[dD][89a-fA-F]/;

/**
 * Whether `text` needs {@linkcode parseJson} and not just `JSON.parse`: it may hold an integer past
 * 2^53, a lone surrogate or deep nesting.
 */
export function needsExactParse(text: string): boolean {
  return text.length > MIB || LONG_INTEGER.test(text) || hasSurrogate(text);
}

function hasSurrogate(text: string): boolean {
  return text.includes("\\u") && SURROGATE.test(text);
}

/** Like `JSON.parse`, but strings are well formed and integers past 2^53 keep their digits. */
export function parseJson(text: string): unknown {
  // Millions of open brackets would use up the memory before their depth could be looked at.
  if (text.length > MIB && depthOf(text) > MAX_JSON_DEPTH) {
    throw new RangeError(`it is nested over the limit of ${MAX_JSON_DEPTH} deep`);
  }
  const value: unknown = JSON.parse(text);
  const quoted = LONG_INTEGER.test(text) ? quoteLongIntegers(text) : text;
  if ((quoted === text && !hasSurrogate(text)) || isTooDeep(value)) return value;
  return repaired(value, quoted === text ? value : JSON.parse(quoted));
}

/**
 * The value with well-formed strings and exact integers. `twin` is the same value, but with a
 * string in the place of each long integer.
 */
function repaired(value: unknown, twin: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value === "number" && typeof twin === "string") return new LongInteger(twin);
  if (Array.isArray(value)) return value.map((item, at) => repaired(item, (twin as unknown[])[at]));
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.keys(value).map((
      key,
    ) => [key.toWellFormed(), repaired(value[key], (twin as Fields)[key])]),
  );
}

function depthOf(json: string): number {
  let deepest = 0;
  let depth = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const char = json[at];
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (inString) continue;
    else if (char === "[" || char === "{") depth++;
    else if (char === "]" || char === "}") depth--;
    if (depth > deepest) deepest = depth;
  }
  return deepest;
}

/** Like {@linkcode stringify}, but well formed, and safe for line readers and terminals. */
export function toJson(value: unknown, indent?: number): string {
  return tidyJson(stringify(value, indent));
}

/** Like `JSON.stringify`, but bytes become base64, and integers of any size keep their digits. */
export function stringify(value: unknown, indent?: number): string {
  // A long integer is written as a string with a random mark, and then loses the mark and quotes.
  let mark = "";
  const plain = mapLeaves(value, (leaf) => {
    if (isBytes(leaf)) return toBase64(leaf);
    if (typeof leaf !== "bigint" && !(leaf instanceof LongInteger)) return leaf;
    mark ||= crypto.randomUUID();
    return `${mark}${leaf}`;
  });
  const json = JSON.stringify(plain, undefined, indent);
  return mark ? json.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1") : json;
}

/** Whether JSON writes this as a list or an object, unlike bytes, a date or a long integer. */
export function isContainer(value: unknown): value is Fields | unknown[] {
  return typeof value === "object" && value !== null &&
    typeof (value as Fields).toJSON !== "function" && !isBytes(value);
}

/** Replaces each value that is no container, text or null. Only what changes is copied. */
export function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (typeof value === "string" || value === null) return value;
  if (!isContainer(value)) return change(value);
  if (Array.isArray(value)) {
    let list = value;
    for (let at = 0; at < value.length; at++) {
      const item = mapLeaves(value[at], change);
      if (item === value[at]) continue;
      if (list === value) list = [...value];
      list[at] = item;
    }
    return list;
  }
  let fields = value;
  for (const key in value) {
    const before = value[key];
    const item = mapLeaves(before, change);
    if (item === before) continue;
    if (fields === value) fields = { ...value };
    fields[key] = item;
  }
  return fields;
}

/** Escapes what line readers split on or terminals obey, and replaces lone surrogates. */
export function tidyJson(json: string): string {
  const escaped = json.replace(/[\u007f-\u009f\u2028\u2029]/g, unicodeEscape);
  if (!escaped.includes("\\ud")) return escaped;
  return escaped.replace(/\\(?:\\|ud[89a-f]..)/g, (found) => found === "\\\\" ? found : "\ufffd");
}

/** The `\uXXXX` form of one code unit. */
export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Whether a value nests past the limit. The limit also bounds the recursion. */
export function isTooDeep(value: unknown, room = MAX_JSON_DEPTH): boolean {
  if (!isContainer(value)) return false;
  if (room === 0) return true;
  for (const item of Array.isArray(value) ? value : Object.values(value)) {
    if (isTooDeep(item, room - 1)) return true;
  }
  return false;
}

/** Every string, number, date and URL inside a value, as text, without keys or bytes. */
export function leavesOf(value: unknown): string[] {
  const leaves: string[] = [];
  const stack = [value];
  while (stack.length > 0) {
    const item = stack.pop();
    if (isContainer(item)) {
      for (const inner of Object.values(item).reverse()) stack.push(inner);
    } else if (item instanceof Date) leaves.push(item.toISOString());
    else if (item !== undefined && item !== null && typeof item !== "boolean" && !isBytes(item)) {
      leaves.push(`${item}`);
    }
  }
  return leaves;
}

// Other tools' records are read through these: a value of the wrong type counts as absent.

const NO_FIELDS: Fields = Object.freeze({});

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asFields(value: unknown): Fields {
  return isFields(value) ? value : NO_FIELDS;
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** A number that is not negative, even if it is written as text, else 0. */
export function asAmount(value: unknown): number {
  if (typeof value === "number") return value > 0 && value < Infinity ? value : 0;
  return typeof value === "string" || value instanceof LongInteger ? asAmount(Number(value)) : 0;
}

/** An amount as a whole number, and small enough that no sum of them overflows. */
export function asCount(value: unknown): number {
  return Math.min(Math.floor(asAmount(value)), Number.MAX_SAFE_INTEGER);
}

/** The value that a string of JSON holds, or the string itself if it is not JSON. */
export function asEmbeddedJson(value: unknown): unknown {
  try {
    return typeof value === "string" ? parseJson(value) : value;
  } catch {
    return value;
  }
}

/** JSON that is the same for equal values, in whatever order their keys are. */
export function canonicalJson(value: unknown): string {
  return toJson(withSortedKeys(value));
}

function withSortedKeys(value: unknown): unknown {
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  return Object.fromEntries(
    Object.keys(value).sort().map((name) => [name, withSortedKeys(value[name])]),
  );
}

/** Whether two values are the same as JSON, whatever the order of their keys. */
export function isSameJson(a: unknown, b: unknown): boolean {
  // In a list, since `undefined` alone has no JSON.
  return canonicalJson([a]) === canonicalJson([b]);
}
