/** What runs on this machine: from `/proc`, or else from the system's own programs. */
import { os } from "./mod.ts";
import { isFile } from "./peek.ts";
import { allInProc, hasProc, oneInProc, openFilesInProc, variablesInProc } from "./proc.ts";
import { outputOf } from "./run_program.ts";
import type { OpenFiles, RunningProcess } from "./types.ts";

// The pid, the parent, the state, the age as `[[days-]hours:]minutes:seconds`, and the command.
const PS_LINE = /^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)\s+(.*)$/gm;
const MAX_SPACES_IN_PATH = 4;

const POWERSHELL_SCRIPT =
  "Get-CimInstance Win32_Process -Property ProcessId,ParentProcessId,CreationDate | " +
  "ForEach-Object { '{0} {1} {2:o}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate }";

/** Every process by its id, or nothing if the system does not tell. */
export async function listProcesses(): Promise<Map<number, RunningProcess> | undefined> {
  const all = hasProc() ? allInProc() : await (os.name === "windows" ? fromPowerShell() : fromPs());
  return all.length > 0 ? new Map(all.map((process) => [process.pid, process])) : undefined;
}

async function fromPowerShell(): Promise<RunningProcess[]> {
  const flags = ["-NoProfile", "-NonInteractive", "-Command"];
  const output = await outputOf("powershell", [...flags, POWERSHELL_SCRIPT]);
  return [...output.matchAll(/^(\d+) (\d+) (\S+)/gm)].map(([, pid, parent, started]) => ({
    pid: Number(pid),
    parent: Number(parent),
    started: Date.parse(started),
    words: [],
  }));
}

async function fromPs(): Promise<RunningProcess[]> {
  const columns = ["pid", "ppid", "stat", "etime", "args"].flatMap((name) => ["-o", `${name}=`]);
  // Taken first, so that a slow `ps` cannot make a process seem younger than what it wrote.
  const now = Date.now();
  const output = await outputInUtf8("ps", ["-A", "-ww", ...columns]);
  return [...output.matchAll(PS_LINE)].map((match) => {
    const [, pid, parent, ...elapsed] = match.slice(0, -1);
    const [days, hours, minutes, seconds] = elapsed.map((part) => Number(part ?? 0));
    return {
      pid: Number(pid),
      parent: Number(parent),
      started: now - 1000 * (seconds + 60 * (minutes + 60 * (hours + 24 * days))),
      words: wordsIn(match.at(-1)!),
    };
  });
}

/** `ps` joins the words with spaces, so only the disk tells which of those are inside a path. */
function wordsIn(command: string): string[] {
  const parts = command.split(" ");
  const words: string[] = [];
  while (parts.length > 0) words.push(parts.splice(0, partsInFirstWord(parts)).join(" "));
  return words;
}

function partsInFirstWord(parts: readonly string[]): number {
  if (!parts[0].startsWith("/")) return 1;
  for (let count = 2; count <= Math.min(parts.length, MAX_SPACES_IN_PATH + 1); count++) {
    if (/^[-/]/.test(parts[count - 1])) break;
    if (parts[count - 1].includes("/") && isFile(parts.slice(0, count).join(" "))) return count;
  }
  return 1;
}

/** What these processes have open, as far as this user may see. Nothing if the system won't say. */
export async function openFilesOf(pids: number[]): Promise<Map<number, OpenFiles> | undefined> {
  if (hasProc()) return new Map(pids.map((pid) => [pid, openFilesInProc(pid)]));
  // This process can always be seen, so its absence shows that the look-up failed.
  const args = ["-n", "-P", "-w", "-F", "pfan", "-p", [os.pid, ...pids].join()];
  const all = new Map<number, OpenFiles>();
  // Each line begins with the letter of its field: process, file descriptor, access mode or name.
  for (const process of (await outputInUtf8("lsof", args)).split(/^p/m).slice(1)) {
    const files: OpenFiles = { paths: [] };
    for (const [, descriptor, path] of process.matchAll(/^f(.*)\n(?:a[^r]?\n)?n(\/.*)$/gm)) {
      if (descriptor === "0") files.input = path;
      if (descriptor === "cwd") files.cwd = path;
      else files.paths.push(path);
    }
    all.set(parseInt(process), files);
  }
  return all.has(os.pid) ? all : undefined;
}

/** The variables that a process began with. Another user's shows none. */
export async function environmentOf(pid: number): Promise<Record<string, string>> {
  const args = [os.name === "darwin" ? "-Eww" : "eww", "-o", "command=", "-p", `${pid}`];
  const variables = hasProc()
    ? variablesInProc(pid)
    : (await outputInUtf8("ps", args)).trimEnd().split(/ (?=\w+=)/);
  return Object.fromEntries(variables.flatMap((text) => {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(text) ?? [];
    return name ? [[name, value]] : [];
  }));
}

/** Whether a terminal hands over each key as it is pressed, as a program with a screen has it do. */
export async function takesKeys(terminal: string): Promise<boolean> {
  const settings = await outputInUtf8("stty", [os.name === "darwin" ? "-f" : "-F", terminal, "-a"]);
  return settings.includes("-icanon");
}

/** In any other locale, such as cron's, `ps` and `lsof` escape each byte outside ASCII. */
function outputInUtf8(program: string, args: string[]): Promise<string> {
  const LC_ALL = os.name === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
  return outputOf(program, args, { PATH: `${os.variable("PATH") ?? "/bin"}:/usr/sbin`, LC_ALL });
}

/** Whether a process has ended. It is cheap, and may miss a zombie outside Linux. */
export async function hasEnded(pid: number): Promise<boolean> {
  return hasProc() ? !oneInProc(pid) : !await os.hasProcess(pid);
}
