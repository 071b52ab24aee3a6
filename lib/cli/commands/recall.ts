import { NotFoundError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Command } from "../command.ts";
import { stdout } from "../output.ts";
import { recallLines } from "../views/hits.ts";
import { SINCE_FLAG, WHERE_FLAGS, whereIn } from "./shared.ts";

export const RECALL_COMMAND: Command = {
  name: "recall",
  args: "WORD…",
  summary: "Find the sessions that best fit some words",
  details: "It looks in prompts, replies and plans, for any of the words in any form, and puts " +
    "the best session first. If no word is found, the exit code is 3.",
  example: "cart total rounding --repo",
  flags: {
    ...WHERE_FLAGS,
    since: SINCE_FLAG,
    limit: { value: "N", help: "At most this many sessions (default: 10)" },
  },
  async run({ logbook, args, flags }) {
    const query = args.join(" ");
    const limit = flags.count("limit");
    const hits = await logbook.recall(query, {
      ...whereIn(flags),
      since: flags.text("since"),
      limit,
    });
    if (flags.on("json")) stdout.json(hits);
    else stdout.lines(await recallLines(logbook, hits));
    if (hits.length > 0 || limit === 0) return;
    throw new NotFoundError(
      `No session has a word of ${
        quote(query)
      }; logbook search also looks in tool calls and output`,
    );
  },
};
