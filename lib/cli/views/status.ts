/** What `status` prints: a table for people, one for scripts, or a line of counts. */
import { fs } from "../../base/platform/mod.ts";
import type { Logbook } from "../../logbook.ts";
import type { GitCounts } from "../../progress/git/counts.ts";
import type { Phase } from "../../progress/overview.ts";
import type { StatusCounts, StatusOptions, StatusRow } from "../../progress/status.ts";
import { age, stateLabel, titleLabel, whereLabel, withTilde } from "../format.ts";
import { type Line, stdout, type Style, styled } from "../output.ts";
import { type Column, fields, table } from "../table.ts";
import { originColumns } from "./sessions.ts";

const PHASE_STYLES: Record<Phase, Style | undefined> = {
  running: "green",
  waiting: "yellow",
  open: undefined,
  closed: "dim",
  canceled: "dim",
  failed: "red",
  lost: "red",
};

interface Count {
  title: string;
  of(row: StatusRow): number | "?";
  dropOrder: number;
}

const COUNTS: readonly Count[] = [
  { title: "TURN", of: (row) => row.turn, dropOrder: 5 },
  { title: "QUEUED", of: (row) => row.queued, dropOrder: 2 },
  { title: "TOOLS", of: (row) => row.tool_calls, dropOrder: 6 },
  { title: "AHEAD", of: gitCount("commits_ahead"), dropOrder: 4 },
  { title: "CHANGED", of: gitCount("changed_files"), dropOrder: 3 },
];

const LAST: Column<StatusRow> = {
  title: "LAST",
  right: true,
  cell: (row) => age(row.last_activity),
};

const MODEL: Column<StatusRow> = {
  title: "MODEL",
  dropOrder: 7,
  cell: ({ model }) => styled("dim", model.replace(/-\d{8}$/, "")),
};

/** Scripts count these columns and match these words, so they stay as they are. */
const COLUMNS_FOR_SCRIPTS: Column<StatusRow>[] = [
  { title: "PHASE", cell: ({ phase, stale }) => stale ? "running?" : phase },
  ...COUNTS.map(countColumn),
  MODEL,
  LAST,
  { title: "TASK", cell: taskOf },
  { title: "NOTE", cell: (row) => row.last_note },
];

/** The place, the state and the task always show. Counts and the model need a wide terminal. */
function columnsForPeople(rows: readonly StatusRow[]): Column<StatusRow>[] {
  const isRoomy = stdout.size.columns >= 120;
  return [
    { title: "WHERE", shrinksTo: isRoomy ? 24 : 12, cell: whereLabel },
    { title: "STATE", cell: (row) => styled(PHASE_STYLES[row.phase], stateLabel(row)) },
    // A column of zeros says nothing.
    ...COUNTS.filter(({ of }) => isRoomy && rows.some(of)).map(countColumn),
    ...isRoomy && rows.some(({ model }) => model) ? [MODEL] : [],
    LAST,
    { title: "TASK", shrinksTo: isRoomy ? 28 : 10, cell: taskOf },
    {
      title: rows.some(({ needs }) => needs) ? "NEEDS / NOTE" : "NOTE",
      shrinksTo: isRoomy ? 32 : 12,
      cell: ({ needs, last_note }) => needs ? styled("yellow", needs) : styled("dim", last_note),
    },
  ];
}

/** Scripts expect a number in every row, and find `uncounted` in the JSON. */
function gitCount(name: keyof GitCounts): Count["of"] {
  return (row) => stdout.isTerminal && row.uncounted?.includes(name) ? "?" : row[name];
}

function countColumn({ of, ...column }: Count): Column<StatusRow> {
  return {
    ...column,
    right: true,
    cell: (row) => styled(of(row) ? undefined : "dim", `${of(row)}`),
  };
}

function taskOf(row: StatusRow): string {
  const { id, assignment } = row;
  const title = titleLabel(row);
  return assignment === id ? title : [assignment, title].filter(Boolean).join(": ");
}

export async function statusLines(
  logbook: Logbook,
  rows: readonly StatusRow[],
  options: StatusOptions,
): Promise<Line[]> {
  if (rows.length === 0) return emptyStatus(logbook, options);
  const ids = await logbook.shortIds(rows.map(({ id }) => id));
  const shared = sharedConversations(rows);
  const mark = ({ conversation }: StatusRow): string =>
    shared.includes(conversation) ? ` *${shared.indexOf(conversation) + 1}` : "";
  const lines = await table(rows, [
    { title: "ID", cell: (row) => ids.get(row.id) + mark(row) },
    ...originColumns(rows),
    { title: "AGENT", shrinksTo: 11, cell: (row) => styled("bold", row.agent) },
    ...stdout.isTerminal ? columnsForPeople(rows) : COLUMNS_FOR_SCRIPTS,
  ]);
  if (shared.length > 0) {
    const note = "* Sessions with the same number share a conversation and its prompt cache.";
    lines.push(styled("dim", note));
  }
  return lines;
}

function sharedConversations(rows: readonly StatusRow[]): StatusRow["conversation"][] {
  return [...Map.groupBy(rows, ({ conversation }) => conversation)]
    .filter(([conversation, members]) => conversation && members.length > 1)
    .map(([conversation]) => conversation);
}

/** One line, or none if nothing is going on. */
export function countLines({ partial = [], ...counts }: StatusCounts): Line[] {
  const parts = Object.entries(counts)
    .filter(([, count]) => count)
    .map(([name, count]) => `${count} ${name}`);
  if (partial.length > 0) parts.push(`without ${partial.join(", ")}`);
  return parts.length > 0 ? [parts.join(" · ")] : [];
}

function emptyStatus(logbook: Logbook, { all, cwd, repo }: StatusOptions): Line[] {
  const places = logbook.sources().map(({ kind, root }): [string, string] => [
    `  ${kind}`,
    `${withTilde(root)}${fs.exists(root) ? "" : " (not there)"}`,
  ]);
  const when = all ? "" : " in the last 24 hours; --all shows older ones";
  const scope = cwd ? "directory" : "repository";
  const where = cwd || repo ? ` in this ${scope}` : "";
  return [
    `No sessions${where}${when}. Looked in:`,
    ...fields(places),
    "To begin, use one of those tools, or run your own agent with `logbook run -- COMMAND`.",
  ];
}
