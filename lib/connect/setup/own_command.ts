/** Recognises a command that runs logbook, from any path and on any store, and renews its paths. */
import { resolve } from "@std/path";
import { commandLine, commandWord } from "../../base/command_line.ts";
import { defaultStoreDir, type Env, homeOf, sameFolderAs } from "../../base/host.ts";
import { commandInShell } from "./lasting_command.ts";
import { assignmentIn, shellWords, type Word } from "./shell_words.ts";
import type { Target } from "./types.ts";

/** The flags that take a value and may stand before the command's name. */
const VALUE_FLAGS = ["--dir", "--from", "--origin"];
/** Programs that run the rest of their line on this machine. */
const WRAPPER = /(^|\/)(env|nice|ionice|nohup|flock|timeout|chronic|caffeinate|exec)$/;

/** A call of logbook. */
export interface OwnCall {
  /** Such as `hook`. */
  name: string;
  /** Variables, and programs such as `nice`. */
  before: Word[];
  program: Word[];
  /** All that follows the program, the name included. */
  args: Word[];
  /** The rest of the line, such as a pipe. */
  after: string;
  /** It is a line for a shell, and not a list of words. */
  isLine: boolean;
}

/** Reads a line for a shell, or a list of words, as a call of logbook. */
export function ownCall(command: unknown, target: Target): OwnCall | undefined {
  const isLine = typeof command === "string";
  if (!isLine && !Array.isArray(command)) return undefined;
  const { words, rest: after } = isLine
    ? shellWords(command, homeOf(target.store.env))
    : { words: command.map((word) => ({ written: `${word}`, value: `${word}` })), rest: "" };
  for (let start = 0; start < words.length; start++) {
    const end = start + programLength(words.slice(start), target.command);
    const args = words.slice(end);
    const name = args.find(({ value }, at) =>
      !value.startsWith("-") && !VALUE_FLAGS.includes(args[at - 1]?.value)
    );
    if (end > start && name) {
      const [before, program] = [words.slice(0, start), words.slice(start, end)];
      return { name: name.value, before, program, args, after, isLine };
    }
    if (!isPrefix(words[start], words.slice(0, start))) return undefined;
  }
}

/** Whether the person has made the call a part of something larger. */
export function isWrapped({ before, after }: OwnCall): boolean {
  return after.trim() !== "" || !before.every(assignmentIn);
}

/** The values of a flag, given as `--flag VALUE` or `--flag=VALUE`. */
export function valuesOf({ args }: OwnCall, flag: string): string[] {
  return args.flatMap(({ value }, at) => {
    if (args[at - 1]?.value === flag) return value;
    return value.startsWith(`${flag}=`) ? value.slice(flag.length + 1) : [];
  });
}

export function withoutFlag(call: OwnCall, flag: string): OwnCall {
  const args = call.args.filter(({ value }, at) =>
    value.split("=")[0] !== flag && call.args[at - 1]?.value !== flag
  );
  return { ...call, args };
}

/** Every entry that set-up writes has `--dir`, and few that are written by hand do. */
export function namesStore(call: OwnCall): boolean {
  return valuesOf(call, "--dir").length > 0;
}

/** The variables of a call. Of the person's own, cron and the tools pass on little but the home. */
export function variablesOf({ before }: OwnCall, { store }: Target, inherited: Env = {}): Env {
  const assigned = before.map(assignmentIn).filter((pair) => pair !== undefined);
  const { LOCALAPPDATA } = store.env;
  return { HOME: homeOf(store.env), LOCALAPPDATA, ...inherited, ...Object.fromEntries(assigned) };
}

export function usesStore(call: OwnCall, target: Target, inherited?: Env): boolean {
  const env = variablesOf(call, target, inherited);
  const [dir] = valuesOf(call, "--dir");
  const cwd = env.HOME ?? target.store.cwd;
  if (dir === undefined && !env.HOME) return false;
  const used = dir === undefined ? defaultStoreDir({ env, cwd }) : resolve(cwd, dir);
  return sameFolderAs(target.store.dir)(used);
}

/** The call with today's program and store. All else in it is the person's choice, and stays. */
export function renewed(call: OwnCall, target: Target): string | string[] {
  const { command, store, system } = target;
  const isMoved = !usesStore(call, target);
  const args = (isMoved ? withoutFlag(call, "--dir") : call).args.map(({ written }) => written);
  const place = call.args.findIndex(({ value }) => value.split("=")[0] === "--dir");
  const dir = call.isLine ? commandWord(forShell(store.dir, system), system) : store.dir;
  if (isMoved) args.splice(place < 0 ? args.length : place, 0, "--dir", dir);

  const before = call.before.map(({ written }) => written);
  if (!call.isLine) return [...before, ...command, ...args];
  const program = startsWith(call.program, command)
    ? call.program.map(({ written }) => written)
    : [shellLine(command, system)];
  return [...before, ...program, ...args].join(" ") + call.after;
}

/** A command for `sh`, or on Windows for Git Bash. */
export function shellLine(words: readonly string[], system: string): string {
  return commandLine(words.map((word) => forShell(word, system)), system);
}

/** On Windows a hook may go to Git Bash, which takes a backslash for an escape. */
function forShell(word: string, system: string): string {
  return system === "windows" ? slashed(word) : word;
}

function slashed(word = ""): string {
  return word.replaceAll("\\", "/");
}

function startsWith(words: readonly Word[], program: readonly string[]): boolean {
  return program.every((word, at) => slashed(word) === slashed(words[at]?.value));
}

/** Whether a word may stand before the program: a variable, a wrapper, or one of its options. */
function isPrefix(word: Word, earlier: readonly Word[]): boolean {
  if (assignmentIn(word) || WRAPPER.test(word.value)) return true;
  const isOption = ({ value }: Word): boolean => /^[-\d]/.test(value);
  const isLockFile = !!earlier.findLast((word) => !isOption(word))?.value.endsWith("flock");
  return earlier.length > 0 && (isOption(word) || isLockFile);
}

/** How many of the first words start logbook: 0 if they start something else. */
function programLength(words: Word[], program: readonly string[]): number {
  if (startsWith(words, program)) return program.length;
  if (assignmentIn(words[0])) return 0;
  const values = words.map(({ value }) => value);
  const inShell = commandInShell(values);
  if (inShell) return lengthByName([...inShell, ...values.slice(4)]) === inShell.length ? 4 : 0;
  // Without its quotes, but with the backslashes of a path on Windows.
  return lengthByName(words.map(({ written }) => written.replace(/["']/g, "")));
}

function lengthByName(words: string[]): number {
  const names = words.map((word) => slashed(word).split("/").at(-1)!);
  const isLogbook = (name = ""): boolean =>
    /^logbook(-(v?\d|linux|darwin|macos|windows|x86|aarch|arm)[\w.-]*)?(\.exe|\.cmd)?$/i.test(name);
  if (isLogbook(names[0])) return 1;
  if (/^(node(js|-?\d+)?|bun)(\.exe)?$/.test(names[0])) {
    return isLogbook(names[1]) || slashed(words[1]).includes("/@logbook/logbook/") ? 2 : 0;
  }
  // From a checkout, whose folder may have any name.
  const fromSource = /^deno(\.exe)? run -A --quiet --config deno\.json main\.ts \w+ (.* )?--dir /;
  return fromSource.test(names.join(" ")) ? names.indexOf("main.ts") + 1 : 0;
}
