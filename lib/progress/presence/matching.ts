/** Pairs sessions that no process claims with the processes of their tool. */
import { resolve } from "@std/path";
import { realPath } from "../../base/host.ts";
import { compareTimes } from "../../base/time.ts";
import type { Process } from "../../events/types.ts";
import type { Claim, Program } from "../../sources/source.ts";
import { isUnsettled } from "../summary.ts";
import type { Overview } from "../types.ts";
import type { AgentProcess } from "./agent_processes.ts";
import { processRecord } from "./liveness.ts";

/** A session as its logs alone show it. */
export type Logged = Pick<
  Overview,
  "entry" | "summary" | "journal" | "details" | "updated" | "phase"
>;

/** What is known of a session's process, with what the process says that it is doing. */
export interface Presence extends Partial<Claim> {
  alive: boolean | undefined;
  /** The only evidence is the directory that a process is in, or that none was found. */
  guessed?: boolean;
  /** `alive` is unknown because a terminal has either this session or another. */
  mayHaveTerminal?: boolean;
}

export type Presences = Map<Logged, Presence>;

/** `ps` counts whole seconds. */
export const START_SLACK_MS = 1000;

export function programOf({ entry }: Logged): Program | undefined {
  return entry.log?.source.program;
}

/** Gives each session the process that has its log open, or a terminal if that process is a daemon. */
export function byOpenLog(sessions: Logged[], agents: AgentProcess[]): Presences {
  const found: Presences = new Map();
  if (agents.length === 0) return found;
  const isDaemon = ({ command }: AgentProcess): boolean =>
    !!programOf(sessions[0])!.daemon?.test(command);
  const served: Logged[] = [];
  const holders = new Set<AgentProcess>();
  for (const session of sessions) {
    const path = realPath(session.entry.log!.path);
    const holder = agents.find(({ paths }) => paths.includes(path));
    if (!holder) continue;
    holders.add(holder);
    if (isDaemon(holder)) served.push(session);
    else found.set(session, { alive: true, process: recordOf(holder) });
  }

  const terminals = agents.filter((agent) => !holders.has(agent) && !isDaemon(agent));
  return new Map([...found, ...byTerminal(served, terminals)]);
}

/** The presence of the sessions that a daemon holds, which does not say what terminal has each. */
function byTerminal(served: Logged[], terminals: AgentProcess[]): Presences {
  const attended = byFolder(served, terminals);
  // The daemon holds a session for a minute after its terminal has quit or begun a new session.
  // Nothing tells those two apart, so while one is left over, the terminal could have any of them.
  const inDoubt = new Set<Logged>();
  for (const terminal of terminals) {
    const fitting = served.filter((session) => couldRun(terminal, session));
    if (fitting.every((session) => attended.has(session))) continue;
    for (const session of fitting) inDoubt.add(session);
  }

  const presenceOf = (session: Logged): Presence => {
    // The daemon goes on with a turn whose terminal has gone, but then it can show no dialog.
    const isAtWork = session.phase === "running" && !isUnsettled(session.summary);
    if (inDoubt.has(session)) {
      if (isAtWork) return { alive: true, guessed: true };
      return { alive: undefined, guessed: true, mayHaveTerminal: true };
    }
    const terminal = attended.get(session);
    if (terminal) return { ...terminal, guessed: !terminal.process };
    return { alive: isAtWork, guessed: !isAtWork };
  };
  return new Map(served.map((session) => [session, presenceOf(session)]));
}

/** Gives each process the latest session that it could be running. */
export function byFolder(sessions: Logged[], agents: AgentProcess[]): Presences {
  const found: Presences = new Map();
  const latestFirst = sessions.toSorted((a, b) => compareTimes(b.updated, a.updated));
  for (const agent of agents.toSorted((a, b) => b.started - a.started)) {
    const fitting = latestFirst.filter((session) => couldRun(agent, session));
    const session = fitting.find((session) => !found.has(session));
    if (!session) continue;
    // A process can be stopped by its id, so it is named only where it can be no other's.
    const isOnly = fitting.length === 1 &&
      !agents.some((other) => other !== agent && other.cwd === agent.cwd);
    found.set(session, {
      alive: true,
      guessed: true,
      process: isOnly ? recordOf(agent) : undefined,
    });
  }
  return found;
}

/** Whether a process names a session, or is in its directory and was running when it last grew. */
function couldRun(agent: AgentProcess, { entry, details, summary }: Logged): boolean {
  if (details.parent || !details.cwd) return false;
  if (agent.command.split(/[ =]/).includes(entry.id)) return true;
  const lastActivity = Date.parse(summary.progress.last_activity);
  return lastActivity >= agent.started - START_SLACK_MS && isIn(agent, details.cwd);
}

function isIn({ cwd, command }: AgentProcess, folder: string): boolean {
  const chosen = / (?:-C|--cd)[ =](\S+)/.exec(command)?.[1];
  return realPath(chosen ? resolve(cwd, chosen) : cwd) === realPath(folder);
}

function recordOf({ pid, started }: AgentProcess): Process {
  return { ...processRecord(pid), seen: new Date(started).toISOString() };
}

/** A subagent with no process of its own lives and dies with its parent's. */
export function followParents(sessions: Logged[], presences: Presences): void {
  const children = sessions.filter(({ details }) => details.parent);
  if (children.length === 0) return;
  const byId = new Map([...presences].map(([{ entry }, presence]) => [entry.id, presence]));
  for (const child of children) {
    const parent = byId.get(child.details.parent!);
    if (!parent?.alive || presences.get(child)?.alive) continue;
    presences.set(child, { alive: true, guessed: true, process: parent.process });
  }
}
