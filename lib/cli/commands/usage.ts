import { asEmbeddedJson } from "../../base/json.ts";
import { GROUPINGS, parseGroupings } from "../../history/usage/groupings.ts";
import type { Command } from "../command.ts";
import { documentFrom } from "../input.ts";
import { report, stderr, stdout } from "../output.ts";
import { statuslineText } from "../views/limits.ts";
import { gapLines, usageLines } from "../views/usage.ts";
import { SINCE_FLAG, UNTIL_FLAG } from "./shared.ts";

export const USAGE_COMMANDS: Command[] = [
  {
    name: "usage",
    summary: "Sum up tokens and cost",
    details: "Every branch counts, and each model reply counts once. A cost with ~ is partly " +
      "estimated. A prices.json in the store adds or overrides prices: either LiteLLM's price " +
      'file, or {"my-model": {"input": 3, "output": 15}}, in dollars for a million tokens.',
    example: "--by repo,model --since 7d",
    flags: {
      by: {
        value: "GROUP",
        choices: GROUPINGS,
        joins: true,
        help: "What a row stands for, or two as in repo,model (default: day)",
      },
      session: { value: "ID", help: "Only this session and its subagents, as --by turn needs" },
      rows: { help: "Print a line of JSON for each reply, for a database" },
      since: SINCE_FLAG,
      until: UNTIL_FLAG,
      tz: { value: "ZONE", help: "Where days begin, as in Europe/Paris (default: here)" },
    },
    async run({ logbook, flags }) {
      const span = { since: flags.text("since"), until: flags.text("until"), tz: flags.text("tz") };
      flags.oneOf("rows", "session");
      if (flags.oneOf("rows", "by") === "rows") {
        const rows = await logbook.usageRows(span);
        stdout.jsonLines(rows);
        return stderr.lines(gapLines(rows));
      }
      const by = parseGroupings(flags.text("by"));
      const usage = await logbook.usage({ ...span, by, session: flags.text("session") });
      await report(flags.on("json"), usage, async () => {
        const at = by.indexOf("session");
        if (at < 0) return usageLines(usage, { by, tz: span.tz });
        const ids = await logbook.shortIds(usage.rows.map(({ key, keys }) => keys?.[at] ?? key));
        return usageLines(usage, { by, ids, tz: span.tz });
      });
    },
  },
  {
    name: "statusline",
    summary: "Print a status line for Claude Code",
    details:
      "Claude Code runs this as its statusLine, with JSON on stdin. It shows the session's " +
      "cost and context, the limits, and how many other agents wait. It keeps the limits for " +
      "`logbook usage --by block`. What it cannot find out is left out. It always exits with 0.",
    example: "--json",
    neverFails: true,
    async run({ logbook, flags }) {
      const input = asEmbeddedJson(await documentFrom(undefined, "the status line's input"));
      const facts = await logbook.statusline(input);
      await report(flags.on("json"), facts, () => [statuslineText(facts)]);
    },
  },
];
