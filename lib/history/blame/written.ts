/** The cached fold behind `blame`: the lines that a session wrote, and the commits that it made. */
import { pathFrom } from "../../base/logged_path.ts";
import { clip, collapseSpaces } from "../../base/text.ts";
import { spokenText, type ToolResult, type ToolUse } from "../../events/content.ts";
import { type Pairing, startPairing, stepPairing } from "../../events/pairing.ts";
import type { EventOf } from "../../events/types.ts";
import { subjectOf } from "../../progress/preview.ts";
import { stepsOf } from "../../sources/edits/calls.ts";
import { stepsDone } from "../../sources/edits/outcome.ts";
import type { View } from "../../store/view.ts";
import { changedLines, fingerprintOf } from "./lines.ts";

/** A tool call. */
export interface Act {
  node: string;
  /** In milliseconds, or 0 if the log does not say. */
  time: number;
  /** An index into `prompts`. */
  prompt: number;
}

/** Its lines are `rows` from `start` up to `end`. `isWhole` if it wrote the file anew. */
export type Edit = Act & { path: string; isWhole: boolean; start: number; end: number };
/** `subjects` are fingerprints, and `until` is when the result came. */
export type CommitCall = Act & { subjects: number[]; until: number };

export interface Written {
  cwd: string;
  /** The prompts that led to an edit or a commit. */
  prompts: string[];
  latestPrompt: string;
  edits: Edit[];
  commits: CommitCall[];
  rows: number[] | Float64Array;
  calls: Pairing<Pending>;
}

/** A call that awaits its result. */
interface Pending {
  node: string;
  time: number;
  prompt: string;
  steps: { named: string[]; files: { path: string; isWhole: boolean; lines: number[] }[] }[];
  subjects: number[];
}

const PROMPT_LENGTH = 300;
const GIT_COMMIT = /\bgit\b[^\n;&|]{0,300}?\bcommit\b/;
/** The first line of a here-document, or of the value of `-m`. */
const SUBJECT =
  /<<-? ?['"]?\w+['"]?.{0,200}\n(.+)|\s(?:-a?m|--message)[ =]?(?:"((?:\\.|[^"\\\n])+)|'([^'\n]+)|(\S+))/g;

export const WRITTEN: View<Written> = {
  name: "written",
  depth: "full",
  start: () => ({ cwd: "", latestPrompt: "", ...nothingWritten() }),
  step(state, event) {
    if (event.type === "session" || event.type === "details" || event.type === "moved") {
      state.cwd = event.cwd ?? state.cwd;
    }
    // What a fork or a clone copied is the work of the session that it came from.
    if (event.type === "inherited") Object.assign(state, nothingWritten());
    if (event.type !== "message") return;
    if (event.role === "user") {
      const text = subjectOf(spokenText(event.content, "\n").trim().slice(0, 10 * PROMPT_LENGTH));
      if (text) state.latestPrompt = clip(collapseSpaces(text), PROMPT_LENGTH).toWellFormed();
    }
    const { calls } = stepPairing(state.calls, event, (call) => pendingOf(state, event, call));
    for (const [block, call] of calls) {
      if (block.type === "tool_result") noteResult(state, call, block, timeOf(event));
    }
  },
};

function nothingWritten(): Omit<Written, "cwd" | "latestPrompt"> {
  return { prompts: [], edits: [], commits: [], rows: [], calls: startPairing() };
}

function timeOf({ time }: EventOf<"message">): number {
  return Date.parse(time) || 0;
}

function pendingOf(state: Written, message: EventOf<"message">, call: ToolUse): Pending {
  const all = stepsOf(call);
  const steps = all.filter(({ edits }) => edits.length > 0).map(({ folders, edits }) => ({
    named: edits.map(({ path }) => path),
    files: edits.map(({ action, path, movedTo = path, changes }) => ({
      path: [...folders, movedTo].reduce(pathFrom, state.cwd),
      isWhole: action === "write",
      lines: changes.flatMap(({ before, after }) => changedLines(before, after)),
    })),
  }));
  const subjects = all.flatMap(({ command = "" }) => subjectsIn(command));
  return { node: message.id, time: timeOf(message), prompt: state.latestPrompt, steps, subjects };
}

function subjectsIn(command: string): number[] {
  if (!GIT_COMMIT.test(command)) return [];
  return [...command.matchAll(SUBJECT)].map(([, document, double, single, bare]) =>
    fingerprintOf(document ?? double?.replace(/\\(.)/g, "$1") ?? single ?? bare)
  );
}

function noteResult(state: Written, call: Pending, result: ToolResult, until: number): void {
  const { node, time, steps, subjects } = call;
  const done = steps.length > 0 ? stepsDone(steps.map(({ named }) => named), result) : 0;
  if (done === 0 && subjects.length === 0) return;
  if (state.prompts.at(-1) !== call.prompt) state.prompts.push(call.prompt);
  const act = { node, time, prompt: state.prompts.length - 1 };
  // A command may commit and then fail, so the commit's own time is the proof.
  if (subjects.length > 0) state.commits.push({ ...act, subjects, until });
  const rows = state.rows = Array.isArray(state.rows) ? state.rows : Array.from(state.rows);
  for (const { lines, ...file } of steps.slice(0, done).flatMap(({ files }) => files)) {
    const start = rows.length;
    for (const line of lines) rows.push(line);
    state.edits.push({ ...act, ...file, start, end: rows.length });
  }
}
