/** Claude Code gives the user's role to much that no person typed. This tells the kinds apart. */
import { spokenText, textBlocks } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import { withoutLeadingElements } from "../elements.ts";

/** What a user record holds, without its tags. */
export type UserText =
  & { content: Block[] }
  & (
    /** A person's words for the model, or a slash command that stands for some. */
    | { kind: "prompt" | "command"; isSent?: boolean }
    /** A slash command or a shell line that the client ran itself, and what it printed. */
    | { kind: "local" | "output" }
    /** A message from a background task or a hook. */
    | { kind: "notice" }
    /** A message from another agent. */
    | { kind: "peer"; subject: string }
    /** Nothing that anyone said. */
    | { kind: "caveat" | "interruption" | "context" }
  );

/** How the hook that `setup` writes labels a prompt from `session send`. */
export const SENT_PROMPT = { summary: "Prompt from logbook", start: "Sent with logbook:" };
const SENT = new RegExp(
  `^<task-notification>\\s*<summary>${SENT_PROMPT.summary}</summary>\\s*</task-notification>` +
    `\\s*<system-reminder>\\s*${SENT_PROMPT.start} ([^]*?)\\s*</system-reminder>\\s*$`,
);

const OPENING_TAG =
  /^<(system-reminder|ide_[a-z_]+|local-command-caveat|[a-z-]+-hook|available-deferred-tools)>/;
