import { MAX_JSON_DEPTH, MIB } from "./limits.ts";

/** A JSON object of which nothing is known yet. */
export type Fields = { [name: string]: unknown };

// Both runtimes have these, and TypeScript does not declare them yet.
const exact = JSON as unknown as {
  parse(text: string, revive: (_: string, v: unknown, at: { source?: string }) => unknown): unknown;
  rawJSON(source: string): unknown;
  isRawJSON(value: unknown): value is { rawJSON: string };
};

// With the digits first and spelled out, the engine skips through text eight characters at a time.
const LONG_INTEGER = /\d\d\d\d\d\d\d\d\d{8}(?<=[:,[]\s*-?\d{16})/;
const SURROGATE = /\\u[dD][89a-fA-F]/;

/** Whether `text` may hold an integer past 2^53, half a character or deep nesting. */
export function needsCare(text: string): boolean {
  return text.length > MIB || LONG_INTEGER.test(text) ||
    (text.includes("\\u") && SURROGATE.test(text));
}

/** Like `JSON.parse`, but strings are well formed and integers past 2^53 keep their digits. */
export function parseJson(text: string): unknown {
  // Millions of open brackets would use up the memory before their depth could be looked at.
  if (text.length > MIB && depthOf(text) > MAX_JSON_DEPTH) {
    throw new RangeError(`it is nested over the limit of ${MAX_JSON_DEPTH} deep`);
  }
  const value: unknown = JSON.parse(text);
  if (!needsCare(text) || isTooDeep(value)) return value;
  return exact.parse(text, (_, item, { source = "" }) => {
    if (typeof item === "string") return item.toWellFormed();
    const rounded = typeof item === "number" && !Number.isSafeInteger(item);
    return rounded && /^-?\d+$/.test(source) ? exact.rawJSON(source) : item;
  });
}

function depthOf(json: string): number {
  let deepest = 0;
  for (let at = 0, depth = 0, quoted = false; at < json.length; at++) {
    const char = json[at];
    if (char === "\\") at++;
    else if (char === '"') quoted = !quoted;
    else if (quoted) continue;
    else if (char === "[" || char === "{") deepest = Math.max(deepest, ++depth);
    else if (char === "]" || char === "}") depth--;
  }
  return deepest;
}

/** Like `JSON.stringify`, but well formed, and safe for line readers and terminals. */
export function toJson(value: unknown, indent?: number): string {
  return tidyJson(JSON.stringify(value, undefined, indent));
}

/** Escapes what line readers split on or terminals obey, and replaces halves of characters. */
export function tidyJson(json: string): string {
  const escaped = json.replace(/[\u007f-\u009f\u2028\u2029]/g, escape);
  if (!escaped.includes("\\ud")) return escaped;
  return escaped.replace(/\\(?:\\|ud[89a-f]..)/g, (found) => found === "\\\\" ? found : "\ufffd");
}

/** The `\uXXXX` form of one code unit. */
export function escape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Whether a value nests past the limit. The limit also bounds the recursion. */
export function isTooDeep(value: unknown, room = MAX_JSON_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (room === 0) return true;
  for (const item of Array.isArray(value) ? value : Object.values(value)) {
    if (isTooDeep(item, room - 1)) return true;
  }
  return false;
}

/** Every string and number inside a value, without its keys. */
export function leavesOf(value: unknown): string[] {
  const leaves: string[] = [];
  const stack = [value];
  while (stack.length > 0) {
    const item = stack.pop();
    if (typeof item === "string" || typeof item === "number") leaves.push(`${item}`);
    else if (exact.isRawJSON(item)) leaves.push(item.rawJSON);
    else if (typeof item === "object" && item !== null) {
      for (const inner of Object.values(item).reverse()) stack.push(inner);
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
  if (typeof value === "string") return asAmount(Number(value));
  return value !== undefined && exact.isRawJSON(value) ? asAmount(Number(value.rawJSON)) : 0;
}

/** The value that a string of JSON holds, or the string itself if it is not JSON. */
export function asEmbeddedJson(value: unknown): unknown {
  try {
    return typeof value === "string" ? parseJson(value) : value;
  } catch {
    return value;
  }
}
