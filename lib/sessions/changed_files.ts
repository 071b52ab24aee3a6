/** The files that a session's tool calls changed, on all of its branches. */
import { pathFrom } from "../base/logged_path.ts";
import type { ToolResult, ToolUse } from "../events/content.ts";
import { parseCall } from "../sources/edits/calls.ts";
import { stepsDone } from "../sources/edits/outcome.ts";
import type { View } from "../store/view.ts";

export interface ChangedFiles {
  cwd: string;
  /** The last changed comes last. A path is relative if the log had named no directory by then. */
  files: string[];
  /** The edits that have no result yet. */
  open: OpenEdit[];
}

interface OpenEdit {
  id: string;
  /** For each step of the call, the directory that holds for it and the paths that it names. */
  steps: { folder: string; paths: string[] }[];
}

// A call that was interrupted never gets a result, so without a limit these would pile up.
const MAX_OPEN = 256;

export const CHANGED_FILES: View<ChangedFiles> = {
  name: "changes",
  depth: "full",
  start: () => ({ cwd: "", files: [], open: [] }),
  step(state, event) {
    if (event.type === "session" || event.type === "details") state.cwd = event.cwd ?? state.cwd;
    // What a fork or a clone copied is the work of the session that it came from.
    if (event.type === "inherited") {
      state.files = [];
      state.open = [];
    }
    if (event.type !== "message") return;
    for (const block of event.content) {
      if (block.type === "tool_use") noteCall(state, block);
      else if (block.type === "tool_result") noteResult(state, block);
    }
  },
};

function noteCall(state: ChangedFiles, call: ToolUse): void {
  const editing = parseCall(call)?.steps.filter(({ edits }) => edits.length > 0) ?? [];
  const steps = editing.map(({ folders, edits }) => ({
    folder: folders.reduce(pathFrom, state.cwd),
    paths: edits.flatMap(({ path, movedTo }) => movedTo ? [path, movedTo] : [path]),
  }));
  state.open = state.open.filter(({ id }) => id !== call.id).slice(-MAX_OPEN);
  if (steps.length > 0) state.open.push({ id: call.id, steps });
}

function noteResult(state: ChangedFiles, result: ToolResult): void {
  const at = state.open.findIndex(({ id }) => id === result.tool_use_id);
  if (at < 0) return;
  const [{ steps }] = state.open.splice(at, 1);
  const doneCount = stepsDone(steps.map(({ paths }) => paths), result);
  const done = steps.slice(0, doneCount);
  const changed = new Set(
    done.flatMap(({ folder, paths }) => paths.map((path) => pathFrom(folder, path))),
  );
  state.files = [...state.files.filter((path) => !changed.has(path)), ...changed];
}
