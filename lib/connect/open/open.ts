/** Takes a person to a session: to its live agent, or to a new one that goes on with it. */
import { resolve } from "@std/path";
import {
  causeOf,
  ConflictError,
  InputError,
  LogbookError,
  NotFoundError,
} from "../../base/errors.ts";
import { type Env, homeOf, sameFolderAs } from "../../base/host.ts";
import { isId } from "../../base/ids.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { withoutShim } from "../../base/platform/npm_shim.ts";
import type { Signal } from "../../base/platform/types.ts";
import { quote } from "../../base/text.ts";
import { type MissingFile, planRestoration, restore } from "../../history/upkeep/restore.ts";
import {
  type Overview,
  overviewWithPeers,
  type Phase,
  type WithPeers,
} from "../../progress/overview.ts";
import { surveyAgents } from "../../progress/presence/agent_processes.ts";
import { aliveBy } from "../../progress/presence/presence.ts";
import { OWN } from "../../sources/logbook.ts";
import { canResume, resumeWords, sourceNamed, TOOLS } from "../../sources/mod.ts";
import { findEntries } from "../../store/catalog.ts";
import { refuseOtherMachine } from "../../store/entry.ts";
import { Handle } from "../../store/handle.ts";
import type { Store } from "../../store/store.ts";
import { childEnvironment } from "../environment.ts";
import { commandToShow, paneOf } from "./tmux.ts";
import { openWindow } from "./window.ts";

/** How to open a session. */
export type OpenOptions = {
  /** Starts this tool instead, such as `codex`, with the goal, the plan and the last turns. */
  with?: string;
  /** The directory to start in, in place of the session's own. */
  cwd?: string;
  /** Goes ahead although an agent seems to be at work. It never resumes beside a known process. */
  force?: boolean;
  /** Inside tmux, starts the agent in a new window, and gives 0 without waiting for it to end. */
  window?: boolean;
  /** Given a function that sends the command a signal, once it has started. */
  onStart?: (kill: (signal: Signal) => void) => void;
};

/** Where opening a session leads, and the command that leads there. */
export type Destination = {
  action: "switch" | "resume" | "hand_over";
  /** The session that is opened. For a subagent, that is the one that started it. */
  session: string;
  /** The tmux pane to switch to, such as `%3`. */
  pane: string | null;
  /** Where to run the command. A switch runs anywhere. */
  cwd: string | null;
  /** The variables that the command needs. */
  env: Env;
  command: string[];
  /** What has to be put back from the archive first. */
  restore: MissingFile[];
};

export async function howToOpen(handle: Handle, options: OpenOptions): Promise<Destination> {
  const { store } = handle;
  const { overview, peers } = await outermost(handle);
  refuseOtherMachine(overview.entry, "open");
  if (options.with !== undefined) return await handOver(store, overview, options.with, options);
  if (overview.presence.process) return await switchTo(store, overview);
  const destination = await resume(store, overview, options);
  if (!options.force) await refuseSecondCopy(overview, peers);
  return destination;
}

export async function open(handle: Handle, options: OpenOptions): Promise<number> {
  const { store } = handle;
  const destination = await howToOpen(handle, options);
  await restore(store, destination.restore);
  const cwd = destination.cwd ?? store.cwd;
  // Some tools believe `PWD` over their real directory.
  const env = childEnvironment(store.env, { ...destination.env, PWD: cwd });
  if (options.window && env.TMUX && destination.action !== "switch") {
    await openWindow(destination.command, cwd, env);
    return 0;
  }
  const [program, args] = withoutShim(destination.command, { cwd, env });
  const child = await os.spawn(program, args, { cwd, env }).catch((cause) => {
    const action = `Cannot start ${quote(program)}`;
    if (os.codeOf(cause) !== "ENOENT") throw new LogbookError(`${action}: ${causeOf(cause)}`);
    const message = `${action}: there is no such command, so install it or add it to PATH`;
    throw new NotFoundError(message, { code: "program_not_found" });
  });
  options.onStart?.((signal) => child.kill(signal));
  return (await child.status).code;
}

/**
 * A subagent is reached through its parent, unless it was started as a process of its own.
 * `visited` ends a chain of parents that goes round in a circle.
 */
async function outermost(handle: Handle, visited = new Set<string>()): Promise<WithPeers> {
  const found = await overviewWithPeers(handle);
  const { entry: { id, source, origin, machine }, details: { parent }, presence } = found.overview;
  if (!parent || visited.has(parent) || (source === OWN && aliveBy(presence))) return found;
  const withThatId = (await findEntries(handle.store)).filter((entry) =>
    entry.id === parent && entry.machine === machine
  );
  const entry = withThatId.find((entry) => entry.source === source && entry.origin === origin) ??
    withThatId[0];
  return entry ? await outermost(new Handle(handle.store, entry), visited.add(id)) : found;
}

