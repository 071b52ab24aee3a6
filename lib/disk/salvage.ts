import { type Fields, isFields, parseJson } from "../base/json.ts";
import { isBlank } from "../base/text.ts";

/** The records on one line, and what was wrong with it if it was not exactly one or none. */
export interface Salvage {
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
    records: pieces.flatMap(recordsEnding),
    problem: pieces.length > 1 ? "the line holds NUL bytes" : "the line is not a JSON object",
  };
}

function objectIn(text: string): Fields | undefined {
  try {
    const value = parseJson(text.trim());
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The whole records at the end of `text`, in order. */
function recordsEnding(text: string): Fields[] {
  const firstKey = /^\s*(\{"[^"]{1,64}":)/.exec(text)?.[1];
  const records: Fields[] = [];
  for (let end = text.trimEnd().length; text[end - 1] === "}";) {
    const start = openingOf(text, end - 1);
    if (start < 0) break;
    // After these marks an object may be part of the torn record, unless it begins as that does.
    const nested = /[:,[]\s?$/.test(text.slice(Math.max(0, start - 2), start));
    if (nested && !(firstKey && text.startsWith(firstKey, start))) break;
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
  let quoted = false;
  for (let at = close; at >= 0; at--) {
    const char = text[at];
    if (char === '"') {
      let slashes = 0;
      while (text[at - slashes - 1] === "\\") slashes++;
      if (slashes % 2 === 0) quoted = !quoted;
    } else if (quoted) continue;
    else if (char === "}") depth++;
    else if (char === "{" && --depth === 0) return at;
  }
  return -1;
}
