/** Secrets in a Markdown table or a CSV file, known by the heading of their column or row. */
import { matchAt } from "../match_at.ts";
import { isSecret, kindOfName, NAME_HINT, type NameKind } from "./names.ts";
import type { Span } from "./values.ts";

interface Cell extends Span {
  text: string;
}

type Heading = { text: string; kind: NameKind } | undefined;

const MAX_ROW_LENGTH = 2000;
const LINE = /[^\n]+/g;

export function* findInColumns(text: string): Generator<Span> {
  let headings: Heading[] = [];
  for (let from = 0;;) {
    // Outside a table, only a line that may name a secret is worth reading.
    const next = matchAt(headings.length === 0 ? NAME_HINT : LINE, text, from);
    if (!next) return;
    const { 0: line, index } = matchAt(LINE, text, text.lastIndexOf("\n", next.index) + 1)!;
    from = index + line.length;
    const cells = line.length <= MAX_ROW_LENGTH ? cellsOf(line, index) : [];
    const own = cells.map(headingOf);
    if (cells.length !== headings.length) headings = [];
    for (const [at, cell] of cells.entries()) {
      const heading = headings[at] ?? (line.includes("|") ? own[at - 1] : undefined);
      if (heading && isSecret(cell.text, heading, true)) yield { start: cell.start, end: cell.end };
    }
    const isHeader = cells.every((cell) => /^[A-Za-z _#-]*\d?$/.test(cell.text));
    if (headings.length === 0 && isHeader && own.some(Boolean)) headings = own;
  }
}

function cellsOf(line: string, start: number): Cell[] {
  const separator = line.includes(" | ") || line.startsWith("|") ? "|" : ",";
  // Prose and code have indents and a space after a comma, which CSV has not.
  if (!line.includes(separator) || separator === "," && /, |^\s/.test(line)) return [];
  return line.split(separator).map((raw) => {
    const [{ length: lead }] = /^[\s`"*]*/.exec(raw)!;
    const text = raw.slice(lead).trimEnd().replace(/(?:[`"]|\*\*)$/, "");
    const cell = { text, start: start + lead, end: start + lead + text.length };
    start += raw.length + 1;
    return cell;
  });
}

function headingOf({ text }: Cell): Heading {
  const kind = /^[\w -]{1,60}$/.test(text) ? kindOfName(text) : undefined;
  return kind && { text, kind };
}
