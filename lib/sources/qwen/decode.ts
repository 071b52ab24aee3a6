/**
 * Turns Qwen Code's records into events. As in Claude Code, each record has a `uuid` and a
 * `parentUuid`. Its message is made of the Gemini API's parts.
 *
 * After a compaction the path begins with the summary alone, without the turns that the client
 * kept. A prompt that failed or was cancelled stays on the path, as in Gemini CLI, even where the
 * client took it back.
 */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { readableText, spokenText, textBlocks } from "../../events/content.ts";
import type { Block, Role } from "../../events/types.ts";
import { noteCheckout, noteMove, type RecordContext } from "../decoder.ts";
import { type Dialog, withdrawDialog } from "../dialogs.ts";
import { asFailure, blocksOf } from "../gemini/parts.ts";
import { inputOf } from "../gemini/prompts.ts";
import { interrupt, noteTools } from "../gemini/tools.ts";
import { isRepeat, type Seen } from "../repeats.ts";
import type { Emit } from "../source.ts";
import { closeRequests, countReply, countRequest, type Ledger } from "./usage.ts";

export interface State {
  isSubagent: boolean;
  /** The subagent that started this one. */
  parent?: string;
  cwd?: string;
  lastCwd?: string;
  gitBranch?: string;
  model?: string;
  /** The id of the record before, and the role of the message before. */
  previous?: string;
  role?: Role;
  /** The model is working, or is about to. */
  busy?: boolean;
  dialog: Dialog;
  ledger: Ledger;
  seen: Seen;
}

type QwenRecord = RecordContext<State> & { fields: Fields; payload: Fields };

