/** Adds and removes items between brackets, in JSON or TOML, and leaves all other text alone. */

export interface Span {
  start: number;
  end: number;
}

/** An object or a list, from bracket to bracket. */
export interface Brackets extends Span {
  items: Span[];
}

const COMMENT = String.raw`(?://|#)[^\r\n]*|/\*[^]*?\*/`;
// The lookahead takes a comment whole, so that a comma inside one is never matched.
const TO_COMMA = new RegExp(String.raw`^(?:\s|(?=(${COMMENT}))\1)*,`);
const REST_OF_LINE = new RegExp(String.raw`^(?:[ \t]|${COMMENT})*`);

export function splice(text: string, { start, end }: Span, insert = ""): string {
  return text.slice(0, start) + insert + text.slice(end);
}

export function insertAt(text: string, at: number, insert: string): string {
  return splice(text, { start: at, end: at }, insert);
}

export function lineEndOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** The indentation of the line that holds `at`. */
export function indentAt(text: string, at: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", at) + 1, at))![0];
}

/** Adds a last item. `render` is given its indentation, or nothing if it has to share a line. */
export function addItem(
  text: string,
  { start, end, items }: Brackets,
  render: (indent?: string) => string,
  /** One level of indentation, if empty brackets are to be opened up. */
  step?: string,
): string {
  const eol = lineEndOf(text);
  const last = items.at(-1);
  if (!last) {
    if (step === undefined) return insertAt(text, start + 1, render());
    const outer = indentAt(text, start);
    const inside = text.slice(start + 1, end - 1);
    const closing = inside.includes("\n") ? "" : eol + outer;
    const item = eol + outer + step + render(outer + step) + closing;
    return insertAt(text, start + 1 + inside.trimEnd().length, item);
  }
  if (!text.slice(start, last.start).includes("\n")) {
    return insertAt(text, last.end, `, ${render()}`);
  }
  const comma = commaAfter(text, last, end);
  const from = comma === undefined ? last.end : comma + 1;
  // A comment at the end of the line belongs to the item on it.
  const at = from + REST_OF_LINE.exec(text.slice(from, end))![0].length;
  const indent = indentAt(text, last.start);
  const item = eol + indent + render(indent);
  if (comma !== undefined) return insertAt(text, at, `${item},`);
  return insertAt(insertAt(text, at, item), last.end, ",");
}

/** Undoes {@linkcode addItem}, for an item at any place. */
export function removeItem(text: string, { end, items }: Brackets, index: number): string {
  const item = items[index];
  const comma = commaAfter(text, item, end);
  if (comma !== undefined) return cut(splice(text, { start: comma, end: comma + 1 }), item);
  const before = index > 0 ? commaAfter(text, items[index - 1], end) : undefined;
  const rest = cut(text, item);
  return before === undefined ? rest : splice(rest, { start: before, end: before + 1 });
}

/** Removes a span with the space before it, and with its line if nothing else is on that. */
function cut(text: string, { start, end }: Span): string {
  const before = text.slice(0, start);
  const endsLine = /^[ \t]*\r?\n/.test(text.slice(end));
  const lineStart = before.lastIndexOf("\n");
  const startsLine = lineStart >= 0 && before.slice(lineStart).trim() === "";
  if (!startsLine) return before.trimEnd() + text.slice(end);
  if (!endsLine) return before + text.slice(end).trimStart();
  return before.slice(0, lineStart).replace(/\r$/, "") + text.slice(end).replace(/^[ \t]+/, "");
}

function commaAfter(text: string, item: Span, end: number): number | undefined {
  const match = TO_COMMA.exec(text.slice(item.end, end));
  return match ? item.end + match[0].length - 1 : undefined;
}
