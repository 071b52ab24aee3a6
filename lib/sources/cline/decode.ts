/**
 * Turns a session's documents into events. The messages come last, and the others frame them. Only
 * the latest summary is shown.
 */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { compareTimes, toUtc } from "../../base/time.ts";
import { spokenText, type ToolResult, type ToolUse } from "../../events/content.ts";
import type { Role } from "../../events/types.ts";
import { noteCheckout, type RecordContext } from "../decoder.ts";
import { answer, ask, type Dialog, withdrawDialog } from "../dialogs.ts";
import type { Emit } from "../source.ts";
import { blocksOf, typedIn } from "./blocks.ts";
import { type Compaction, compactionIn, isCompaction } from "./compaction.ts";
import { lacksTokens, usageOf } from "./usage.ts";

export interface State {
  id: string;
  parent?: string;
  cwd?: string;
  status?: string;
  title?: string;
  compaction?: Compaction;
}

/** What is known partway through the messages. */
interface Reading {
  dialog: Dialog;
  firstPrompt?: string;
  /** The agent has more to do. */
  busy?: boolean;
  /** The call with which it hands in its work, in a run that no person attends. */
  submission?: string;
}

type Context = RecordContext<Reading>;

/** Prompts that the client makes up, and does not mark. */
const CONTINUATION = /^(\[TASK RESUMPTION\]|The user approved switching to act mode\. Continue )/;

export function decode(document: Fields, state: State, emit: Emit): string | void {
  if (document.session_id !== undefined) return decodeManifest(document, state, emit);
  if (!Array.isArray(document.messages)) return 'it has no list of "messages"';
  if (isCompaction(document)) state.compaction = compactionIn(document);
  else return decodeMessages(document, state, emit);
}

function decodeManifest(manifest: Fields, state: State, emit: Emit): void {
  state.status = asText(manifest.status);
  state.title = typedIn(asText(asFields(manifest.metadata).title));
  emit({
    type: "details",
    time: toUtc(manifest.started_at),
    provider: asText(manifest.provider),
    model: asText(manifest.model),
    cwd: asText(manifest.cwd),
  });
  noteCheckout({}, asFields(asFields(manifest.metadata).git).branch, emit);
}

function decodeMessages(document: Fields, state: State, emit: Emit): string | void {
  const { parent, cwd, compaction, title } = state;
  const messages = asList(document.messages).map(asFields);
  if (parent) emit({ type: "details", time: toUtc(messages[0]?.ts), parent, cwd });
  // `/fork` and `/undo` begin a new session with copies of messages, which are older than its id.
  const began = toUtc(Number(/^(?:session_)?(\d{13})_/.exec(state.id)?.[1]));
  const reading: Reading = { dialog: { plans: 0 } };
  let problem: string | undefined;
  for (const message of messages) {
    const [id, time] = [asText(message.id), toUtc(message.ts)];
    if (!id || (message.role !== "user" && message.role !== "assistant")) {
      problem = 'a message lacks an "id" or a "role"';
      continue;
    }
    const context = { id, time, state: reading, emit };
    const copied = time !== "" && compareTimes(time, began) < 0;
    if (message.$after !== undefined) {
      emit({ type: "fork", time, node: asText(message.$after) || null });
    }
    if (message.role === "user") decodeUser(message, context);
    else decodeReply(message, context, copied);
    if (id === compaction?.after) {
      const { time, summary, before } = compaction;
      emit({ type: "compaction", time, id: `summary-${id}`, summary, before });
    }
    if (copied) emit({ type: "inherited", time: began });
  }
  // Until a person changes it, the title is just the start of a prompt.
  if (title && !reading.firstPrompt?.startsWith(title)) emit({ type: "details", time: "", title });
  decodeStatus(state.status, { id: "", time: toUtc(document.updated_at), state: reading, emit });
  return problem;
}

/** The messages do not show a cancel, nor a prompt before its first reply. */
function decodeStatus(status: string | undefined, context: Context): void {
  const { time, state, emit } = context;
  if (!status) return;
  if (status === "running" || status === "pending") {
    return emit({ type: "activity", time, phase: "running" });
  }
  withdrawDialog(context);
  if (state.busy) emit({ type: "activity", time, phase: status === "failed" ? "failed" : "open" });
}

function decodeUser(message: Fields, context: Context): void {
  const { id, time, state, emit } = context;
  const blocks = blocksOf(message.content);
  const results = blocks.filter((block) => block.type === "tool_result");
  if (results.length > 0) {
    emit({ type: "message", time, id, role: "tool_result", content: results });
    for (const result of results) noteResult(result, context);
    if (results.length === blocks.length) return;
  }

  const content = blocks.filter((block) => block.type !== "tool_result")
    .map((block) => block.type === "text" ? { ...block, text: typedIn(block.text) } : block);
  const text = spokenText(content);
  const { userRunSpan, displayRole, kind } = asFields(message.metadata);
  const isClients = results.length > 0 || userRunSpan === 0 || displayRole === "system" ||
    kind !== undefined || CONTINUATION.test(text);
  const role: Role = isClients ? "system" : "user";
  if (role === "user") {
    withdrawDialog(context);
    state.firstPrompt ??= text;
    state.busy = true;
  }
  emit({ type: "message", time, id: results.length > 0 ? `text-${id}` : id, role, content });
}

function decodeReply(message: Fields, context: Context, copied: boolean): void {
  const { id, time, state, emit } = context;
  const content = blocksOf(message.content);
  const { displayRole, displayOnly } = asFields(message.metadata);
  if (displayRole === "error") {
    withdrawDialog(context);
    state.busy = false;
    return emit({ type: "message", time, id, role: "error", content });
  }
  if (displayOnly) return emit({ type: "message", time, id, role: "system", content });

  const model = asText(asFields(message.modelInfo).id) || undefined;
  emit({ type: "message", time, id, role: "assistant", content, model });
  const calls = content.filter((block) => block.type === "tool_use");
  state.busy = calls.length > 0;
  for (const call of calls) noteCall(call, context);
  if (!copied && lacksTokens(message, content)) emit({ type: "tokens_missing", time, replies: 1 });
  if (message.metrics !== undefined) emit({ ...usageOf(message, time), copied });
}

function noteCall({ id, name, input }: ToolUse, context: Context): void {
  const { time, state, emit } = context;
  const { question, files } = asFields(input);
  if (name === "submit_and_exit") state.submission = id;
  else if (name === "ask_question") {
    withdrawDialog(context);
    ask(context, id, asText(question));
  } else if (name === "read_files") {
    const paths = asList(files).map((file) => asText(asFields(file).path ?? file));
    for (const path of paths.filter(Boolean)) emit({ type: "file_read", time, path });
  }
}

function noteResult({ tool_use_id, content, is_error }: ToolResult, context: Context): void {
  const { time, state, emit } = context;
  if (tool_use_id === state.dialog.open?.call) {
    if (is_error) withdrawDialog(context);
    else answer(context, spokenText(content));
  } else if (tool_use_id === state.submission && !is_error) {
    state.busy = false;
    emit({ type: "activity", time, phase: "open", kind: "turn", text: spokenText(content) });
  }
}
