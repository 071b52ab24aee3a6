/** What `inbox` prints. */
import { clip, oneLine } from "../../base/text.ts";
import { commandFor, type InboxAction } from "../../progress/actions.ts";
import type { InboxItem } from "../../progress/inbox.ts";
import { LOCAL } from "../../store/places.ts";
import { age, spaced, withTilde } from "../format.ts";
import { type Line, stdout, styled } from "../output.ts";
import { prepareToMeasure, wrapped } from "../table.ts";

const MAX_TEXT = 2000;
const MAX_CHOICE = 200;
const GUTTER = "  │ ";

/** `ids` has the short form of each id. `dir` is the store, if the commands have to name it. */
export async function inboxLines(
  items: readonly InboxItem[],
  ids: Map<string, string>,
  dir?: string,
): Promise<Line[]> {
  const texts = await Promise.all(items.map(textOf));
  if (stdout.isTerminal) await prepareToMeasure(texts);
  return spaced(items.map((item, at) => {
    const shortId = ids.get(item.session)!;
    const actions = item.kind === "prompt" ? item.actions.slice(0, 1) : item.actions;
    const steps = actions.map((action): Line => {
      const session = action.session === item.session && !action.store ? shortId : action.session;
      const step = stepFor({ ...action, session, store: action.store ?? dir ?? null }, item);
      return ["  ", styled("dim", "→ "), styled("cyan", oneLine(step))];
    });
    return [headingLine(item, shortId), ...quotedLines(texts[at]), ...steps];
  }));
}

async function textOf({ text, choices, tool, input }: InboxItem): Promise<string> {
  if (tool !== undefined) {
    const { lines } = (await import("./permission.ts")).shownCall(tool, input);
    return lines.map(({ text }) => text).join("\n");
  }
  const choiceLines = choices.map((choice) => clip(choiceLine(choice), MAX_CHOICE));
  return [clip(text.trim(), MAX_TEXT), ...choiceLines].join("\n");
}

function headingLine(item: InboxItem, shortId: string): Line {
  const origin = item.origin === LOCAL ? "" : `, in ${oneLine(withTilde(item.origin))}`;
  const guess = item.reply_on && item.guessed ? ", a guess" : "";
  return [
    styled("bold", oneLine(shortId)),
    " ",
    styled("yellow", oneLine(titleOf(item))),
    styled("dim", ` (${age(item.since)} ago${origin}${guess})`),
  ];
}

/** A choice is kept to one line, so that it cannot look like two choices. */
export function choiceLine(choice: string): string {
  return `• ${oneLine(choice)}`;
}

function titleOf({ kind, id, revision, source, tool }: InboxItem): string {
  if (tool !== undefined) return `permission for ${tool} in ${source}`;
  if (kind === "plan") return `plan, revision ${revision}`;
  return kind === "question" ? `question ${id}` : `prompt in ${source}`;
}

function stepFor(action: InboxAction, { kind, source, reply_on, tool }: InboxItem): string {
  const command = commandFor(action);
  if (reply_on) return `reply on ${reply_on}; to read it here: ${command}`;
  if (tool !== undefined) return `${command} allow  # or deny, or a reason`;
  if (kind === "prompt") return `reply in ${source} itself: ${command}`;
  return action.type === "answer" || action.type === "reject" ? `${command} "…"` : command;
}

/** Every row of an agent's words has a gutter, so that none can look like a suggested command. */
function quotedLines(text: string): Line[] {
  const room = Math.max(10, stdout.size.columns - GUTTER.length);
  return text.split("\n")
    .flatMap((line) => wrapped(oneLine(line).replace(/^(\s*)→/, "$1->"), room))
    .map((row) => [styled("dim", GUTTER), row]);
}
