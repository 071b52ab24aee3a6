/** What `usage --by turn` prints: each prompt with its cost, and where the cache was rewritten. */
import { plural, withCommas } from "../../base/text.ts";
import { Zone } from "../../base/zone.ts";
import type { UsageTotals } from "../../events/types.ts";
import type { UsageReport } from "../../history/usage/report.ts";
import type { TurnUsage } from "../../history/usage/turns.ts";
import { bar, costText, dollars } from "../format.ts";
import { type Line, styled } from "../output.ts";
import { type Column, table } from "../table.ts";

type Row = UsageTotals & { key: string; turn: TurnUsage };

const BAR = 8;
const BEFORE_ALL = "(before its own first prompt)";

export async function turnTable(
  usage: UsageReport,
  weight: (row: UsageTotals) => number,
  tz: string | undefined,
): Promise<Line[]> {
  const zone = new Zone(tz);
  const rows = usage.rows as Row[];
  const sum = totalTurn(rows);
  const total: Row = { ...usage.total, key: "total", turn: sum };
  const most = rows.reduce((most, row) => Math.max(most, weight(row)), 0);
  const count = (
    title: string,
    name: "input" | "output" | `cache_${"read" | "write"}`,
    dropOrder: number,
  ): Column<Row> => (
    { title, right: true, dropOrder, cell: (row) => withCommas(row[name]) }
  );
  const lines = await table([...rows, total], [
    { title: "TURN", right: true, cell: ({ key }) => styled("bold", key) },
    {
      title: "TIME",
      dropOrder: 2,
      cell: ({ turn: { time } }) => time ? zone.clock(Date.parse(time)).slice(5, 16) : "",
    },
    {
      title: "PROMPT",
      shrinksTo: 24,
      cell: ({ turn }) => turn.number > 0 || turn.prompt ? turn.prompt : BEFORE_ALL,
    },
    { title: "REPLIES", right: true, cell: ({ turn }) => withCommas(turn.replies) },
    count("INPUT", "input", 6),
    count("OUTPUT", "output", 4),
    count("CACHE READ", "cache_read", 5),
    count("CACHE WRITE", "cache_write", 3),
    {
      title: sum.cache_rewrites > 0 ? "REWRITES" : "",
      cell: ({ turn }) => styled("yellow", rewritesText(turn)),
    },
    { title: "COST", right: true, cell: costText },
    {
      title: "",
      dropOrder: 1,
      cell: (row) => {
        const style = row.turn.cache_rewrites > 0 ? "yellow" : "cyan";
        return styled(style, row === total ? "" : bar(weight(row) / most, BAR));
      },
    },
  ]);
  if (sum.cache_rewrites === 0) return lines;
  const cost = sum.rewrites_usd > 0
    ? `, and cost ${dollars(sum.rewrites_usd)} of ${costText(total)}`
    : "";
  const note = `${sum.cache_rewrites} of ${
    withCommas(sum.replies)
  } replies rewrote the prompt cache${cost}.`;
  return [
    ...lines,
    "",
    styled("yellow", note),
    "That follows a pause, a compaction, or a change of model or tools.",
  ];
}

function totalTurn(rows: readonly Row[]): TurnUsage {
  const sum = (name: "replies" | "cache_rewrites" | "rewrites_usd"): number =>
    rows.reduce((total, { turn }) => total + turn[name], 0);
  return {
    number: 0,
    time: null,
    node: null,
    prompt: plural(rows.filter(({ turn }) => turn.number > 0).length, "turn"),
    replies: sum("replies"),
    cache_rewrites: sum("cache_rewrites"),
    rewrites_usd: sum("rewrites_usd"),
  };
}

function rewritesText({ cache_rewrites, rewrites_usd }: TurnUsage): string {
  if (cache_rewrites === 0) return "";
  return rewrites_usd > 0 ? `${cache_rewrites} for ${dollars(rewrites_usd)}` : `${cache_rewrites}`;
}
