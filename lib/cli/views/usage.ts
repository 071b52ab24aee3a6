/** What `usage` prints: a table with bars, and notes on limits and prices. */
import { commandLine } from "../../base/command_line.ts";
import { withCommas } from "../../base/text.ts";
import { Zone } from "../../base/zone.ts";
import type { UsageTotals } from "../../events/types.ts";
import type { UsageEstimate } from "../../history/usage/estimates.ts";
import type { UsageGaps } from "../../history/usage/gaps.ts";
import type { Grouping } from "../../history/usage/groupings.ts";
import type { UsageReport, UsageRow } from "../../history/usage/report.ts";
import { tokensIn } from "../../history/usage/totals.ts";
import { bar, costText, spaced, warningText, withTilde } from "../format.ts";
import { type Line, type Span, stdout, styled } from "../output.ts";
import { type Column, GAP, table } from "../table.ts";
import { limitLines, openBlockLines } from "./limits.ts";
import { turnTable } from "./turn_costs.ts";

interface Layout {
  by: readonly Grouping[];
  /** The short form of each session's id. */
  ids?: Map<string, string>;
  tz?: string;
}

const FIGURE_TITLES = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"];
const SPANS_OF_TIME: readonly Grouping[] = ["block", "day", "week", "month", "turn"];
const MAX_GAPS = 5;
const MIN_BAR = 4;
const MAX_BAR = 20;

export async function usageLines(usage: UsageReport, layout: Layout): Promise<Line[]> {
  const { unpriced, estimates, open_block, limits = [] } = usage;
  const leftOut = unpriced.filter((model) => !estimates.some((one) => one.model === model));
  // Bars show cost, unless some of it is not even estimated.
  const weight = (row: UsageTotals): number =>
    leftOut.length > 0 ? tokensIn(row) : (row.cost_usd ?? 0) + row.estimated_usd;
  return spaced([
    await (layout.by.join() === "turn"
      ? turnTable(usage, weight, layout.tz)
      : usageTable(usage, layout, weight)),
    layout.by.join() === "session" ? costliestLines(usage.rows, layout, weight) : [],
    open_block ? openBlockLines(open_block, new Zone(layout.tz)) : [],
    limitLines(limits),
    priceNotes(estimates, leftOut),
    gapLines(usage),
  ]);
}

function usageTable(
  { rows, total }: UsageReport,
  layout: Layout,
  weight: (row: UsageTotals) => number,
): Promise<Line[]> {
  const labelsOf = labeller(layout);
  const labelColumns: Omit<Column<Span[]>, "cell">[] = layout.by.map((name) => ({
    title: name.toUpperCase(),
    shrinksTo: name === "block" ? undefined : 14,
  }));
  if (layout.by.includes("session")) {
    labelColumns.push({ title: "TITLE", shrinksTo: 12, dropOrder: 1 });
  }
  const labels = new Map(rows.map((row) => [row, labelsOf(row)]));
  const figures = (row: UsageTotals): string[] => [
    ...[row.input, row.output, row.cache_read, row.cache_write].map(withCommas),
    costText(row),
  ];

  // A bar that is cut off would lie, so bars are scaled to the room that the rest leaves.
  const taken = [
    ...figures(total).map((text, at) => Math.max(text.length, FIGURE_TITLES[at].length)),
    ...labelColumns.map(({ title }, at) =>
      rows.reduce((most, row) => Math.max(most, labels.get(row)![at].length), title.length)
    ),
  ].reduce((sum, width) => sum + width + GAP, 0);
  const width = Math.max(MIN_BAR, Math.min(MAX_BAR, stdout.size.columns - taken));
  const most = rows.reduce((most, row) => Math.max(most, weight(row)), 0);
  const barOf = (row: UsageTotals): Span => styled("cyan", bar(weight(row) / most, width));
  const totalLabels = labelColumns.map((_, at) => at === 0 ? "total" : "");
  const columns = [
    ...labelColumns,
    ...FIGURE_TITLES.map((title) => ({ title, right: true })),
    { title: "", dropOrder: 2 },
  ];
  const body = ordered(rows, layout.by, weight)
    .map((row) => [...labels.get(row)!, ...figures(row), barOf(row)]);
  const totalRow = [...totalLabels, ...figures(total), ""].map((text) => styled("bold", text));
  return table(
    [...body, totalRow],
    columns.map((column, at) => ({ ...column, cell: (row) => row[at] })),
  );
}

function labeller({ by, ids, tz }: Layout): (row: UsageRow) => string[] {
  const zone = new Zone(tz);
  const label = (key: string, at: number): string => {
    if (by[at] === "session") return ids?.get(key) ?? key;
    const start = by[at] === "block" && Date.parse(key);
    return start ? zone.clock(start).slice(0, 16) : withTilde(key);
  };
  return ({ key, keys = [key], title }) => keys.map(label).concat(title ?? []);
}

/** Times stay in order, and all else goes by weight. Rows with the same first key stay together. */
function ordered(
  rows: readonly UsageRow[],
  by: readonly Grouping[],
  weight: (row: UsageTotals) => number,
): UsageRow[] {
  const sorted = <T>(items: T[], grouping: Grouping, weigh: (item: T) => number): T[] =>
    SPANS_OF_TIME.includes(grouping) ? items : items.sort((a, b) => weigh(b) - weigh(a));
  const groups = [...Map.groupBy(rows, ({ key, keys }) => keys?.[0] ?? key).values()];
  return sorted(groups, by[0], (group) => group.reduce((sum, row) => sum + weight(row), 0))
    .flatMap((group) => sorted(group, by[1], weight));
}

/** A long table scrolls its first row away, and that is the one to ask about. */
function costliestLines(
  rows: readonly UsageRow[],
  { by, ids }: Layout,
  weight: (row: UsageTotals) => number,
): Line[] {
  if (rows.length < 2) return [];
  const [first] = ordered(rows, by, weight);
  const name = ids?.get(first.key) ?? first.key;
  const command = commandLine(["logbook", "usage", "--session", name, "--by", "turn"]);
  return [styled("dim", `The first cost ${costText(first)}. To see why: ${command}`)];
}

function priceNotes(estimates: readonly UsageEstimate[], leftOut: readonly string[]): Line[] {
  const lines: Line[] = [];
  if (estimates.length > 0) {
    lines.push(styled("yellow", "~ is partly or wholly estimated, where no price is known:"));
  }
  for (const [model, ways] of Map.groupBy(estimates, ({ model }) => model)) {
    lines.push(`  ${model}: ${ways.map(methodText).join("; elsewhere ")}`);
  }
  if (leftOut.length > 0) {
    lines.push(
      styled("yellow", `Costs leave out what is unpriced: ${leftOut.join(", ")}.`),
      "Bars show tokens. `logbook usage --help` tells how to add prices.",
    );
  }
  return lines;
}

export function gapLines({ partial, skipped }: UsageGaps): Line[] {
  if (partial.length === 0) return [];
  const more = skipped.length - MAX_GAPS;
  return [
    styled("yellow", `Totals are partial: some tokens of ${partial.join(", ")} are missing.`),
    ...skipped.slice(0, MAX_GAPS).map(({ line, ...gap }) =>
      `  ${warningText({ ...gap, line: line ?? undefined })}`
    ),
    ...more > 0 ? [`  and ${more} more, which --json lists`] : [],
  ];
}

function methodText({ method, priced_as }: UsageEstimate): string {
  if (method === "log") return "from the log's own figures";
  return method === "nearest" ? `as ${priced_as}, the nearest of its family` : `${priced_as}`;
}
