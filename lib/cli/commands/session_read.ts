import { InputError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { type Format, FORMATS } from "../../events/formats/names.ts";
import type { HistoryOptions } from "../../history/digest.ts";
import type { Logbook } from "../../logbook.ts";
import { type Command, EXIT } from "../command.ts";
import { report, stderr, stdout } from "../output.ts";
import { messageLines, treeLines } from "../views/conversation.ts";
import { digestLines } from "../views/digest.ts";
import { infoLines, sessionTable } from "../views/sessions.ts";
import { SINCE_FLAG, UNTIL_FLAG, WHERE_FLAGS, whereIn } from "./shared.ts";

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
      since: SINCE_FLAG,
      until: UNTIL_FLAG,
      long: { help: "Tell what each did: prompts, commits, changed files, last reply and cost" },
      limit: { value: "N", help: "At most this many" },
      after: { value: "ID", help: "Go on after this session, the last of the page before" },
      all: { help: "Also subagents, warm-ups and empty logs, which --json always has" },
    },
    async run({ logbook, flags }) {
      flags.oneOf("cwd", "here", "repo");
      const { cwd = flags.text("cwd"), repo } = whereIn(flags);
      const [metadata, changed] = [flags.pairs("meta"), flags.text("changed")];
      const skipEmpty = !flags.on("all") && !flags.on("json");
      const options = {
        cwd,
        repo,
        metadata,
        skipEmpty,
        // A subagent may be the very session that changed the file, or has the label.
        skipSubagents: skipEmpty && changed === undefined && Object.keys(metadata).length === 0,
        changed,
        since: flags.text("since"),
        until: flags.text("until"),
        long: flags.on("long"),
        limit: flags.count("limit"),
        after: flags.text("after"),
      };
      const sessions = await logbook.list(options);
      const view = options.long ? digestLines : sessionTable;
      if (flags.on("json")) stdout.json(sessions);
      else if (sessions.length > 0) stdout.lines(await view(logbook, sessions));
      else if (options.limit !== 0 && options.after === undefined) {
        stderr.line(await whyNoneListed(logbook, options));
      }
    },
  },
  {
    name: "session show",
    args: "ID",
    summary: "Show the active path, as a model should see it",
    example: "cart-fix --format anthropic",
    flags: {
      format: {
        value: "FORMAT",
        choices: FORMATS,
        help: "Print the messages as JSON, for a request to this API",
      },
      at: { value: "NODE", help: "With --format, print the request as it was at this node" },
    },
    async run({ logbook, args: [name], flags }) {
      const format = flags.text<Format>("format");
      const at = flags.text("at");
      if (at !== undefined && !format) {
        throw new InputError("Cannot use --at alone: it is for a request, so give --format too");
      }
      const session = await logbook.reach(name, "read");
      if (format) return stdout.json(await session.as(format).request({ at }));
      const nodes = await session.lazyNodes();
      await report(flags.on("json"), nodes, () => messageLines(nodes));
    },
  },
  {
    name: "session tree",
    args: "ID",
    summary: "Draw every branch, compacted messages too",
    details: "▶ marks the active node, ● the rest of the active path, and ○ every other node.",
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
      await report(flags.on("json"), info, () => infoLines(logbook, info));
    },
  },
  {
    name: "session events",
    args: "ID",
    summary: "Print whole events, one JSON object a line",
    details: "Each is numbered by its seq. To go on later with no gap and no repeat, " +
      "give the last as --after.",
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

async function whyNoneListed(logbook: Logbook, options: HistoryOptions): Promise<string> {
  const hidden = options.skipEmpty
    ? await logbook.list({ ...options, skipEmpty: false, skipSubagents: false, limit: undefined })
    : [];
  if (hidden.length === 0) return "No sessions found.";
  const count = plural(hidden.length, "session");
  return `Found only subagents, warm-ups and empty logs (${count}), which --all lists.`;
}
