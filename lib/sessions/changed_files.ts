/** The files that a session's tool calls changed, on all of its branches. */
import { pathFrom } from "../base/logged_path.ts";
import type { ToolResult, ToolUse } from "../events/content.ts";
import { type Pairing, startPairing, stepPairing } from "../events/pairing.ts";
import { parseCall } from "../sources/edits/calls.ts";
import { stepsDone } from "../sources/edits/outcome.ts";
import type { View } from "../store/view.ts";

export interface ChangedFiles {
  cwd: string;
  /** The last changed comes last. A path is relative if the log had named no directory by then. */
  files: string[];
  calls: Pairing<EditStep[]>;
}

/** A step of a call that edits: the directory that holds for it, and the paths that it names. */
type EditStep = { folder: string; paths: string[] };

export const CHANGED_FILES: View<ChangedFiles> = {
  name: "changes",
  depth: "full",
  start: () => ({ cwd: "", files: [], calls: startPairing() }),
  step(state, event) {
    if (event.type === "session" || event.type === "details") state.cwd = event.cwd ?? state.cwd;
    // What a fork or a clone copied is the work of the session that it came from.
    if (event.type === "inherited") {
      state.files = [];
      state.calls = startPairing();
    }
    if (event.type !== "message") return;
    const { calls } = stepPairing(state.calls, event, (call) => editStepsOf(call, state.cwd));
    for (const [block, steps] of calls) {
      if (block.type === "tool_result" && steps.length > 0) noteResult(state, steps, block);
    }
  },
};

function editStepsOf(call: ToolUse, cwd: string): EditStep[] {
  const editing = parseCall(call)?.steps.filter(({ edits }) => edits.length > 0) ?? [];
  return editing.map(({ folders, edits }) => ({
    folder: folders.reduce(pathFrom, cwd),
    paths: edits.flatMap(({ path, movedTo }) => movedTo ? [path, movedTo] : [path]),
  }));
}

function noteResult(state: ChangedFiles, steps: EditStep[], result: ToolResult): void {
  const doneCount = stepsDone(steps.map(({ paths }) => paths), result);
  const done = steps.slice(0, doneCount);
  const changed = new Set(
    done.flatMap(({ folder, paths }) => paths.map((path) => pathFrom(folder, path))),
  );
  state.files = [...state.files.filter((path) => !changed.has(path)), ...changed];
}
