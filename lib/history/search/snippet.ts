import { fromBytes, toBytes } from "../../base/text.ts";
import type { Range } from "./regex.ts";

/** A match with the text around it, on one line. */
export interface Snippet {
  snippet: string;
  match: Range;
}

/** How much of the text is shown on each side of a match. */
export const CONTEXT = 60;
const MAX_MATCH = 200;

export function snippetOf(text: string, [start, matchEnd]: Range): Snippet {
  const end = Math.min(matchEnd, start + MAX_MATCH);
  const before = (start > CONTEXT ? "…" : "") + piece(text, start - CONTEXT, start).trimStart();
  const middle = piece(text, start, end);
  const after = piece(text, end, end + CONTEXT).trimEnd() +
    (end + CONTEXT < text.length ? "…" : "");
  // A slice would keep the whole of a large text alive, so this makes a copy.
  const snippet = fromBytes(toBytes(before + middle + after));
  return { snippet, match: [before.length, before.length + middle.length] };
}

/** A stretch of text on one line, with no half of a character at either end. */
function piece(text: string, start: number, end: number): string {
  return text.slice(Math.max(0, start), end).replace(/^\p{Surrogate}|\p{Surrogate}$/gu, "")
    .replace(/\s*[\n\r\t\u0085\u2028\u2029]\s*/g, " ");
}
