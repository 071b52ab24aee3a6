/** An export as Markdown. */
import { literal } from "./markdown_inline.ts";
import { fenced, prose, quoted } from "./markdown_text.ts";
import type { Page } from "./page.ts";
import type { Passage, PassagePart } from "./passages.ts";
import type { InputPiece } from "./tool_input.ts";

export function* markdownOf({ title, facts, plan, questions, passages }: Page): Generator<string> {
  yield `# ${literal(title)}\n\n`;
  yield `${facts.map(([name, value]) => `- **${name}:** ${literal(value)}\n`).join("")}\n`;
  if (plan) {
    yield `## Plan\n\n${quoted(plan.text)}\n\n`;
    for (const { revision, state, comment } of plan.verdicts) {
      yield `- Revision ${revision}: ${state}${comment && `: ${literal(comment)}`}\n`;
    }
    yield "\n";
  }
  if (questions.length > 0) yield "## Questions\n\n";
  for (const { question, answer } of questions) {
    yield `${quoted(question)}\n\n${answer === undefined ? "_No answer._" : prose(answer)}\n\n`;
  }
  yield* markdownOfPassages(passages);
}

export function* markdownOfPassages(passages: Iterable<Passage>): Generator<string> {
  for (const { role, time, parts } of passages) {
    yield `## ${role[0].toUpperCase()}${role.slice(1)}${time && ` (${literal(time)})`}\n\n`;
    for (const part of parts) yield `${markdownOfPart(part)}\n\n`;
  }
}

function markdownOfPart(part: PassagePart): string {
  switch (part.kind) {
    case "text":
      return prose(part.text);
    case "plan":
      return quoted(`**Proposed plan**\n\n${part.text}`);
    case "thinking":
    case "summary":
      return quoted(`**${part.label}**\n\n${part.text}`);
    case "tool": {
      const heading = `**${literal(part.name) || "Tool"}**${part.failed ? " (failed)" : ""}`;
      const pieces = [heading, ...(part.input ?? []).map(markdownOfInput)];
      if (part.output) pieces.push(fenced(part.output));
      return pieces.join("\n\n");
    }
    case "image":
      return `_[image: ${literal(part.mimeType)}]_`;
    case "note":
      return `_[${literal(part.text)}]_`;
  }
}

function markdownOfInput(piece: InputPiece): string {
  if (piece.kind !== "diff") return fenced(piece.text, piece.kind === "command" ? "sh" : "");
  // Inside the fence, a path needs no escapes and can be copied as it is.
  return fenced([`# ${piece.title}`, ...piece.lines].join("\n"), "diff");
}
