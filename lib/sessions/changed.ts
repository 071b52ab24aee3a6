/** Which files a session changed, and which sessions changed a file. */
import { InputError } from "../base/errors.ts";
import { homeOf } from "../base/host.ts";
import { liesIn, pathFrom } from "../base/logged_path.ts";
import { linkFollower, repoPathFinder } from "../base/repo.ts";
import type { ToolResult, ToolUse } from "../events/content.ts";
import { type Pairing, startPairing, stepPairing } from "../events/pairing.ts";
import type { Logged } from "../progress/overview.ts";
import { removedWorktreesOf } from "../progress/select.ts";
import { parseCall } from "../sources/edits/calls.ts";
import { stepsDone } from "../sources/edits/outcome.ts";
import { foldAll } from "../store/fold.ts";
import { LOCAL } from "../store/places.ts";
import type { Store } from "../store/store.ts";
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
    if (event.type === "session" || event.type === "details" || event.type === "moved") {
      state.cwd = event.cwd ?? state.cwd;
    }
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

/**
 * The paths that a session changed, the latest first. Some are still relative after the fold, since
 * some tools record a session's directory outside its log.
 */
export function filesChanged(store: Store, overview: Logged, { files }: ChangedFiles): string[] {
  const home = overview.entry.origin === LOCAL ? homeOf(store.env) : undefined;
  const paths = files.map((path) =>
    home && path.startsWith("~/")
      ? pathFrom(home, path.slice(2))
      : pathFrom(overview.details.cwd ?? "", path)
  );
  return [...new Set(paths.reverse())];
}

/** The sessions that changed the file at `path`, or any file under it, in any worktree. */
export async function sessionsThatChanged(
  store: Store,
  all: Logged[],
  path: string,
): Promise<Logged[]> {
  if (typeof path !== "string" || path === "") {
    throw new InputError("Cannot tell what changed a file with no name: give its path");
  }
  const followLinks = linkFollower();
  const named = pathFrom(store.cwd, path);
  const real = followLinks(named);
  const inRepo = repoPathFinder(store);
  const wanted = inRepo(named);
  const isInOtherWorktree = (file: string): boolean => {
    const found = wanted && inRepo(file);
    return !!found && found.root === wanted.root && liesIn(`/${wanted.path}`, `/${found.path}`);
  };
  const removed = await removedWorktreesOf(store, all, named);
  const isInRemoved = (file: string, top?: string): boolean =>
    !!top && liesIn(pathFrom(top, wanted!.path), file);
  const isWanted = (file: string, session: Logged): boolean =>
    liesIn(named, file) || isInRemoved(file, removed.get(session)) ||
    (!session.entry.machine && (liesIn(real, followLinks(file)) || isInOtherWorktree(file)));
  const logs = all.map(({ entry }) => entry.log).filter((log) => log !== undefined);
  const readings = await foldAll(store, CHANGED_FILES, logs, { warnings: "unreadable" });
  return all.filter((overview) => {
    const reading = overview.entry.log && readings.get(overview.entry.log);
    if (!reading) return false;
    return filesChanged(store, overview, reading.state).some((file) => isWanted(file, overview));
  });
}
