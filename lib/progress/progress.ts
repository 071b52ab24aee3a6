/** The one fold behind `status`, `tail` and `inbox`. */
import { hashText } from "../base/hash.ts";
import { clip, clipBytes, collapseSpaces, firstLine } from "../base/text.ts";
import { later } from "../base/time.ts";
import { gistOf, spokenText } from "../events/content.ts";
import {
  dismissesAll,
  findOpen,
  type OpenQuestions,
  questionIn,
  stepOpenQuestions,
} from "../events/open_questions.ts";
import { endsTurn } from "../events/pairing.ts";
import { planTitle, type Review, stepReview } from "../events/review.ts";
import type { Ending, Event, EventOf, LineKind, Process } from "../events/types.ts";
import { withoutPlanTags } from "../sources/plan_tags.ts";

/** What the events so far say of a session, before any process is checked. */
export type Progress = {
  phase: "running" | "open" | Ending;
  turn: number;
  queued: number;
  tool_calls: number;
  model: string;
  last_activity: string;
  last_note: string;
  /** What the fold needs in order to go on. Its contents may change between releases. */
  memory: unknown;
};

/** A line of `tail`, before it is given its session. */
export type ProgressLine = { time: string; kind: LineKind; text: string };

export interface Memory {
  /** The log marks where its turns start and end, so messages do not set the phase. */
  marked?: boolean;
  /** The log numbers its turns, so prompts are not counted. */
  numbered?: boolean;
  /** The phase comes from the end of the session and not of a turn. */
  ended?: boolean;
  /** `logbook run` records itself and then its child. The session lives while either does. */
  processes?: Process[];
  /** The log is logbook's own, so its last event is the latest, whatever time its writer gave. */
  ordered?: boolean;
  /** The time of the latest message of a turn. */
  spoke?: string;
  /** The messages or marks leave a turn unfinished, for an agent that resumes to go on with. */
  inTurn?: boolean;
  /** The turn in which a person stopped the agent, and its process. */
  stopped?: { turn: number; pid: number };
  questions?: OpenQuestions;
  review?: Review;
  /** The title and hash of the plan's latest text. */
  plan?: { title: string; hash: number };
  /** The turn in which that text was written. */
  planTurn?: number;
  /** When a person last withdrew what was open. */
  dismissed?: string;
  /** When a review or a question last ended, with a reply or without. */
  closed?: string;
  /** The MCP server through which another tool's agent gets its replies. */
  listener?: Process;
}

export type State = Progress & { memory: Memory };
/** Adds a line for `tail`. Where none are wanted it is missing, so `say?.()` builds no text. */
type Say = (kind: LineKind, text: string) => void;

const LINE_BYTES = 200;
const NOTE_BYTES = 100;
const MERGES = {
  ready: "pull request marked ready",
  started: "merge started",
  merged: "pull request merged",
};

export function startProgress(): State {
  const counts = { turn: 0, queued: 0, tool_calls: 0 };
  return { phase: "open", ...counts, model: "", last_activity: "", last_note: "", memory: {} };
}

/**
 * Folds one event into a session's progress, and gives the lines that `tail` shows for it.
 * It changes neither argument. Begin with `undefined`.
 */
export function foldProgress(
  progress: Progress | undefined,
  event: Event,
): { progress: Progress; lines: ProgressLine[] } {
  const state = progress
    ? { ...progress, memory: { ...progress.memory as Memory } }
    : startProgress();
  const { questions } = state.memory;
  // Nothing else in the memory is changed in place.
  if (questions && questionIn(event) !== undefined) {
    state.memory.questions = { ...questions, byId: { ...questions.byId } };
  }
  const lines: ProgressLine[] = [];
  stepProgress(state, event, lines);
  return { progress: state, lines };
}

