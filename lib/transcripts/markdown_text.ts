/**
 * Writes stored text as Markdown that cannot reach outside its place in the export.
 *
 * It does not depend on guessing how a reader will parse the text. Code gets a new fence that every
 * parser takes for one, and every other line is escaped as if it were prose.
 */
import { escapeInline } from "./markdown_inline.ts";

const LINE_BREAK = /\r\n?|\n/;
const BLANK = /^[ \t]*$/;
const LIST_ITEM = /^ {0,3}(?:[-+*]|\d{1,9}[.)])[ \t]/;
const FENCE =
  /^((?:> ?){0,8})([ \t]{0,12})((?:[-+*]|\d{1,9}[.)]) {1,4})?(`{3}`*(?=[^`]*$)|~{3}~*)[ \t]*([\w+#.-]*)/;
// Parsers give up on the rest of a document when quotes and lists nest too deep.
const MAX_NESTING_COLUMNS = 60;
const CONTAINERS = /^(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])(?![^ \t])){0,64}/;

/** A block of code, as lines to write, and the index of the first line after it. */
interface Code {
  lines: string[];
  next: number;
}

/** Keeps lists, tables, code, emphasis and web links. Headings start at the third level. */
export function prose(text: string): string {
  const lines = text.trimEnd().split(LINE_BREAK);
  const written: string[] = [];
  let inList = false;
  let inTable = false;
  for (let at = 0; at < lines.length;) {
    const line = lines[at];
    const afterBlank = at === 0 || BLANK.test(lines[at - 1]);
    if (LIST_ITEM.test(line)) inList = true;
    else if (afterBlank && /^\S/.test(line)) inList = false;
    let code = fencedAt(lines, at, afterBlank);
    if (!code && afterBlank && !inList) code = indentedAt(lines, at);
    if (code) {
      written.push(code.lines.join("\n"));
      at = code.next;
      continue;
    }
    inTable = !BLANK.test(line) && (inTable || isTableRule(lines[at + 1] ?? ""));
    written.push(escapeLine(line, afterBlank, inTable));
    at++;
  }
  return written.join("\n");
}

export function quoted(text: string): string {
  return `> ${prose(text).replaceAll("\n", "\n> ")}`;
}

export function fenced(text: string, language = ""): string {
  return fence(text.replace(/\r?\n$/, "").split(LINE_BREAK), language).join("\n");
}

/** A fence longer than any inside the lines. */
function fence(lines: string[], language = ""): string[] {
  let longest = 2;
  for (const line of lines) {
    for (const [run] of line.matchAll(/```+/g)) longest = Math.max(longest, run.length);
  }
  const marks = "`".repeat(longest + 1);
  return [marks + language, ...lines, marks];
}

function fencedAt(lines: string[], at: number, afterBlank: boolean): Code | undefined {
  const opening = FENCE.exec(lines[at]);
  if (!opening) return;
  const [, quotes, indent, bullet = "", marks, language] = opening;
  const depth = quotes.split(">").length - 1;
  const margin = new RegExp(`^(?:> ?){${depth}}[ \\t]{0,${indent.length + bullet.length}}`);
  const body: string[] = [];
  let next = at + 1;
  while (next < lines.length && margin.test(lines[next])) {
    const line = lines[next].replace(margin, "");
    next++;
    if (/^ {0,3}(?:`+|~+)[ \t]*$/.test(line) && line.includes(marks)) break;
    body.push(line);
  }
  const quote = "> ".repeat(depth);
  const spaces = indent.replaceAll("\t", "    ");
  const inner = quote + spaces + " ".repeat(bullet.length);
  const written = fence(body, language).map((line, row) =>
    (row === 0 ? quote + spaces + bullet : inner) + line
  );
  // Without a blank line, such a fence could be read as more of the paragraph before it.
  if (!afterBlank && (bullet || spaces.length > 3)) written.unshift(quote);
  return { lines: written, next };
}

/** Indented code gets a fence, since after a list it would be read as prose. */
function indentedAt(lines: string[], at: number): Code | undefined {
  const indent = /^(?: {4}|\t)/;
  if (BLANK.test(lines[at])) return;
  let next = at;
  for (let row = at; row < lines.length; row++) {
    if (BLANK.test(lines[row])) continue;
    if (!indent.test(lines[row])) break;
    next = row + 1;
  }
  if (next === at) return;
  return { lines: fence(lines.slice(at, next).map((line) => line.replace(indent, ""))), next };
}

function isTableRule(line: string): boolean {
  return /^[ \t>|:-]*$/.test(line) && line.includes("-") && /[|:]/.test(line);
}

function escapeLine(line: string, afterBlank: boolean, inTable: boolean): string {
  const [containers] = CONTAINERS.exec(line)!;
  if (containers.replaceAll("\t", "    ").length > MAX_NESTING_COLUMNS) {
    return escapeInline(line, inTable).replace(/^([ \t]*\d*)([-+*>.)#=~[])/, "$1\\$2");
  }
  // An underline would make a heading of the line above.
  const underline = !afterBlank && /^([ \t>]*)(=+|-+)[ \t]*$/.exec(line);
  if (underline) {
    const [, margin, marks] = underline;
    return margin + (marks.startsWith("---") ? "***" : `\\${marks}`);
  }
  const rest = escapeInline(line.slice(containers.length), inTable);
  return containers + rest
    .replace(/^##?(?![^ \t])/, "###")
    // A fence, or a label that may turn out to define a link.
    .replace(/^(?=~~~|\[(?![^[\]\\]*(?:\[|\](?!:))))/, "\\");
}
