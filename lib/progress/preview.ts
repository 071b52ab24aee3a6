/** The few words of a prompt that say what it is about. */
import { clip, collapseSpaces } from "../base/text.ts";
import { spokenText } from "../events/content.ts";
import type { Block } from "../events/types.ts";

const PREVIEW_LENGTH = 72;

/** How editors write the mention of a skill or a file: `[$name](path)`. */
const SKILL_LINK = /\[([$@][^\]\n]{1,80})\]\([^)\n]{1,400}\)/g;
/** What tools put before a plan that was approved. */
const PLAN_LEAD_IN = /^(?:please )?implement (?:the following|this) plan:\s*/i;
const HEADING = /^(#{1,6})[ \t]+(.*)/;
const PLAN_LABEL = /^(?:implementation )?plan ?[:–—-] +/i;
/** Chinese and Japanese have no spaces, and about two characters to a word. */
const WORD = /[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff：]+/g;

export function previewOf(content: readonly Block[]): string {
  const start = spokenText(content, "\n").trimStart().slice(0, 100 * PREVIEW_LENGTH);
  // This many words are always enough, so the rest of a long prompt need not be collapsed.
  const words = subjectOf(start).replace(SKILL_LINK, "$1")
    .split(/\p{White_Space}+/u, PREVIEW_LENGTH);
  return clip(collapseSpaces(words.join(" ")), PREVIEW_LENGTH).toWellFormed();
}

/** Leaves out the openings that many prompts share. A heading that names the work stands alone. */
export function subjectOf(prompt: string): string {
  const text = prompt.replace(PLAN_LEAD_IN, "");
  const isPlan = text !== prompt;
  for (const { 0: line, index } of text.matchAll(/\S.*/g)) {
    const [, marks, heading] = HEADING.exec(line.trimEnd()) ?? [];
    if (heading === undefined) {
      if (!isLabel(line.trimEnd())) return text.slice(index);
    } else if (namesWork(heading, marks.length, isPlan)) return heading.replace(PLAN_LABEL, "");
  }
  return prompt;
}

/** Such as `brainstorm:`, `**Task:**` or a rule. */
function isLabel(line: string): boolean {
  return /^([-=*_])\1{2,}$/.test(line) || (/[:：]\**$/.test(line) && wordsIn(line) <= 1);
}

/** A template's headings are short, as in `# Task` or `### Describe the bug`. A plan's may be too. */
function namesWork(heading: string, level: number, isPlan: boolean): boolean {
  if (/[:：]$/.test(heading)) return false;
  if (isPlan) return wordsIn(heading.replace(/ plan$/i, "")) > 1;
  return PLAN_LABEL.test(heading) || wordsIn(heading) > (level === 1 ? 2 : 3);
}

function wordsIn(text: string): number {
  return text.match(WORD)?.length ?? 0;
}
