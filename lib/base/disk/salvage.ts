import { attempt } from "../errors.ts";
import { type Fields, isFields, parseJson } from "../json.ts";
import { isBlank } from "../text.ts";

/** The records on one line. It has a `problem` unless the line is blank or is one whole record. */
interface Salvage {
  records: Fields[];
  problem?: string;
}

/**
 * Reads a line that may be damaged. Lost power leaves NULs beside intact records, and a writer
 * that does not check for a torn line glues its record to the stub.
 */
export function salvage(line: string): Salvage {
  if (isBlank(line)) return { records: [] };
  const whole = objectIn(line);
  if (whole) return { records: [whole] };
  const pieces = line.split(/\0+/);
  return {
    records: pieces.flatMap(recordsAtEndOf),
    problem: pieces.length > 1 ? "the line holds NUL bytes" : "the line is not a JSON object",
  };
}

function objectIn(text: string): Fields | undefined {
  const value = attempt(() => parseJson(text.trim()));
  return isFields(value) ? value : undefined;
}

/** The whole records at the end of `text`, in order. */
function recordsAtEndOf(text: string): Fields[] {
  const firstKey = /^\s*(\{"[^"]{1,64}":)/.exec(text)?.[1];
  const records: Fields[] = [];
  let end = text.trimEnd().length;
  while (text[end - 1] === "}") {
    const start = openingOf(text, end - 1);
    if (start < 0) break;
    // After `:`, `,` or `[`, an object may be a value inside the torn record. It counts as a
    // record of its own only if it has the same first key as the torn one.
    const mayBeNested = /[:,[]\s?$/.test(text.slice(Math.max(0, start - 2), start));
    const beginsLikeRecord = firstKey !== undefined && text.startsWith(firstKey, start);
    if (mayBeNested && !beginsLikeRecord) break;
    const record = objectIn(text.slice(start, end));
    if (!record) break;
    records.push(record);
    end = start;
  }
  return records.reverse();
}

/** Where the brace that closes at `close` was opened, or -1. */
function openingOf(text: string, close: number): number {
  let depth = 0;
  let isInString = false;
  for (let at = close; at >= 0; at--) {
    const char = text[at];
    if (char === '"' && !isEscaped(text, at)) isInString = !isInString;
    if (isInString) continue;
    if (char === "}") depth++;
    if (char !== "{") continue;
    depth--;
    if (depth === 0) return at;
  }
  return -1;
}

function isEscaped(text: string, at: number): boolean {
  let backslashes = 0;
  while (text[at - backslashes - 1] === "\\") backslashes++;
  return backslashes % 2 === 1;
}
