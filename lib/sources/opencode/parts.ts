/** The parts of a message as blocks. 2.x renamed many fields, so both names are tried. */
import { asFields, asList, asText, type Fields, leavesOf } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { textBlocks, type ToolUse } from "../../events/content.ts";
import { media, mediaAt, thinking, toolResult, toolUse } from "../../events/formats/blocks.ts";
import type { Block } from "../../events/types.ts";
import { questionsIn } from "../dialogs.ts";
import type { Emit } from "../source.ts";

export const KNOWN_PARTS: ReadonlySet<string> = new Set([
  "text",
  "subtask",
  "reasoning",
  "file",
  "tool",
  // The rest give no block.
  "step-start",
  "step-finish",
  "snapshot",
  "patch",
  "agent",
  "retry",
  "compaction",
]);

const ENDED: unknown[] = ["completed", "error"];

/** Nothing if the part is empty, or is a call that the model has not finished writing. */
export function blockOf(part: Fields): Block | undefined {
  const { status, input } = asFields(part.state);
  switch (part.type) {
    case "text":
      return textBlocks(asText(part.text))[0];
    case "subtask":
      return textBlocks(asText(part.prompt))[0];
    case "reasoning":
      return asText(part.text) ? thinking(part.text) : undefined;
    case "file":
      return fileOf(part);
    case "tool":
      if (status === "pending" || status === "streaming") return undefined;
      return toolUse(part.callID ?? part.id, part.tool ?? part.name, input);
  }
}

export function blocksOf(parts: readonly Fields[]): Block[] {
  return parts.map(blockOf).filter((block) => block !== undefined);
}

/** A file that is only named is in the message's text already. */
function fileOf(file: Fields): Block | undefined {
  const type = asText(file.mime).startsWith("image/") ? "image" : "document";
  const block = asText(file.data)
    ? media(type, file.mime, file.data)
    : mediaAt(type, asText(file.url ?? file.uri));
  const name = asText(file.filename ?? file.name);
  if (!block.data) return undefined;
  return name ? { ...block, name } : block;
}

/** When the part began, or for a call, when it began to run. */
export function startOf(part: Fields): string {
  const { start, ran, created } = timesOf(part);
  return toUtc(start ?? ran ?? created);
}

export function endOf(part: Fields): string {
  const { end, completed } = timesOf(part);
  return toUtc(end ?? completed);
}

function timesOf(part: Fields): Fields {
  return asFields(asFields(part.state).time ?? part.time);
}

/** Nothing while the call runs. */
export function resultOf(call: Fields): Block | undefined {
  const state = asFields(call.state);
  if (!ENDED.includes(state.status)) return undefined;
  const text = asText(state.output) || errorText(state.error);
  const more = blocksOf(asList(state.content ?? state.attachments).map(asFields))
    .filter(({ type }) => type !== "tool_use");
  const content = more.length > 0 ? [...textBlocks(text), ...more] : text;
  const { exit } = asFields(state.metadata);
  // A call of an unknown tool, or with bad input, is turned into one of `invalid`, which completes.
  const failed = state.status === "error" || (call.tool ?? call.name) === "invalid" ||
    (typeof exit === "number" && exit !== 0);
  return toolResult(call.callID ?? call.id, content, failed);
}

export function errorText(error: unknown): string {
  const { message, data, name, type } = asFields(error);
  return [error, message, asFields(data).message, name, type].map(asText).find(Boolean) ?? "";
}

/** Whether this is a call whose result opencode sends to the model in a further request. */
export function hasResultToSend(part: Fields): boolean {
  const { status, metadata } = asFields(part.state);
  const isProviders = part.executed === true || asFields(part.metadata).providerExecuted === true;
  return ENDED.includes(status) && !isProviders && asFields(metadata).interrupted !== true;
}

/** Whether the user refused a call and gave no reason, at which opencode ends the turn. */
export function wasRefused({ state }: Fields): boolean {
  const error = errorText(asFields(state).error);
  return /The user (rejected permission|dismissed)/.test(error) && !error.includes("feedback");
}

/** Whether the call was still running when 2.x imported its session. */
export function wasAbandoned({ state }: Fields): boolean {
  return asFields(asFields(state).error).type === "tool.interrupted";
}

/** Emits the event for a call that reads a file or asks a question. */
export function announceCall(call: ToolUse, time: string, emit: Emit): void {
  const input = asFields(call.input);
  if (call.name === "read") {
    emit({ type: "file_read", time, path: asText(input.filePath ?? input.path) });
  } else if (call.name === "question") {
    emit({ type: "question", time, id: call.id, text: questionsIn(input), mirrored: true });
  }
}

export function announceAnswer(call: Fields, time: string, emit: Emit): void {
  const { status, metadata } = asFields(call.state);
  if (status !== "completed") return emit({ type: "dismissed", time });
  const text = leavesOf(asFields(metadata).answers).join("\n");
  emit({ type: "answer", time, id: asText(call.callID ?? call.id), text, mirrored: true });
}
