/** Turns each line of a Claude Code log into events. */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { anthropicBlocks } from "../../events/formats/anthropic.ts";
import { keyword } from "../../events/formats/blocks.ts";
import type { Block } from "../../events/types.ts";
import type { Beginning } from "../decoder.ts";
import type { Emit } from "../source.ts";
import { addLink, addMessage, extendStep, joinStep, namedParent, startStep } from "./chain.ts";
import { noteSlug, openDialog } from "./dialogs.ts";
import { showSent, stepQueue } from "./queue.ts";
import { isRepeat } from "./repeats.ts";
import type { ClaudeLine, State } from "./state.ts";
import { decodeTitle } from "./titles.ts";
import { emitEchoedUsage, emitReckonings, emitReplyUsage, isMadeElsewhere } from "./usage.ts";
import { decodeLocalCommand, decodeQueued, decodeUser, endTurn } from "./user_lines.ts";

const SYNTHETIC = "<synthetic>";

export function begin(id: string, planFolder: string): Beginning<State> {
  return {
    state: {
      calls: [],
      planFolder,
      slugs: [],
      chain: { subagent: id.startsWith("agent-"), step: [], caveats: [] },
      dialog: { plans: 0 },
      queue: { waiting: [], sent: [], shown: [], count: 0 },
      seen: { lines: "" },
    },
  };
}

export function decode(record: Fields, state: State, emit: Emit): void {
  const type = keyword(record.type);
  const line = { record, state, emit, time: toUtc(record.timestamp), id: asText(record.uuid) };
  noteDirectory(line);
  if (type === "assistant" || type === "user") decodeMessage(line, type);
  else if (type === "progress") {
    emitEchoedUsage(line);
    if (line.id) addLink(line);
  } else if (type === "queue-operation") {
    stepQueue(state.queue, record, line.time);
    if (state.turn === "result" && state.calls.length === 0) showSent(state.queue, emit, false);
  } else if (type === "cost-state") emitReckonings(line);
  else if (!line.id) decodeTitle(line);
  else if (!isRepeat(state.seen, line.id, [])) decodeOther(line);
}

/** Counting tokens needs neither the tree nor the queue, which are most of the work. */
export function decodeUsage(record: Fields, state: State, emit: Emit): void {
  const type = keyword(record.type);
  const line = { record, state, emit, time: toUtc(record.timestamp), id: "" };
  noteDirectory(line);
  if (type === "assistant" && isFromModel(record)) emitReplyUsage(line);
  else if (type === "progress") emitEchoedUsage(line);
  else if (type === "cost-state") emitReckonings(line);
}

/** Claude Code writes errors and filler of its own as if the model had said them. */
function isFromModel(record: Fields): boolean {
  return record.isApiErrorMessage !== true && asFields(record.message).model !== SYNTHETIC;
}

/** A session's directory is that of the first line which names one. */
function noteDirectory({ record, state, emit, time }: ClaudeLine): void {
  if (state.cwd !== undefined || typeof record.cwd !== "string") return;
  state.cwd = record.cwd;
  const parent = state.chain.subagent ? asText(record.sessionId) : undefined;
  emit({ type: "details", time, cwd: state.cwd, provider: "anthropic", parent });
}

function decodeMessage(line: ClaudeLine, role: "user" | "assistant"): void {
  const { record, state, id } = line;
  const message = asFields(record.message);
  const content = anthropicBlocks(message.content);
  if (typeof record.slug === "string") noteSlug(state, record.slug);
  if (id && isRepeat(state.seen, id, content)) {
    // The later copy of a line may have the final counts.
    if (role === "assistant" && message.id === state.reply) emitReplyUsage(line);
  } else if (record.isSidechain === true && state.chain.head && !state.chain.subagent) {
    decodeSidechain(line, role, content);
  } else if (role === "assistant") decodeReply(line, content);
  else decodeUser(line, content);
}

function decodeReply(line: ClaudeLine, content: Block[]): void {
  const { record, state, emit, time, id } = line;
  const message = asFields(record.message);
  const model = asText(message.model);
  const isError = record.isApiErrorMessage === true;
  if (model === SYNTHETIC && !isError) return addLink(line);

  const reply = asText(message.id);
  const continues = !isError && reply !== "" && reply === state.reply;
  if (!continues) {
    showSent(state.queue, emit, true);
    state.calls = [];
  }
  if (isError) {
    state.turn = undefined;
    state.reply = undefined;
    return addMessage(line, "error", content, namedParent(line));
  }
  state.reply = reply;
  const parent = continues ? undefined : namedParent(line);
  if (continues) extendStep(line);
  else startStep(line);
  // Old versions leave `stop_reason` empty, and new ones put it on a reply's thinking too.
  const ends_turn = content.at(-1)?.type === "text" && message.stop_reason !== "tool_use";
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
  emitReplyUsage(line);

  if (typeof record.effort === "string" && record.effort !== state.effort) {
    state.effort = record.effort;
    emit({ type: "details", time, effort: state.effort });
  }
  for (const block of content) {
    if (block.type !== "tool_use") continue;
    state.calls.push(block.id);
    const path = block.name === "Read" && asText(asFields(block.input).file_path);
    if (path) emit({ type: "file_read", time, path });
    else openDialog(line, block);
  }
  if (isMadeElsewhere(record)) emit({ type: "inherited", time: "" });
}

/** Version 1 writes a subagent's lines among its parent's. They become a branch beside the path. */
function decodeSidechain(line: ClaudeLine, from: "user" | "assistant", content: Block[]): void {
  const { record, state, emit, time, id } = line;
  const parent = asText(record.parentUuid) || undefined;
  const isResult = content.some(({ type }) => type === "tool_result");
  const userRole = isResult ? "tool_result" : "system";
  const role = from === "assistant" ? from : userRole;
  emit({ type: "message", time, id, parent, role, content, ends_turn: false });
  if (role === "assistant") {
    state.reply = undefined;
    emitReplyUsage(line);
  }
  emit({ type: "fork", time, node: state.chain.head! });
}

function decodeOther(line: ClaudeLine): void {
  const { record, state, emit, time, id } = line;
  const attachment = asFields(record.attachment);
  if (attachment.type === "queued_command") {
    decodeQueued(line, attachment, anthropicBlocks(attachment.prompt));
  } else if (record.subtype === "local_command") {
    decodeLocalCommand(line, anthropicBlocks(record.content));
  } else if (record.subtype === "compact_boundary") {
    showSent(state.queue, emit, true);
    const { uuids } = asFields(asFields(record.compactMetadata).preservedMessages);
    state.kept = asText(asList(uuids)[0]) || undefined;
    // Its own links are empty, or in a fork can form a loop.
    joinStep(line);
    emit({ type: "link", time, id });
  } else {
    addLink(line);
    if (record.subtype === "turn_duration" || record.subtype === "stop_hook_summary") endTurn(line);
  }
}
