/** Whether a recorded process still runs. */
import { os } from "../../base/platform/mod.ts";
import { bootId, hasProc, oneInProc } from "../../base/platform/proc.ts";
import { hasEnded, listProcesses } from "../../base/platform/processes.ts";
import type { RunningProcess } from "../../base/platform/types.ts";
import type { Process } from "../../events/types.ts";
import { isOnThisMachine, machineId } from "./machine.ts";

// `ps` counts whole seconds, and clocks get adjusted.
export const CLOCK_SLACK_MS = 5000;
/** For how long a list of processes is good, as long as those in it have not ended. */
export const TRUST_MS = 10_000;

interface ProcessList {
  time: number;
  /** Empty, and with no `byPid`, if the system does not tell. */
  all: RunningProcess[];
  byPid: Map<number, RunningProcess> | undefined;
}

let latest: { time: number; list: Promise<ProcessList> } | undefined;

/** A list of this machine's processes from `since` or later. All who ask share one. */
export function processesSince(since: number): Promise<ProcessList> {
  const time = Date.now();
  if (!latest || latest.time < since || latest.time > time) {
    const list = listProcesses().then((byPid) => ({
      time,
      byPid,
      all: [...byPid?.values() ?? []],
    }));
    latest = { time, list };
  }
  return latest.list;
}

/** This moment's record of a process on this machine. */
export function processRecord(pid: number): Process {
  const machine = machineId();
  const ticks = hasProc() ? oneInProc(pid)?.ticks : undefined;
  return {
    pid,
    seen: new Date().toISOString(),
    host: os.hostname(),
    ...machine && { machine },
    ...ticks !== undefined && { ticks, boot: bootId() },
  };
}

/** Whether a process still runs, or `undefined` if it is on another machine. */
export async function isAlive(process: Process): Promise<boolean | undefined> {
  return isOnThisMachine(process) ? await findRunning(process) !== undefined : undefined;
}

/** A process of this machine as it is now. Nothing if it has ended. */
export async function findRunning(process: Process): Promise<RunningProcess | undefined> {
  const { pid } = process;
  if (!Number.isInteger(pid) || pid < 1 || pid >= 2 ** 31) return undefined;
  const running = hasProc() ? oneInProc(pid) : await fromList(pid);
  return running && isSame(process, running) ? running : undefined;
}

async function fromList(pid: number): Promise<RunningProcess | undefined> {
  if (await hasEnded(pid)) return undefined;
  let { byPid } = await processesSince(Date.now() - TRUST_MS);
  if (byPid && !byPid.has(pid)) byPid = (await processesSince(Date.now())).byPid;
  // With no list to go by, it is only known that no process outlives a restart.
  if (!byPid) return { pid, parent: 0, started: Date.now() - 1000 * os.uptimeSeconds(), words: [] };
  return byPid.get(pid);
}

/** Another process may have inherited the id. Ticks tell that whatever the clock does. */
function isSame({ seen, ticks, boot }: Process, running: RunningProcess): boolean {
  if (ticks !== undefined && running.ticks !== undefined) {
    return ticks === running.ticks && (boot === undefined || boot === bootId());
  }
  const beganLater = running.started > Date.parse(seen) + CLOCK_SLACK_MS;
  return !beganLater;
}
