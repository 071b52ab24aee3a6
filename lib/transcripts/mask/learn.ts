/** Reads a log for the values that are secrets, so that they can be masked all through it. */
import { fromBase64 } from "../../base/bytes.ts";
import { fromBytes, sanitize } from "../../base/text.ts";
import { describeInput, readableText, spokenText, type ToolResult } from "../../events/content.ts";
import { type Pairing, startPairing, stepPairing } from "../../events/pairing.ts";
import type { Block, Event, Role } from "../../events/types.ts";
import type { View } from "../../store/view.ts";
import { type CallSecrets, secretsOfCall, secretsOfCommand } from "./calls.ts";
import { MIN_KNOWN_LENGTH, noSecrets, type Secrets } from "./known.ts";
import { type Expected, mayBeSecret, secretsInOutput } from "./outputs.ts";
import { findSecrets } from "./redact.ts";
import { looksLikePassword, looksRandom } from "./values.ts";

export interface Learning extends Secrets {
  /** For each call, the secret that it will print. */
  calls: Pairing<Expected | undefined>;
  /** The same for a command that the user typed. */
  typed?: Expected;
  /** The last thing said was a request for a secret. */
  wasAsked: boolean;
}

/** It is never cached: a secret should not outlast its log in another file. */
export const SECRETS: View<Learning> = {
  depth: "full",
  start: () => ({ ...noSecrets(), calls: startPairing(), wasAsked: false }),
  step(state, event) {
    if (event.type === "message") {
      for (const block of event.content) learnFromBlock(state, event.role, block);
      const { calls } = stepPairing(
        state.calls,
        event,
        (call) => learnFromCall(state, secretsOfCall(call)),
      );
      for (const [block, expected] of calls) {
        if (block.type === "tool_result" && expected) learnFromResult(state, block, expected);
      }
    } else if (event.type === "question") learnFromSpeech(state, "assistant", event.text);
    else if (event.type === "answer") learnFromSpeech(state, "user", event.text);
    else learnFromText(state, asideIn(event));
  },
};

function asideIn(event: Event): string {
  if (event.type === "plan" || event.type === "queued") return event.text;
  if (event.type === "compaction") return event.summary;
  if (event.type === "planning") return event.prompt;
  return event.type === "verdict" ? event.comment ?? "" : "";
}

const TYPED_COMMAND = /^(?:!|\$ |<user_shell_command>\s*<command>\s*)([^\n]+)/;

function learnFromBlock(state: Learning, role: Role, block: Block): void {
  if (block.type === "tool_use") learnFromText(state, describeInput(block.input));
  else if (block.type !== "text") learnFromText(state, readableText(block));
  else {
    if (role !== "assistant") learnFromTyped(state, block.text);
    learnFromSpeech(state, role, block.text);
  }
}

/** A command that the user ran has its output in the same message, or else in the next. */
function learnFromTyped(state: Learning, text: string): void {
  const [start, command] = TYPED_COMMAND.exec(text) ?? [];
  if (command) state.typed = learnFromCall(state, secretsOfCommand(command));
  if (start === text || !state.typed) return;
  learnFromOutput(state, state.typed, [text]);
  state.typed = undefined;
}

function learnFromCall(state: Learning, { expected, given }: CallSecrets): Expected | undefined {
  for (const value of given) if (mayBeSecret(value) && isDistinct(value)) remember(state, value);
  return expected;
}

function learnFromResult(state: Learning, result: ToolResult, expected: Expected): void {
  const { content } = result;
  // Each of these is what some export shows as one text.
  const parts = typeof content === "string" ? [] : content.map(readableText);
  learnFromOutput(state, expected, [readableText(result), spokenText(content, "\n"), ...parts]);
}

function learnFromOutput(state: Learning, expected: Expected, forms: string[]): void {
  for (const text of new Set(forms.map(sanitize))) {
    const values = secretsInOutput(text, expected);
    for (const value of values.filter(isDistinct)) remember(state, value);
    const words = values.filter((value) => !isDistinct(value));
    if (words.length > 0) state.words.set(text, words);
  }
}

const REQUEST =
  /\b(?:what(?:'s| is)|paste|give|provide|send|enter|share|needs?|tell me)\b(?! the (?:name|id|path))[^.?\n]{0,60}\b(?:password|passphrase|token|secret|(?:api|access|license) key)(?:[.?:,]|$| (?:for|to|of|so|here)\b)/i;

/** A short reply to a request for a secret ends in that secret. */
export function learnFromSpeech(state: Learning, role: string, text: string): void {
  learnFromText(state, text);
  if (role === "user" && state.wasAsked) {
    const [, value = ""] = /^(?:\S{1,12} ){0,4}[`"']?(\S+?)[`"'.]?$/.exec(text.trim()) ?? [];
    if (looksLikePassword(value) && mayBeSecret(value)) remember(state, value);
  }
  if (role !== "system") state.wasAsked = role === "assistant" && REQUEST.test(text.slice(-300));
}

function learnFromText(state: Learning, raw: string): void {
  const text = sanitize(raw);
  for (const { start, end } of findSecrets(text)) {
    const before = text.slice(Math.max(0, start - 5), start);
    for (const value of text.slice(start, end).split("\n")) {
      if (isDistinct(value) && isSurelyData(value, before)) remember(state, value);
    }
  }
}

const SAMPLE_OR_CODE =
  /^[([]|\w<\w|\.\.\.|^0x\w{0,8}$|\dArray$|^abc|-123$|^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$/;
const IDENTIFIER = /^[A-Za-z]?[a-z]{1,20}(?:[A-Z_][a-z]{2,20}|\d{1,5}[a-z]?){1,8}$/;

/** A pattern can take `key: Uint8Array` for a secret, and that mistake must not spread. */
function isSurelyData(value: string, before: string): boolean {
  if (SAMPLE_OR_CODE.test(value)) return false;
  if (/(?:[A-Z]=| -[a-z] ?)["']?$/.test(before)) return true;
  const mayBeName = !/["'`]$/.test(before) && IDENTIFIER.test(value) &&
    (!/\d$/.test(value) || /key|token|secret|base64|sha\d/i.test(value));
  return !mayBeName && (looksLikePassword(value) || /[A-Z]: ["']?$/.test(before));
}

const MAX_KNOWN_LENGTH = 16_384;
const STOCK_WORD =
  /pass|secret|token|key|test|example|sample|dummy|fake|mock|change|default|dev|prod|local|admin|postgres|elastic|clickhouse/i;

/** Whether a secret can be masked wherever it stands, with no harm to ordinary words and code. */
function isDistinct(value: string): boolean {
  const { length } = value;
  if (length < MIN_KNOWN_LENGTH || length > MAX_KNOWN_LENGTH || /\s/.test(value)) return false;
  if (looksRandom(value)) return true;
  if (/^[A-Za-z_.-]+$/.test(value)) return length >= 10 && !STOCK_WORD.test(value);
  return looksLikePassword(value) || length >= 8;
}

/** Adds a secret in the forms that JSON, a URL and Kubernetes give it too. */
function remember({ values }: Secrets, value: string): void {
  if (values.has(value)) return;
  values.add(value).add(JSON.stringify(value).slice(1, -1));
  values.add(encodeURIComponent(value.toWellFormed()));
  if (value.length % 4 !== 0 || !/^[A-Za-z\d+/]+={0,2}$/.test(value)) return;
  const decoded = fromBytes(fromBase64(value)).trim();
  if (/^[!-~]+$/.test(decoded) && isDistinct(decoded)) values.add(decoded);
}
