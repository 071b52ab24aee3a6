import { grouped } from "../../base/text.ts";
import type { Grouping } from "../../usage/groupings.ts";
import type { UsageReport, UsageTotals } from "../../usage/report.ts";
import { bar, dollars } from "../format.ts";
import { type Line, type Span, stdout, styled } from "../output.ts";
import { GAP, table } from "../table.ts";

const TITLES = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"];
const MIN_BAR = 4;
const MAX_BAR = 20;

export async function usageLines(
  { rows, total, unpriced }: UsageReport,
  by: Grouping,
  label: (key: string) => string,
): Promise<Line[]> {
  // Bars show cost, unless some of it is unknown.
  const weight = (row: UsageTotals): number =>
    unpriced.length > 0
      ? row.input + row.output + row.cache_read + row.cache_write
      : row.cost_usd ?? 0;
  const most = rows.reduce((most, row) => Math.max(most, weight(row)), 0);
  const cells = (row: UsageTotals): string[] => [
    ...[row.input, row.output, row.cache_read, row.cache_write].map(grouped),
    dollars(row.cost_usd),
  ];
  const ordered = by === "day" || by === "month"
    ? rows
    : rows.toSorted((a, b) => weight(b) - weight(a));
  // A bar that is cut off would lie, so bars are scaled to the room that the rest leaves.
  const numbers = cells(total).reduce(
    (sum, text, at) => sum + Math.max(text.length, TITLES[at].length) + GAP,
    0,
  );
  const labels = rows.reduce((most, { key }) => Math.max(most, label(key).length), by.length);
  const width = Math.max(MIN_BAR, Math.min(MAX_BAR, stdout.size.columns - numbers - labels - GAP));
  const barOf = (row: UsageTotals): Span => styled("cyan", bar(weight(row) / most, width));
  const lines = await table(
    [
      { title: by.toUpperCase(), shrinksTo: 14 },
      ...TITLES.map((title) => ({ title, right: true })),
      { title: "", spare: 1 },
    ],
    [
      ...ordered.map((row) => [label(row.key), ...cells(row), barOf(row)]),
      ["total", ...cells(total), ""].map((text) => styled("bold", text)),
    ],
    stdout.size.columns,
  );
  if (unpriced.length === 0) return lines;
  return [
    ...lines,
    "",
    styled("yellow", `Costs leave out what is unpriced: ${unpriced.join(", ")}.`),
    "Bars show tokens. `logbook usage --help` tells how to add prices.",
  ];
}
