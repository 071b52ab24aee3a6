/** Tells what a person typed from what Gemini CLI and Qwen Code send in that person's name. */
import { spokenText, textBlocks } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";

const TAGS = "session_context|hook_context|system-reminder|qwen:user-prompt-submit-context";
const LEADING_CONTEXT = new RegExp(`^(?:\\s*<(${TAGS})>[^]*?</\\1>)+\\s*`);
const EDITOR_CONTEXT = /^Here is (a summary of changes in )?the user's editor context/;
const ATTACHMENTS = /^\s*--- Content from referenced \w+ ---/;
/** What the client puts around a prompt that was typed during a turn. */
const MID_TURN = [
  /^User steering update:\n<user_input>\n([^]*)\n<\/user_input>/,
  /^\s*\[User message received during tool execution\]: ([^]*)/,
];
/** Whole messages that the client writes in the user's role. */
const CLIENT_MESSAGES = [
  /^System: (Please continue|Potential loop detected)/,
  /^I ran the following shell command:\n```/,
  /^[^\n]* You have one final chance to complete the task/,
];

export interface Input {
  role: "user" | "system";
  content: Block[];
}

/**
 * What was `sent` to the model in the user's role, without the context that the client added.
 * `shown` is the prompt as it was typed, where the log has that too.
 */
export function inputOf(sent: readonly Block[], shown = ""): Input | undefined {
  const end = sent.findIndex((block) => block.type === "text" && ATTACHMENTS.test(block.text));
  const words: Block[] = [];
  for (const block of end < 0 ? sent : sent.slice(0, end)) {
    if (block.type === "text") words.push(...textBlocks(unwrap(block.text)));
  }
  const text = spokenText(words);
  // When the client nudges the model, it gives the turn's prompt as `shown` a second time.
  const isNudge = text === "Please continue." && shown !== "" && shown.trim() !== text;
  if (isNudge || CLIENT_MESSAGES.some((pattern) => pattern.test(text))) {
    return { role: "system", content: words };
  }
  const files = sent.filter(({ type }) => type === "image" || type === "document");
  const typed = shown ? textBlocks(shown) : words;
  const content = [...typed, ...files];
  return content.length > 0 ? { role: "user", content } : undefined;
}

function unwrap(text: string): string {
  if (EDITOR_CONTEXT.test(text)) return "";
  const typed = MID_TURN.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  return typed ?? text.replace(LEADING_CONTEXT, "");
}
