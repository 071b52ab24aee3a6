import { NotFoundError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { type Role, ROLES } from "../../events/types.ts";
import type { Command } from "../command.ts";
import { stdout } from "../output.ts";
import { hitLines } from "../views/hits.ts";
import { SINCE_FLAG, WHERE_FLAGS, whereIn } from "./shared.ts";

export const SEARCH_COMMAND: Command = {
  name: "search",
  args: "TEXT",
  summary: "Find a text in what was said, called and returned",
  details: "One hit for each message, grouped by session, the newest first. JSON is in order of " +
    "time alone. With no match, the exit code is 3.",
  example: '-i "cart total" --here',
  flags: {
    "ignore-case": { short: "i", help: "Match any letter case" },
    regex: { help: "Read TEXT as a JavaScript regular expression" },
    words: { help: "Find every word of TEXT in one message, in any order and letter case" },
    role: {
      value: "ROLE",
      choices: ROLES,
      repeats: true,
      help: "Only messages of this role; may be repeated",
    },
    ...WHERE_FLAGS,
    since: SINCE_FLAG,
    limit: { value: "N", help: "At most this many hits" },
  },
  async run({ logbook, args: [text], flags }) {
    flags.oneOf("regex", "words");
    const list = flags.on("json") ? stdout.jsonList() : undefined;
    const batches = logbook.lazySearch(text, {
      ignoreCase: flags.on("ignore-case"),
      regex: flags.on("regex"),
      words: flags.on("words"),
      role: flags.list("role") as Role[],
      ...whereIn(flags),
      since: flags.text("since"),
      limit: flags.count("limit"),
      bySession: !list,
    });
    let count = 0;
    for await (const hits of batches) {
      if (list) list.add(hits);
      else {
        if (count > 0) stdout.line("");
        stdout.lines(await hitLines(logbook, hits));
      }
      count += hits.length;
    }
    list?.end();
    if (count > 0 || flags.count("limit") === 0) return;
    const isAnyCase = flags.on("ignore-case") || flags.on("words");
    const hint = isAnyCase ? "" : "-i ignores letter case, and ";
    throw new NotFoundError(
      `No match for ${quote(text)}; ${hint}logbook recall finds sessions with any of the words`,
    );
  },
};
