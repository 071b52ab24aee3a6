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
import { keyword, media, toolResult, unknownBlock } from "../../events/formats/blocks.ts";
import { keepNone, keepOnly } from "../../events/formats/native.ts";
import { reasoningBlocks } from "../../events/formats/openai_responses.ts";
import { responsesContent } from "../../events/formats/openai_responses_parts.ts";
import { callBlock } from "../../events/formats/openai_responses_tools.ts";
import type { Block } from "../../events/types.ts";
import { answer, ask, questionsIn } from "../dialogs.ts";
import { saysFailure } from "./failures.ts";
import { addNotice, addUserItem, releasePrompt, withoutInjected } from "./prompts.ts";
import { addReplyItem, endReply } from "./replies.ts";
import type { RolloutRecord } from "./state.ts";
import { isSummary } from "./wrappers.ts";

/** The provider runs these itself, so no result follows them. */
const PROVIDER_CALL = /^(web_search|image_generation|file_search|code_interpreter|mcp)_call$/;
const KEEP_ENCRYPTED = keepOnly("id", "encrypted_content");
const ENCRYPTED_SUMMARY = "[The summary is encrypted: only the model's provider can read it.]";

/** `hasEvents` is false for the oldest logs, which have nothing but items. */
export function decodeItem(record: RolloutRecord, hasEvents: boolean): void {
  const type = asText(record.payload.type);
  if (type === "message") addMessage(record, hasEvents);
  else if (type === "reasoning") addReasoning(record);
  else if (type === "agent_message") addAgentMessage(record);
  else if (PROVIDER_CALL.test(type)) addProviderCall(record);
  else if (type.endsWith("_call")) addCall(record);
  else if (type.endsWith("_output")) addResult(record);
}

function addMessage(record: RolloutRecord, hasEvents: boolean): void {
  const { payload } = record;
  const role = keyword(payload.role);
  if (role === "user") addUserItem(record, contentBlocks(payload.content), hasEvents);
  if (role === "assistant") {
    addReply(record, contentBlocks(payload.content), payload.phase !== "commentary");
  }
}

function addReasoning(record: RolloutRecord): void {
  const { payload } = record;
  const blocks = reasoningBlocks(payload, KEEP_ENCRYPTED);
  // The form is the field that the text came from, if there was any.
  const { form } = blocks[0].native!;
  if (!form && !payload.encrypted_content) return addReply(record, [], false);
  // A local model's whole reasoning can come beside a summary of it.
  const hasBoth = form === "summary" && asList(payload.content).length > 0;
  const whole = hasBoth ? reasoningBlocks({ content: payload.content }, keepNone) : [];
  addReply(record, [...blocks, ...whole], false);
}

/** A message from another agent. */
export function addAgentMessage(record: RolloutRecord): void {
  const { payload: { content, recipient }, state, emit, time } = record;
  const isEncrypted = asList(content).some((part) => asFields(part).type === "encrypted_content");
  // The task that starts a subagent cannot be read, so the subagent's name serves as its title.
  if (isEncrypted && state.promptIds.length === 0 && state.isSubagent) {
    emit({ type: "details", time, title: asText(recipient) });
  }
  addNotice(record, spokenText(contentBlocks(content)) + (isEncrypted ? "[encrypted]" : ""));
}

/** The model goes on with the latest prompts, and a summary of all else. */
export function addCompaction(record: RolloutRecord): void {
  const { payload, emit, time, id } = record;
  releasePrompt(record);
  endReply(record);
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

function addReply(record: RolloutRecord, content: Block[], endsTurn: boolean): void {
  releasePrompt(record);
  addReplyItem(record, content, endsTurn);
}

function addCall(record: RolloutRecord): void {
  const call = callBlock(record.payload, keepNone) as ToolUse;
  addReply(record, [call], false);
  if (record.payload.name === "request_user_input") ask(record, call.id, questionsIn(call.input));
}

/** It is a block of its own type, which is no open call and goes into no request. */
function addProviderCall(record: RolloutRecord): void {
  const { payload: { type, action, revised_prompt, result }, emit, time } = record;
  const name = asText(type).replace(/_call$/, "");
  const { query, url, pattern } = asFields(action);
  const text = [name, query, url, pattern, revised_prompt].map(asText).filter(Boolean).join(" ");
  const image = asText(result) ? [media("image", "image/png", result)] : [];
  addReply(record, [unknownBlock({ type, text }), ...image], false);
  emit({ type: "activity", time, kind: "tool", text });
}

function addResult(record: RolloutRecord): void {
  const { payload, state, emit, time, id } = record;
  const call = asText(payload.call_id ?? payload.id);
  const result = resultOf(payload);
  const failed = payload.status === "failed" || asFields(payload.output).success === false ||
    state.failedCalls?.includes(call) || saysFailure(spokenText(result));
  const content = [toolResult(call, result, failed)];
  emit({ type: "message", time, id, role: "tool_result", content });
  state.replying = false;
  state.openings = undefined;
  if (call !== state.dialog.open?.call) return;
  answer(record, leavesOf(asFields(asEmbeddedJson(payload.output)).answers).join("\n"));
}

function resultOf({ type, output, tools }: Fields): string | Block[] {
  if (type === "tool_search_output") return stringify(tools ?? []);
  const content = isFields(output) ? output.content : output;
  return typeof content === "string" ? content : contentBlocks(content);
}
