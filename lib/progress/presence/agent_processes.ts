/** The running processes of the tools that logbook reads, with their directories and open files. */
import { os } from "../../base/platform/mod.ts";
import { hasEnded, openFilesOf, type RunningProcess } from "../../base/platform/processes.ts";
import { SOURCES } from "../../sources/mod.ts";
import { processesSince } from "./liveness.ts";

export interface AgentProcess extends RunningProcess {
  source: string;
  cwd: string;
  /** The paths that it has open for writing. */
  paths: string[];
}

/** This machine's processes at one moment, and the agents among them. */
export interface Survey {
  time: number;
  agents: AgentProcess[];
  all: RunningProcess[];
}

// A tool runs under its own name, or as a script of that name.
const PROGRAM = /^(?:(?:\S*\/)?(?:node|bun)(?: --\S+)* )?(?:\S*\/)?([\w-]+)(?:\.exe)?(?: |$)/;

/** Looks at this machine now. Gives nothing if the system does not tell. */
export async function surveyAgents(): Promise<Survey | undefined> {
  if (os.name === "windows") return undefined; // It does not tell a process's directory.
  const { time, byPid } = await processesSince(Date.now());
  if (!byPid) return undefined;
  const all = [...byPid.values()].filter(({ isZombie }) => !isZombie);
  const named: (RunningProcess & { source: string })[] = [];
  for (const process of all) {
    const name = PROGRAM.exec(process.command)?.[1];
    const source = name && SOURCES.find(({ program }) => program?.name === name);
    if (source) named.push({ ...process, source: source.kind });
  }
  const found = named.filter((process) => !named.some((child) => isLauncherOf(process, child)));
  if (found.length === 0) return { time, agents: [], all };

  const files = await openFilesOf(found.map(({ pid }) => pid));
  if (!files) return undefined;
  const agents: AgentProcess[] = [];
  for (const process of found) {
    const { cwd, paths = [] } = files.get(process.pid) ?? {};
    if (cwd) agents.push({ ...process, cwd, paths });
  }
  return { time, agents, all };
}

/** npm installs some tools as a script that starts the real program and waits for it. */
function isLauncherOf(script: RunningProcess, child: RunningProcess): boolean {
  return child.parent === script.pid && /^\S*\b(node|bun) /.test(script.command);
}

export async function hasAnyEnded(pids: Iterable<number>): Promise<boolean> {
  for (const pid of pids) if (await hasEnded(pid)) return true;
  return false;
}
