/** Tells the session's records from its subagents', and hands each to the code for its type. */
import { asFields, asText, type Fields } from "../../base/json.ts";
import { compareTimes, toUtc } from "../../base/time.ts";
import { keyword } from "../../events/formats/blocks.ts";
import type { Emit } from "../source.ts";
import * as conversation from "./conversation.ts";
import { askPermission, closePermission } from "./dialogs.ts";
import type { CopilotLine, State } from "./state.ts";
import { countRequest, countShutdown, startRun, tallySubagent } from "./usage.ts";

const SUBAGENT_LIFECYCLE = /^subagent\.(started|completed|failed)$/;
const SUBAGENT_WORK = /^(user\.message|assistant\.message|session\.usage_record|tool\.execution_)/;
const TRUSTED_FOLDER = /^Folder (.+) has been added to trusted folders/;

export function decode(record: Fields, state: State, emit: Emit): void {
  const type = keyword(record.type);
  const data = asFields(record.data);
  const time = toUtc(record.timestamp);
  const line = { data, id: asText(record.id), time, state, emit };
  if (state.began === undefined) decodeStart(line);
  else if (time) noteCopying(line);

  const owner = ownerOf(record);
  if (owner === state.agent) decodeOwn(type, line);
  else if (!state.agent) noteSubagent(type, owner, line);
  else if (!owner && (type === "session.shutdown" || type === "session.resume")) {
    // A subagent's turn ends with its parent's process.
    conversation.interrupt(line);
  }
  if (state.agent || state.node === line.id) return;

  // A rewind can go back to a line of any type, so each line gets a link. The lines that the
  // rewind deleted are here only if an archive kept them.
  if (isRewind(record)) {
    emit({ type: "link", time, id: line.id, parent: asText(record.parentId) });
    emit({ type: "fork", time, node: line.id });
    conversation.endTurn(line, "rewound");
  } else emit({ type: "link", time: "", id: line.id });
}

export function isRewind({ type, data }: Fields): boolean {
  return type === "session.info" && asFields(data).infoType === "rewind";
}

/** The subagent that wrote a record, or "". Older versions name it by the call that began it. */
export function ownerOf(record: Fields): string {
  const data = asFields(record.data);
  const call = SUBAGENT_LIFECYCLE.test(keyword(record.type))
    ? data.toolCallId
    : data.parentToolCallId;
  return asText(record.agentId) || asText(call);
}

function decodeStart({ data, time, state, emit }: CopilotLine): void {
  state.began = toUtc(data.startTime);
  state.cwd = asText(asFields(data.context).cwd) || state.cwd;
  if (state.agent) emit({ type: "details", time: "", cwd: state.cwd, parent: state.session });
  else emit({ type: "details", time, cwd: state.cwd });
}

/** A fork begins with all its parent's lines, at their old times. */
function noteCopying(line: CopilotLine): void {
  const { time, state, emit } = line;
  if (state.agent) return;
  const copied = compareTimes(time, state.began!) < 0;
  if (state.copied && !copied) {
    conversation.interrupt(line);
    emit({ type: "inherited", time: state.began! });
  }
  state.copied = copied;
}

function noteSubagent(type: string, id: string, line: CopilotLine): void {
  const { state, emit } = line;
  tallySubagent(type, line);
  // The subagents in a fork's copied lines are its parent's.
  if (state.copied || !SUBAGENT_WORK.test(type) || state.subagents.includes(id)) return;
  state.subagents.push(id);
  emit({ type: "child", time: line.time, source: "copilot", id });
}

function decodeOwn(type: string, line: CopilotLine): void {
  const { data, time, state, emit } = line;
  switch (type) {
    case "session.start":
      return setModel(line, data.selectedModel);
    case "session.resume":
      startRun(state.ledger);
      conversation.interrupt(line);
      return setModel(line, data.selectedModel);
    case "session.model_change":
      return setModel(line, data.newModel);
    case "session.info":
      // The earliest versions name their directory nowhere else.
      if (state.cwd || data.infoType !== "folder_trust") return;
      state.cwd = TRUSTED_FOLDER.exec(asText(data.message))?.[1];
      return emit({ type: "details", time, cwd: state.cwd });
    case "session.shutdown":
      if (!state.model) setModel(line, data.currentModel);
      countShutdown(line);
      return conversation.interrupt(line);
    case "session.usage_record":
      return countRequest(line);
    case "session.error":
      return conversation.addError(line, asText(data.message));
    case "session.compaction_start":
      state.firstKept = "";
      return;
    case "session.compaction_complete":
      return conversation.addCompaction(line);
    case "session.task_complete":
      if (data.success !== false) conversation.endTurn(line, asText(data.summary));
      return;
    case "abort":
      return conversation.endTurn(line, "interrupted");
    case "user.message":
      return conversation.addPrompt(line);
    case "system.notification":
      return conversation.addNotice(line, asText(data.content));
    case "assistant.turn_start":
      return conversation.startRequest(line);
    case "assistant.reasoning":
      return conversation.addReasoning(line);
    case "assistant.message":
      return conversation.addReply(line);
    case "tool.user_requested":
      return conversation.addUserCommand(line);
    case "tool.execution_start":
      return conversation.addUnannouncedCall(line);
    case "tool.execution_complete":
      // Where replies do not name their model, results may.
      setModel(line, data.model);
      return conversation.addResult(line);
    case "permission.requested":
      return askPermission(line);
    case "permission.completed":
      return closePermission(line);
    case "subagent.started":
      state.title = asText(data.agentDisplayName);
      state.model = asText(data.model);
      return emit({ type: "details", time, model: state.model });
    case "subagent.completed":
      return conversation.endTurn(line);
    case "subagent.failed":
      return conversation.addError(line, asText(data.error));
  }
}

function setModel({ data, time, state, emit }: CopilotLine, name: unknown): void {
  // With `auto`, each reply says which model was picked.
  const model = name === "auto" ? "" : asText(name);
  const effort = asText(data.reasoningEffort) || undefined;
  if (effort) emit({ type: "details", time, effort });
  if (!model || model === state.model) return;
  // Opening a session can select another model, but the session's is the one that last replied.
  if (!state.replied || !state.model) emit({ type: "details", time, model });
  state.model = model;
}