/** The same fold in place. Without `lines`, none are made. */
export function stepProgress(state: State, event: Event, lines?: ProgressLine[]): void {
  if (event.type === "session") state.memory.ordered = true;
  if (event.time && !isUpkeep(event)) {
    state.last_activity = state.memory.ordered
      ? event.time
      : later(state.last_activity, event.time);
  }
  const say = lines && sayInto(lines, event.time);
  if (event.type === "message") return stepMessage(state, event, say);
  stepWork(state, event, say);
  if (!say || !isInAgentsLog(state.memory, event)) return stepWaiting(state.memory, event, say);

  stepWaiting(state.memory, event);
  // The agent's log has the approval, but not the words that went with it.
  if (event.type === "verdict" && event.approved && event.comment) {
    say("gate", `comment on the plan: ${event.comment}`);
  }
}

function sayInto(lines: ProgressLine[], time: string): Say {
  return (kind, said) => {
    const start = said.trimStart().slice(0, 20 * LINE_BYTES);
    const text = clipBytes(collapseSpaces(start), LINE_BYTES);
    if (text) lines.push({ time, kind, text: text.toWellFormed() });
  };
}

/** Whether an event is bookkeeping or was done from outside, and so does not count as activity. */
export function isUpkeep(event: Event): boolean {
  return event.type === "plan_swept" || event.type === "transcript" ||
    event.type === "tokens_missing" ||
    (event.type === "session" && event.source !== undefined);
}

function stepMessage(state: State, message: EventOf<"message">, say?: Say): void {
  const { role, content } = message;
  const { memory } = state;
  if (memory.questions) memory.questions = stepOpenQuestions(memory.questions, message);
  let phase: State["phase"] | undefined = role === "system" ? undefined : "running";
  if (message.model) state.model = message.model;
  if (message.dequeued) state.queued = Math.max(0, state.queued - 1);

  if (role === "user") {
    if (!memory.numbered) state.turn++;
    say?.("turn", `message: ${firstLine(spokenText(content, " "))}`);
  } else if (role === "error") {
    phase = "failed";
    say?.("error", spokenText(content));
  } else if (role === "assistant") {
    let said = "";
    for (const block of content) {
      if (block.type === "text") said = block.text || said;
      if (block.type !== "tool_use") continue;
      state.tool_calls++;
      say?.("tool", `${block.name} ${gistOf(block.input)}`);
    }
    said = firstLine(withoutPlanTags(said));
    if (said) state.last_note = clipBytes(said, NOTE_BYTES).toWellFormed();
    if (endsTurn(message)) {
      phase = "open";
      say?.("turn", said);
    }
  }
  if (memory.ended) setPhase(state, "open");
  if (!phase) return;
  memory.spoke = message.time;
  if (memory.marked) return;
  state.phase = phase;
  memory.inTurn = phase === "running";
}

function setPhase(state: State, phase: State["phase"]): void {
  state.phase = phase;
  state.memory.ended = undefined;
}

function endSession(state: State, ending: Ending): void {
  state.phase = ending;
  state.memory.ended = true;
  state.memory.inTurn = false;
}

