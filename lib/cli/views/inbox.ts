import { clip, shellWord } from "../../base/text.ts";
import type { InboxItem } from "../../progress/inbox.ts";
import { age } from "../format.ts";
import { type Line, styled } from "../output.ts";

const MAX_TEXT = 2000;

/** `dir` is the store, if the commands have to name it. */
export function inboxLines(
  items: readonly InboxItem[],
  ids: Map<string, string>,
  dir?: string,
): Line[] {
  return items.flatMap((item, at): Line[] => {
    const { session, source, kind, id, revision, text, since } = item;
    const short = ids.get(session)!;
    const what = kind === "plan"
      ? `plan, revision ${revision}`
      : kind === "question"
      ? `question ${id}`
      : `prompt in ${source}`;
    const command = kind === "prompt"
      ? item.command
      : item.command.replace(` ${session} `, ` ${short} `) +
        (dir ? ` --dir ${shellWord(dir)}` : "");
    const steps = {
      question: [`${command} "…"`],
      plan: [
        command.replace("approve", "show"),
        command,
        `${command.replace("approve", "reject")} "…"`,
      ],
      prompt: [`reply in ${source} itself: ${command}`],
    };
    return [
      ...at > 0 ? [""] : [],
      [styled("bold", short), " ", styled("yellow", what), styled("dim", ` (${age(since)} ago)`)],
      ...clip(text.trim(), MAX_TEXT).split("\n").map((line) => `  ${line}`),
      ...steps[kind].map((step): Line => ["  ", styled("dim", "→ "), styled("cyan", step)]),
    ];
  });
}
