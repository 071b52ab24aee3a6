import { clip, oneLine } from "../../base/text.ts";
import { commandFor, type InboxAction } from "../../progress/actions.ts";
import type { InboxItem } from "../../progress/inbox.ts";
import { LOCAL } from "../../store/places.ts";
import { age, withTilde } from "../format.ts";
import { type Line, stdout, styled } from "../output.ts";
import { prepareToMeasure, wrapped } from "../table.ts";

const MAX_TEXT = 2000;
const MAX_CHOICE = 200;
const GUTTER = "  │ ";

/** `dir` is the store, if the commands have to name it. */
export async function inboxLines(
  items: readonly InboxItem[],
  ids: Map<string, string>,
  dir?: string,
): Promise<Line[]> {
  const texts = items.map(({ text, choices }) =>
    [clip(text.trim(), MAX_TEXT), ...choices.map((choice) => clip(choiceLine(choice), MAX_CHOICE))]
      .join("\n")
  );
  if (stdout.isTerminal) await prepareToMeasure(texts);
  return items.flatMap((item, at): Line[] => {
    const short = ids.get(item.session)!;
    const actions = item.kind === "prompt" ? item.actions.slice(0, 1) : item.actions;
    const steps = actions.map((action) => {
      const session = action.session === item.session && !action.store ? short : action.session;
      return stepFor({ ...action, session, store: action.store ?? dir ?? null }, item);
    });
    const origin = item.origin === LOCAL ? "" : `, in ${oneLine(withTilde(item.origin))}`;
    const guess = item.reply_on && item.guessed ? ", a guess" : "";
    return [
      ...at > 0 ? [""] : [],
      [
        styled("bold", oneLine(short)),
        " ",
        styled("yellow", oneLine(headingOf(item))),
        styled("dim", ` (${age(item.since)} ago${origin}${guess})`),
      ],
      ...quotedLines(texts[at]),
      ...steps.map((step): Line => ["  ", styled("dim", "→ "), styled("cyan", oneLine(step))]),
    ];
  });
}

/** One line however many the choice has, so that it cannot pass for two. */
export function choiceLine(choice: string): string {
  return `• ${oneLine(choice)}`;
}

function headingOf({ kind, id, revision, source }: InboxItem): string {
  if (kind === "plan") return `plan, revision ${revision}`;
  return kind === "question" ? `question ${id}` : `prompt in ${source}`;
}

function stepFor(action: InboxAction, { kind, source, reply_on }: InboxItem): string {
  const command = commandFor(action);
  if (reply_on) return `reply on ${reply_on}; to read it here: ${command}`;
  if (kind === "prompt") return `reply in ${source} itself: ${command}`;
  return action.type === "answer" || action.type === "reject" ? `${command} "…"` : command;
}

/** An agent's words are behind a gutter on every row, so that none can pass for a command of ours. */
function quotedLines(text: string): Line[] {
  const room = Math.max(10, stdout.size.columns - GUTTER.length);
  return text.split("\n")
    .flatMap((line) => wrapped(oneLine(line).replace(/^(\s*)→/, "$1->"), room))
    .map((row) => [styled("dim", GUTTER), row]);
}
