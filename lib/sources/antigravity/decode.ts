/**
 * Turns Antigravity's steps into events. Steps are numbered, and calls have no ids: the results of
 * a reply's calls are the steps that follow it, in the order of the calls.
 */
import { attempt } from "../../base/errors.ts";
import { asCount, asFields, asList, asText, type Fields, parseJson } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import { textBlocks, type ToolUse } from "../../events/content.ts";
import { thinking, toolResult, toolUse } from "../../events/formats/blocks.ts";
import type { Block, Role } from "../../events/types.ts";
import type { RecordContext } from "../decoder.ts";
import { answer, ask, type Dialog, questionsIn, withdrawDialog } from "../dialogs.ts";
import type { Emit } from "../source.ts";
import type { Ledger, Request } from "./database.ts";
import { BOOKKEEPING, stepId } from "./names.ts";
import { modelChosenIn, partsOfPrompt } from "./prompts.ts";

/** One of the files that are read. */
export interface Part {
  /** Its texts are whole, and its arguments are values and not strings of JSON. */
  isFull: boolean;
  /** The step with which the next file takes over, and whether that has been reached. */
  until?: string;
  isOver?: boolean;
}

export interface State {
  parts: Part[];
  /** The ids of the steps so far, since the client may write its history again. */
  seen: Record<string, 1>;
  hasBegun?: boolean;
  cwd?: string;
  model?: string;
  /** The requests that have not been emitted, by their step. */
  requests: Record<string, Request[]>;
  /** The latest node. */
  last: string | null;
  /** The prompts on the path: the index of each, and the node before it. */
  prompts: { index: number; parent: string | null }[];
  /** The ids of the calls that have no result, by the index that the result will have. */
  calls: Record<number, string>;
  /** Results that were written before their reply. */
  early: Fields[];
  dialog: Dialog;
}

type Step = RecordContext<State> & { fields: Fields; index: number; text: string };

const TIMES_OF_RESULT = /^Created At: .*\n?(?:Completed At: .*\n?)?/;

export function begin({ cwd, requests }: Ledger, parts: Part[]): State {
  const state: State = {
    parts,
    seen: {},
    cwd,
    requests: {},
    last: null,
    prompts: [],
    calls: {},
    early: [],
    dialog: { plans: 0 },
  };
  for (const request of requests) (state.requests[`#${request.step}`] ??= []).push(request);
  return state;
}

export function idOf(fields: Fields): string {
  return stepId(asCount(fields.step_index), toUtc(fields.created_at));
}

function stepOf(fields: Fields, state: State, emit: Emit): Step {
  const [index, time] = [asCount(fields.step_index), toUtc(fields.created_at)];
  const text = asText(fields.content).replace(TIMES_OF_RESULT, "") || asText(fields.error);
  return { fields, index, time, id: stepId(index, time), text, state, emit };
}

export function decode(fields: Fields, state: State, emit: Emit, file: number): string | void {
  const type = asText(fields.type);
  if (!type || fields.source === undefined) return;
  if (typeof fields.step_index !== "number") return 'the step lacks a "step_index"';
  const step = stepOf(fields, state, emit);
  const part = state.parts[file];
  part.isOver ||= step.id === part.until;
  if (part.isOver || BOOKKEEPING.includes(type) || state.seen[step.id]) return;
  state.seen[step.id] = 1;
  if (!state.hasBegun) emit({ type: "details", time: step.time, cwd: state.cwd });
  state.hasBegun = true;

  if (type === "USER_INPUT") decodePrompt(step);
  else if (type === "PLANNER_RESPONSE") decodeReply(step, part);
  else if (type === "CHECKPOINT") decodeCheckpoint(step);
  else if (fields.source !== "MODEL" && type !== "ERROR_MESSAGE") addNote(step);
  else if (step.index in state.calls) decodeResult(step);
  else if (type === "ERROR_MESSAGE") addMessage(step, "error", textBlocks(step.text));
  else state.early.push(fields);
  emitRequests(step, false);
}

/** Emits what still waits for a later step, and says whether there was any. */
export function finish(state: State, emit: Emit): boolean {
  const steps = Object.keys(state.requests);
  const isWaiting = steps.length > 0 || state.early.length > 0;
  emitEarlyResults(state, emit);
  for (const key of steps) emitRequests({ id: key.slice(1), time: "", state, emit }, false);
  return isWaiting;
}

function decodePrompt(step: Step): void {
  const { index, time, state, emit } = step;
  emitEarlyResults(state, emit);
  withdrawDialog(step);
  state.calls = {};
  // A rewind leaves no mark but a prompt that takes the place of an earlier one.
  const replaced = state.prompts.findIndex((earlier) => earlier.index >= index);
  if (replaced >= 0) {
    state.last = state.prompts.splice(replaced)[0].parent;
    emit({ type: "fork", time, node: state.last });
  }
  state.prompts.push({ index, parent: state.last });

  const { before, typed, after } = partsOfPrompt(step.text);
  const chosen = modelChosenIn(after);
  if (chosen) emit({ type: "details", time, ...chosen });
  state.model = chosen?.model ?? state.model;
  if (before && typed) addNote({ ...step, id: `${step.id}-review`, text: before });
  addMessage(step, "user", textBlocks(typed || before));
}

