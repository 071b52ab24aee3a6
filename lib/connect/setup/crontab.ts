/** Reads and replaces the person's crontab, and finds logbook's jobs in it. */
import { causeOf, LogbookError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";
import { os } from "../../base/platform/mod.ts";
import { runProgram } from "../../base/platform/run_program.ts";
import type { Store } from "../../store/store.ts";
import {
  namesStore,
  type OwnCall,
  ownCall,
  usesStore,
  valuesOf,
  variablesOf,
} from "./own_command.ts";
import type { Target } from "./types.ts";

/** A `#` that turns it off, the schedule, the command, and from a bare `%` on, its input. */
const JOB = /^([\s#]*(?:@\w+|[\d*]\S*(?:\s+\S+){4})\s+)((?:\\.|[^%\\])*)(.*)$/s;
const VARIABLE = /^\s*(\w+)\s*=\s*(["']?)(.*?)\2\s*$/;
/** What release 0.1 always listed. If a list lacks one, the person took it out. */
const LISTED_KINDS = "claude-code codex pi gemini qwen copilot opencode csf rune".split(" ");

/** A line that runs `archive` or `sweep`. */
export interface Job {
  /** Its place among the lines, from 0. */
  index: number;
  /** The line up to its command. */
  schedule: string;
  call: OwnCall;
  input: string;
  /** What cron and the line give the command. */
  env: Env;
  isOn: boolean;
  usesStore: boolean;
  /** It is for this store, and set-up wrote it or might have. */
  isOurs: boolean;
}

export function jobsIn(lines: readonly string[], target: Target): Job[] {
  const inherited: Record<string, string> = { PATH: "/usr/bin:/bin" };
  const jobs: Job[] = [];
  for (const [index, line] of lines.entries()) {
    const [, name, , value] = VARIABLE.exec(line) ?? [];
    if (name) inherited[name] = value;
    const [, schedule, command, input] = JOB.exec(line) ?? [];
    const call = ownCall(command?.replaceAll("\\%", "%"), target);
    if (call?.name !== "archive" && call?.name !== "sweep") continue;
    const uses = usesStore(call, target, inherited);
    jobs.push({
      index,
      schedule,
      call,
      input,
      env: variablesOf(call, target, inherited),
      isOn: !schedule.includes("#"),
      usesStore: uses,
      isOurs: uses && namesStore(call) && !picksSources(call, target.store),
    });
  }
  return jobs;
}

/** Whether a job is for some sources or origins only, and not those that set-up is asked for. */
function picksSources(call: OwnCall, store: Store): boolean {
  const kinds = kindsOf(call);
  if (listsKinds(call)) return false;
  if (valuesOf(call, "--origin").length > 0) return true;
  return kinds.length > 0 && `${kinds}` !== `${store.pickedSources}`;
}

/** Release 0.1 named every source that it knew, and began with the store itself. */
function listsKinds(call: OwnCall): boolean {
  const [first, second] = valuesOf(call, "--from");
  return first === "logbook" && second !== undefined;
}

/** Whether a job has that release's whole list, which writing again takes out. */
export function listsAllKinds({ call }: Job): boolean {
  return listsKinds(call) && LISTED_KINDS.every((kind) => kindsOf(call).includes(kind));
}

function kindsOf(call: OwnCall): string[] {
  return valuesOf(call, "--from").map((choice) => choice.split("=")[0]);
}

/** In a crontab, a bare % ends the command. */
export function jobLine(schedule: string, command: string, input = ""): string {
  return schedule + command.replaceAll("%", "\\%") + input;
}

export async function readCrontab(store: Store): Promise<string> {
  const { code, output, errors } = await crontab(store, "-l");
  if (code === 0) return output;
  // To take any other failure for an empty crontab would wipe the person's jobs.
  if (/no crontab for|can't open .*No such file/i.test(errors)) return "";
  throw failure(errors || `crontab -l ended with code ${code}`);
}

export async function writeCrontab(store: Store, text: string): Promise<void> {
  const { code, errors } = await crontab(store, "-", [text]);
  if (code !== 0) throw failure(errors || `crontab ended with code ${code}`);
}

async function crontab(
  { cwd, env }: Store,
  flag: string,
  input?: string[],
): Promise<{ code: number; output: string; errors: string }> {
  try {
    const result = await runProgram("crontab", [flag], {
      cwd,
      env: { ...env, LC_ALL: "C" },
      input,
      // macOS may hold up a change with a dialog.
      timeoutMs: input ? 600_000 : 10_000,
    });
    // A byte that was replaced would be written back so.
    return { ...result, output: new TextDecoder("utf-8", { fatal: true }).decode(result.output) };
  } catch (error) {
    throw failure(os.codeOf(error) === "ENOENT" ? "crontab is not on the PATH" : causeOf(error));
  }
}

function failure(cause: string): LogbookError {
  return new LogbookError(
    `Cannot change the crontab: ${causeOf(cause)}; \`logbook setup cron\` prints the lines to add`,
  );
}
