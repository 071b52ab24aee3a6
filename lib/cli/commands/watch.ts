import { terminal } from "../../base/platform/mod.ts";
import { parseKinds } from "../../events/line_kinds.ts";
import type { Logbook } from "../../logbook.ts";
import type { StatusOptions, StatusRow } from "../../progress/status.ts";
import type { Call, Command } from "../command.ts";
import { describeError } from "../errors.ts";
import { report, stderr, stdout } from "../output.ts";
import { notifyWith } from "../shell.ts";
import { inboxLines } from "../views/inbox.ts";
import { countLines, statusLines } from "../views/status.ts";
import { TailView } from "../views/tail.ts";
import { SINCE_FLAG, WHERE_FLAGS, whereIn } from "./shared.ts";

export const WATCH_COMMANDS: Command[] = [
  {
    name: "watch",
    summary: "Show the live screen: see who needs you, and decide with one key",
    details: "It rings and notifies when an agent begins to wait, finishes or dies. With no " +
      "terminal, or with --json, it prints a line of JSON for each such change.",
    example: "--repo",
    flags: {
      ...WHERE_FLAGS,
      notify: {
        value: "COMMAND",
        help: "Run this for each change, with its line of JSON on stdin",
      },
    },
    async run(call) {
      const hasTerminal = stdout.isTerminal && terminal.stdin.isTerminal();
      if (!hasTerminal || call.flags.on("json")) return printAlerts(call);
      const { showScreen } = await import("../screen/mod.ts");
      return showScreen(call.logbook, whereIn(call.flags), call.flags.text("notify"));
    },
  },
  {
    name: "status",
    args: "[AGENT|ID…]",
    summary: "Show what each session is doing",
    details: "Sessions that need a person come first. Without --all or a name, it shows what is " +
      "waiting or known to be running, and top-level sessions active in the last 24 hours.",
    example: "--here --watch",
    flags: {
      all: { short: "a", help: "Every session, however old" },
      ...WHERE_FLAGS,
      watch: { short: "w", help: "Keep the table up to date" },
      short: { help: "One line for tmux or a prompt, such as 2 waiting · 3 running; or nothing" },
    },
    async run(call) {
      const { logbook, args, flags } = call;
      const options = { names: args, all: flags.on("all"), ...whereIn(flags) };
      flags.oneOf("watch", "short");
      if (flags.on("watch")) return watchStatus(call, options);
      if (flags.on("short")) {
        const counts = await logbook.counts(options);
        return report(flags.on("json"), counts, () => countLines(counts));
      }
      const rows = await logbook.status(options);
      await report(flags.on("json"), rows, () => statusLines(logbook, rows, options));
    },
  },
  {
    name: "tail",
    args: "[AGENT|ID…]",
    summary: "Show the latest events of all sessions, merged by time",
    example: "-f --kinds turn,error",
    flags: {
      lines: { short: "n", value: "N", help: "How many lines (default: 50)" },
      kinds: {
        value: "LIST",
        help: "Only these kinds, with commas between: turn, tool, gate, merge, error",
      },
      since: SINCE_FLAG,
      follow: { short: "f", help: "Go on with new events and new sessions" },
    },
    async run({ logbook, args, flags }) {
      const kinds = parseKinds(flags.text("kinds") ?? "");
      const options = {
        names: args,
        count: flags.count("lines"),
        kinds,
        since: flags.text("since"),
      };
      const view = new TailView(logbook);
      const batches = flags.on("follow") ? logbook.follow(options) : [logbook.tail(options)];
      for await (const lines of batches) {
        if (flags.on("json")) stdout.jsonLines(lines);
        else stdout.lines(await view.render(lines));
      }
    },
  },
  {
    name: "inbox",
    summary: "Show the questions, plans and prompts that need you",
    details: "A prompt in another agent's own dialog can be answered only there. It drops out " +
      "once its process is gone, or after 24 hours.",
    example: "",
    async run({ logbook, flags }) {
      const items = await logbook.inbox();
      if (flags.on("json")) return stdout.json(items);
      if (items.length === 0) return stderr.line("Nothing needs you.");
      const ids = await logbook.shortIds(items.map(({ session }) => session));
      stdout.lines(await inboxLines(items, ids, flags.text("dir")));
    },
  },
  {
    name: "inbox dismiss",
    args: "ID",
    summary: "Withdraw a session's open questions and plan",
    details: "An agent that is waiting for it exits with code 4.",
    example: "cart-fix",
    async run({ logbook, args: [name], flags }) {
      const session = await logbook.reach(name);
      await session.dismiss();
      await report(flags.on("json"), { id: session.id });
    },
  },
];

async function printAlerts({ logbook, flags }: Call): Promise<void> {
  const notify = flags.text("notify");
  for await (const { alerts } of logbook.monitor(whereIn(flags))) {
    stdout.jsonLines(alerts);
    if (!notify) continue;
    for (const alert of alerts) {
      notifyWith(notify, alert, "inherit")
        .catch((error) => stderr.line(`logbook: ${describeError(error)}`));
    }
  }
}

const REDRAW_MS = 1000;

async function watchStatus({ logbook, flags }: Call, options: StatusOptions): Promise<void> {
  let latest: StatusRow[] | undefined;
  if (stdout.isTerminal && !flags.on("json")) {
    // Ages go up and terminals are resized while no row changes.
    setInterval(() => {
      if (latest) drawStatus(logbook, latest, options).catch(() => {});
    }, REDRAW_MS);
  }
  for await (const rows of logbook.watch(options)) {
    latest = rows;
    if (flags.on("json")) stdout.jsonLines([rows]);
    else await drawStatus(logbook, rows, options);
  }
}

async function drawStatus(
  logbook: Logbook,
  rows: StatusRow[],
  options: StatusOptions,
): Promise<void> {
  // The cursor takes a line, and so do the heading and the count of rows that are left out.
  const height = stdout.size.rows - 1;
  const room = Math.max(1, height - 2);
  const lines = await statusLines(logbook, rows.slice(0, room), options);
  if (rows.length > room) lines.push(`… and ${rows.length - room} more`);
  if (stdout.isTerminal) stdout.screen(lines.slice(0, height));
  else stdout.lines([...lines, ""]);
}
