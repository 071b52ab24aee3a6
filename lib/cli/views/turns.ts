/** What `read` prints, and the pieces of it that the reader on the screen shares. */
import { clip, firstLine, oneLine } from "../../base/text.ts";
import {
  type Call,
  LEFT_BRANCH,
  lineCountsOf,
  outcomeOf,
  relativeTo,
} from "../../transcripts/labels.ts";
import type { Conversation, Turn, TurnPart } from "../../transcripts/turns.ts";
import { DIFF_STYLES, minute, ROLE_STYLES } from "../format.ts";
import { type Line, type Style, styled } from "../output.ts";

export interface StyledText {
  text: string;
  style?: Style;
}

/** A part that takes one line until it is opened. */
export interface Folded {
  summary: StyledText[];
  body(): StyledText[];
}

const GIST_LENGTH = 100;

/** Prompts, replies and errors are always shown whole, so they give nothing. */
export function foldedOf(part: TurnPart, { cwd }: Conversation): Folded | undefined {
  switch (part.kind) {
    case "tool":
      return { summary: callSummary(part, cwd), body: () => callBody(part, cwd) };
    case "thinking":
    case "summary":
      return aside(part.label, part.text);
    case "image":
      return { summary: [{ text: `[image: ${part.mimeType}]`, style: "dim" }], body: () => [] };
    case "note":
      return { summary: [{ text: `[${oneLine(part.text)}]`, style: "dim" }], body: () => [] };
    default:
      return part.role === "system" ? aside("System", part.text) : undefined;
  }
}

function aside(label: string, text: string): Folded {
  const gist = oneLine(clip(firstLine(text), GIST_LENGTH));
  return { summary: [{ text: `${label}: ${gist}`, style: "dim" }], body: () => [{ text }] };
}

function callSummary(call: Call, cwd: string | null): StyledText[] {
  const { name, gist, input = [], output = "", failed } = call;
  const outcome = outcomeOf(call);
  const state: StyledText[] = outcome
    ? [{ text: ` ${outcome}`, style: failed ? "red" : "green" }]
    : lineCountsOf(call).map(([mark, count]) => (
      { text: ` ${mark}${count}`, style: DIFF_STYLES[mark] }
    ));
  const start = input.find((piece) => piece.kind !== "diff")?.text ?? output;
  const about = gist || call.proposes_plan ? gist : clip(firstLine(start), GIST_LENGTH);
  return [
    { text: oneLine(name), style: "blue" },
    ...state,
    { text: about && ` ${oneLine(relativeTo(cwd, about))}`, style: "dim" },
  ];
}

function callBody({ input = [], output }: Call, cwd: string | null): StyledText[] {
  const pieces = input.flatMap((piece): StyledText[] => {
    if (piece.kind === "command") return [{ text: `$ ${piece.text}` }];
    if (piece.kind !== "diff") return [{ text: piece.text }];
    const lines = piece.lines.map((text) => ({ text, style: DIFF_STYLES[text[0]] }));
    return [{ text: relativeTo(cwd, piece.title), style: "bold" }, ...lines];
  });
  return output ? [...pieces, { text: output.trimEnd(), style: "dim" }] : pieces;
}

export function textOf(part: TurnPart): string {
  return "text" in part ? part.text.trim() : "";
}

export function turnLabel(turn: Turn, { turns }: Conversation): string {
  const { number, time } = turn;
  // Only what a fork has copied has no number and does not come first.
  const unnumbered = turn === turns[0] ? "start" : "copied turn";
  const name = number > 0 ? `turn ${number} of ${turns.at(-1)!.number}` : unnumbered;
  return [name, minute(time)].filter(Boolean).join(" · ");
}

/** All turns, or if a node was asked for, its turn and the one on each side. */
export function turnsToPrint({ turns, at }: Conversation): Turn[] {
  return at ? turns.slice(Math.max(0, at.turn - 1), at.turn + 2) : turns;
}

/** What the node that was asked for shows is marked with `▶`, and opened. */
export function* conversationLines(conversation: Conversation): Generator<Line> {
  const { turns, at, active } = conversation;
  if (!active) yield styled("yellow", `${LEFT_BRANCH}\n`);
  for (const [index, turn] of turnsToPrint(conversation).entries()) {
    if (index > 0) yield "";
    yield styled("dim", `── ${turnLabel(turn, conversation)} · ${oneLine(turn.node)}`);
    let wasFolded = false;
    for (const [place, part] of turn.parts().entries()) {
      const isAsked = !!at && turns[at.turn] === turn && at.parts.includes(place);
      const folded = foldedOf(part, conversation);
      if (!folded || !wasFolded) yield "";
      wasFolded = !!folded;
      yield* folded ? foldedLines(folded, isAsked) : [spokenLine(part, isAsked)];
    }
  }
}

function* foldedLines({ summary, body }: Folded, isAsked: boolean): Generator<Line> {
  yield [isAsked ? "▶ " : "  ", ...summary.map(({ style, text }) => styled(style, text))];
  if (!isAsked) return;
  for (const { style, text } of body()) yield styled(style, text.replace(/^/gm, "    "));
}

function spokenLine(part: TurnPart, isAsked: boolean): Line {
  const mark = isAsked ? "▶ " : "";
  if (part.role === "assistant") return mark + textOf(part);
  return [mark, styled(ROLE_STYLES[part.role], textOf(part).replace(/^/gm, markOf(part)))];
}

/** What sets a prompt or an error apart from a reply. */
export function markOf({ role }: TurnPart): string {
  return role === "user" ? "› " : "✕ ";
}
