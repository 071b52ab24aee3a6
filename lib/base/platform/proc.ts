/**
 * Reads Linux's `/proc`, which costs far less than starting `ps`. Any look may fail: a process can
 * end at any moment, and another user's shows little.
 */
import { attempt } from "../errors.ts";
import { fs, os } from "./mod.ts";
import { readStart } from "./peek.ts";
import type { OpenFiles, RunningProcess } from "./types.ts";

const TICKS_PER_SECOND = 100;
const MAX_COMMAND_BYTES = 16_384;
const MAX_ENVIRONMENT_BYTES = 262_144;
const OWNER_WRITES = 0o200;

let isReadable: boolean | undefined;

/** Without `--allow-all`, Deno refuses to read it. */
export function hasProc(): boolean {
  isReadable ??= os.name === "linux" && textOf(`/proc/${os.pid}/stat`, 16) !== "";
  return isReadable;
}

/** Differs after each restart, when ids and ticks begin anew. */
export function bootId(): string {
  return textOf("/proc/sys/kernel/random/boot_id", 8);
}

export function allInProc(): RunningProcess[] {
  const pids = fs.list("/proc").map(({ name }) => Number(name)).filter(Boolean);
  return pids.flatMap((pid) => oneInProc(pid) ?? []);
}

/** Nothing if it has ended, even if its parent has not collected it yet. */
export function oneInProc(pid: number): RunningProcess | undefined {
  const stat = textOf(`/proc/${pid}/stat`, 512);
  // The fields that follow the program's name, which is in brackets, begin with the third.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, parent] = fields;
  if (!stat || state === "Z") return undefined;
  const ticks = Number(fields[19]);
  let started: number | undefined;
  return {
    pid,
    parent: Number(parent),
    ticks,
    get started() {
      return started ??= startOf(pid, ticks);
    },
    words: wordsIn(textOf(`/proc/${pid}/cmdline`, MAX_COMMAND_BYTES)),
  };
}

/**
 * Counted back from now, a start moves with each step of the clock. The time of the process's folder
 * stays, but is that of the first look at it. Neither can be too early.
 */
function startOf(pid: number, ticks: number): number {
  const countedBack = Date.now() - 1000 * (os.uptimeSeconds() - ticks / TICKS_PER_SECOND);
  return Math.min(countedBack, attempt(() => fs.stat(`/proc/${pid}`).modified) || Infinity);
}

/** A program that sets its own title leaves one text with spaces. */
function wordsIn(commandLine: string): string[] {
  const [first, ...rest] = commandLine.replace(/\0+$/, "").split("\0");
  return [...first.startsWith("/") ? [first] : first.split(" "), ...rest].filter(Boolean);
}

export function openFilesInProc(pid: number): OpenFiles {
  const folder = `/proc/${pid}/fd`;
  const paths = (attempt(() => fs.list(folder)) ?? []).flatMap(({ name }) => {
    const link = `${folder}/${name}`;
    // The mode of such a link is that in which its file was opened.
    return attempt(() => fs.lstat(link).mode & OWNER_WRITES && fs.realPath(link)) || [];
  });
  const input = attempt(() => fs.realPath(`${folder}/0`));
  return { cwd: attempt(() => fs.realPath(`/proc/${pid}/cwd`)), input, paths };
}

/** As `NAME=value`. */
export function variablesInProc(pid: number): string[] {
  return textOf(`/proc/${pid}/environ`, MAX_ENVIRONMENT_BYTES).split("\0");
}

function textOf(path: string, maxBytes: number): string {
  return attempt(() => readStart(path, maxBytes)) ?? "";
}
