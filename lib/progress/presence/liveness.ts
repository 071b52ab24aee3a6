/** Whether a recorded process still runs. */
import { os } from "../../base/platform/mod.ts";
import { hasEnded, listProcesses, type RunningProcess } from "../../base/platform/processes.ts";
import type { Process } from "../../events/types.ts";
import { isOnThisMachine, machineId } from "./machine.ts";

// `ps` counts whole seconds, and clocks get adjusted.
const SLACK_MS = 5000;
const TICKS_PER_SECOND = 100;
/** For how long a list of processes is good, as long as those in it have not ended. */
export const TRUST_MS = 10_000;

export interface ProcessList {
  time: number;
  byPid: Map<number, RunningProcess> | undefined;
}

let latest: { time: number; list: Promise<ProcessList> } | undefined;

/** A list of this machine's processes from `since` or later. All who ask share one `ps`. */
export function processesSince(since: number): Promise<ProcessList> {
  const time = Date.now();
  if (!latest || latest.time < since || latest.time > time) {
    latest = { time, list: listProcesses().then((byPid) => ({ time, byPid })) };
  }
  return latest.list;
}

/** This moment's record of a process on this machine. */
export function processRecord(pid: number): Process {
  const machine = machineId();
  return { pid, seen: new Date().toISOString(), host: os.hostname(), ...machine && { machine } };
}

/** Whether a process still runs, or `undefined` if it is on another machine. */
export async function isAlive(process: Process): Promise<boolean | undefined> {
  const { pid, seen, ticks } = process;
  if (!isOnThisMachine(process)) return undefined;
  if (!Number.isInteger(pid) || pid < 1 || pid >= 2 ** 31 || await hasEnded(pid)) return false;

  let { byPid } = await processesSince(Date.now() - TRUST_MS);
  if (byPid && !byPid.has(pid)) byPid = (await processesSince(Date.now())).byPid;
  const running = byPid?.get(pid);
  // With no list to go by, it is only known that no process outlives a restart.
  if (!running) return !(Date.now() - 1000 * os.uptimeSeconds() > Date.parse(seen) + SLACK_MS);
  if (running.isZombie) return false;
  // A process that began after it was seen has only inherited the id.
  if (ticks === undefined || os.name !== "linux") {
    return !(running.started > Date.parse(seen) + SLACK_MS);
  }
  const started = Date.now() - 1000 * (os.uptimeSeconds() - ticks / TICKS_PER_SECOND);
  return Math.abs(running.started - started) <= SLACK_MS;
}
