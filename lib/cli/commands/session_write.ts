import { InputError, NotFoundError } from "../../base/errors.ts";
import { type Format, FORMATS } from "../../events/formats/names.ts";
import type { NewMessage } from "../../events/input.ts";
import { type Ending, ENDINGS, type Role, ROLES } from "../../events/types.ts";
import type { Session } from "../../session.ts";
import type { Summarizer } from "../../sessions/compact.ts";
import type { Call, Command } from "../command.ts";
import { stdinChunks, textFrom } from "../input.ts";
import { ClosedPipe, report, stderr, stdout } from "../output.ts";
import { summarizeWith } from "../shell.ts";
import {
  DETAIL_FLAGS,
  detailsIn,
  ID_FLAG,
  KEY_FLAG,
  NEW_SESSION_FLAGS,
  newSessionIn,
  requireWholeIfChosen,
  USAGE_FLAGS,
  usageIn,
} from "./shared.ts";

export const SESSION_WRITE_COMMANDS: Command[] = [
  {
    name: "session new",
    summary: "Create a session, and print its id",
    example: "--id cart-fix --agent builder --resume",
    flags: NEW_SESSION_FLAGS,
    run: async (call) => printCreated(call, await call.logbook.create(newSessionIn(call.flags))),
  },
  {
    name: "session set",
    args: "ID",
    summary: "Change a session's details",
    example: 'cart-fix --name "Cart total" --pin',
    flags: {
      ...DETAIL_FLAGS,
      pin: { help: "Keep it from every sweep" },
      unpin: { help: "Undo --pin" },
    },
    run(call) {
      const pin = call.flags.oneOf("pin", "unpin");
      const details = { ...detailsIn(call.flags), pinned: pin ? pin === "pin" : undefined };
      return change(call, (session) => session.set(details));
    },
  },
  {
    name: "session append",
    args: "ID [TEXT]",
    summary: "Add a message under the active node, and print its id",
    example: 'cart-fix --role assistant "Fixed." --input 1200 --output 80',
    flags: {
      role: { value: "ROLE", choices: ROLES, help: "Who it is from (required)" },
      ...USAGE_FLAGS,
      "duration-ms": { value: "N", help: "How long the reply took" },
      "tool-use-id": { value: "T", help: "The call that a tool_result answers" },
      "if-active": {
        value: "NODE",
        help: 'Exit with code 4 unless this node, or "root", is active',
      },
      key: KEY_FLAG,
    },
    async run(call) {
      const message = await messageIn(call);
      const node = call.flags.text("if-active");
      const session = await call.logbook.session(call.args[0]);
      const id = await session.append(message, { ifActive: node === "root" ? null : node });
      await report(call.flags.on("json"), { id }, () => [id]);
    },
  },
  {
    name: "session record",
    args: "ID",
    summary: "Append JSON Lines events from stdin as they arrive",
    details: "The types are message, turn, gate, merge, error, file_read, subagents and custom. " +
      "At a bad line it stops, names the line and the field, and says how many events were stored.",
    example: "cart-fix < events.jsonl",
    flags: {
      format: {
        value: "FORMAT",
        choices: FORMATS,
        help: "Read each line as a message or a response of this API, with or without a key",
      },
      ack: { help: 'Print {"seq","id"} for each line, once it is stored' },
    },
    async run({ logbook, args: [name], flags }) {
      const stored = await (await logbook.session(name)).recordLines(stdinChunks(), {
        format: flags.text<Format>("format"),
        onAck: flags.on("ack") ? printAck : undefined,
      });
      if (!flags.on("ack")) await report(flags.on("json"), { stored });
    },
  },
  {
    name: "session fork",
    args: "ID NODE",
    summary: "Make a node active, so that the next message branches",
    details: 'NODE is an id from `session tree`, the start of one, or "root".',
    example: "cart-fix root",
    run: (call) =>
      change(call, (session) => session.fork(call.args[1] === "root" ? null : call.args[1])),
  },
  {
    name: "session clone",
    args: "ID",
    summary: "Copy any session's active path into a new session",
    details: "The tokens of the copied messages are not counted again.",
    example: "cart-fix --id cart-fix-2",
    flags: { id: ID_FLAG, ...DETAIL_FLAGS },
    async run(call) {
      const original = await call.logbook.session(call.args[0], "read");
      requireWholeIfChosen(call.args[0], original);
      await printCreated(call, await original.clone(newSessionIn(call.flags)));
    },
  },
  {
    name: "session compact",
    args: "ID",
    summary: "Put a summary in place of the older messages",
    details: "By default it keeps all from the last user message on, or within one turn the last " +
      "tool step. Leading system messages stay, and nothing is destroyed. COMMAND runs in a " +
      "shell, gets the messages as JSON on stdin and $LOGBOOK_INSTRUCTIONS, and prints the " +
      'summary, or {"summary", "usage", "model"} as JSON so that its cost counts.',
    example: "cart-fix --keep-tokens 20000 --with ./summarise.sh",
    flags: {
      summary: { value: "TEXT", help: "The summary itself" },
      with: { value: "COMMAND", help: "A command that makes the summary" },
      instructions: { value: "TEXT", help: "What the command should attend to" },
      "keep-tokens": {
        value: "N",
        help: "Keep the latest steps that fit in about this many tokens",
      },
      before: { value: "NODE", help: "Keep this node and all after it" },
      ...USAGE_FLAGS,
    },
    async run({ logbook, args: [name], flags }) {
      if (!flags.oneOf("summary", "with")) {
        throw new InputError(
          "Cannot compact without a summary: give --summary TEXT or --with COMMAND",
        );
      }
      flags.oneOf("keep-tokens", "before");
      const cost = usageIn(flags);
      const summary = flags.on("summary")
        ? await textFrom(flags.text("summary"), "the summary")
        : undefined;
      const summarize: Summarizer = async (nodes, { instructions }) => {
        if (summary !== undefined) return { summary, ...cost };
        return { ...cost, ...await summarizeWith(flags.text("with")!, nodes, instructions) };
      };
      const id = await (await logbook.session(name)).compact(summarize, {
        instructions: flags.text("instructions"),
        keepTokens: flags.count("keep-tokens"),
        before: flags.text("before"),
      });
      await report(flags.on("json"), { id }, () => id ? [id] : []);
      if (!id) {
        stderr.line("Nothing to compact: there is nothing new before the part to keep.");
      }
    },
  },
  {
    name: "session send",
    args: "ID [TEXT]",
    summary: "Give an agent its next prompt",
    details: "Another tool's live agent gets it now, or it is refused with the reason. For " +
      "logbook's own session it is queued, until the agent takes it.",
    example: 'cart-fix "Also check the tax"',
    flags: { key: KEY_FLAG },
    async run({ logbook, args: [name, text], flags }) {
      const session = await logbook.reach(name);
      const message = await textFrom(text, "the message");
      const { note } = await session.send(message, { key: flags.text("key") });
      await report(flags.on("json"), { id: session.id, note }, () => note ? [note] : []);
    },
  },
  {
    name: "session take",
    args: "ID",
    summary: "Move the oldest queued message into the conversation",
    details: "It prints the message. With an empty queue, or while a tool call waits for its " +
      "result, the exit code is 3.",
    example: ".",
    flags: { key: KEY_FLAG },
    async run({ logbook, args: [name], flags }) {
      const taken = await (await logbook.session(name)).take({ key: flags.text("key") });
      if (!taken) {
        throw new NotFoundError(
          "Nothing was taken: the queue is empty, or a tool call has no result yet",
        );
      }
      if (flags.on("json")) stdout.json(taken);
      else stdout.verbatim([`${taken.text}\n`]);
    },
  },
  {
    name: "session end",
    args: "ID",
    summary: "End a session",
    details: "A later message reopens it.",
    example: "cart-fix --as failed",
    flags: { as: { value: "HOW", choices: ENDINGS, help: "How it ended (default: closed)" } },
    run: (call) => change(call, (session) => session.end(call.flags.text<Ending>("as"))),
  },
  {
    name: "session rm",
    args: "ID",
    summary: "Delete logbook's own files for a session and its subagents",
    details: "It takes a whole id, and never touches another tool's files.",
    example: "cart-fix",
    flags: {
      force: {
        help: "Even if one is pinned, running, waiting or archived, or has a conflict copy",
      },
    },
    async run({ logbook, args: [name], flags }) {
      const session = await logbook.session(name, "whole");
      await session.remove({ force: flags.on("force") });
      await report(flags.on("json"), { id: session.id });
    },
  },
];

