/** The first prompt for a tool that takes over another's work. */
import { commandWord } from "../../base/command_line.ts";
import { clipBytes, oneLine, toBytes } from "../../base/text.ts";
import { gistOf, spokenText } from "../../events/content.ts";
import type { Node } from "../../events/tree.ts";
import { currentPlan } from "../../plans/current.ts";
import { PLAN } from "../../plans/plan_fold.ts";
import { EXCHANGE } from "../../plans/questions_fold.ts";
import { withContent } from "../../sessions/bodies.ts";
import { treeOf } from "../../sessions/nodes.ts";
import type { Handle } from "../../store/handle.ts";
import { formatName } from "../../store/names.ts";
import { maskOf } from "../../transcripts/mask/mask.ts";
import { ESCAPES_NOTE, inertText } from "./inert_text.ts";

// The briefing is one argument. Linux allows it 128 KiB, and Windows 32,767 characters in all.
const MAX_BYTES = {
  name: 300,
  goal: 3000,
  plan: 9000,
  comment: 2000,
  summary: 4000,
  messages: 9000,
  message: 5000,
  speech: 2500,
  call: 160,
};

type Clean = (text: string) => string;

/**
 * It begins with words of its own, so no tool can take it for a flag, a slash command or a shell
 * command. All stored text goes through `inertText` last.
 */
export async function briefingFor(handle: Handle): Promise<string> {
  const { source, id } = handle.entry;
  const tree = await treeOf(handle, { lazy: true });
  const path = tree.path();
  const first = tree.branch().find(({ role }) => role === "user");
  const goal = (await handle.read(EXCHANGE)).prompt ?? textOf(first);
  const summary = textOf(path.findLast(isSummary));
  const own = await currentPlan(handle);
  const plan = own.text === undefined ? await handle.read(PLAN) : own;
  const { state, comment } = plan.revisions.at(-1) ?? {};
  // Secrets are masked, since any user of the machine can read a process's arguments.
  const mask = await maskOf(handle);
  const clean: Clean = (text) => mask.text(text).toWellFormed().trim();
  const excerpt = (text: string | null | undefined, maxBytes: number): string =>
    inertText(clean(text ?? ""), maxBytes);
  const sections = [
    ["Goal", excerpt(goal, MAX_BYTES.goal)],
    [`Plan (${state === "approved" ? state : "not approved"})`, excerpt(plan.text, MAX_BYTES.plan)],
    ["Comment on the plan", excerpt(comment, MAX_BYTES.comment)],
    ["Summary of earlier turns", excerpt(summary, MAX_BYTES.summary)],
    ["Last turns", lastMessages(path, clean)],
  ];
  const name = inertText(commandWord(oneLine(formatName({ source, id }))), MAX_BYTES.name);
  return [
    `Take over the work of a ${source} session. Below is a record of it, cut short where it is ` +
    `long; \`logbook read ${name}\` prints all of it. Check the state of the files, ` +
    "then go on from where it stopped.",
    ESCAPES_NOTE,
    ...sections.filter(([, text]) => text).map(([title, text]) => `# ${title}\n\n${text}`),
  ].join("\n\n");
}

function lastMessages(path: readonly Node[], clean: Clean): string {
  const messages: string[] = [];
  let room = MAX_BYTES.messages;
  for (const node of path.toReversed()) {
    if (isSummary(node) || node.role === "system" || node.role === "tool_result") continue;
    const { role, content } = withContent(node);
    const calls = content
      .filter((block) => block.type === "tool_use")
      .map(({ name, input }) =>
        `[${clipBytes(clean(`${name} ${gistOf(input)}`), MAX_BYTES.call)}]`
      );
    const speech = clipBytes(clean(spokenText(content)), MAX_BYTES.speech);
    const text = [speech, ...calls].join("\n").trim();
    if (!text) continue;
    const message = inertText(`${role}: ${text}`, MAX_BYTES.message);
    room -= toBytes(`${message}\n\n`).length;
    if (room < 0) break;
    messages.unshift(message);
  }
  return messages.join("\n\n");
}

function isSummary({ compacted_count }: Node): boolean {
  return compacted_count > 0;
}

function textOf(node: Node | undefined): string {
  return node ? spokenText(withContent(node).content) : "";
}
