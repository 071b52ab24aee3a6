/** Asks the system's own programs about processes. Without `--allow-all`, Deno may not read `/proc`. */
import { readStart } from "./file_start.ts";
import { os } from "./mod.ts";

export interface RunningProcess {
  pid: number;
  parent: number;
  /** When it began, in milliseconds since 1970. This may be up to a second late. */
  started: number;
  /** It has ended, and its parent has not collected it yet. */
  isZombie: boolean;
  /** Its program and arguments, joined by spaces. Empty on Windows. */
  command: string;
}

export interface OpenFiles {
  cwd?: string;
  /** Only those that it has open for writing. */
  paths: string[];
}

const TIMEOUT_MS = 10_000;
// The pid, the parent, the state, the age as `[[days-]hours:]minutes:seconds`, and the command.
const PS_LINE = /^\s*(\d+)\s+(\d+)\s+(\S+)\s+(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)\s+(.*)$/gm;

const POWERSHELL_SCRIPT =
  "Get-CimInstance Win32_Process -Property ProcessId,ParentProcessId,CreationDate | " +
  "ForEach-Object { '{0} {1} {2:o}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate }";

/** Every process by its id, or nothing where there is no `ps` or PowerShell to ask. */
export async function listProcesses(): Promise<Map<number, RunningProcess> | undefined> {
  const all = os.name === "windows" ? await fromPowerShell() : await fromPs();
  return all.length > 0 ? new Map(all.map((process) => [process.pid, process])) : undefined;
}

async function fromPowerShell(): Promise<RunningProcess[]> {
  const flags = ["-NoProfile", "-NonInteractive", "-Command"];
  const output = await outputOf("powershell", [...flags, POWERSHELL_SCRIPT]);
  return [...output.matchAll(/^(\d+) (\d+) (\S+)/gm)].map(([, pid, parent, started]) => ({
    pid: Number(pid),
    parent: Number(parent),
    started: Date.parse(started),
    isZombie: false,
    command: "",
  }));
}

async function fromPs(): Promise<RunningProcess[]> {
  const columns = ["pid", "ppid", "stat", "etime", "args"].flatMap((name) => ["-o", `${name}=`]);
  const output = await outputOf("ps", ["-A", "-ww", ...columns]);
  const now = Date.now();
  return [...output.matchAll(PS_LINE)].map((match) => {
    const [, pid, parent, state, ...elapsed] = match.slice(0, -1);
    const [days, hours, minutes, seconds] = elapsed.map((part) => Number(part ?? 0));
    return {
      pid: Number(pid),
      parent: Number(parent),
      started: now - 1000 * (seconds + 60 * (minutes + 60 * (hours + 24 * days))),
      isZombie: state.startsWith("Z"),
      command: match.at(-1)!,
    };
  });
}

/** What these processes have open, as far as this user may see. Nothing if the system won't say. */
export async function openFilesOf(pids: number[]): Promise<Map<number, OpenFiles> | undefined> {
  // This process can always be seen, so its absence shows that the look-up failed.
  const asked = [os.pid, ...pids];
  const all = new Map<number, OpenFiles>();
  const found = os.name === "linux" ? await fromProc(asked) : await fromLsof(asked);
  for (const [pid, descriptor, path] of found) {
    const files = all.get(pid) ?? { paths: [] };
    all.set(pid, files);
    if (descriptor === "cwd") files.cwd = path;
    else files.paths.push(path);
  }
  return all.has(os.pid) ? all : undefined;
}

type OpenFile = [pid: number, descriptor: string, path: string];

async function fromProc(pids: number[]): Promise<OpenFile[]> {
  const links = pids.flatMap((pid) => [`/proc/${pid}/cwd`, `/proc/${pid}/fd`]);
  // The mode of such a link is that in which its file was opened.
  const tests = ["-lname", "/*", "-perm", "-u+w"];
  const output = await outputOf("find", [...links, ...tests, "-printf", "%p %l\\0"]);
  return [...output.matchAll(/\/proc\/(\d+)\/(\S+) ([^\0]*)\0/g)]
    .map(([, pid, name, path]) => [Number(pid), name, path]);
}

async function fromLsof(pids: number[]): Promise<OpenFile[]> {
  const output = await outputOf("lsof", ["-n", "-P", "-w", "-F", "pfan", "-p", pids.join()]);
  // Each line begins with the letter of its field: process, file descriptor, access mode or name.
  return output.split(/^p/m).flatMap((process) =>
    [...process.matchAll(/^f(.*)\n(?:a[^r]?\n)?n(\/.*)$/gm)]
      .map(([, name, path]): OpenFile => [parseInt(process), name, path])
  );
}

/** Whether a process has ended. It is cheap, and may miss a zombie outside Linux. */
export async function hasEnded(pid: number): Promise<boolean> {
  if (os.name !== "linux") return !await os.hasProcess(pid);
  try {
    // The state follows the name of the program, which is in brackets. `Z` is a zombie.
    return /\) Z [^)]*$/.test(readStart(`/proc/${pid}/stat`, 128));
  } catch {
    // This is the last resort, since the offline binary's runtime starts `kill` to answer it.
    return !await os.hasProcess(pid);
  }
}

/** What a program prints. Nothing if it is not installed. One that hangs is ended. */
export async function outputOf(
  program: string,
  args: string[],
  env?: Record<string, string>,
): Promise<string> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    const child = await os.spawn(program, args, {
      env,
      stdin: "null",
      stdout: "piped",
      stderr: "null",
    });
    let isCutOff = false;
    timer = setTimeout(() => {
      isCutOff = true;
      child.kill("SIGKILL");
    }, TIMEOUT_MS);
    const decoder = new TextDecoder();
    let output = "";
    for await (const bytes of child.stdout) output += decoder.decode(bytes, { stream: true });
    const { signal } = await child.status;
    // Half a list would pass for a whole one.
    return signal || isCutOff ? "" : output;
  } catch {
    return "";
  } finally {
    clearTimeout(timer);
  }
}