/** Exit code 0 says that all was stored, so recording goes on when nobody reads the acks. */
function printAck(ack: unknown): void {
  try {
    stdout.jsonLines([ack]);
  } catch (error) {
    if (!(error instanceof ClosedPipe)) throw error;
  }
}

function printCreated({ flags }: Call, { id, path }: Session): Promise<void> {
  return report(flags.on("json"), { id, path }, () => [id]);
}

/** Runs a write that has no result of its own, so that only JSON prints anything. */
async function change(
  { logbook, args: [name], flags }: Call,
  write: (session: Session) => Promise<void>,
): Promise<void> {
  const session = await logbook.session(name);
  await write(session);
  await report(flags.on("json"), { id: session.id });
}

async function messageIn({ args, flags }: Call): Promise<NewMessage> {
  const role = flags.text<Role>("role");
  if (!role) throw new InputError(`Missing --role: choose one of ${ROLES.join(", ")}`);
  const tool_use_id = flags.text("tool-use-id");
  if (tool_use_id !== undefined && role !== "tool_result") {
    throw new InputError(`Cannot use --tool-use-id with the role ${role}: give --role tool_result`);
  }
  const contentOf = (text: string): NewMessage["content"] =>
    tool_use_id === undefined ? text : [{ type: "tool_result", tool_use_id, content: text }];
  return {
    role,
    ...usageIn(flags),
    duration_ms: flags.count("duration-ms"),
    key: flags.text("key"),
    content: contentOf(await textFrom(args[1], "the message")),
  };
}
