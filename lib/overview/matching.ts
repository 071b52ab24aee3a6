/** Pairs sessions that no process claims with the processes of their tool. */
import { resolve } from "@std/path";
import { realPath } from "../base/host.ts";
import { compareTimes } from "../base/time.ts";
import type { Process } from "../events/types.ts";
import { type FullDetails, isUnsettled, type Summary } from "../folds/summary.ts";
import type { Claim, Program } from "../sources/source.ts";
import type { Entry } from "../store/entry.ts";
import type { AgentProcess } from "./agent_processes.ts";
import { processRecord } from "./liveness.ts";

/** A session as its logs alone show it. */
export interface Logged {
  entry: Entry;
  summary: Summary;
  journal: Summary | undefined;
  details: FullDetails;
  updated: string;
  phase: string;
}

/** What is known of a session's process, and what that says of itself. */
export interface Presence extends Partial<Claim> {
  alive: boolean | undefined;
  /** It rests on the directory that a process is in, or on finding none. */
  guessed?: boolean;
}

export type Presences = Map<Logged, Presence>;

/** `ps` counts whole seconds. */
export const START_SLACK_MS = 1000;

export function programOf({ entry }: Logged): Program | undefined {
  return entry.log?.source.program;
}

/** Gives each session the process that has its log open, or that daemon's terminal. */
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

  const clients = agents.filter((agent) => !holders.has(agent) && !isDaemon(agent));
  const attended = byFolder(served, clients, firstIfInTurn);
  for (const session of served) {
    // The daemon goes on with a turn whose terminal has gone, but then it can show no dialog.
    const client = attended.get(session);
    const atWork = session.phase === "running" && !isUnsettled(session.summary);
    if (client) found.set(session, { ...client, guessed: !client.process });
    else found.set(session, { alive: atWork, guessed: !atWork });
  }
  return found;
}

/**
 * A terminal whose first session is in the middle of a turn is taken to have that one still. A later
 * one is likely that of a terminal which has quit, since the daemon holds it for another minute.
 */
function firstIfInTurn(sessions: Logged[], since: number): Logged | undefined {
  const [first] = sessions.filter(({ summary }) => Date.parse(summary.created) >= since)
    .sort((a, b) => compareTimes(a.summary.created, b.summary.created));
  return first?.phase === "running" || first?.phase === "waiting" ? first : undefined;
}

/**
 * Gives each process the latest session of its directory that was written to in its lifetime,
 * unless `prefer` picks another of those.
 */
export function byFolder(
  sessions: Logged[],
  agents: AgentProcess[],
  prefer?: typeof firstIfInTurn,
): Presences {
  const found: Presences = new Map();
  const mains = sessions.filter(({ details }) => !details.parent && details.cwd)
    .sort((a, b) => compareTimes(b.updated, a.updated));
  for (const agent of agents.toSorted((a, b) => b.started - a.started)) {
    const since = agent.started - START_SLACK_MS;
    const fitting = mains.filter(({ entry, details, summary }) =>
      agent.command.split(/[ =]/).includes(entry.id) ||
      (Date.parse(summary.progress.last_activity) >= since && isIn(agent, details.cwd!))
    );
    const free = fitting.filter((session) => !found.has(session));
    const session = prefer?.(free, since) ?? free.at(0);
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
