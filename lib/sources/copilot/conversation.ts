/** Prompts, replies, calls and results, and where each leaves the turn. */
import { hashText } from "../../base/hash.ts";
import { asCount, asFields, asList, asText } from "../../base/json.ts";
import { describeInput, textBlocks } from "../../events/content.ts";
import { media, thinking, toolResult, toolUse } from "../../events/formats/blocks.ts";
import type { Block, Role } from "../../events/types.ts";
import { withoutLeadingElements } from "../elements.ts";
import { askQuestion, closeQuestion, withdrawQuestions } from "./dialogs.ts";
import type { CopilotRecord } from "./state.ts";
import { countCompaction, countReply } from "./usage.ts";

const WRAPPERS =
  "current_datetime|reminder|system_reminder|system_notification|skill-context|tagged_files";
const OPENING = new RegExp(`^\\s*<(${WRAPPERS})(?: [^>]*)?>`);
const CLOSING = new RegExp(`</(${WRAPPERS})>$`);

export function addPrompt(record: CopilotRecord): void {
  const { data, state } = record;
  const text = asText(data.content);
  const content = [...textBlocks(unwrapped(text)), ...imagesIn(data.attachments)];
  const source = asText(data.source) || "user";
  // A subagent's prompts are from its parent.
  const isPrompt = source === "user" || (state.agent !== "" && source.startsWith("agent-"));
  if (!isPrompt || data.isAutopilotContinuation === true || content.length === 0) {
    return addNotice(record, text);
  }
  withdrawQuestions(record);
  state.title = undefined;
  state.busy = true;
  addMessage(record, "user", content);
}

/** What was typed, without the context that some versions put before and after it. */
function unwrapped(content: string): string {
  let text = withoutLeadingElements(content, OPENING);
  for (let tag = CLOSING.exec(text.trimEnd()); tag; tag = CLOSING.exec(text)) {
    const start = text.lastIndexOf(`\n<${tag[1]}>`);
    if (start < 0) break;
    text = text.slice(0, start).trimEnd();
  }
  return text;
}

function imagesIn(attachments: unknown): Block[] {
  return asList(attachments).map(asFields)
    .filter(({ mimeType, data }) => asText(mimeType).startsWith("image/") && asText(data))
    .map(({ mimeType, data }) => media("image", mimeType, data));
}

export function addNotice(record: CopilotRecord, text: string): void {
  if (text) addMessage(record, "system", textBlocks(text));
}

/** The client also logs its own troubles, such as a server that would not start. */
export function addSessionError(record: CopilotRecord): void {
  const { data, time, state, emit } = record;
  const message = asText(data.message);
  if (state.busy && data.errorType !== "mcp") addError(record, message);
  else emit({ type: "error", time, message });
}

export function addError(record: CopilotRecord, message: string): void {
  withdrawQuestions(record);
  record.state.busy = false;
  addMessage(record, "error", textBlocks(message));
}

/** A turn can also begin with no prompt, as when a background command ends. */
export function startRequest({ time, state, emit }: CopilotRecord): void {
  if (!state.busy) emit({ type: "activity", time, phase: "running" });
  state.busy = true;
  state.replying = false;
  state.reasoning = undefined;
}

export function addReply(record: CopilotRecord): void {
  const { data, state } = record;
  state.model = asText(data.model) || state.model;
  const calls = asList(data.toolRequests).map(asFields)
    .map((call) => toolUse(call.toolCallId, call.name, call.arguments));
  const content = [
    ...newReasoning(record, asText(data.reasoningText)),
    ...textBlocks(asText(data.content)),
    ...calls,
  ];
  const hasMore = asCount(data.chunkIndex) + 1 < asCount(data.chunkCount);
  addToReply(record, content, hasMore || data.phase === "commentary");
  countReply(record);
}

export function addReasoning(record: CopilotRecord): void {
  const content = newReasoning(record, asText(record.data.content));
  if (content.length > 0) addToReply(record, content, record.state.busy === true);
}

function newReasoning({ state }: CopilotRecord, text: string): Block[] {
  if (!text || hashText(text) === state.reasoning) return [];
  state.reasoning = hashText(text);
  return [thinking(text)];
}

/** Some versions log a subagent's calls, but not the replies that made them. */
export function addUnannouncedCall(record: CopilotRecord): void {
  const { data, state } = record;
  if (state.calls.includes(asText(data.toolCallId))) return;
  addToReply(record, [toolUse(data.toolCallId, data.toolName, data.arguments)], true);
}

/** Early versions give the text and each call of one reply a record of their own. */
function addToReply(record: CopilotRecord, content: Block[], hasMore: boolean): void {
  const { id, time, state, emit } = record;
  if (state.title) emit({ type: "details", time, title: state.title });
  state.title = undefined;
  const continues = state.replying === true;
  const calls = content.filter((block) => block.type === "tool_use");
  if (!continues) state.calls = [];
  for (const call of calls) state.calls.push(call.id);
  state.busy = hasMore || state.calls.length > 0;
  state.replying = true;
  state.replied = true;
  state.node = id;
  if (state.firstKept === "" && !continues) state.firstKept = id;
  const reply = { content, model: state.model, continues, ends_turn: !state.busy };
  emit({ type: "message", time, id, role: "assistant", ...reply });
  for (const call of calls) {
    const path = call.name === "view" && asText(asFields(call.input).path);
    if (path) emit({ type: "file_read", time, path });
    else askQuestion(record, call);
  }
}

/** A command that the user ran with `!`. No model called it, so it is no tool call. */
export function addUserCommand(record: CopilotRecord): void {
  const { data, state } = record;
  state.calls.push(asText(data.toolCallId));
  addNotice(
    record,
    `!${asText(asFields(data.arguments).command) || describeInput(data.arguments)}`,
  );
}

export function addResult(record: CopilotRecord): void {
  const { data, time, state, emit } = record;
  const text = asText(asFields(data.result).content) || asText(asFields(data.error).message);
  if (data.isUserRequested === true) return addMessage(record, "system", textBlocks(text));
  const failed = data.success === false || !!asFields(data.shellExecution).exitCode;
  addMessage(record, "tool_result", [toolResult(data.toolCallId, text, failed)]);
  closeQuestion(record, text);
  // A result that comes after an interrupt starts no turn.
  if (!state.busy) emit({ type: "activity", time, phase: "open" });
}

export function addCompaction(record: CopilotRecord): void {
  const { data, id, time, state, emit } = record;
  const summary = asText(data.summaryContent);
  if (data.success !== false && summary) {
    const before = state.firstKept || undefined;
    emit({ type: "compaction", time, id: `${id}-summary`, summary, before });
    state.replying = false;
  }
  state.firstKept = undefined;
  countCompaction(record);
}

/** Ends the turn that a process left unfinished, if there is one. */
export function interrupt(record: CopilotRecord): void {
  if (record.state.busy) endTurn(record, "interrupted");
}

export function endTurn(record: CopilotRecord, text?: string): void {
  const { time, state, emit } = record;
  withdrawQuestions(record);
  state.busy = false;
  state.replying = false;
  emit({ type: "activity", time, phase: "open", text });
}

function addMessage({ id, time, state, emit }: CopilotRecord, role: Role, content: Block[]): void {
  state.replying = false;
  state.reasoning = undefined;
  state.node = id;
  if (state.firstKept === "") state.firstKept = id;
  emit({ type: "message", time, id, role, content });
}
