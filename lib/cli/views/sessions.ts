/** What `session list` and `session info` print. */
import { withCommas } from "../../base/text.ts";
import { describeTokens, gistOf } from "../../events/content.ts";
import type { Logbook } from "../../logbook.ts";
import type { SessionInfo } from "../../sessions/info.ts";
import type { SessionSummary } from "../../sessions/list.ts";
import { isOtherMachine } from "../../store/places.ts";
import { clock, hasSeveralOrigins, knownCostText, minute, withTilde } from "../format.ts";
import { type Line, styled } from "../output.ts";
import { type Column, fields, table } from "../table.ts";
import { openCommand } from "./next_commands.ts";

/** The fields of `session info` that are shown under their own names, as they are. */
const PLAIN_FIELDS = [
  "id",
  "origin",
  "source",
  "agent",
  "name",
  "preview",
  "phase",
  "parent",
  "provider",
  "model",
  "effort",
  "cwd",
  "repo",
  "branch",
] as const;

export async function sessionTable(
  logbook: Logbook,
  sessions: readonly SessionSummary[],
): Promise<Line[]> {
  const ids = await logbook.shortIds(sessions.map(({ id }) => id));
  return table(sessions, [
    { title: "ID", cell: ({ id }) => styled("bold", ids.get(id)!) },
    ...originColumns(sessions),
    { title: "SOURCE", cell: ({ source }) => source },
    { title: "UPDATED", cell: ({ updated }) => minute(updated) },
    { title: "MESSAGES", right: true, dropOrder: 1, cell: (row) => `${row.message_count}` },
    { title: "TITLE", shrinksTo: 20, cell: nameAndPreview },
  ]);
}

/** Some tools name a session with the start of its prompt, which then stands once. */
function nameAndPreview({ name, preview }: SessionSummary): string {
  const [a, b] = [name, preview].map((text) => text.toLowerCase().replace(/[\s\p{P}]+/gu, ""));
  if (a.startsWith(b)) return name || preview;
  return b.startsWith(a) && (a || !name) ? preview : `${name} · ${preview}`;
}

/** The column for where each session is from, or none. */
export function originColumns(rows: readonly { origin: string }[]): Column<{ origin: string }>[] {
  if (!hasSeveralOrigins(rows)) return [];
  return [{ title: "ORIGIN", shrinksTo: 12, cell: ({ origin }) => withTilde(origin) }];
}

export function infoLines(logbook: Logbook, info: SessionInfo): Line[] {
  const { stats } = info;
  const metadata = Object.entries(info.metadata).map(([key, value]) => `${key}=${value}`);
  const calls = info.open_calls.map(({ id, name, input }) => `${id}  ${name} ${gistOf(input)}`);
  const subagents = info.subagents.map(({ task_id, status, name }) =>
    [task_id, status, name].filter(Boolean).join("  ")
  );
  return fields([
    ...PLAIN_FIELDS.map((name): [string, string | null] => [name, info[name]]),
    ...listField("metadata", metadata),
    ["pinned", info.pinned ? "yes" : null],
    ["created", clock(info.created)],
    ["updated", clock(info.updated)],
    ["messages", info.message_count],
    ["turns", stats.turns],
    ["replies", stats.replies],
    ["tokens", describeTokens(stats)],
    ["cost", knownCostText(info)],
    [
      "context",
      `${info.context_estimated ? "about " : ""}${withCommas(info.context_tokens)} tokens`,
    ],
    ...listField("open calls", calls),
    ["duration", stats.duration_ms ? `${(stats.duration_ms / 1000).toFixed(1)} s` : null],
    ...listField("files read", info.files_read),
    ...listField("files changed", info.files_changed),
    ...listField("subagents", subagents),
    ["path", info.path],
    ["resume", openCommand(logbook, info) ?? toolsOwnCommand(info)],
  ]);
}

/** A row for each value, of which only the first has the name. */
function listField(name: string, values: readonly string[]): [string, string][] {
  return values.map((value, at) => [at === 0 ? name : "", value]);
}

function toolsOwnCommand({ origin, resume }: SessionInfo): string | null {
  return resume && isOtherMachine(origin) ? `on ${origin}: ${resume}` : resume;
}
