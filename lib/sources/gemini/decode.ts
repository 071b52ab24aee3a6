/**
 * Turns a Gemini CLI log into events. Its `$set`, `$patch` and `$rewindTo` lines only show where a
 * compaction or a rewind happened. Applying them, as the client does, would lose history and spent
 * tokens.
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
  /** The id of the latest summary, which later lines repeat. */
  summaryId?: string;
  compaction?: Compaction;
  dialog: Dialog;
}

type ChatRecord = RecordContext<State> & { record: Fields };

type MessageFields = Pick<EventOf<"message">, "role" | "content" | "model" | "ends_turn">;

/** How the summary of a compaction begins. */
const SUMMARY = /^\s*(<scratchpad>[^]*|```xml\s*)?<state_snapshot>/;
/** Replies that the client makes up, and that no model gave. */
const FILLER = /^(\[The previous response was interrupted|Binary content received\.)/;
const STOPPED = /^(Request cancelled|User cancelled|\W*Response stopped|Agent execution stopped)/;
// The messages that a compaction keeps are repeated within this time. A later one is new.
const REPEAT_MS = 5000;

export function begin(about: Pick<State, "cwd" | "parent">): State {
  return { ...about, activeNode: null, prompts: [], latest: "", dialog: { plans: 0 } };
}

export function decode(record: Fields, state: State, emit: Emit): void {
  if (record.sessionId === undefined) return decodeLine(record, state, emit);
  // This is a header, or in older versions the whole document.
  const time = toUtc(record.startTime);
  state.repeatsUntil = time === state.started ? state.latest : undefined;
  state.started = time;
  emit({ type: "details", time, provider: "google", cwd: state.cwd, parent: state.parent });
  decodeTitle(record, state, emit);
  for (const message of asList(record.messages)) decodeLine(asFields(message), state, emit);
}

function decodeLine(record: Fields, state: State, emit: Emit): void {
  if (record.$rewindTo !== undefined) {
    // The client also takes back a prompt that failed or was cancelled. That is no branch.
    if (record.$rewindTo !== state.unanswered) rewind(state, record.$rewindTo, emit);
  } else if (record.$patch) finishCompaction(state, emit);
  else if (record.$set) decodeSet(asFields(record.$set), state, emit);
  else decodeMessage(chatRecordOf(record, state, emit));
}

function chatRecordOf(record: Fields, state: State, emit: Emit): ChatRecord {
  return { record, state, emit, time: toUtc(record.timestamp), id: asText(record.id) };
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
    const logged = chatRecordOf(asFields(message), state, emit);
    if (state.compaction) noteKept(logged, state.compaction);
    else if (logged.id !== state.summaryId) startCompaction(logged);
  }
  finishCompaction(state, emit);
}

/** Starts a compaction if this record is a summary, and says whether it is. */
function startCompaction({ record, state, time, id }: ChatRecord): boolean {
  const summary = record.type === "user" ? spokenText(blocksOf(record.content)) : "";
  if (!SUMMARY.test(summary)) return false;
  state.summaryId = id;
  state.compaction = { id, time, summary, kept: [] };
  return true;
}

function noteKept({ record, id }: ChatRecord, { kept }: Compaction): void {
  const input = record.type === "user" ? inputOf(blocksOf(record.content)) : undefined;
  if (input) kept.push({ id, hash: hashPrompt(input.content) });
}

function finishCompaction(state: State, emit: Emit): void {
  if (!state.compaction) return;
  compact(state, state.compaction, emit);
  state.compaction = undefined;
}

function decodeMessage(logged: ChatRecord): void {
  const { record, state, emit, time, id } = logged;
  const isKnown = state.repeatsUntil && time && compareTimes(time, state.repeatsUntil) <= 0;
  if (isKnown && id !== state.reply?.id) return;
  state.latest = later(state.latest, time);

  const { compaction } = state;
  const isKept = compaction && !record.model &&
    Date.parse(time) - Date.parse(compaction.time) < REPEAT_MS;
  if (isKept) return noteKept(logged, compaction);
  finishCompaction(state, emit);
  if (startCompaction(logged)) return;
  if (record.type === "gemini") decodeReply(logged);
  else if (record.type === "user") decodeUser(logged);
  else if (record.type === "error") decodeError(logged);
  else if (STOPPED.test(asText(record.content))) interrupt(logged);
  else emit({ type: "link", time, id });
}

function decodeUser(logged: ChatRecord): void {
  const { record, state, id } = logged;
  const sent = blocksOf(record.content);
  if (state.reply) addResults(logged, takeNewResults(state.reply, sent));
  const asSent = inputOf(sent);
  const input = inputOf(sent, spokenText(blocksOf(record.displayContent)));
  // Files beside a result came from the tool.
  const isResult = sent.some(({ type }) => type === "tool_result");
  if (!input || (isResult && !spokenText(input.content))) return;
  if (input.role === "user") {
    withdrawDialog(logged);
    const hash = hashPrompt((asSent ?? input).content);
    state.prompts.push({ id, parent: state.activeNode, hash });
    state.unanswered = id;
    state.busy = true;
  }
  addMessage(logged, input);
}

/** A reply comes again, whole, each time that it gains calls, results or counts. */
function decodeReply(logged: ChatRecord): void {
  const { record, state, emit, time, id } = logged;
  const model = asText(record.model) || undefined;
  const isNew = id !== state.reply?.id;
  const blocks = isNew ? contentOf(record) : [];
  if (!model && blocks.some((block) => FILLER.test(readableText(block)))) return;

  if (isNew) state.reply = { id, calls: [], answered: [] };
  const reply = state.reply!;
  const calls = takeNewCalls(reply, record);
  if (isNew || calls.length > 0) {
    // A reply that says nothing has calls, which some versions log only when they end.
    const ends_turn = calls.length === 0 && spokenText(blocks) !== "";
    const content = [...blocks, ...calls];
    const message: MessageFields = { role: "assistant", content, model, ends_turn };
    if (isNew) addMessage(logged, message);
    else emit({ type: "message", time, id: `${id}-calls`, ...message, continues: true });
    state.unanswered = undefined;
    state.busy = !ends_turn;
    noteTools(logged, calls);
  }
  if (record.tokens) emit(usageOf(logged));
  decodeEndedCalls(logged, reply);
}

function decodeEndedCalls(logged: ChatRecord, reply: Reply): void {
  const ended = endedCallsOf(logged.record);
  const results = takeNewResults(reply, ended.map(({ result }) => result));
  if (results.length === 0) return;
  const fresh = ended.filter(({ result }) => results.includes(result));
  const time = fresh.map((call) => call.time).reduce(later, logged.time);
  addResults({ ...logged, time }, results);
  if (fresh.some(({ status }) => status === "cancelled")) interrupt({ ...logged, time });
  else if (fresh.some(({ name, status }) => name === "complete_task" && status === "success")) {
    logged.state.busy = false;
    logged.emit({ type: "activity", time, phase: "open" });
  }
}

function usageOf({ record, time, id }: ChatRecord): EventOf<"usage"> {
  const tokens = asFields(record.tokens);
  const output = asCount(tokens.output) + asCount(tokens.thoughts);
  const usage = usageOfPrompt({ prompt: tokens.input, output, cacheRead: tokens.cached });
  usage.input += asCount(tokens.tool);
  return { type: "usage", time, reply: `${id} ${time}`, model: asText(record.model), usage };
}

/** The client also logs its own troubles, such as a failed update, and those fail no turn. */
function decodeError(logged: ChatRecord): void {
  const content = blocksOf(logged.record.content);
  const message = spokenText(content);
  if (logged.state.busy || message.startsWith("[API Error")) {
    addMessage(logged, { role: "error", content });
  } else logged.emit({ type: "error", time: logged.time, message });
}

function addResults(logged: ChatRecord, content: Block[]): void {
  if (content.length === 0) return;
  const reply = logged.state.reply!;
  const id = `${reply.id}-result-${reply.answered.length}`;
  addMessage({ ...logged, id }, { role: "tool_result", content });
  noteTools(logged, content);
}

function addMessage({ state, emit, time, id }: ChatRecord, message: MessageFields): void {
  state.activeNode = id;
  emit({ type: "message", time, id, ...message });
}
