/**
 * Turns a Gemini CLI log into events. Its `$set`, `$patch` and `$rewindTo` records only show where
 * a compaction or a rewind happened. Applying them, as the client does, would lose history and
 * spent tokens.
 */
import { asCount, asFields, asList, asText, type Fields } from "../../base/json.ts";
import { compareTimes, later, toUtc } from "../../base/time.ts";
import { readableText, spokenText, usageOfPrompt } from "../../events/content.ts";
import type { Block, EventOf } from "../../events/types.ts";
import type { RecordContext } from "../decoder.ts";
import { type Dialog, withdrawDialog } from "../dialogs.ts";
import type { Emit } from "../source.ts";
import { compact, type Compaction, hashPrompt, type History, rewind } from "./history.ts";
import { blocksOf } from "./parts.ts";
import { inputOf } from "./prompts.ts";
import { contentOf, endedCallsOf, type Reply, takeNewCalls, takeNewResults } from "./replies.ts";
import { editMessage, resultId } from "./rewrites.ts";
import { interrupt, noteTools } from "./tools.ts";

export interface State extends History {
  cwd?: string;
  parent?: string;
  /** When the file that is being read began, and the time of its latest message. */
  started?: string;
  latest: string;
  /** The client is writing the session out again, and the messages up to this time are known. */
  repeatsUntil?: string;
  /** The model is working, or is about to. */
  busy?: boolean;
  /** The latest prompt, until it has a reply. */
  unanswered?: string;
  reply?: Reply;
  /** The id of each message so far, with that of the reply whose results it has, or else "". */
  seen: Record<string, string>;
  /** The id of the latest summary, which later records repeat. */
  summaryId?: string;
  compaction?: Compaction;
  dialog: Dialog;
}

type ChatRecord = RecordContext<State> & { fields: Fields };

type MessageFields = Pick<EventOf<"message">, "role" | "content" | "model" | "ends_turn">;

