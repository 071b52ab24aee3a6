/** Lays text out in the columns of a terminal, where a character may take two or none. */
import { oneLine } from "../base/text.ts";
import { type Line, type Span, stdout, type Style, styled } from "./output.ts";

export interface Column<Row> {
  title: string;
  cell(row: Row): Span;
  /** Its cells are aligned to the right. */
  right?: boolean;
  /** It may be cut down to this width. */
  shrinksTo?: number;
  /** It may be left out for lack of room. The column with the highest number goes first. */
  dropOrder?: number;
}

type Layout = Omit<Column<unknown>, "cell">;
type Cell = { text: string; style?: Style };

export const GAP = 2;
/** Text in which every character takes one column. */
const NARROW = /^[ -~\u00a1-\u00ac\u00ae-\u02ff…─-▏·]*$/;

let stringWidth: ((text: string) => number) | undefined;

/** Call before measuring texts. The library is slow to load, and most text does not need it. */
export async function prepareToMeasure(texts: Iterable<string>): Promise<void> {
  for (const text of texts) {
    if (stringWidth) return;
    if (!NARROW.test(text)) stringWidth = (await import("string-width")).default;
  }
}

export function widthOf(text: string): number {
  return stringWidth && !NARROW.test(text) ? stringWidth(text) : text.length;
}

/** Cuts a line to a width, between whole characters. */
export function fit(text: string, width: number): string {
  if (width === Infinity || widthOf(text) <= width) return text;
  if (NARROW.test(text)) return `${text.slice(0, Math.max(0, width - 1))}…`;
  let kept = "";
  let used = "…".length;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    used += widthOf(segment);
    if (used > width) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Breaks a line into rows that fit a width, at a space where there is one. */
export function wrapped(text: string, width: number): string[] {
  const rows: string[] = [];
  let rest = text;
  while (width !== Infinity && widthOf(rest) > width) {
    const fitting = fit(rest, width).slice(0, -"…".length);
    const row = fitting.slice(0, fitting.lastIndexOf(" ") + 1) || fitting;
    rows.push(row.trimEnd());
    rest = rest.slice(row.length);
  }
  return [...rows, rest];
}

/** A heading and the rows, within the terminal's width if that can be done. */
export async function table<Row>(
  rows: readonly Row[],
  columns: readonly Column<NoInfer<Row>>[],
): Promise<Line[]> {
  const heading = columns.map(({ title }) => styled("dim", title));
  const cells = [heading, ...rows.map((row) => columns.map(({ cell }) => cell(row)))].map((row) =>
    row.map((span): Cell =>
      typeof span === "string" ? { text: oneLine(span) } : { ...span, text: oneLine(span.text) }
    )
  );
  await prepareToMeasure(cells.flatMap((row) => row.map(({ text }) => text)));
  const natural = columns.map((_, at) =>
    cells.reduce((most, row) => Math.max(most, widthOf(row[at].text)), 0)
  );
  const widths = widthsWithin(stdout.size.columns, columns, natural);
  return cells.map((row) => rowLine(row, columns, widths));
}

/** It ends at the last cell that has text, so that no line ends in spaces. */
function rowLine(row: readonly Cell[], columns: readonly Layout[], widths: number[]): Line {
  const last = row.findLastIndex(({ text }, at) => text && widths[at] > 0);
  const spans: Span[] = [];
  for (let at = 0; at <= last; at++) {
    if (widths[at] === 0) continue;
    const text = fit(row[at].text, widths[at]);
    const padding = " ".repeat(Math.max(0, widths[at] - widthOf(text)));
    const { right } = columns[at];
    if (right) spans.push(padding);
    spans.push(styled(row[at].style, text));
    if (at < last) spans.push((right ? "" : padding) + " ".repeat(GAP));
  }
  return spans;
}

/** Leaves columns out, with a width of 0, until the rest can fit. Then it shrinks those. */
function widthsWithin(room: number, columns: readonly Layout[], natural: number[]): number[] {
  const widths = [...natural];
  const narrowest = (at: number): number => Math.min(widths[at], columns[at].shrinksTo ?? Infinity);
  const slack = (at: number): number => widths[at] - narrowest(at);
  const indexes = [...columns.keys()];
  const droppable = indexes
    .filter((at) => columns[at].dropOrder)
    .sort((a, b) => columns[b].dropOrder! - columns[a].dropOrder!);
  for (const at of droppable) {
    if (totalWidth(indexes.map(narrowest)) > room) widths[at] = 0;
  }
  for (let excess = totalWidth(widths) - room; excess > 0; excess--) {
    const [loosest] = indexes.toSorted((a, b) => slack(b) - slack(a));
    if (slack(loosest) === 0) break;
    widths[loosest]--;
  }
  return widths;
}

function totalWidth(widths: readonly number[]): number {
  return widths.reduce((sum, width) => width > 0 ? sum + width + GAP : sum, -GAP);
}

/** Names and values, with the values in line. Empty values are left out. */
export function fields(pairs: readonly [name: string, value: string | number | null][]): Line[] {
  const shown = pairs.filter(([, value]) => value !== null && value !== "");
  const width = Math.max(...shown.map(([name]) => name.length));
  const label = (name: string): Span => styled("dim", name.padEnd(width + GAP));
  return shown.map(([name, value]) => [label(name), oneLine(`${value}`)]);
}
