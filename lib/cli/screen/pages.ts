/** What is shown of the selected session: its plan, its question, or its latest turns. */
import { clip, collapseSpaces, firstLine, oneLine, plural } from "../../base/text.ts";
import { gistOf, readableText } from "../../events/content.ts";
import type { Block, Need, Node, RecallHit } from "../../mod.ts";
import { withoutPlanTags } from "../../sources/plan_tags.ts";
import { DIFF_STYLES, minute, ROLE_STYLES, spaced } from "../format.ts";
import { cell, fitted, markdown, paint, plain } from "./text.ts";

const MAX_MESSAGE = 20_000;
const MAX_CALLS_IN_A_ROW = 6;

export interface Page {
  title: string;
  lines(width: number): readonly string[];
  /** It opens at its end, and stays there as it grows. */
  followsEnd?: boolean;
  /** What a verdict or an answer given on this page is for. */
  need?: Need;
  /** Its last line can matter as much as its first, as in a command. */
  mustBeReadWhole?: boolean;
}

export function errorPage({ message }: Error): Page {
  return { title: "unreadable", lines: (width) => plain(message, width, "dim") };
}

export function planPage(need: Need, content: string): Page {
  return {
    title: `plan, revision ${need.revision}`,
    need,
    lines: (width) => markdown(content, width),
  };
}

export function diffPage(need: Need, { from, diff }: { from: number; diff: string }): Page {
  const lines = diff ? diff.trimEnd().split("\n").slice(2) : ["The text is the same."];
  return {
    title: `plan, revision ${need.revision} against ${from || "nothing"}`,
    need,
    lines: (width) => lines.flatMap((line) => plain(line, width, DIFF_STYLES[line[0]])),
  };
}

export async function permissionPage(need: Need, others: number): Promise<Page> {
  const { shownCall } = await import("../views/permission.ts");
  const { isDiff, lines } = shownCall(need.tool!, need.input);
  return {
    title: `permission for ${oneLine(need.tool!)}${others > 0 ? `, and ${others} more` : ""}`,
    need,
    mustBeReadWhole: !isDiff,
    lines: (width) => lines.flatMap(({ text, style }) => plain(text, width, style)),
  };
}

export function questionPage(need: Need, others: number): Page {
  return {
    title: others > 0 ? `question, and ${others} more` : "question",
    need,
    lines: (width) => [...markdown(need.text, width), "", ...choiceLines(need, width)],
  };
}

function choiceLines({ choices = [] }: Need, width: number): string[] {
  return choices.flatMap((choice, at) =>
    hanging(paint("yellow", `${at + 1}`.padEnd(3)), 3, plain(oneLine(choice), width - 3))
  );
}

/** A prompt in the tool's own dialog comes after the turns that led to it. */
export function turnsPage(nodes: readonly Node[], prompt?: Need): Page {
  return {
    title: "latest turns",
    followsEnd: true,
    lines: (width) => [...turnLines(nodes, width), ...prompt ? promptLines(prompt, width) : []],
  };
}

function promptLines({ text }: Need, width: number): string[] {
  const advice = "  It can be answered only in the agent's own window, which o opens.";
  return [
    "",
    ...hanging(paint("yellow", "◆ "), 2, plain(text, width - 2, "yellow")),
    ...plain(advice, width, "dim"),
  ];
}

function turnLines(nodes: readonly Node[], width: number): string[] {
  const paragraphs: (readonly string[])[] = [];
  let calls: string[] = [];
  const endCalls = (): void => {
    const earlier = calls.length - MAX_CALLS_IN_A_ROW;
    const more = paint("dim", `  … ${plural(earlier, "earlier step")}`);
    paragraphs.push(earlier > 1 ? [more, ...calls.slice(earlier)] : calls);
    calls = [];
  };
  for (const { role, content } of nodes.filter(({ role }) => role !== "system")) {
    for (const block of content) {
      if (block.type !== "text" || role === "tool_result") {
        calls.push(...stepLines(block, width));
        continue;
      }
      endCalls();
      paragraphs.push(textLines(role, clip(block.text.trim(), MAX_MESSAGE), width));
    }
  }
  endCalls();
  const lines = spaced(paragraphs);
  return lines.length > 0 ? lines : [paint("dim", "Nothing has been said yet.")];
}

function textLines(role: Node["role"], text: string, width: number): readonly string[] {
  if (!text) return [];
  if (role === "assistant") return markdown(withoutPlanTags(text), width);
  const style = ROLE_STYLES[role];
  return hanging(paint(style, role === "user" ? "› " : "✕ "), 2, plain(text, width - 2, style));
}

/** A call takes one line, and its result none unless it failed. */
function stepLines(block: Block, width: number): string[] {
  if (block.type === "tool_use") {
    const gist = oneLine(clip(gistOf(block.input), 2 * width));
    return [fitted(`  ${paint("blue", oneLine(block.name))} ${paint("dim", gist)}`, width)];
  }
  if (block.type !== "tool_result" || !block.is_error) return [];
  return [cell(`  ✕ ${firstLine(readableText(block)) || "failed"}`, width, "red")];
}

export function hitPage(hit: RecallHit): Page {
  return { title: "Best match", lines: (width) => hitLines(hit, width) };
}

function hitLines({ time, snippet, match }: RecallHit, width: number): string[] {
  const words = collapseSpaces(oneLine(snippet.slice(...match)));
  const highlight = (line: string): string =>
    words ? line.split(words).join(paint("bold", paint("yellow", words))) : line;
  return [
    paint("dim", minute(time)),
    ...plain(oneLine(snippet), width).map(highlight),
  ];
}

/** Puts a marker of this width before the first line, and as much space before the others. */
function hanging(marker: string, width: number, lines: readonly string[]): string[] {
  return lines.map((line, at) => (at === 0 ? marker : " ".repeat(width)) + line);
}