/** The events, other than messages, that tell what the agent is doing. */
function stepWork(state: State, event: Event, say?: Say): void {
  const { memory } = state;
  switch (event.type) {
    case "session":
    case "details":
      state.model = event.model ?? state.model;
      if (event.type === "session" && !event.source) say?.("turn", "session started");
      break;
    case "inherited":
      Object.assign(state, { phase: "open", turn: 0, tool_calls: 0, last_note: "" });
      break;
    case "turn":
      return stepTurn(state, event, say);
    case "activity":
      memory.marked ||= event.marks_turns;
      if (event.turn !== undefined) {
        memory.numbered = true;
        state.turn = Math.max(state.turn, event.turn);
      }
      if (event.phase) state.phase = event.phase;
      if (event.text) say?.(event.kind ?? "turn", event.text);
      break;
    case "gate":
      return say?.("gate", withDetail(`${event.gate} ${event.decision}`, event.reason));
    case "plan":
      memory.planTurn = state.turn;
      break;
    case "merge":
      return say?.("merge", MERGES[event.state]);
    case "error":
      return say?.("error", event.message);
    case "compaction":
      return say?.("turn", "compacted");
    case "queued":
      state.queued++;
      return say?.("turn", "message sent");
    case "process":
      // A program that owns its session writes messages. A command that `run` starts may not.
      if (event.process && !event.process.own && !memory.processes) setPhase(state, "running");
      memory.processes = event.process ? [...memory.processes ?? [], event.process] : undefined;
      break;
    case "resumed":
      setPhase(state, memory.inTurn ? "running" : "open");
      memory.stopped = undefined;
      return say?.("turn", "resumed");
    case "stopped":
      memory.stopped = { turn: event.turn, pid: event.pid };
      return say?.("turn", "stopped");
    case "ended":
      endSession(state, event.as);
      return say?.(
        event.as === "failed" ? "error" : "turn",
        withDetail(`session ${event.as}`, event.reason),
      );
    case "planning_status":
      if (event.status === "completed") endSession(state, "closed");
      else if (event.status === "failed" || event.status === "timed_out") {
        endSession(state, "failed");
      } else if (memory.ended) setPhase(state, "open");
      return say?.("turn", `planning ${event.status.replaceAll("_", " ")}`);
  }
}

function stepTurn(state: State, event: EventOf<"turn">, say?: Say): void {
  const { memory } = state;
  if (event.state === "started") {
    // The prompt that comes just before a log's first marked turn has counted that turn already.
    const isCounted = !memory.marked && state.phase === "running" && state.turn > 0;
    if (!isCounted) state.turn++;
    setPhase(state, "running");
  } else {
    setPhase(state, event.error ? "failed" : "open");
  }
  memory.inTurn = event.state === "started";
  memory.spoke = event.time;
  memory.marked = true;
  memory.numbered = true;
  if (event.error) say?.("error", event.error);
  else say?.("turn", `turn ${state.turn}${event.state === "finished" ? " done" : ""}`);
}

function withDetail(text: string, detail: string | undefined): string {
  return detail ? `${text}: ${detail}` : text;
}

/** A dialog that a hook recorded is in the agent's own log too, which gives it its line. */
function isInAgentsLog({ review, questions }: Memory, event: Event): boolean {
  switch (event.type) {
    case "plan":
    case "verdict":
      return !!(event.in_dialog || review?.dialog);
    case "plan_ready":
      return !!(event.dialog || review?.dialog);
    case "question":
      return !!event.dialog;
    case "answer":
      return !!(event.in_dialog || findOpen(questions, event.id)?.dialog);
    default:
      return false;
  }
}

/** The events about what waits for a person: questions, and plans under review. */
function stepWaiting(memory: Memory, event: Event, say?: Say): void {
  memory.questions = stepOpenQuestions(memory.questions, event);
  memory.review = stepReview(memory.review, event);
  switch (event.type) {
    case "listener":
      memory.listener = event.process;
      return;
    case "question":
      return say?.("gate", event.tool ? event.text : `question: ${event.text}`);
    case "answer":
      memory.closed = event.time;
      return say?.("gate", `answer: ${event.text}`);
    case "plan": {
      const title = clip(planTitle(event.text), 200);
      memory.plan = { title, hash: hashText(event.text) };
      return say?.("gate", `plan revision ${event.revision}: ${title}`);
    }
    case "plan_ready":
      return say?.("gate", "plan ready for review");
    case "verdict":
      memory.closed = event.time;
      return say?.(
        "gate",
        withDetail(event.approved ? "plan approved" : "plan rejected", event.comment),
      );
    case "dismissed":
      memory.closed = event.time;
      if (!dismissesAll(event)) return;
      memory.dismissed = event.time;
      return say?.("gate", "dismissed");
  }
}
