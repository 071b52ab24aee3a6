/** Tells the session's records from its subagents', and hands each to the code for its type. */
import { asFields, asText, type Fields } from "../../base/json.ts";
import { compareTimes, toUtc } from "../../base/time.ts";
import { keyword } from "../../events/formats/blocks.ts";
import { noteCheckout } from "../decoder.ts";
import { isRepeat } from "../repeats.ts";
import type { Emit } from "../source.ts";
import * as conversation from "./conversation.ts";
import { askPermission, closePermission } from "./dialogs.ts";
import { isRewind, ownerOf } from "./records.ts";
import type { CopilotRecord, State } from "./state.ts";
import { countRequest, countShutdown, startRun, tallySubagent } from "./usage.ts";

const SUBAGENT_WORK = /^(user\.message|assistant\.message|session\.usage_record|tool\.execution_)/;
const TRUSTED_FOLDER = /^Folder (.+) has been added to trusted folders/;

export function decode(fields: Fields, state: State, emit: Emit): void {
  const type = keyword(fields.type);
  const data = asFields(fields.data);
  const time = toUtc(fields.timestamp);
  const record = { data, id: asText(fields.id), time, state, emit };
  if (record.id && isRepeat(state.seen, `${record.id} ${time}`, [])) return;
  if (state.began === undefined) decodeStart(record);
  else if (time) noteCopying(record);
  if (type === "session.context_changed") noteCheckout(state, asText(data.branch), emit);
  else noteCheckout(state, asFields(data.context).branch, emit);

  const owner = ownerOf(fields);
  if (owner === state.agent) decodeOwn(type, record);
  else if (!state.agent) noteSubagent(type, owner, record);
  else if (!owner && (type === "session.shutdown" || type === "session.resume")) {
    // A subagent's turn ends with its parent's process.
    conversation.interrupt(record);
  }
  if (state.agent || state.node === record.id) return;

  // A rewind can go back to a record of any type, so each record gets a link. The records that the
  // rewind deleted are here only if an archive kept them.
  if (isRewind(fields)) {
    emit({ type: "link", time, id: record.id, parent: asText(fields.parentId) });
    emit({ type: "fork", time, node: record.id });
    conversation.endTurn(record, "rewound");
  } else emit({ type: "link", time: "", id: record.id });
}

function decodeStart({ data, time, state, emit }: CopilotRecord): void {
  state.began = toUtc(data.startTime);
  state.cwd = asText(asFields(data.context).cwd) || state.cwd;
  if (state.agent) emit({ type: "details", time: "", cwd: state.cwd, parent: state.session });
  else emit({ type: "details", time, cwd: state.cwd });
}

/** A fork begins with all its parent's records, at their old times. */
function noteCopying(record: CopilotRecord): void {
  const { time, state, emit } = record;
  if (state.agent) return;
  const copied = compareTimes(time, state.began!) < 0;
  if (state.copied && !copied) {
    conversation.interrupt(record);
    emit({ type: "inherited", time: state.began! });
  }
  state.copied = copied;
}

function noteSubagent(type: string, id: string, record: CopilotRecord): void {
  const { state, emit } = record;
  tallySubagent(type, record);
  // The subagents in a fork's copied records are its parent's.
  if (state.copied || !SUBAGENT_WORK.test(type) || state.subagents.includes(id)) return;
  state.subagents.push(id);
  emit({ type: "child", time: record.time, source: "copilot", id });
}

function decodeOwn(type: string, record: CopilotRecord): void {
  const { data, time, state, emit } = record;
  switch (type) {
    case "session.start":
      return setModel(record, data.selectedModel);
    case "session.resume":
      startRun(state.ledger);
      conversation.interrupt(record);
      return setModel(record, data.selectedModel);
    case "session.model_change":
      return setModel(record, data.newModel);
    case "session.info":
      // The earliest versions name their directory nowhere else.
      if (state.cwd || data.infoType !== "folder_trust") return;
      state.cwd = TRUSTED_FOLDER.exec(asText(data.message))?.[1];
      return emit({ type: "details", time, cwd: state.cwd });
    case "session.shutdown":
      if (!state.model) setModel(record, data.currentModel);
      countShutdown(record);
      return conversation.interrupt(record);
    case "session.usage_record":
      return countRequest(record);
    case "session.error":
      return conversation.addSessionError(record);
    case "session.compaction_start":
      state.firstKept = "";
      return;
    case "session.compaction_complete":
      return conversation.addCompaction(record);
    case "session.task_complete":
      if (data.success !== false) conversation.endTurn(record, asText(data.summary));
      return;
    case "abort":
      return conversation.endTurn(record, "interrupted");
    case "user.message":
      return conversation.addPrompt(record);
    case "system.notification":
      return conversation.addNotice(record, asText(data.content));
    case "assistant.turn_start":
      return conversation.startRequest(record);
    case "assistant.reasoning":
      return conversation.addReasoning(record);
    case "assistant.message":
      return conversation.addReply(record);
    case "tool.user_requested":
      return conversation.addUserCommand(record);
    case "tool.execution_start":
      return conversation.addUnannouncedCall(record);
    case "tool.execution_complete":
      // Where replies do not name their model, results may.
      setModel(record, data.model);
      return conversation.addResult(record);
    case "permission.requested":
      return askPermission(record);
    case "permission.completed":
      return closePermission(record);
    case "subagent.started":
      state.title = asText(data.agentDisplayName);
      state.model = asText(data.model);
      return emit({ type: "details", time, model: state.model });
    case "subagent.completed":
      return conversation.endTurn(record);
    case "subagent.failed":
      return conversation.addError(record, asText(data.error));
  }
}

function setModel({ data, time, state, emit }: CopilotRecord, name: unknown): void {
  // With `auto`, each reply says which model was picked.
  const model = name === "auto" ? "" : asText(name);
  const effort = asText(data.reasoningEffort) || undefined;
  if (effort) emit({ type: "details", time, effort });
  if (!model || model === state.model) return;
  // Opening a session can select another model, but the session's is the one that last replied.
  if (!state.replied || !state.model) emit({ type: "details", time, model });
  state.model = model;
}