const CLOSING_TAG = /<\/(system-reminder|ide_[a-z_]+)>$/;
const MAX_TAG_LENGTH = 40;
const CAVEAT = /^(<local-command-caveat>|Caveat: The messages below were generated)/;
const INTERRUPTION = /^\[Request interrupted[^\]\n]*\]?/;
const INJECTED = /^(Base directory for this skill: |Tool loaded\.$)/;
const NOTICE =
  /^(<[a-z]+-notification>|<tick>|\{"task_id":|\[SYSTEM NOTIFICATION|\w+ hook feedback:\n)/;
const OUTPUT = /^<(local-command|bash)-std(out|err)>/;
/** What the client answers, with no tag, to a command that it cannot run. */
const BAD_COMMAND =
  /^(Unknown (slash command|command|skill): \S+( Did you mean .+\?)?$|Commands are in the form `|Args from unknown skill: |This (skill|slash command) can only be invoked by Claude|\/\S+ isn't available in this environment\.$)/;
const OUTPUT_TAGS = /<\/?(?:local-command|bash)-std(?:out|err)>/;
const PEER =
  /^(Another Claude session sent a message[^\n]*\s+)?<((teammate|agent|cross-session)-message|channel source=)/;
const PEER_TAGS = /<\/?(?:(?:teammate|agent|cross-session)-message|channel)\b([^<>]*)>/g;
const TYPED_PREFIXES = { "bash-input": "!", "user-memory-input": "#" };

/** The built-in commands that ask nothing of the model. */
const LOCAL_COMMANDS = new Set(
  `add-dir agents branch clear compact config context copy cost doctor effort exit export fast fork
  help hooks ide login logout mcp memory model permissions plugin quit rename resume rewind skills
  status tasks theme usage vim`.split(/\s+/).map((name) => `/${name}`),
);

/** One of these is in the result of each call at which a person stopped the agent. */
export const STOP_WORDS = ["STOP what you are doing", "[Request interrupted"];

/** Whether a person interrupted a call, or refused it with no comment for the model to act on. */
export function stopsTurn(block: Block): boolean {
  if (block.type !== "tool_result" || !block.is_error) return false;
  const text = spokenText(block.content);
  if (INTERRUPTION.test(text)) return true;
  const [refusal] = text.split("the user said:");
  return refusal.startsWith("The user doesn't want") && refusal.includes(STOP_WORDS[0]);
}

export function readUserText(blocks: Block[], followsCaveat = false): UserText {
  const sent = blocks[0]?.type === "text" && SENT.exec(blocks[0].text);
  if (sent) return { kind: "prompt", content: textBlocks(sent[1]), isSent: true };
  const content = blocks.flatMap(withoutContext);
  if (content.length === 0) {
    const whole = spokenText(blocks).trim();
    if (CAVEAT.test(whole)) return { kind: "caveat", content };
    return { kind: INTERRUPTION.test(whole) ? "interruption" : "context", content };
  }

  const text = spokenText(content).trim();
  if (/^<command-(name|message|args)>/.test(text)) return readCommand(text, content, followsCaveat);
  if (PEER.test(text)) return readPeer(text);
  if (NOTICE.test(text)) return { kind: "notice", content };
  if (OUTPUT.test(text) || BAD_COMMAND.test(text)) {
    const streams = text.split(OUTPUT_TAGS).filter((stream) => stream.trim());
    return { kind: "output", content: textBlocks(streams.join("\n")) };
  }
  for (const [tag, prefix] of Object.entries(TYPED_PREFIXES)) {
    if (!text.startsWith(`<${tag}>`)) continue;
    const typed = text.replace(`<${tag}>`, prefix).replace(`</${tag}>`, "");
    return { kind: "local", content: textBlocks(typed) };
  }
  return { kind: "prompt", content };
}

/** Takes context off both ends of a text. In the middle, a tag is something that a person quoted. */
function withoutContext(block: Block): Block[] {
  if (block.type !== "text") return [block];
  const whole = block.text.trim();
  const rest = whole.replace(INTERRUPTION, "").trimStart();
  const text = withoutTrailingContext(withoutLeadingElements(rest, OPENING_TAG));
  if (INJECTED.test(text) || CAVEAT.test(text)) return [];
  return text && text === whole ? [block] : textBlocks(text);
}

function withoutTrailingContext(text: string): string {
  while (text.endsWith(">")) {
    const tag = CLOSING_TAG.exec(text.slice(-MAX_TAG_LENGTH))?.[1];
    const start = tag ? text.lastIndexOf(`<${tag}>`) : -1;
    if (start < 0) break;
    text = text.slice(0, start).trimEnd();
  }
  return text;
}

function readCommand(text: string, content: Block[], followsCaveat: boolean): UserText {
  // A skill that the model or a setting loaded.
  if (text.includes("<skill-format>")) return { kind: "context", content: [] };
  const [word] = (inside(text, "command-name") || inside(text, "command-message")).split(/\s/);
  const name = word.startsWith("/") ? word : `/${word}`;
  // A command that is sent to the model begins with `<command-message>`.
  const isLocal = LOCAL_COMMANDS.has(name) || (followsCaveat && text.startsWith("<command-name>"));
  const typed = textBlocks(`${name} ${inside(text, "command-args")}`.trimEnd());
  const attached = content.filter(({ type }) => type !== "text");
  return { kind: isLocal ? "local" : "command", content: [...typed, ...attached] };
}

function readPeer(text: string): UserText {
  const messages = text.slice(text.indexOf("<"));
  const named = messages.replace(PEER_TAGS, (_, attributes: string) => {
    const sender = /\b(?:teammate_id|from-name)="([^"]*)"/.exec(attributes) ??
      /\b(?:from|source)="([^"]*)"/.exec(attributes);
    return sender ? `From ${sender[1]}:` : "";
  });
  const summary = /^<[^<>]*\bsummary="([^"]+)"/.exec(messages)?.[1];
  const subject = summary ?? messages.replace(PEER_TAGS, "");
  return { kind: "peer", subject, content: textBlocks(named.trim()) };
}

function inside(text: string, tag: string): string {
  const start = text.indexOf(`<${tag}>`);
  const end = text.lastIndexOf(`</${tag}>`);
  return start < 0 || end < start ? "" : text.slice(start + `<${tag}>`.length, end).trim();
}