function decodeReply(step: Step, { isFull }: Part): void {
  const { fields, index, id, time, state, emit } = step;
  const calls = asList(fields.tool_calls).map(asFields).map(({ name, args }, at) => {
    const call = `call-${id}-${at}`;
    state.calls[index + 1 + at] = call;
    return toolUse(call, name, isFull ? asFields(args) : parseArguments(asFields(args))) as ToolUse;
  });
  const thought = asText(fields.thinking) ? [thinking(fields.thinking)] : [];
  const content = [...thought, ...textBlocks(step.text), ...calls];
  // A request that was cancelled or failed leaves an empty reply.
  if (content.length === 0) return emit({ type: "activity", time, phase: "open" });

  const served = state.requests[`#${id}`]?.at(-1);
  if (served) state.model = modelOf(served, state);
  withdrawDialog(step);
  emit({ type: "message", time, id, role: "assistant", content, model: state.model });
  state.last = id;
  if (!served) emit({ type: "tokens_missing", time, replies: 1 });
  emitRequests(step, true);
  for (const call of calls) noteCall(step, call);
  emitEarlyResults(state, emit);
}

function parseArguments(args: Fields): Fields {
  const parse = (value: unknown): unknown =>
    typeof value === "string" ? attempt(() => parseJson(value)) ?? unquoted(value) : value;
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, parse(value)]));
}

/** A string that was shortened is no longer JSON, but still has its escapes. */
function unquoted(text: string): string {
  if (!text.startsWith('"')) return text;
  return text.slice(1).replace(
    /\\(?:u[\da-f]{4}|["\\/bfnrt])/g,
    (escape) => JSON.parse(`"${escape}"`),
  );
}

function noteCall(step: Step, { id, name, input }: ToolUse): void {
  const { time, state, emit } = step;
  const { AbsolutePath, Cwd } = asFields(input);
  if (name === "ask_question") ask(step, id, questionsIn(input));
  else if (name === "view_file" && asText(AbsolutePath)) {
    emit({ type: "file_read", time, path: asText(AbsolutePath) });
  } else if (name === "run_command" && !state.cwd && /^(\/|[a-z]:)/i.test(asText(Cwd))) {
    // Only the database names the workspace. Without it, this is the best sign.
    state.cwd = asText(Cwd);
    emit({ type: "details", time, cwd: state.cwd });
  }
}

function decodeResult(step: Step): void {
  const { fields, index, text, state } = step;
  const call = state.calls[index];
  delete state.calls[index];
  const failed = fields.type === "ERROR_MESSAGE" || !!fields.exit_code ||
    fields.status === "ERROR" || fields.status === "CANCELED";
  addMessage(step, "tool_result", [toolResult(call, text, failed)]);
  if (state.dialog.open?.call !== call) return;
  if (failed) withdrawDialog(step);
  else answer(step, text.replace(/^A\d+: /gm, ""));
}

/** A result whose call is not in the log is kept as a note. */
function emitEarlyResults(state: State, emit: Emit): void {
  for (const fields of state.early.splice(0)) {
    const step = stepOf(fields, state, emit);
    if (step.index in state.calls) decodeResult(step);
    else addNote(step);
  }
}

function decodeCheckpoint(step: Step): void {
  const { id, time, text, state, emit } = step;
  // The first comes just after the first prompt, to name the conversation, and replaces nothing.
  if (!/^\{\{ CHECKPOINT [1-9]/.test(text)) return addNote(step);
  emit({ type: "compaction", time, id, summary: text, local: true });
  state.last = id;
}

/** Of a reply's requests, the last made it, and the others failed. */
function emitRequests({ id, state, emit }: RecordContext<State>, isReply: boolean): void {
  const requests = state.requests[`#${id}`];
  if (!requests) return;
  delete state.requests[`#${id}`];
  requests.forEach((request, at) => {
    const { time, reply, usage } = request;
    const side_request = !isReply || at < requests.length - 1;
    emit({ type: "usage", time, reply, model: modelOf(request, state), usage, side_request });
  });
}

function modelOf({ model, isAlias }: Request, state: State): string {
  return (isAlias && state.model) || model;
}

function addNote(step: Step): void {
  if (step.text) addMessage(step, "system", textBlocks(step.text));
}

function addMessage({ id, time, state, emit }: Step, role: Role, content: Block[]): void {
  emit({ type: "message", time, id, role, content });
  state.last = id;
}
