/** Encoding, checking, cutting and cleaning text. */
import { InputError } from "./errors.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function toBytes(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text);
}

/** Decodes UTF-8 as it is: a byte order mark stays, and bad bytes become U+FFFD. */
export function fromBytes(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** The encoding that the first bytes of a file announce. */
export function encodingOf(head: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  return head[0] === 0xfe && head[1] === 0xff ? "utf-16be" : "utf-8";
}

/** Decodes a file as a person saved it: UTF-8 or UTF-16, with or without a byte order mark. */
export function decodeSaved(bytes: Uint8Array, what: string): string {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    // UTF-16 with no mark passes for UTF-8, with a NUL beside every letter.
    if (!/^(?:[^\0]\0[^\0]\0|\0[^\0]\0[^\0])/.test(text)) return text;
  } catch {
    // Reported below.
  }
  throw new InputError(`Cannot read ${what}: it is not UTF-8 text, so save it as UTF-8`);
}

/** A value as it appears in an error message. */
export function quote(value: unknown): string {
  try {
    return JSON.stringify(typeof value === "string" ? clip(value, 200) : value) ?? "nothing";
  } catch {
    return typeof value === "bigint" ? `${value}n` : "an object"; // It holds a bigint or a cycle.
  }
}

/** A word as a POSIX shell needs it, and fish, which reads `\'` and `\\` between quotes too. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return `'${word.replace(/'|\\(?=['\\]|$)/g, "'\\$&'")}'`;
}

/** A regular expression that matches just this text. Node 20 has no `RegExp.escape`. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A count with commas, the same in every locale. */
export function withCommas(count: number): string {
  return `${Math.round(count)}`.replace(/\B(?=(\d{3})+$)/g, ",");
}

export function isBlank(text: string): boolean {
  return !/[^\s\u0085]/.test(text);
}

/** Refuses what is blank or no text at all. `action` ends in the thing, as in "ask a question". */
export function requireText(text: string, action: string): string {
  if (typeof text === "string" && !isBlank(text)) return text;
  throw new InputError(`Cannot ${action} that is blank: give some text`);
}

/** Refuses all but a whole number from 0 up, or `Infinity`. */
export function checkCount(count: number, name: string): number {
  if (count >= 0 && Math.floor(count) === count) return count;
  throw new InputError(`Cannot use ${quote(count)} as the ${name}: give a whole number, 0 or more`);
}

/** Trims, and turns each run of white space into one space. */
export function collapseSpaces(text: string): string {
  return text.replace(/\p{White_Space}+/gu, " ").replace(/^ | $/g, "");
}

/** The first line that is not blank, trimmed. */
export function firstLine(text: string): string {
  const start = text.search(/\P{White_Space}/u);
  if (start < 0) return "";
  const end = text.indexOf("\n", start);
  return text.slice(start, end < 0 ? undefined : end).trimEnd();
}

/** At most `max` code points, the last of them an ellipsis if something was cut. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text;
  const points = Array.from(text.slice(0, 2 * max + 2));
  return points.length <= max ? text : `${points.slice(0, max - 1).join("").trimEnd()}…`;
}

/** The whole characters that fit in `max` bytes of UTF-8, then an ellipsis if more followed. */
export function clipBytes(text: string, max: number): string {
  let bytes = 0;
  for (let at = 0; at < text.length;) {
    const point = text.codePointAt(at)!;
    bytes += utf8Length(point);
    if (bytes > max) return `${text.slice(0, at)}…`;
    at += point < 0x10000 ? 1 : 2;
  }
  return text;
}

function utf8Length(codePoint: number): number {
  if (codePoint < 0x80) return 1;
  if (codePoint < 0x800) return 2;
  return codePoint < 0x10000 ? 3 : 4;
}

// Matches a whole escape sequence, a control character, or an override of the text's direction.
const ESCAPES =
  // deno-lint-ignore no-control-regex
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

/** Text that cannot command a terminal or disguise itself. Line feeds and tabs stay. */
export function sanitize(text: string): string {
  return text.replace(ESCAPES, "");
}

/** Sanitized text with a space in place of its line breaks and tabs. */
export function oneLine(text: string): string {
  return sanitize(text.replace(/[\t-\r\u0085\u2028\u2029]+/g, " "));
}

/** Orders strings by code unit, the same in every locale. */
export function compare(a: string, b: string): number {
  if (a < b) return -1;
  return a > b ? 1 : 0;
}
