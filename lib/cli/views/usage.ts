import { grouped } from "../../base/text.ts";
import type { Grouping } from "../../usage/groupings.ts";
import type { UsageReport, UsageTotals } from "../../usage/report.ts";
import { bar, dollars } from "../format.ts";
import { type Line, type Span, stdout, styled } from "../output.ts";
import { table } from "../table.ts";

const BAR_WIDTH = 20;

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
  const width = stdout.size.columns < 100 ? BAR_WIDTH / 2 : BAR_WIDTH;
  const barOf = (row: UsageTotals): Span => styled("cyan", bar(weight(row) / most, width));
  const lines = await table(
    [
      { title: by.toUpperCase(), shrinksTo: 14 },
      ...["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"].map((title) => ({
        title,
        right: true,
      })),
      { title: "", spare: 1, shrinksTo: 4 },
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