/** How the summary of a compaction begins. */
const SUMMARY = /^\s*(<scratchpad>[^]*|```xml\s*)?<state_snapshot>/;
/** Replies that the client makes up, and that no model gave. */
const FILLER = /^(\[The previous response was interrupted|Binary content received\.)/;
const STOPPED = /^(Request cancelled|User cancelled|\W*Response stopped|Agent execution stopped)/;
// The messages that a compaction keeps are repeated within this time. A later one is new.
const REPEAT_MS = 5000;

export function begin(about: Pick<State, "cwd" | "parent">): State {
  return { ...about, activeNode: null, prompts: [], latest: "", seen: {}, dialog: { plans: 0 } };
}

export function decode(fields: Fields, state: State, emit: Emit): void {
  if (fields.sessionId === undefined) return decodeRecord(fields, state, emit);
  // This is a header, or in older versions the whole document.
  const time = toUtc(fields.startTime);
  state.repeatsUntil = time === state.started ? state.latest : undefined;
  state.started = time;
  emit({ type: "details", time, provider: "google", cwd: state.cwd, parent: state.parent });
  decodeTitle(fields, state, emit);
  for (const message of asList(fields.messages)) decodeRecord(asFields(message), state, emit);
}

function decodeRecord(fields: Fields, state: State, emit: Emit): void {
  if (fields.$rewindTo !== undefined) {
    // The client also takes back a prompt that failed or was cancelled. That is no branch.
    if (fields.$rewindTo !== state.unanswered) rewind(state, fields.$rewindTo, emit);
  } else if (fields.$patch) finishCompaction(state, emit);
  else if (fields.$set) decodeSet(asFields(fields.$set), state, emit);
  else decodeMessage(chatRecordOf(fields, state, emit));
}

function chatRecordOf(fields: Fields, state: State, emit: Emit): ChatRecord {
  return { fields, state, emit, time: toUtc(fields.timestamp), id: asText(fields.id) };
}

/** The `summary` is a title, except in a subagent's log, where it is the result. */
function decodeTitle({ summary }: Fields, state: State, emit: Emit): void {
  const title = asText(summary);
  if (title && !state.parent) emit({ type: "details", time: "", title });
}

/** Some versions log a compaction only as a new list of the messages that the model sees. */
function decodeSet(changes: Fields, state: State, emit: Emit): void {
  decodeTitle(changes, state, emit);
  if (!Array.isArray(changes.messages)) return;
  finishCompaction(state, emit);
  for (const message of changes.messages) {
    const record = chatRecordOf(asFields(message), state, emit);
    if (state.compaction) noteKept(record, state.compaction);
    else if (record.id !== state.summaryId) startCompaction(record);
  }
  finishCompaction(state, emit);
}

/** Starts a compaction if this record is a summary, and says whether it is. */
function startCompaction({ fields, state, time, id }: ChatRecord): boolean {
  const summary = fields.type === "user" ? spokenText(blocksOf(fields.content)) : "";
  if (!SUMMARY.test(summary)) return false;
  state.summaryId = id;
  state.compaction = { id, time, summary, kept: [] };
  return true;
}

function noteKept({ fields, id }: ChatRecord, { kept }: Compaction): void {
  const input = fields.type === "user" ? inputOf(blocksOf(fields.content)) : undefined;
  if (input) kept.push({ id, hash: hashPrompt(input.content) });
}

function finishCompaction(state: State, emit: Emit): void {
  if (!state.compaction) return;
  compact(state, state.compaction, emit);
  state.compaction = undefined;
}

function decodeMessage(record: ChatRecord): void {
  const { fields, state, emit, time, id } = record;
  const isKnown = state.repeatsUntil && time && compareTimes(time, state.repeatsUntil) <= 0;
  if (isKnown && id !== state.reply?.id) return;
  state.latest = later(state.latest, time);

  const { compaction } = state;
  const isKept = compaction && !fields.model &&
    Date.parse(time) - Date.parse(compaction.time) < REPEAT_MS;
  const isOld = id !== "" && id !== state.reply?.id && Object.hasOwn(state.seen, id);
  if (!isOld) state.seen[id] = "";
  if (isKept) return noteKept(record, compaction);
  if (isOld) return decodeRewrite(record);
  finishCompaction(state, emit);
  if (startCompaction(record)) return;
  if (fields.type === "gemini") decodeReply(record);
  else if (fields.type === "user") decodeUser(record);
  else if (fields.type === "error") decodeError(record);
  else if (STOPPED.test(asText(fields.content))) interrupt(record);
  else emit({ type: "link", time, id });
}

function decodeRewrite(record: ChatRecord): void {
  const { fields, state, emit, id } = record;
  editMessage(fields, id, state.seen[id] || id, emit);
  // The counts may be new, and must not go to the latest reply.
  if (fields.tokens) emit({ ...usageOf(record), side_request: true });
}

function decodeUser(record: ChatRecord): void {
  const { fields, state, id } = record;
  const sent = blocksOf(fields.content);
  if (state.reply) addResults(record, takeNewResults(state.reply, sent));
  const asSent = inputOf(sent);
  const input = inputOf(sent, spokenText(blocksOf(fields.displayContent)));
  // Files beside a result came from the tool.
  const isResult = sent.some(({ type }) => type === "tool_result");
  if (isResult && state.reply) state.seen[id] = state.reply.id;
  if (!input || (isResult && !spokenText(input.content))) return;
  if (input.role === "user") {
    withdrawDialog(record);
    const hash = hashPrompt((asSent ?? input).content);
    state.prompts.push({ id, parent: state.activeNode, hash });
    state.unanswered = id;
    state.busy = true;
  }
  addMessage(record, input);
}

/** A reply comes again, whole, each time that it gains calls, results or counts. */
function decodeReply(record: ChatRecord): void {
  const { fields, state, emit, time, id } = record;
  const model = asText(fields.model) || undefined;
  const isNew = id !== state.reply?.id;
  const blocks = isNew ? contentOf(fields) : [];
  if (!model && blocks.some((block) => FILLER.test(readableText(block)))) return;

  if (isNew) state.reply = { id, calls: [], answered: [] };
  const reply = state.reply!;
  const calls = takeNewCalls(reply, fields);
  if (isNew || calls.length > 0) {
    // A reply that says nothing has calls, which some versions log only when they end.
    const ends_turn = calls.length === 0 && spokenText(blocks) !== "";
    const content = [...blocks, ...calls];
    const message: MessageFields = { role: "assistant", content, model, ends_turn };
    if (isNew) addMessage(record, message);
    else emit({ type: "message", time, id: `${id}-calls`, ...message, continues: true });
    state.unanswered = undefined;
    state.busy = !ends_turn;
    noteTools(record, calls);
  }
  if (fields.tokens) emit(usageOf(record));
  // Calls that end after a notice get a record of their own, which was no request.
  if (fields.tokens ? reply.lacksTokens : model && blocks.length > 0) {
    reply.lacksTokens = !fields.tokens;
    emit({ type: "tokens_missing", time, replies: reply.lacksTokens ? 1 : -1 });
  }
  decodeEndedCalls(record, reply);
}

function decodeEndedCalls(record: ChatRecord, reply: Reply): void {
  const ended = endedCallsOf(record.fields);
  const results = takeNewResults(reply, ended.map(({ result }) => result));
  if (results.length === 0) return;
  const fresh = ended.filter(({ result }) => results.includes(result));
  const time = fresh.map((call) => call.time).reduce(later, record.time);
  addResults({ ...record, time }, results);
  if (fresh.some(({ status }) => status === "cancelled")) interrupt({ ...record, time });
  else if (fresh.some(({ name, status }) => name === "complete_task" && status === "success")) {
    record.state.busy = false;
    record.emit({ type: "activity", time, phase: "open" });
  }
}

function usageOf({ fields, time, id }: ChatRecord): EventOf<"usage"> {
  const tokens = asFields(fields.tokens);
  const output = asCount(tokens.output) + asCount(tokens.thoughts);
  const usage = usageOfPrompt(tokens.input, output, tokens.cached);
  usage.input += asCount(tokens.tool);
  return { type: "usage", time, reply: `${id} ${time}`, model: asText(fields.model), usage };
}

/** The client also logs its own troubles, such as a failed update, and those fail no turn. */
function decodeError(record: ChatRecord): void {
  const content = blocksOf(record.fields.content);
  const message = spokenText(content);
  if (record.state.busy || message.startsWith("[API Error")) {
    addMessage(record, { role: "error", content });
  } else record.emit({ type: "error", time: record.time, message });
}

function addResults(record: ChatRecord, content: Block[]): void {
  // Each is a message of its own, since each can be masked later.
  for (const result of content.filter((block) => block.type === "tool_result")) {
    const id = resultId(record.state.reply!.id, result.tool_use_id);
    addMessage({ ...record, id }, { role: "tool_result", content: [result] });
  }
  noteTools(record, content);
}

function addMessage({ state, emit, time, id }: ChatRecord, message: MessageFields): void {
  state.activeNode = id;
  emit({ type: "message", time, id, ...message });
}
