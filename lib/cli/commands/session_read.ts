import { commandWord } from "../../base/command_line.ts";
import { grouped, plural } from "../../base/text.ts";
import { describeTokens, gistOf } from "../../events/content.ts";
import { type Format, FORMATS } from "../../formats/names.ts";
import type { SessionInfo } from "../../sessions/info.ts";
import { TOOLS } from "../../sources/mod.ts";
import { isOtherMachine, LOCAL } from "../../store/places.ts";
import { type Command, EXIT } from "../command.ts";
import { clock, hasSeveralOrigins, minute, withTilde } from "../format.ts";
import { type Line, report, stdout, styled } from "../output.ts";
import { fields, table } from "../table.ts";
import { messageLines, treeLines } from "../views/conversation.ts";
import { WHERE_FLAGS, whereIn } from "./shared.ts";

const LIST_COLUMNS = [
  { title: "SOURCE" },
  { title: "UPDATED" },
  { title: "MESSAGES", right: true, spare: 1 },
  { title: "TITLE", shrinksTo: 20 },
];

export const SESSION_READ_COMMANDS: Command[] = [
  {
    name: "session list",
    summary: "List sessions, newest first",
    example: "--here --limit 10",
    flags: {
      cwd: { value: "DIR", help: "Only sessions in that directory" },
      ...WHERE_FLAGS,
      meta: {
        value: "KEY=VALUE",
        repeats: true,
        help: "Only sessions with this label; may be repeated",
      },
      changed: {
        value: "PATH",
        help: "Only sessions that changed this file, or one in this folder",
      },
      limit: { value: "N", help: "At most this many" },
      all: { help: "Also warm-ups and empty logs, which --json always has" },
    },
    async run({ logbook, flags }) {
      flags.oneOf("cwd", "here", "repo");
      const { cwd = flags.text("cwd"), repo } = whereIn(flags);
      const sessions = await logbook.list({
        cwd,
        repo,
        metadata: flags.pairs("meta"),
        skipEmpty: !flags.on("all") && !flags.on("json"),
        changed: flags.text("changed"),
        limit: flags.count("limit"),
      });
      await report(flags.on("json"), sessions, async () => {
        const ids = await logbook.shortIds(sessions.map(({ id }) => id));
        const hasOrigins = hasSeveralOrigins(sessions);
        return table(
          [{ title: "ID" }, { title: hasOrigins ? "ORIGIN" : "", shrinksTo: 12 }, ...LIST_COLUMNS],
          sessions.map(({ id, origin, source, updated, message_count, name, preview }) => [
            styled("bold", ids.get(id)!),
            hasOrigins ? withTilde(origin) : "",
            source,
            minute(updated),
            `${message_count}`,
            [...new Set([name, preview])].filter(Boolean).join(" · "),
          ]),
          stdout.size.columns,
        );
      });
    },
  },
  {
    name: "session show",
    args: "ID",
    summary: "Show the active path, as a model should see it",
    example: "cart-fix --format anthropic",
    flags: {
      format: { value: "FORMAT", choices: FORMATS, help: "Print JSON: its part of a request to" },
    },
    async run({ logbook, args: [name], flags }) {
      const session = await logbook.reach(name, "read");
      const format = flags.text<Format>("format");
      if (format) return stdout.json(await session.as(format).request());
      const nodes = await session.lazyNodes();
      await report(flags.on("json"), nodes, () => messageLines(nodes));
    },
  },
  {
    name: "session tree",
    args: "ID",
    summary: "Draw every branch, compacted messages too",
    details: "▶ marks the active node, ● the rest of the active path, and ○ all else.",
    example: "cart-fix",
    async run({ logbook, args: [name], flags }) {
      const nodes = await (await logbook.reach(name, "read")).lazyTree();
      await report(flags.on("json"), nodes, () => treeLines(nodes));
    },
  },
  {
    name: "session info",
    args: "ID",
    summary: "Show details, usage, files read and changed, and subagents",
    example: "cart-fix",
    async run({ logbook, args: [name], flags }) {
      const info = await (await logbook.reach(name, "read")).info();
      await report(flags.on("json"), info, () => infoLines(info));
    },
  },
  {
    name: "session events",
    args: "ID",
    summary: "Print whole events, one JSON object a line",
    details: "Each has a seq. To go on later with no gap and no repeat, give the last as --after.",
    example: "cart-fix --after 12 -f",
    flags: {
      after: { value: "SEQ", help: "Only the events after this one" },
      follow: { short: "f", help: "Go on with new events, until the session is removed" },
    },
    async run({ logbook, args: [name], flags }) {
      const options = { after: flags.count("after"), follow: flags.on("follow") };
      const session = await logbook.session(name, "read");
      for await (const event of session.subscribe(options)) stdout.jsonLines([event]);
    },
  },
  {
    name: "session has",
    args: "ID KEY",
    summary: "Tell whether a write with this key is stored",
    details: "It prints nothing: the exit code is 0 if so and 3 if not. " +
      "A script that runs again can skip the work that it has done.",
    example: ". step-2",
    async run({ logbook, args: [name, key], flags }) {
      const stored = await (await logbook.session(name, "read")).has(key);
      await report(flags.on("json"), { stored });
      return stored ? 0 : EXIT.notFound;
    },
  },
];

function howToResume({ origin, source, id, resume }: Omit<SessionInfo, "stats">): string | null {
  if (isOtherMachine(origin)) return resume && `on ${origin}: ${resume}`;
  const name = origin === LOCAL ? id : `${origin}/${id}`;
  return TOOLS.includes(source) ? `logbook open ${commandWord(name)}` : resume;
}

function infoLines({ stats, ...info }: SessionInfo): Line[] {
  const tokens = `${describeTokens(stats)}, in ${plural(stats.turns, "turn")}`;
  const listed = (name: string, values: string[]) =>
    values.map((value, at): [string, string] => [at === 0 ? name : "", value]);
  return fields([
    ...([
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
    ] as const)
      .map((name): [string, string | null] => [name, info[name]]),
    ...listed("metadata", Object.entries(info.metadata).map((pair) => pair.join("="))),
    ["pinned", info.pinned ? "yes" : null],
    ["created", clock(info.created)],
    ["updated", clock(info.updated)],
    ["messages", info.message_count],
    ["tokens", tokens],
    ["context", `${info.context_estimated ? "about " : ""}${grouped(info.context_tokens)} tokens`],
    ...listed(
      "open calls",
      info.open_calls.map(({ id, name, input }) => `${id}  ${name} ${gistOf(input)}`),
    ),
    ["duration", stats.duration_ms ? `${(stats.duration_ms / 1000).toFixed(1)} s` : null],
    ...listed("files read", info.files_read),
    ...listed("files changed", info.files_changed),
    ...listed(
      "subagents",
      info.subagents.map(({ task_id, status, name }) =>
        [task_id, status, name].filter(Boolean).join("  ")
      ),
    ),
    ["path", info.path],
    ["resume", howToResume(info)],
  ]);
}
