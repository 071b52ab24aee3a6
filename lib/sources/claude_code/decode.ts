/** Turns each record of a Claude Code log into events. */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { anthropicBlocks } from "../../events/formats/anthropic.ts";
import { keyword } from "../../events/formats/blocks.ts";
import type { Block } from "../../events/types.ts";
import { noteCheckout, noteMove } from "../decoder.ts";
import { isRepeat } from "../repeats.ts";
import type { Emit } from "../source.ts";
import {
  addLink,
  addMessage,
  addTrailingLink,
  joinTurn,
  noteMessage,
  parentOfReply,
} from "./chain.ts";
import { noteSlug, openDialog } from "./dialogs.ts";
import { sendDequeued, showSent, stepQueue } from "./queue.ts";
import type { ClaudeRecord, State } from "./state.ts";
import { decodeTitle } from "./titles.ts";
import {
  emitEchoedUsage,
  emitReckonings,
  emitReplyUsage,
  isMadeElsewhere,
  noteDirectory,
  SYNTHETIC,
} from "./usage.ts";
import { decodeLocalCommand, decodeQueued, decodeUser, endTurn } from "./user_records.ts";

const TRAILING_HOOK = /Stop|ToolUse/;
const TURN_ENDS = new Set<unknown>([
  "turn_duration",
  "stop_hook_summary",
  "hook_stopped_continuation",
]);

export function decode(fields: Fields, state: State, emit: Emit): void {
  const type = keyword(fields.type);
  const record = { fields, state, emit, time: toUtc(fields.timestamp), id: asText(fields.uuid) };
  noteDirectory(record);
  noteMove(state, fields.cwd, emit);
  noteCheckout(state, fields.gitBranch, emit);
  if (type === "assistant" || type === "user") decodeMessage(record, type);
  else if (type === "progress") {
    emitEchoedUsage(record);
    if (record.id) addTrailingLink(record);
  } else if (type === "queue-operation") {
    stepQueue(state.queue, fields, record.time);
    if (state.turn === "result" && state.calls.length === 0) showSent(state.queue, emit, false);
  } else if (type === "cost-state") emitReckonings(record);
  else if (!record.id) decodeTitle(record);
  else if (!isRepeat(state.seen, record.id, [])) decodeOther(record);
}

function decodeMessage(record: ClaudeRecord, role: "user" | "assistant"): void {
  const { fields, state, id } = record;
  const message = asFields(fields.message);
  const content = anthropicBlocks(message.content);
  if (typeof fields.slug === "string") noteSlug(state, fields.slug);
  if (id && isRepeat(state.seen, id, content)) {
    // The later copy of a record may have the final counts.
    if (role === "assistant" && message.id === state.reply) emitReplyUsage(record);
  } else if (fields.isSidechain === true && state.chain.head && !state.chain.subagent) {
    decodeSidechain(record, role, content);
  } else if (role === "assistant") decodeReply(record, content);
  else decodeUser(record, content);
}

function decodeReply(record: ClaudeRecord, content: Block[]): void {
  const { fields, state, emit, time, id } = record;
  const message = asFields(fields.message);
  const model = asText(message.model);
  const isError = fields.isApiErrorMessage === true;
  if (model === SYNTHETIC && !isError) {
    // Filler takes the place of a reply that is not coming.
    addLink(record);
    return endTurn(record);
  }

  const reply = asText(message.id);
  const continues = !isError && reply !== "" && reply === state.reply;
  if (!continues) {
    if (!state.turn) sendDequeued(state.queue, time);
    showSent(state.queue, emit, true);
    state.calls = [];
  }
  if (isError) {
    state.turn = undefined;
    state.reply = undefined;
    return addMessage(record, "error", content, parentOfReply(record));
  }
  state.reply = reply;
  state.hasStopped = undefined;
  const parent = continues ? undefined : parentOfReply(record);
  noteMessage(record);
  // Old versions leave `stop_reason` empty, and new ones put it on a reply's thinking too.
  const ends_turn = content.length === 0
    ? message.stop_reason === "end_turn"
    : content.at(-1)!.type === "text" && message.stop_reason !== "tool_use";
  state.turn = ends_turn ? undefined : "reply";
  emit({
    type: "message",
    time,
    id,
    parent,
    role: "assistant",
    content,
    model,
    continues,
    ends_turn,
  });
  emitReplyUsage(record);

  if (typeof fields.effort === "string" && fields.effort !== state.effort) {
    state.effort = fields.effort;
    emit({ type: "details", time, effort: state.effort });
  }
  for (const block of content) {
    if (block.type !== "tool_use") continue;
    state.calls.push(block.id);
    const path = block.name === "Read" && asText(asFields(block.input).file_path);
    if (path) emit({ type: "file_read", time, path });
    else openDialog(record, block);
  }
  if (isMadeElsewhere(fields)) emit({ type: "inherited", time: "" });
}

/** Version 1 writes a subagent's records among its parent's. They become a side branch. */
function decodeSidechain(record: ClaudeRecord, from: "user" | "assistant", content: Block[]): void {
  const { fields, state, emit, time, id } = record;
  if (fields.parentUuid) emit({ type: "fork", time, node: asText(fields.parentUuid) });
  const isResult = content.some(({ type }) => type === "tool_result");
  const userRole = isResult ? "tool_result" : "system";
  const role = from === "assistant" ? from : userRole;
  emit({ type: "message", time, id, role, content, ends_turn: false });
  if (role === "assistant") {
    state.reply = undefined;
    emitReplyUsage(record);
  }
  emit({ type: "fork", time, node: state.chain.head! });
}

function decodeOther(record: ClaudeRecord): void {
  const { fields, state, emit, time, id } = record;
  const attachment = asFields(fields.attachment);
  if (attachment.type === "queued_command") {
    decodeQueued(record, attachment, anthropicBlocks(attachment.prompt));
  } else if (fields.subtype === "local_command") {
    decodeLocalCommand(record, anthropicBlocks(fields.content));
  } else if (fields.subtype === "compact_boundary") {
    showSent(state.queue, emit, true);
    const { uuids } = asFields(asFields(fields.compactMetadata).preservedMessages);
    state.kept = asText(asList(uuids)[0]) || undefined;
    // Its own links are empty, or in a fork can form a loop.
    joinTurn(record);
    emit({ type: "link", time, id });
  } else if (TURN_ENDS.has(fields.subtype ?? attachment.type)) {
    addTrailingLink(record);
    if (fields.subtype === "stop_hook_summary") {
      // The first may be written after the next turn's `dequeue`, but a second is that turn's.
      if (state.hasStopped) sendDequeued(state.queue, time);
      state.hasStopped = true;
    }
    endTurn(record);
  } else if (TRAILING_HOOK.test(asText(attachment.hookEvent))) addTrailingLink(record);
  else addLink(record);
}
