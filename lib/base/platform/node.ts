/** Node and Bun. `deno task pack` puts this file in the place of `deno.ts`. */
import { execFileSync } from "node:child_process";
import { hostname, uptime } from "node:os";
import { currentFolder } from "./current_folder.ts";
import type { OperatingSystem, SystemCode } from "./types.ts";

export { fs } from "./node/files.ts";
export { terminal } from "./node/terminal.ts";

// The global, because importing `node:process` opens all three standard streams.
const { process } = globalThis;

export const os: OperatingSystem = {
  name: process.platform === "win32" ? "windows" : process.platform,
  pid: process.pid,
  args: process.argv.slice(2),
  parentPid: () => process.ppid,
  hostname,
  uptimeSeconds: uptime,
  cwd: () => currentFolder(process.cwd),
  env: () => ({ ...process.env }) as Record<string, string>,
  variable: (name) => process.env[name],
  // The script's first line looks for `node` on the PATH, where cron may not find it.
  ownCommand: () => [process.execPath, process.argv[1]],
  spawn: async (...call) => await (await import("./node/spawn.ts")).spawn(...call),
  outputSync: (program, args) => execFileSync(program, args, { encoding: "utf8" }),
  hasProcess(pid) {
    try {
      return Promise.resolve(process.kill(pid, 0));
    } catch (error) {
      return Promise.resolve((error as { code?: string }).code !== "ESRCH");
    }
  },
  kill: (pid, signal) => process.kill(pid, signal),
  timeLimited: async (work) => (await import("./time_limit.ts")).limitedByVm(work),
  onSignal: (signal, listener) => process.on(signal, listener),
  onCrash: (listener) => process.on("uncaughtExceptionMonitor", listener),
  exit: (code) => process.exit(code),
  codeOf(error) {
    // No `instanceof`: under a test runner's sandbox, the system's errors are of another realm.
    const code = (error as { code?: SystemCode | "EPERM" } | null | undefined)?.code;
    return code === "EPERM" ? "EACCES" : code;
  },
};
