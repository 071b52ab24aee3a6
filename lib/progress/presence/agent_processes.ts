/** The running processes of the tools that logbook reads, with their directories and open files. */
import { basename } from "@std/path";
import { os } from "../../base/platform/mod.ts";
import { openFilesOf } from "../../base/platform/processes.ts";
import type { RunningProcess } from "../../base/platform/types.ts";
import { SOURCES } from "../../sources/mod.ts";
import { processesSince, TRUST_MS } from "./liveness.ts";

export interface AgentProcess {
  pid: number;
  started: number;
  words: string[];
  source: string;
  /** It runs the sessions of many terminals. */
  isDaemon: boolean;
  cwd: string;
  /** The path of its stdin. */
  input?: string;
  /** The paths that it has open for writing. */
  paths: string[];
}

/** This machine's processes at one moment, and the agents among them. */
export interface Survey {
  time: number;
  agents: AgentProcess[];
  all: RunningProcess[];
}

const MAX_HOOK_DEPTH = 4;
const RUNTIME = /^(node|bun)$/;

let latest: { time: number; survey: Promise<Survey | undefined> } | undefined;

/** Looks at this machine now, or as of `since` or later. Nothing if the system does not tell. */
export async function surveyAgents(since = Date.now()): Promise<Survey | undefined> {
  const list = await processes(since);
  // Without `/proc`, asking what processes have open is slow, so it is done once for each list.
  if (latest?.time !== list.time) latest = { time: list.time, survey: surveyOf(list) };
  return await latest.survey;
}

/** The sources that have a process, as of `since` or later. It costs less than a survey. */
export async function runningSources(since: number): Promise<Set<string>> {
  return new Set(agentsAmong((await processes(since)).all).map(({ source }) => source));
}

async function surveyOf({ time, all }: Pick<Survey, "time" | "all">): Promise<Survey | undefined> {
  if (all.length === 0) return undefined;
  const found = agentsAmong(all);
  const files = found.length > 0 ? await openFilesOf(found.map(({ pid }) => pid)) : new Map();
  if (!files) return undefined;
  const agents = found.map((agent) => ({ ...agent, ...files.get(agent.pid) }));
  return { time, agents: agents.filter(({ cwd }) => cwd), all };
}

/** For each source, when the oldest of its processes began. A daemon's sessions have locks. */
export async function oldestAgents(): Promise<Map<string, number>> {
  // A process that has begun since is not the oldest, or else is less than a day old.
  const { all } = await processes(Date.now() - TRUST_MS);
  const agents = agentsAmong(all).filter(({ isDaemon }) => !isDaemon);
  agents.sort((a, b) => b.started - a.started);
  return new Map(agents.map(({ source, started }) => [source, started]));
}

/** The nearest process of this source among those that started this one, unless it is an editor's. */
export async function callingAgent(source: string): Promise<number | undefined> {
  const { byPid } = await processesSince(Date.now());
  const { forEditor } = SOURCES.find(({ kind }) => kind === source)!.program!;
  // The tool starts a shell, which may start a launcher.
  let process = byPid?.get(os.parentPid());
  for (let depth = 0; process && depth < MAX_HOOK_DEPTH; depth++) {
    if (agentsAmong([process])[0]?.source === source) {
      return process.words.some((word) => forEditor?.test(word)) ? undefined : process.pid;
    }
    process = byPid!.get(process.parent);
  }
}

async function processes(since: number): Promise<Pick<Survey, "time" | "all">> {
  if (os.name === "windows") return { time: since, all: [] }; // It tells no process's directory.
  return await processesSince(since);
}

/** A process and all those above it. */
export function lineageOf(pid: number, all: readonly RunningProcess[]): Set<number> {
  const parents = new Map(all.map(({ pid, parent }) => [pid, parent]));
  const lineage = new Set([pid]);
  // A loop over a set also visits what it adds.
  for (const one of lineage) lineage.add(parents.get(one) ?? one);
  return lineage;
}

export function agentsAmong(all: readonly RunningProcess[]): Omit<AgentProcess, "cwd" | "paths">[] {
  const named = all.flatMap((process) => {
    const path = scriptOf(process) ?? process.words[0] ?? "";
    const name = basename(path, ".exe");
    const source = SOURCES.find(({ program }) =>
      program?.name === name || program?.innerScript?.test(path)
    );
    return source ? { process, source } : [];
  });
  // npm installs some tools as a script that starts the real program and waits for it.
  const isLauncher = ({ process, source }: (typeof named)[number]): boolean =>
    scriptOf(process) !== undefined &&
    named.some((child) => child.process.parent === process.pid && child.source === source);
  return named.filter((one) => !isLauncher(one)).map(({ process, source }) => {
    const { pid, started, words } = process;
    const isDaemon = !!source.program!.daemon?.test(words.join(" "));
    return { pid, started, words, source: source.kind, isDaemon };
  });
}

function scriptOf({ words: [program = "", ...args] }: RunningProcess): string | undefined {
  return RUNTIME.test(basename(program)) ? args.find((word) => !word.startsWith("--")) : undefined;
}
