/** An export as one HTML page that loads nothing else. */
import MarkdownIt from "markdown-it";
import { anchorOf, htmlOfOutline } from "./html_outline.ts";
import { type Call, lineCountsOf, outcomeOf, relativeTo } from "./labels.ts";
import type { OutlineTurn } from "./outline.ts";
import type { Page } from "./page.ts";
import type { Passage, PassagePart } from "./passages.ts";
import { STYLE } from "./style.ts";
import type { InputPiece } from "./tool_input.ts";

// Even if some text did get through as markup, it could neither run nor fetch anything.
const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

// Raw HTML is off, and an image is shown as a link.
const markdown = new MarkdownIt({ html: false, breaks: true }).disable("image");
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
const escape = markdown.utils.escapeHtml;

const DIFF_TAGS: Record<string, string> = { "+": "ins", "-": "del", "@": "i", " ": "span" };

export function* htmlOf(page: Page, turns: OutlineTurn[]): Generator<string> {
  const { title, facts, plan, questions, project, passages } = page;
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(title)}</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
</head>
<body>
<header>
<h1>${escape(title)}</h1>
<dl>${facts.map(([name, value]) => `<dt>${name}</dt><dd>${escape(value)}</dd>`).join("")}</dl>
${htmlOfOutline(turns, escape)}</header>
<main>
`;
  if (plan) {
    const verdicts = plan.verdicts.map(({ revision, state, comment }) =>
      `<li>Revision ${revision} ${badge(state, state)} ${escape(comment)}</li>`
    );
    yield card("Plan", `${prose(plan.text)}<ol class="verdicts">${verdicts.join("")}</ol>`);
  }
  if (questions.length > 0) {
    const pairs = questions.map(({ question, answer }) => {
      const reply = answer === undefined ? "<em>No answer</em>" : prose(answer);
      return `${prose(question)}<blockquote>${reply}</blockquote>`;
    });
    yield card("Questions", pairs.join(""));
  }
  const anchors = new Map(turns.map((turn, index) => [turn.node, anchorOf(turn, index)]));
  for (const passage of passages) yield* htmlOfPassage(passage, anchors, project);
  yield "</main>\n</body>\n</html>\n";
}

function card(label: string, body: string): string {
  return `<section class="card"><h2 class="label">${label}</h2>${body}</section>\n`;
}

function badge(state: string, text: string): string {
  return `<span class="state ${state}">${text}</span>`;
}

function prose(text: string): string {
  return `<div class="prose" dir="auto">${markdown.render(text)}</div>`;
}

function* htmlOfPassage(
  { role, time, parts }: Passage,
  anchors: Map<string | undefined, string>,
  project: string,
): Generator<string> {
  // A prompt is one message, but other passages may be too long to hold.
  const prompt = role === "user" ? [...parts] : undefined;
  const anchor = anchors.get(prompt?.[0].node);
  const id = anchor ? ` id="${anchor}"` : "";
  yield `<article class="${role}"${id}><h2 class="label">${role}<time>${time}</time></h2>\n`;
  for (const part of prompt ?? parts) yield `${htmlOfPart(part, project)}\n`;
  yield "</article>\n";
}

function htmlOfPart(part: PassagePart, project: string): string {
  switch (part.kind) {
    case "text":
      return prose(part.text);
    case "plan":
      return card("Proposed plan", prose(part.text));
    case "thinking":
    case "summary":
      return `<details class="aside"><summary>${part.label}</summary>${prose(part.text)}</details>`;
    case "tool": {
      const { input = [], output } = part;
      const body = input.map((piece) => htmlOfInput(piece, project)).join("") +
        (output ? `<pre>\n${escape(output)}</pre>` : "");
      const name = `<b>${escape(part.name)}</b>${stateOf(part)}`;
      const summary = `<summary>${name} ${escape(relativeTo(project, part.gist))}</summary>`;
      return `<details class="tool">${summary}${body}</details>`;
    }
    case "image":
      return `<img alt="An image from the conversation" src="data:${part.mimeType};base64,${part.data}">`;
    case "note":
      return `<p class="note">[${escape(part.text)}]</p>`;
  }
}

function htmlOfInput(piece: InputPiece, project: string): string {
  if (piece.kind !== "diff") return `<pre class="${piece.kind}">\n${escape(piece.text)}</pre>`;
  const lines = piece.lines.map((line) => {
    const tag = DIFF_TAGS[line[0]];
    return `<${tag}>${escape(line)}\n</${tag}>`;
  });
  const title = `<p class="file">${escape(relativeTo(project, piece.title))}</p>`;
  return lines.length > 0 ? `${title}<pre class="diff">${lines.join("")}</pre>` : title;
}

/** How a call ended, or else how many lines it adds and removes. */
function stateOf(call: Call): string {
  const outcome = outcomeOf(call);
  if (outcome) return ` ${badge(call.failed ? "rejected" : "approved", outcome)}`;
  return lineCountsOf(call).map(([mark, count]) =>
    ` <span class="${mark === "+" ? "added" : "removed"}">${mark}${count}</span>`
  ).join("");
}
