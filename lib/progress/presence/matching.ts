/** Pairs sessions that no process claims with the processes of their tool. */
import { resolve } from "@std/path";
import { realPath } from "../../base/host.ts";
import { compareTimes } from "../../base/time.ts";
import type { Process } from "../../events/types.ts";
import { isUnsettled } from "../summary.ts";
import type { Logged } from "../types.ts";
import { inScopeOf } from "../../store/scopes.ts";
import type { AgentProcess } from "./agent_processes.ts";
import { CLOCK_SLACK_MS, processRecord } from "./liveness.ts";
import { aliveBy, type Presence } from "./presence.ts";

export type Presences = Map<Logged, Presence>;

/** `ps` counts whole seconds. */
export const START_SLACK_MS = 1000;

/** Gives each session the process that has its log open, or a terminal if that process is a daemon. */
export function byOpenLog(sessions: Logged[], agents: AgentProcess[]): Presences {
  const found: Presences = new Map();
  if (agents.length === 0) return found;
  const served: Logged[] = [];
  const holders = new Set<AgentProcess>();
  for (const session of sessions) {
    const path = realPath(session.entry.log!.path);
    const holder = agents.find(({ paths }) => paths.includes(path));
    if (!holder) continue;
    holders.add(holder);
    if (holder.isDaemon) served.push(session);
    else {
      const doing = idleIfResumed(session, holder.started);
      found.set(session, { kind: "confirmed", process: recordOf(holder), doing });
    }
  }

  const terminals = agents.filter((agent) => !holders.has(agent) && !agent.isDaemon);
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
    const isAtWork = session.loggedPhase === "running" && !isUnsettled(session.summary);
    if (inDoubt.has(session)) return { kind: isAtWork ? "probable" : "in_doubt" };
    if (!attended.has(session)) return { kind: isAtWork ? "daemon_only" : "not_found" };
    const { process } = attended.get(session)!;
    return { kind: process ? "confirmed" : "probable", process, viaDaemon: true };
  };
  return new Map(served.map((session) => [session, presenceOf(session)]));
}

/** Gives each process the latest session that it could be running. */
export function byFolder(sessions: Logged[], all: AgentProcess[]): Presences {
  const agents = all.filter(({ isDaemon }) => !isDaemon);
  const found: Presences = new Map();
  for (const agent of agents.toSorted((a, b) => b.started - a.started)) {
    const fitting = sessions.filter((session) => couldRun(agent, session))
      .sort((a, b) => compareTimes(b.updated, a.updated));
    const session = fitting.find((session) => !found.has(session));
    if (!session) continue;
    // A process can be stopped by its id, so it is named only where it can be no other's.
    const isOnly = fitting.length === 1 &&
      !agents.some((other) => other !== agent && other.cwd === agent.cwd);
    found.set(session, {
      kind: "probable",
      process: isOnly ? recordOf(agent) : undefined,
      doing: idleIfResumed(session, agent.started),
    });
  }
  return found;
}

/** A process that began after the last message does not go on with the turn that was cut short. */
export function idleIfResumed({ summary }: Logged, started: number): Presence["doing"] {
  const isResumed = Date.parse(summary.progress.memory.spoke ?? "") < started - CLOCK_SLACK_MS;
  return isResumed ? { phase: "open", since: new Date(started).toISOString() } : undefined;
}

/** Whether a process names a session, or is in its directory and was running when it last grew. */
export function couldRun(agent: AgentProcess, { entry, details, summary }: Logged): boolean {
  if (details.parent || !details.cwd) return false;
  if (agent.words.some((word) => word === entry.id || word.endsWith(`=${entry.id}`))) return true;
  const lastActivity = Date.parse(summary.progress.last_activity);
  return lastActivity >= agent.started - START_SLACK_MS &&
    folderOf(agent) === realPath(details.cwd);
}

export function folderOf({ cwd, words }: AgentProcess): string {
  const chosen = /\0(?:-C|--cd)[\0=]([^\0]+)/.exec(words.join("\0"))?.[1];
  return realPath(resolve(cwd, chosen ?? "."));
}

export function recordOf({ pid, started }: AgentProcess): Process {
  return { ...processRecord(pid), seen: new Date(started).toISOString() };
}

/** A subagent with no process of its own lives and dies with its parent's. Gives those that live. */
export function followParents(sessions: Logged[], presences: Presences): Logged[] {
  const children = sessions.filter(({ details }) => details.parent);
  if (children.length === 0) return [];
  const live = new Map<string, Presence>();
  for (const [{ entry }, presence] of presences) {
    if (aliveBy(presence)) live.set(inScopeOf(entry, entry.id), presence);
  }
  const following = children.filter(({ entry, details }) =>
    live.has(inScopeOf(entry, details.parent!)) && !live.has(inScopeOf(entry, entry.id))
  );
  for (const child of following) {
    const { process } = live.get(inScopeOf(child.entry, child.details.parent!))!;
    presences.set(child, { kind: "probable", process });
  }
  return following;
}
