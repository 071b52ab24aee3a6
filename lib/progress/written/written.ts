/** A cached fold of the lines that a session wrote, and of the commits that it made. */
import { pathFrom } from "../../base/logged_path.ts";
import { clip, collapseSpaces } from "../../base/text.ts";
import { spokenText, type ToolResult, type ToolUse } from "../../events/content.ts";
import { type Pairing, startPairing, stepPairing } from "../../events/pairing.ts";
import type { EventOf } from "../../events/types.ts";
import { stepsOf } from "../../sources/edits/calls.ts";
import { type CommitCommand, commitCommandsIn, commitsMade } from "../../sources/edits/commits.ts";
import { hasRun, stepsDone } from "../../sources/edits/outcome.ts";
import { shellEditsIn } from "../../sources/edits/shell_edits.ts";
import type { Step } from "../../sources/edits/types.ts";
import type { View } from "../../store/view.ts";
import { subjectOf } from "../preview.ts";
import { changedLines, fingerprintOf, REMOVAL } from "./lines.ts";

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

export interface CommitCall extends Act {
  /** As fingerprints. */
  subjects: number[];
  /** The short ones that git printed. */
  hashes: string[];
  /** Where git ran. */
  folders: string[];
  /** When the result came. */
  until: number;
}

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
  steps: { named: string[]; files: PendingFile[] }[];
  byShell: PendingFile[];
  commands: CommitCommand[];
}

type PendingFile = { path: string; isWhole: boolean; lines: number[] };

const PROMPT_LENGTH = 300;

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
  const filesOf = ({ folders, edits }: Step): PendingFile[] =>
    edits.flatMap(({ action, path, movedTo, changes }) => {
      const whole = (name: string): string => [...folders, name].reduce(pathFrom, state.cwd);
      const gone = { path: whole(path), isWhole: false, lines: [REMOVAL] };
      if (action === "delete") return gone;
      const lines = changes.flatMap(({ before, after }) => changedLines(before, after));
      const file = { path: whole(movedTo ?? path), isWhole: action === "write", lines };
      return movedTo ? [gone, file] : file;
    });
  return {
    node: message.id,
    time: timeOf(message),
    prompt: state.latestPrompt,
    steps: all.filter(({ edits }) => edits.length > 0)
      .map((step) => ({ named: step.edits.map(({ path }) => path), files: filesOf(step) })),
    byShell: shellEditsIn(all).flatMap(filesOf),
    commands: commitCommandsIn(all),
  };
}

function noteResult(state: Written, call: Pending, result: ToolResult, until: number): void {
  const { node, time, steps, byShell, commands } = call;
  const done = steps.length > 0 ? stepsDone(steps.map(({ named }) => named), result) : 0;
  const files = steps.slice(0, done).flatMap(({ files }) => files)
    .concat(byShell.length > 0 && hasRun(result) ? byShell : []);
  if (files.length === 0 && commands.length === 0) return;
  if (state.prompts.at(-1) !== call.prompt) state.prompts.push(call.prompt);
  const act = { node, time, prompt: state.prompts.length - 1 };
  if (commands.length > 0) {
    const made = commitsMade(commands, result);
    state.commits.push({
      ...act,
      // A command may commit and then fail, so the commit's own time is the proof.
      subjects: [...commands, ...made].map(({ subject }) => fingerprintOf(subject)).filter(Boolean),
      hashes: made.flatMap(({ hash }) => hash ?? []),
      folders: commands.map(({ folders }) => folders.reduce(pathFrom, state.cwd)),
      until,
    });
  }
  const rows = state.rows = Array.isArray(state.rows) ? state.rows : Array.from(state.rows);
  for (const { lines, ...file } of files) {
    const start = rows.length;
    for (const line of lines) rows.push(line);
    state.edits.push({ ...act, ...file, start, end: rows.length });
  }
}
