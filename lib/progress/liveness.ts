import type { Process } from "../events/types.ts";

// `ps` counts whole seconds, and clocks get adjusted.
const SLACK_MS = 5000;
const TICKS_PER_SECOND = 100;
const TRUST_MS = 10_000;

const verified = new Map<string, number>();

/** This moment's record of a process on this machine. */
export function processRecord(pid: number): Process {
  return { pid, seen: new Date().toISOString(), host: Deno.hostname() };
}

/** Whether a process still runs, or `undefined` if it is on another machine. */
export async function isAlive({ pid, seen, host, ticks }: Process): Promise<boolean | undefined> {
  if (host !== undefined && host !== Deno.hostname()) return undefined;
  if (!Number.isInteger(pid) || pid < 1 || pid >= 2 ** 31 || !await exists(pid)) return false;
  const key = `${pid} ${seen} ${ticks}`;
  if (performance.now() < (verified.get(key) ?? 0)) return true;

  const age = await ageOf(pid);
  if (age === "dead") return false;
  if (age !== undefined) {
    // A process that began after it was seen has only inherited the id.
    const reused = ticks !== undefined && Deno.build.os === "linux"
      ? Math.abs(1000 * (Deno.osUptime() - ticks / TICKS_PER_SECOND) - age) > SLACK_MS
      : Date.now() - age > Date.parse(seen) + SLACK_MS;
    if (reused) return false;
  }
  verified.set(key, performance.now() + TRUST_MS);
  return true;
}

async function exists(pid: number): Promise<boolean> {
  const { default: process } = await import("node:process");
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as { code?: string }).code !== "ESRCH";
  }
}

/** Milliseconds since a process began, or `undefined` where there is no `ps` to ask. */
async function ageOf(pid: number): Promise<number | "dead" | undefined> {
  try {
    const args = ["-o", "stat=", "-o", "etime=", "-p", `${pid}`];
    const { stdout } = await new Deno.Command("ps", { args, stderr: "null" }).output();
    const [state, elapsed = ""] = new TextDecoder().decode(stdout).trim().split(/\s+/);
    if (state.startsWith("Z")) return "dead";
    const match = /^(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)$/.exec(elapsed);
    if (!match) return undefined;
    const [days, hours, minutes, seconds] = match.slice(1).map((part) => Number(part ?? 0));
    return 1000 * (seconds + 60 * (minutes + 60 * (hours + 24 * days)));
  } catch {
    return undefined;
  }
}
