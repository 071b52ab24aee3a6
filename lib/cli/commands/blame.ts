import { NotFoundError } from "../../base/errors.ts";
import { oneLine, plural, quote } from "../../base/text.ts";
import type { BlameRow } from "../../history/blame/blame.ts";
import type { Command } from "../command.ts";
import { minute, spaced } from "../format.ts";
import { type Line, stdout, styled } from "../output.ts";
import { readCommand } from "../views/next_commands.ts";

export const BLAME_COMMAND: Command = {
  name: "blame",
  args: "TARGET",
  summary: "Find the sessions that wrote a commit, a file or some lines",
  details: "TARGET is a commit, or FILE[:LINE[-LINE]]. Its lines are compared with those that " +
    "agents' edits wrote, in any clone or worktree. If no session is known, the exit code is 3.",
  example: "src/cart.js:12-30",
  flags: {},
  async run({ logbook, args: [target], flags }) {
    const rows = await logbook.blame(target);
    if (flags.on("json")) stdout.json(rows);
    else {
      const ids = await logbook.shortIds(rows.map(({ session }) => session));
      stdout.lines(spaced(rows.map((row) => linesOf(row, ids.get(row.session)!))));
    }
    if (rows.length > 0) return;
    throw new NotFoundError(
      `No session is known to have written ${quote(target)}; a person or a script may have`,
    );
  },
};

function linesOf(row: BlameRow, id: string): Line[] {
  const share = row.lines > 0
    ? `wrote ${plural(row.lines, "line")}`
    : "committed, moved or removed files";
  return [
    [styled("bold", `${row.source} ${id}`), row.title && `  ${oneLine(row.title)}`],
    [styled("dim", `  ${minute(row.time)} `), share],
    ...row.prompt ? [`  > ${oneLine(row.prompt)}`] : [],
    styled("dim", `  ${readCommand({ ...row, id }, row.node)}`),
  ];
}
