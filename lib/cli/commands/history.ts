import { NotFoundError } from "../../base/errors.ts";
import { grouped, quote, shellWord } from "../../base/text.ts";
import { type Role, ROLES } from "../../events/types.ts";
import { resumeCommand } from "../../progress/inbox.ts";
import type { SearchHit } from "../../search/search.ts";
import { OWN } from "../../sources/logbook.ts";
import { type Grouping, GROUPINGS } from "../../usage/groupings.ts";
import type { UsageReport, UsageTotals } from "../../usage/report.ts";
import type { Command } from "../command.ts";
import { bar, dollars, homely, minute, ROLE_STYLES } from "../format.ts";
import { type Line, report, type Span, stdout, styled } from "../output.ts";
import { table } from "../table.ts";
import { HERE_FLAG, hereIn, SINCE_FLAG } from "./shared.ts";

export const HISTORY_COMMANDS: Command[] = [
  {
    name: "usage",
    summary: "Sum up tokens and cost",
    details: "Every branch counts, and each model reply counts once. A prices.json in the store " +
      'adds or overrides prices, in dollars for a million tokens: {"my-model": {"input": 3, "output": 15}}.',
    example: "--by model --since 7d",
    flags: {
      by: { value: "GROUP", choices: GROUPINGS, help: "What a row stands for (default: day)" },
      since: SINCE_FLAG,
      until: { value: "D", help: "Up to this time or age, or to the end of this date" },
      tz: { value: "ZONE", help: "Where days begin, as in Europe/Paris (default: here)" },
    },
    async run({ logbook, flags }) {
      const by = flags.text<Grouping>("by") ?? "day";
      const usage = await logbook.usage({
        by,
        since: flags.text("since"),
        until: flags.text("until"),
        tz: flags.text("tz"),
      });
      await report(flags.on("json"), usage, async () => {
        const ids = by === "session"
          ? await logbook.shortIds(usage.rows.map(({ key }) => key))
          : undefined;
        return usageLines(usage, by, (key) => ids?.get(key) ?? homely(key));
      });
    },
  },
  {
    name: "search",
    args: "TEXT",
    summary: "Find a text in what was said, called and returned",
    details: "Newest first, one hit for each message. With no match, the exit code is 3.",
    example: '-i "cart total" --here',
    flags: {
      "ignore-case": { short: "i", help: "Match any letter case" },
      regex: { help: "Read TEXT as a JavaScript regular expression" },
      role: { value: "ROLE", choices: ROLES, help: "Only messages of this role" },
      here: HERE_FLAG,
      since: SINCE_FLAG,
      limit: { value: "N", help: "At most this many hits" },
    },
    async run({ logbook, args: [text], flags }) {
      const hits = await logbook.search(text, {
        ignoreCase: flags.on("ignore-case"),
        regex: flags.on("regex"),
        role: flags.text<Role>("role"),
        cwd: hereIn(flags),
        since: flags.text("since"),
        limit: flags.count("limit"),
      });
      await report(
        flags.on("json"),
        hits,
        async () => hitLines(hits, await logbook.shortIds(hits.map(({ session }) => session))),
      );
      if (hits.length > 0) return;
      throw new NotFoundError(
        `No match for ${quote(text)}${flags.on("ignore-case") ? "" : "; -i ignores letter case"}`,
      );
    },
  },
];

const BAR_WIDTH = 20;

async function usageLines(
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
  const cells = (
    row: UsageTotals,
  ): string[] => [
    ...[row.input, row.output, row.cache_read, row.cache_write].map(grouped),
    dollars(row.cost_usd),
  ];
  const ordered = by === "day" || by === "month"
    ? rows
    : rows.toSorted((a, b) => weight(b) - weight(a));
  const width = stdout.size.columns < 100 ? BAR_WIDTH / 2 : BAR_WIDTH;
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
      ...ordered.map((
        row,
      ): Span[] => [label(row.key), ...cells(row), styled("cyan", bar(weight(row) / most, width))]),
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

function* hitLines(hits: readonly SearchHit[], ids: Map<string, string>): Generator<Line> {
  for (
    const [at, { session, source, role, time, snippet, match: [start, end] }] of hits.entries()
  ) {
    const short = ids.get(session) ?? session;
    if (session !== hits[at - 1]?.session) {
      const resume = source === OWN ? null : resumeCommand({ source, id: session });
      if (at > 0) yield "";
      yield [
        styled("bold", `${source} ${short}`),
        styled("dim", `  logbook session show ${shellWord(short)}`),
      ];
      if (resume) yield styled("dim", `  resume: ${resume}`);
    }
    const where = [styled("dim", `  ${minute(time)} `), styled(ROLE_STYLES[role], `${role} `)];
    yield [
      ...where,
      snippet.slice(0, start),
      styled("yellow", snippet.slice(start, end)),
      snippet.slice(end),
    ];
  }
}