async function switchTo({ env }: Store, overview: Overview): Promise<Destination> {
  const { entry } = overview;
  const { pid } = overview.presence.process!;
  const pane = await paneOf(pid, env, overview.presence.pane);
  if (!pane) {
    const cause = `its agent still runs as process ${pid}, in no tmux pane, ` +
      "so go to its window or end it first";
    throw new ConflictError(cannotOpen(entry.id, cause), { code: "still_running" });
  }
  const command = commandToShow(pane, env);
  return { ...destinationOf("switch", overview, command), pane: pane.id };
}

function destinationOf(
  action: Destination["action"],
  { entry }: Overview,
  command: string[],
): Destination {
  return { action, session: entry.id, pane: null, cwd: null, env: {}, command, restore: [] };
}

async function resume(
  store: Store,
  overview: Overview,
  options: OpenOptions,
): Promise<Destination> {
  const { entry } = overview;
  const obstacle = whyNotResumable(overview);
  if (obstacle) {
    const message = cannotOpen(entry.id, `${obstacle}, so hand its work to a new session`);
    throw new ConflictError(message, { code: "not_resumable", subject: entry.id });
  }
  const cwd = directoryFor(store, overview, options);
  const source = sourceNamed(entry.source);
  const { root, path, missing } = await planRestoration(store, entry);
  // The tool needs no variable if it finds this root both with our environment and with none.
  const isDefault = [store.env, { HOME: homeOf(store.env) }]
    .every((env) => source.roots({ env, cwd })[0] === root);
  const env = source.variablesFor?.({ root, path, isDefault }) ?? {};
  return { ...destinationOf("resume", overview, resumeWords(entry)), cwd, env, restore: missing };
}

function whyNotResumable({ entry, details }: Overview): string | undefined {
  const { id, source, log, archived } = entry;
  if (!canResume(source)) return "logbook does not know how to start its agent";
  if (!log) return `${source} has no log of it`;
  if (!isId(id)) return `${source} could take its id for a flag or a file`;
  if (resumeWords(entry).length === 0) {
    return details.parent ? "it is a subagent, and its parent is gone" : "no command resumes it";
  }
  if (archived && log.source.extracts) return `it is no longer in the database of ${source}`;
}

async function handOver(
  store: Store,
  overview: Overview,
  kind: string,
  options: OpenOptions,
): Promise<Destination> {
  if (!TOOLS.includes(kind)) {
    throw new InputError(`Cannot hand work to ${quote(kind)}: choose one of ${TOOLS.join(", ")}`);
  }
  // An agent that waits for its user changes no files, so another may start beside it.
  if (!options.force && seemsToBe(overview, "running")) {
    throw maybeRunning(overview.entry.id, "to be in the middle of a turn");
  }
  const cwd = directoryFor(store, overview, options);
  const { briefingFor } = await import("./briefing.ts");
  const briefing = await briefingFor(new Handle(store, overview.entry));
  return { ...destinationOf("hand_over", overview, sourceNamed(kind).start!(briefing)), cwd };
}

async function refuseSecondCopy(overview: Overview, peers: Overview[]): Promise<void> {
  const { entry, details, presence } = overview;
  const mayBeAlive = aliveBy(presence) || presence.kind === "in_doubt";
  if (mayBeAlive || seemsToBe(overview, "running", "waiting")) {
    throw maybeRunning(entry.id, "to be running still");
  }
  const { holdsLog, alwaysClaims } = sourceNamed(entry.source).program ?? {};
  if (holdsLog || alwaysClaims || entry.archived || !details.cwd) return;
  // The other tools give no sign of having resumed a session until they write to it.
  const isThere = sameFolderAs(details.cwd);
  const agents = (await surveyAgents())?.agents
    .filter(({ source, cwd }) => source === entry.source && isThere(cwd)) ?? [];
  const known = peers.filter(({ presence, details }) =>
    aliveBy(presence) && !details.parent && isThere(details.cwd)
  );
  if (agents.length > known.length) throw maybeRunning(entry.id, "to be open in that directory");
}

function seemsToBe({ entry, phase, presence, stale }: Overview, ...phases: Phase[]): boolean {
  return phases.includes(phase) && aliveBy(presence) !== false && !stale && !entry.archived;
}

function maybeRunning(id: string, state: string): ConflictError {
  const cause = `its agent seems ${state}, so go to its window, or insist on starting another`;
  return new ConflictError(cannotOpen(id, cause), { code: "maybe_running" });
}

function directoryFor(store: Store, { entry, details }: Overview, { cwd }: OpenOptions): string {
  const folder = cwd === undefined ? details.cwd : resolve(store.cwd, cwd);
  if (folder && fs.exists(folder, { isDirectory: true })) return folder;
  const cause = folder
    ? `the directory ${quote(folder)} does not exist, so make it again or choose another`
    : "its directory is not known, so choose one";
  throw new NotFoundError(cannotOpen(entry.id, cause), { code: "directory_not_found" });
}

function cannotOpen(id: string, cause: string): string {
  return `Cannot open session ${quote(id)}: ${cause}`;
}
