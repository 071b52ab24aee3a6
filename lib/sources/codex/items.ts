/** Decodes a rollout's items, which are what the model saw, in the format of the Responses API. */
import {
  asEmbeddedJson,
  asFields,
  asList,
  asText,
  type Fields,
  isFields,
  leavesOf,
  stringify,
} from "../../base/json.ts";
import { spokenText, textBlocks, type ToolUse } from "../../events/content.ts";
import { keyword, toolResult } from "../../events/formats/blocks.ts";
import { keepNone, keepOnly } from "../../events/formats/native.ts";
import { reasoningBlocks } from "../../events/formats/openai_responses.ts";
import { responsesContent } from "../../events/formats/openai_responses_parts.ts";
import { callBlock } from "../../events/formats/openai_responses_tools.ts";
import type { Block } from "../../events/types.ts";
import { answer, ask, questionsIn } from "../dialogs.ts";
import { saysFailure } from "./failures.ts";
import type { RolloutLine } from "./line.ts";
import { addNotice, addUserItem, releasePrompt, withoutInjected } from "./prompts.ts";
import { addReplyItem, endReply } from "./replies.ts";
import { isSummary } from "./wrappers.ts";

const KEEP_ENCRYPTED = keepOnly("id", "encrypted_content");
const ENCRYPTED_SUMMARY = "[The summary is encrypted: only the model's provider can read it.]";

/** `hasEvents` is false for the oldest logs, which have nothing but items. */
export function decodeItem(line: RolloutLine, hasEvents: boolean): void {
  const type = asText(line.payload.type);
  if (type === "message") addMessage(line, hasEvents);
  else if (type === "reasoning") addReasoning(line);
  else if (type === "agent_message") addAgentMessage(line);
  else if (type.endsWith("_call")) addCall(line);
  else if (type.endsWith("_output")) addResult(line);
}

function addMessage(line: RolloutLine, hasEvents: boolean): void {
  const { payload } = line;
  const role = keyword(payload.role);
  if (role === "user") addUserItem(line, contentBlocks(payload.content), hasEvents);
  if (role === "assistant") {
    addReply(line, contentBlocks(payload.content), payload.phase !== "commentary");
  }
}

function addReasoning(line: RolloutLine): void {
  const { payload } = line;
  const blocks = reasoningBlocks(payload, KEEP_ENCRYPTED);
  // The form is the field that the text came from, if there was any.
  const { form } = blocks[0].native!;
  if (!form && !payload.encrypted_content) return addReply(line, [], false);
  // A local model's whole reasoning can come beside a summary of it.
  const hasBoth = form === "summary" && asList(payload.content).length > 0;
  const whole = hasBoth ? reasoningBlocks({ content: payload.content }, keepNone) : [];
  addReply(line, [...blocks, ...whole], false);
}

/** A message from another agent. */
export function addAgentMessage(line: RolloutLine): void {
  const { payload: { content, recipient }, state, emit, time } = line;
  const isEncrypted = asList(content).some((part) => asFields(part).type === "encrypted_content");
  // The task that starts a subagent cannot be read, so the subagent's name serves as its title.
  if (isEncrypted && state.promptIds.length === 0 && state.isSubagent) {
    emit({ type: "details", time, title: asText(recipient) });
  }
  addNotice(line, spokenText(contentBlocks(content)) + (isEncrypted ? "[encrypted]" : ""));
}

/** The model goes on with the latest prompts, and a summary of all else. */
export function addCompaction(line: RolloutLine): void {
  const { payload, emit, time, id } = line;
  releasePrompt(line);
  endReply(line);
  const history = asList(payload.replacement_history).map(asFields);
  const kept = history.filter(({ role }) => role === "user")
    .map(({ content }) => contentBlocks(content));
  const isEncrypted = history.some(({ type }) => asText(type).includes("compaction"));
  const summary = asText(payload.message) ||
    kept.map((blocks) => spokenText(blocks)).findLast(isSummary) ||
    (isEncrypted ? ENCRYPTED_SUMMARY : "");
  const prompts = kept.map((blocks) => spokenText(withoutInjected(blocks)))
    .filter((text) => text && text !== summary);
  emit({ type: "compaction", time, id, summary, keeps_prompts: prompts.length });
}

export function contentBlocks(content: unknown): Block[] {
  const decoded = responsesContent(content, keepNone);
  return typeof decoded === "string" ? textBlocks(decoded) : decoded;
}

function addReply(line: RolloutLine, content: Block[], endsTurn: boolean): void {
  releasePrompt(line);
  addReplyItem(line, content, endsTurn);
}

function addCall(line: RolloutLine): void {
  const call = callBlock(line.payload, keepNone) as ToolUse;
  addReply(line, [call], false);
  if (line.payload.name === "request_user_input") ask(line, call.id, questionsIn(call.input));
}

function addResult(line: RolloutLine): void {
  const { payload, state, emit, time, id } = line;
  const call = asText(payload.call_id ?? payload.id);
  const result = resultOf(payload);
  const failed = payload.status === "failed" || asFields(payload.output).success === false ||
    state.failedCalls?.includes(call) || saysFailure(spokenText(result));
  const content = [toolResult(call, result, failed)];
  emit({ type: "message", time, id, role: "tool_result", content });
  state.replying = false;
  state.openings = undefined;
  if (call !== state.dialog.open?.call) return;
  answer(line, leavesOf(asFields(asEmbeddedJson(payload.output)).answers).join("\n"));
}

function resultOf({ type, output, tools }: Fields): string | Block[] {
  if (type === "tool_search_output") return stringify(tools ?? []);
  const content = isFields(output) ? output.content : output;
  return typeof content === "string" ? content : contentBlocks(content);
}
