/** Makes stored text safe in a prompt, which a tool reads as if its user had typed it. */
import { unicodeEscape } from "../../base/json.ts";
import { clipBytes, toBytes } from "../../base/text.ts";

// Each matches the first character of something that a tool acts on anywhere in a prompt.
const TRIGGERS = [
  // A file, an agent or an MCP resource. Gemini CLI finds one even in the middle of a word.
  /@/,
  // A skill of Codex.
  /\$(?=[\w:-])/,
  // A skill of Claude Code or Copilot CLI, which also finds one in the start of a path.
  /(?<![\w./~*<])\/(?=[\p{L}\p{N}_])/u,
  // A word that raises the effort or starts more agents, in Claude Code or Qwen Code.
  /\b(?=(?:ultra(?:think|code|plan|review)|workflow)\b)\w/,
];
const TRIGGER = new RegExp(TRIGGERS.map(({ source }) => source).join("|"), "giu");

/** Tells the model how to read inert text. */
export const ESCAPES_NOTE = "So that no tool expands them, some characters are written as JSON " +
  "escapes, such as \\u0040 for an at sign, \\u0024 for a dollar sign and \\u002f for a slash. " +
  "Read and use them as the plain characters.";

/**
 * At most `maxBytes` of the text, with each trigger as a JSON escape. A backslash before it would
 * not stop Copilot CLI or Codex, and a look-alike would end up in the model's commands.
 */
export function inertText(text: string, maxBytes: number): string {
  // Cutting comes first, since it can make a trigger of a longer word.
  for (let room = maxBytes;;) {
    const inert = clipBytes(text, room).replace(TRIGGER, unicodeEscape);
    const { length } = toBytes(inert);
    if (length <= maxBytes) return inert;
    room = Math.floor(room * maxBytes / length);
  }
}
