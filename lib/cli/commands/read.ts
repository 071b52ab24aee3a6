import { mapLazily } from "../../base/iterables.ts";
import { terminal } from "../../base/platform/mod.ts";
import type { Command } from "../command.ts";
import { stderr, stdout } from "../output.ts";

export const READ_COMMAND: Command = {
  name: "read",
  args: "ID",
  summary: "Read a conversation, with each tool call on one line",
  details: "It goes through every compaction. In a terminal it opens the reader, where ? lists " +
    "the keys. In a pipe it prints text, and with --at only the turns around that node.",
  example: "cart-fix",
  flags: {
    at: { value: "NODE", help: "Open at this message, on whichever branch it is" },
  },
  async run({ logbook, args: [name], flags }) {
    const session = await logbook.reach(name, "read");
    const conversation = await session.read({ at: flags.text("at") });
    const { conversationLines, turnsToPrint } = await import("../views/turns.ts");
    if (flags.on("json")) {
      const turns = turnsToPrint(conversation);
      return stdout.json(mapLazily(turns, (turn) => ({ ...turn, parts: turn.parts() })));
    }
    if (conversation.turns.length === 0) return stderr.line("Nothing has been said yet.");
    if (!stdout.isTerminal || !terminal.stdin.isTerminal()) {
      return stdout.lines(conversationLines(conversation));
    }
    const { showReader } = await import("../screen/mod.ts");
    return showReader(logbook, session, conversation);
  },
};
