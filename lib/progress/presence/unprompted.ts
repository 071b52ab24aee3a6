/**
 * Finds the agents that have started and have no log yet, which most tools begin only at the first
 * prompt. Their entries are made from processes and claims, and nothing is stored for them.
 */
import { isReachable } from "../../base/disk/folders.ts";
import { realPath } from "../../base/host.ts";
import { isId } from "../../base/ids.ts";
import { environmentOf, takesKeys } from "../../base/platform/processes.ts";
import { compareTimes, formatUtc } from "../../base/time.ts";
import type { Claim } from "../../sources/program.ts";
import type { Source } from "../../sources/source.ts";
import { type Entry, keyOf, ownEntry, type Unprompted } from "../../store/entry.ts";
import { LOCAL } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import type { Overview } from "../types.ts";
import {
  type AgentProcess,
  lineageOf,
  runningSources,
  type Survey,
  surveyAgents,
} from "./agent_processes.ts";
import { isAlive } from "./liveness.ts";
import { couldRun, folderOf, recordOf } from "./matching.ts";
import { aliveBy } from "./presence.ts";
import { reportedProcesses } from "./reports.ts";

/** Begins the id of an agent whose tool does not tell its session. */
export const PROCESS_ID = "pid-";

const TERMINAL = /^\/dev\/(pts\/|tty)/;
const ASKS_FOR_HELP = /^(-h|--help|-[vV]|--version)$/;

/**
 * `sessions` are those that may be live. `since` is the time from which a list of processes will do.
 * An entry may have the id of a session that has only a companion.
 */
export async function findUnprompted(
  store: Store,
  sessions: readonly Overview[],
  since = Date.now(),
): Promise<Entry[]> {
  // A tool makes its folder as it starts, so with none there is no need to list processes.
  const places = store.places().filter(({ source, origin, archived, root }) =>
    source.program && origin === LOCAL && !archived && isReachable(root)
  );
  if (places.length === 0) return [];
  const running = await runningSources(since);
  const logged = sessions.filter(({ entry }) => entry.log && !entry.machine);
  const known = new Set(logged.map(({ entry }) => keyOf(entry)));
  const taken = new Set(logged.map(({ presence }) => presence.process?.pid));
  const entries: Entry[] = [];
  for (const [source, ofSource] of Map.groupBy(places, ({ source }) => source)) {
    const roots = ofSource.map(({ root }) => root);
    const add = (id: string, unprompted: Unprompted): void => {
      const entry = { ...ownEntry(store, source.kind, id), unprompted };
      if (!known.has(keyOf(entry))) entries.push(entry);
      known.add(keyOf(entry));
    };
    // Where every agent makes a claim, a process without one is some other command.
    const goesByClaims = source.program!.alwaysClaims && source.program!.claimsIn;
    if (!goesByClaims && !running.has(source.kind)) continue;
    const survey = goesByClaims ? undefined : await surveyAgents(since);
    const agents = survey?.agents.filter((agent) => agent.source === source.kind) ?? [];
    const claimed = new Set<number>();
    for (const { id, claim, root } of await liveClaims(store, source, roots)) {
      const { pid, seen } = claim.process;
      claimed.add(pid);
      const agent = agents.find((agent) => agent.pid === pid);
      const cwd = claim.terminalIn ??
        (agent && await isForPerson(agent, source, survey!) && agent.cwd);
      if (cwd && isId(id)) add(id, { cwd, since: seen, process: claim.process, root });
    }
    // Where its logs cannot be read, an agent at work would pass for one that has no prompt.
    if (agents.length === 0 || source.program!.hasReadableLogs?.() === false) continue;

    const free: AgentProcess[] = [];
    for (const agent of agents.filter(({ pid }) => !taken.has(pid) && !claimed.has(pid))) {
      if (await isForPerson(agent, source, survey!) && await usesRoots(agent, source, roots)) {
        free.push(agent);
      }
    }
    const own = logged.filter(({ entry }) => entry.source === source.kind);
    for (const { agent, isCertain } of leftOver(free, own)) {
      const process = isCertain ? recordOf(agent) : undefined;
      const since = formatUtc(agent.started);
      add(PROCESS_ID + agent.pid, { cwd: folderOf(agent), since, process, isNameless: true });
    }
  }
  return entries;
}

interface NamedClaim {
  id: string;
  claim: Claim;
  /** Where the tool keeps it. A hook's report has none. */
  root?: string;
}

/** The latest claim of each process that runs. After `/clear` its earlier one may still be there. */
async function liveClaims(store: Store, source: Source, roots: string[]): Promise<NamedClaim[]> {
  const all: NamedClaim[] = reportedProcesses(store, source.kind)
    .map(({ id, process }) => ({ id, claim: { process } }));
  for (const root of roots) {
    for (const [id, claims] of await source.program!.claimsIn?.(root) ?? []) {
      for (const claim of claims) all.push({ id, claim, root });
    }
  }
  all.sort((a, b) => compareTimes(a.claim.process.seen, b.claim.process.seen));
  const live: NamedClaim[] = [];
  for (const one of new Map(all.map((one) => [one.claim.process.pid, one])).values()) {
    if (await isAlive(one.claim.process)) live.push(one);
  }
  return live;
}

/** Whether it reads a terminal, and is no daemon, no other command and no agent's helper. */
async function isForPerson(
  agent: AgentProcess,
  { program }: Source,
  survey: Survey,
): Promise<boolean> {
  const { input = "", isDaemon, words: [, ...args] } = agent;
  if (!TERMINAL.test(input) || isDaemon || isHelper(agent, survey)) return false;
  if (args.some((word) => ASKS_FOR_HELP.test(word) || program!.headless?.test(word))) return false;
  return !program!.hidesArguments || await takesKeys(input);
}

function isHelper(agent: AgentProcess, { agents, all }: Survey): boolean {
  const lineage = lineageOf(agent.pid, all);
  return agents.some((other) =>
    other !== agent && other.source === agent.source && lineage.has(other.pid)
  );
}

/** An agent with another home will write its log where this store does not look. */
async function usesRoots(agent: AgentProcess, source: Source, roots: string[]): Promise<boolean> {
  const [root] = source.roots({ env: await environmentOf(agent.pid), cwd: agent.cwd });
  return !!root && roots.map(realPath).includes(realPath(root));
}

/**
 * The agents that remain once each live session with no known process has one. If any of several
 * could be the one that remains, it is not certain, and so must not be stopped.
 */
function leftOver(
  agents: AgentProcess[],
  sessions: readonly Overview[],
): { agent: AgentProcess; isCertain: boolean }[] {
  const unplaced = sessions.filter(({ presence }) =>
    !presence.process && (aliveBy(presence) || presence.kind === "in_doubt")
  );
  const rest = agents.toSorted((a, b) => a.started - b.started);
  // The session that has rested longest has the fewest to choose from, so it goes first.
  const lastActive = ({ summary }: Overview): string => summary.progress.last_activity;
  for (const session of unplaced.sort((a, b) => compareTimes(lastActive(a), lastActive(b)))) {
    const at = rest.findIndex((agent) => couldRun(agent, session));
    if (at >= 0) rest.splice(at, 1);
  }
  return rest.map((agent) => ({
    agent,
    isCertain: !unplaced.some((session) => couldRun(agent, session)),
  }));
}