/** The subtypes of a `user` record that a person typed. */
const TYPED_SUBTYPES: unknown[] = [undefined, "mid_turn_user_message", "realtime_message"];
/** These ways to log in name an API that anyone may serve, and so no provider. */
const PROTOCOLS = /^(openai|anthropic|gemini)/;
/** The `prompt_id` of a compaction's request, or of a subagent's. */
const SIDE_REQUEST = /^compress-|^[^#]+#[^#]+#\d+$/;
const CANCELLED = /^Tool (call|"[^"]*" was) cancell?ed by (the )?user|^\[Operation Cancelled\]/;
/** The reply that the client puts after a summary. */
const SUMMARY_REPLY = "Got it. Thanks for the additional context!";

export function begin(isSubagent: boolean): State {
  const seen = { fingerprints: "" };
  return { isSubagent, dialog: { plans: 0 }, ledger: { requests: [] }, seen };
}

export function decode(fields: Fields, state: State, emit: Emit): void {
  if (fields.uuid === undefined && fields.agentId) return decodeMeta(fields, state, emit);
  const time = toUtc(fields.timestamp);
  const id = asText(fields.uuid);
  if (id && isRepeat(state.seen, `${id} ${time}`, [])) return;
  if (state.cwd === undefined && typeof fields.cwd === "string") {
    state.cwd = fields.cwd;
    const parent = state.isSubagent ? state.parent ?? asText(fields.sessionId) : undefined;
    emit({ type: "details", time, cwd: state.cwd, parent });
  }
  noteMove(state, fields.cwd, emit);
  noteCheckout(state, fields.gitBranch, emit);
  const record = { fields, payload: asFields(fields.systemPayload), state, emit, time, id };
  if (fields.type === "user") decodeUser(record);
  else if (fields.type === "assistant") decodeReply(record);
  else if (fields.type === "tool_result") decodeResult(record);
  else {
    decodeSystem(record);
    emit({ type: "link", time, id });
  }
  state.previous = id;
  if (fields.forkedFrom) emit({ type: "inherited", time: "" });
}

/** The file beside a subagent's log. Only it has the model, and how the subagent ended. */
function decodeMeta(meta: Fields, state: State, emit: Emit): void {
  const { model, authType } = asFields(meta.persistedCliFlags);
  state.model = asText(model) || undefined;
  state.ledger.provider = providerOf(authType);
  if (asText(meta.parentAgentId)) state.parent = `agent-${meta.parentAgentId}`;
  emit({ type: "details", time: "", title: asText(meta.description) || undefined });
  if (!["completed", "cancelled", "failed"].includes(asText(meta.status))) return;
  const phase = meta.status === "failed" ? "failed" : "open";
  emit({ type: "activity", time: "", phase, marks_turns: true });
}

function providerOf(authType: unknown): string | undefined {
  return PROTOCOLS.test(asText(authType)) ? undefined : asText(authType) || undefined;
}

function decodeUser(record: QwenRecord): void {
  const { fields, payload, state, emit, time, id } = record;
  const sent = blocksOf(asFields(fields.message).parts);
  state.busy = true;
  closeRequests(record);
  if (!TYPED_SUBTYPES.includes(fields.subtype)) {
    addMessage(record, "system", sent);
    return emit({ type: "activity", time, phase: "running" });
  }
  const input = inputOf(sent, asText(payload.displayText));
  if (!input) return emit({ type: "link", time, id });
  // Only a rewind goes back to the root. A prompt with no parent goes on from where the log is.
  if (fields.parentUuid && fields.parentUuid !== state.previous) goToParent(record);
  withdrawDialog(record);
  addMessage(record, input.role, input.content);
}

/** Rewinds by way of a link, since that falls back on the active node if the parent is missing. */
function goToParent({ fields, emit, time, id }: QwenRecord): void {
  const node = `${id}-parent`;
  emit({ type: "link", time, id: node, parent: asText(fields.parentUuid) || null });
  emit({ type: "fork", time, node });
}

function decodeReply(record: QwenRecord): void {
  const { fields, state, emit, time, id } = record;
  const content = blocksOf(asFields(fields.message).parts);
  state.model = asText(fields.model) || state.model;
  const { model } = state;
  const hasCalls = content.some(({ type }) => type === "tool_use");
  // A subagent's calls each have a record, after the one with the reply's words and counts.
  const continues = state.isSubagent && hasCalls && !fields.usageMetadata &&
    state.role === "assistant";
  const ends_turn = !hasCalls && (!state.isSubagent || spokenText(content) !== "");
  emit({ type: "message", time, id, role: "assistant", content, model, continues, ends_turn });
  state.role = "assistant";
  state.busy = !ends_turn;
  noteTools(record, content);

  if (fields.usageMetadata) countReply(record, model ?? "");
  else if (ends_turn && !state.isSubagent && !fields.subtype) {
    // A reply that was cancelled is logged with no token counts.
    closeRequests(record);
    interrupt(record);
  }
}

function decodeResult(record: QwenRecord): void {
  const { fields, state, emit, time } = record;
  const { status } = asFields(fields.toolCallResult);
  const content = blocksOf(asFields(fields.message).parts)
    .map((block) => status === "error" ? asFailure(block) : block);
  closeRequests(record);
  addMessage(record, "tool_result", content);
  noteTools(record, content);
  const failure = content.find((block) => block.type === "tool_result" && block.is_error);
  if (!wasCancelled(status, failure && readableText(failure))) state.busy = true;
  else if (state.busy) interrupt(record);
  // The telemetry has told of the cancel already.
  else emit({ type: "activity", time, phase: "open" });
}

function decodeSystem(record: QwenRecord): void {
  const { fields, payload, emit, time, id } = record;
  switch (fields.subtype) {
    case "ui_telemetry":
      return decodeTelemetry(record, asFields(payload.uiEvent));
    case "chat_compression": {
      const summary = summaryIn(payload.compressedHistory);
      if (summary) emit({ type: "compaction", time, id: `${id}-summary`, summary });
      return;
    }
    case "custom_title": {
      const title = asText(payload.customTitle);
      const details = payload.titleSource === "auto" ? { title } : { name: title };
      return emit({ type: "details", time: "", ...details });
    }
    case "rewind":
      withdrawDialog(record);
      return goToParent(record);
    case "slash_command":
      if (payload.phase !== "invocation" || payload.hiddenInvocation === true) return;
      return addMessage(record, "system", textBlocks(asText(payload.rawCommand)));
    case "parent_session":
      return emit({ type: "details", time, parent: asText(payload.parentSessionId) });
  }
}

/** A compaction that only shortens tool output has no summary. */
function summaryIn(history: unknown): string {
  const texts = asList(history).map((message) => spokenText(blocksOf(asFields(message).parts)));
  const reply = texts.findIndex((text) => text.startsWith(SUMMARY_REPLY));
  return reply > 0 ? texts[reply - 1] : "";
}

function decodeTelemetry(record: QwenRecord, event: Fields): void {
  const { state } = record;
  // A subagent that is named here has a log of its own. Older versions gave it neither.
  if (event.subagent_name) return;
  const name = event["event.name"];
  const isSideRequest = SIDE_REQUEST.test(asText(event.prompt_id));
  if (name === "qwen-code.api_response") {
    state.ledger.provider = providerOf(event.auth_type);
    return countRequest(record, event, isSideRequest);
  }
  if (!state.busy || isSideRequest) return;
  if (name === "qwen-code.api_error") decodeFailedRequest(record, event);
  // In an editor, a call that the user cancels may get no result.
  else if (name === "qwen-code.tool_call" && wasCancelled(event.status, event.error)) {
    interrupt(record);
  }
}

function decodeFailedRequest(record: QwenRecord, event: Fields): void {
  const { state, emit, time } = record;
  const message = asText(event.error_message ?? event.error);
  const isAbort = asText(event.error_type).includes("Abort");
  // While a reply's calls run, a request is a tool's own, and the turn goes on without it.
  if (state.role === "assistant" && !isAbort) return emit({ type: "error", time, message });
  state.model = asText(event.model) || state.model;
  emit({ type: "details", time, model: state.model });
  if (isAbort) interrupt(record);
  else addMessage(record, "error", textBlocks(message));
}

function wasCancelled(status: unknown, error: unknown): boolean {
  return status === "cancelled" || CANCELLED.test(asText(error));
}

function addMessage({ state, emit, time, id }: QwenRecord, role: Role, content: Block[]): void {
  state.role = role;
  emit({ type: "message", time, id, role, content });
}
