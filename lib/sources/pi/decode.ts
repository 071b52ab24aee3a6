/** Turns pi's entries into events. */
import { asCount, asFields, asText, type Fields, isFields } from "../../base/json.ts";
import { compareTimes, toUtc } from "../../base/time.ts";
import { hasTokens, textBlocks } from "../../events/content.ts";
import {
  blocksFrom,
  keyword,
  media,
  thinking,
  toolResult,
  toolUse,
} from "../../events/formats/blocks.ts";
import type { Block, Role } from "../../events/types.ts";
import type { Beginning } from "../decoder.ts";
import { interruption } from "../dialogs.ts";
import type { Emit } from "../source.ts";
import { type Model, usageIn } from "./usage.ts";
import { splitPrompt } from "./wrappers.ts";

export interface State extends Model {
  /** Entries older than this were copied from the session that this one was forked from. */
  forkedAt: string;
  /** The first version has no ids and no branches, so its entries are numbered by this count. */
  entries: number;
}

interface EntryMessage {
  role: Role;
  content: Block[];
  /** What pi added to a prompt. */
  context?: string;
}

export function begin(): Beginning<State> {
  return { state: { forkedAt: "", model: "", provider: "", entries: 0 } };
}

export function decode(entry: Fields, state: State, emit: Emit): void {
  const time = toUtc(entry.timestamp);
  if (entry.type === "session") {
    state.forkedAt = entry.parentSession || entry.branchedFrom ? time : "";
    return emit({ type: "details", time, cwd: asText(entry.cwd) });
  }
  const id = asText(entry.id) || nextId(state);
  const parent = entry.parentId === null ? null : asText(entry.parentId) || undefined;
  const logged = asFields(entry.message);
  const model = asText(logged.model ?? entry.modelId);
  if (model) {
    state.model = model;
    state.provider = asText(logged.provider ?? entry.provider);
  }

  const message = entry.type === "message" ? readMessage(logged) : readContextEntry(entry);
  if (message) addMessage(message, logged, { time, id, parent }, emit);
  else {
    if (parent !== undefined) emit({ type: "fork", time, node: parent });
    decodeSetting(entry, id, time, emit);
    emit({ type: "link", time, id });
  }

  const copied = time !== "" && compareTimes(time, state.forkedAt) < 0;
  const spent = usageIn(entry, time, state);
  for (const usage of spent) emit({ ...usage, copied });
  const hasReply = isFinished(logged.stopReason) || logged.stopReason === "toolUse";
  if (hasReply && !copied && !spent.some(({ usage }) => hasTokens(usage))) {
    emit({ type: "tokens_missing", time, replies: 1 });
  }
  if (copied) emit({ type: "inherited", time: state.forkedAt });
}

function isFinished(stopReason: unknown): boolean {
  return stopReason === "stop" || stopReason === "length";
}

function nextId(state: State): string {
  state.entries++;
  return `${state.entries}`;
}

function readMessage(message: Fields): EntryMessage | undefined {
  const content = blocksFrom(message.content, readBlock);
  switch (keyword(message.role)) {
    case "user":
      return { role: "user", ...splitPrompt(content) };
    case "assistant":
      return message.stopReason === "error"
        ? { role: "error", content: [...textBlocks(asText(message.errorMessage)), ...content] }
        : { role: "assistant", content };
    case "toolresult":
      return {
        role: "tool_result",
        content: [toolResult(message.toolCallId, content, message.isError)],
      };
    case "bashexecution": {
      const text = `$ ${asText(message.command)}\n${asText(message.output)}`;
      return { role: "system", content: textBlocks(text) };
    }
    case "custom":
    case "hookmessage":
      return { role: "system", content };
    case "branchsummary":
    case "compactionsummary":
      return { role: "system", content: textBlocks(asText(message.summary)) };
  }
}

/** Reads an entry that is not a message, but that the model sees. */
function readContextEntry({ type, summary, content }: Fields): EntryMessage | undefined {
  if (type !== "branch_summary" && type !== "custom_message") return undefined;
  return { role: "system", content: blocksFrom(summary ?? content, readBlock) };
}

function readBlock(block: Fields): Block | undefined {
  if (block.type === "thinking") return thinking(block.thinking);
  if (block.type === "toolCall") return toolUse(block.id, block.name, block.arguments);
  return block.type === "image" ? media("image", block.mimeType, block.data) : undefined;
}

function addMessage(
  { context, ...message }: EntryMessage,
  { model, stopReason, excludeFromContext }: Fields,
  place: { time: string; id: string; parent?: string | null },
  emit: Emit,
): void {
  const { time, id } = place;
  // pi runs a reply's calls, whatever reason the provider gave for stopping.
  const ends_turn = isFinished(stopReason) &&
    !message.content.some(({ type }) => type === "tool_use");
  emit({ type: "message", ...place, ...message, model: asText(model) || undefined, ends_turn });
  if (excludeFromContext === true) emit({ type: "hidden", time, node: id });
  if (context) {
    const content = textBlocks(context);
    emit({ type: "message", time, id: `${id}-context`, role: "system", content });
    // What follows the prompt goes under its context.
    emit({ type: "link", time, id });
  }
  for (const block of message.content) {
    if (block.type !== "tool_use" || block.name !== "read") continue;
    emit({ type: "file_read", time, path: asText(asFields(block.input).path) });
  }
  if (stopReason === "aborted") emit(interruption(time));
}

function decodeSetting(entry: Fields, id: string, time: string, emit: Emit): void {
  switch (entry.type) {
    case "compaction": {
      const summary = asText(entry.summary);
      const before = asText(entry.firstKeptEntryId) || `${asCount(entry.firstKeptEntryIndex)}`;
      return emit({ type: "compaction", time, id: `${id}-summary`, summary, before, local: true });
    }
    case "context_edit": {
      const { replacement } = entry;
      const given = isFields(replacement) ? replacement.content : replacement;
      const content = replacement ? blocksFrom(given, readBlock) : null;
      return emit({ type: "edited", time, node: asText(entry.targetId), content });
    }
    case "session_info":
      return emit({ type: "details", time, name: asText(entry.name) });
    case "model_change": {
      const provider = asText(entry.provider);
      return emit({ type: "details", time, provider, model: asText(entry.modelId) });
    }
    case "thinking_level_change":
      return emit({ type: "details", time, effort: asText(entry.thinkingLevel) });
  }
}
