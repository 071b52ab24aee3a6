/** The one caller of `parseArgs`, which guesses where it is not told. So it is told all. */
import { parseArgs } from "@std/cli";
import { InputError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { type Command, COMMON_FLAGS, type Flag, flagsOf } from "./command.ts";
import { Flags } from "./flags.ts";

// Put before each value, so that an empty one or one that looks like a number is still text.
const GUARD = "=";

/** Takes the words that name a command out of `argv`. Common flags may come before them. */
export function findCommand(
  commands: readonly Command[],
  argv: readonly string[],
): { command?: Command; words: string[]; rest: string[] } {
  const words: string[] = [];
  const taken: number[] = [];
  let command: Command | undefined;
  for (let at = 0; at < argv.length && argv[at] !== "--" && words.length < 2; at++) {
    if (argv[at].startsWith("-")) {
      if (argv[at].startsWith("--") && flagNamed(COMMON_FLAGS, argv[at].slice(2))?.value) at++;
      continue;
    }
    const name = [...words, argv[at]].join(" ");
    const named = commands.find((command) => command.name === name);
    if (command && !named) break;
    command = named;
    words.push(argv[at]);
    taken.push(at);
    if (!commands.some((command) => command.name.startsWith(`${name} `))) break;
  }
  return { command, words, rest: argv.filter((_, at) => !taken.includes(at)) };
}

export function unknownCommand(commands: readonly Command[], words: readonly string[]): InputError {
  const typed = words.join(" ");
  const names = commands.map(({ name }) => name);
  const inGroup = names.filter((name) => name.startsWith(`${words[0]} `));
  const guess = closest(typed, [...names, ...names.map((name) => name.split(" ")[0])]) ??
    names.find((name) => name.endsWith(` ${typed}`));
  const help = `\`logbook ${inGroup.length > 0 ? `${words[0]} ` : ""}--help\` lists the commands`;
  return new InputError(
    `Unknown command ${quote(typed)}: ${guess ? `did you mean "${guess}"? ` : ""}${help}`,
  );
}

type Syntax = Pick<Command, "name" | "args" | "choices" | "flags">;

export function parseCall(
  command: Syntax,
  argv: readonly string[],
): { args: string[]; flags: Flags } {
  const table = flagsOf(command);
  const refuse = (cause: string): never => {
    throw new InputError(`${cause}; see \`${`logbook ${command.name}`.trim()} --help\``);
  };
  const given: string[] = [];
  const args: string[] = [];
  const seen = new Set<string>();
  for (let at = 0; at < argv.length; at++) {
    const word = argv[at];
    if (word === "--") {
      args.push(...argv.slice(at + 1));
      break;
    }
    // A Markdown list item or a negative number is text, and no flag.
    const [, long, short, attached] = /^(?:--([^\s=]+)(?==|$)|-([A-Za-z]))(.*)$/s.exec(word) ?? [];
    if (!(long ?? short) || /^-+$/.test(word) || (short && /\s/.test(word))) {
      args.push(word);
      continue;
    }
    const name = long ?? Object.keys(table).find((name) => table[name].short === short);
    const flag = flagNamed(table, name);
    if (!flag) {
      const guess = closest(long ?? word.slice(1), Object.keys(table));
      const advice = guess
        ? `did you mean --${guess}?`
        : "text that begins with a dash goes after --";
      return refuse(`Unknown flag ${long ? `--${long}` : word} (${advice})`);
    }
    if (!flag.value) {
      if (attached) refuse(`--${name} takes no value, so leave ${quote(attached)} out`);
      given.push(`--${name}`);
      continue;
    }
    if (seen.has(name) && !flag.repeats) refuse(`--${name} is given twice`);
    seen.add(name);
    const value = attached ? attached.replace(/^=/, "") : argv[++at];
    if (value === undefined || (!attached && /^--[a-z][\w-]*(=|$)|^--$/.test(value))) {
      refuse(`--${name} needs a value (${flag.value})`);
    }
    given.push(`--${name}=${GUARD}${chosen(value, flag.choices, `--${name}`)}`);
  }

  const names = (test: (flag: Flag) => unknown): string[] =>
    Object.keys(table).filter((name) => test(table[name]));
  const { _, ...values } = parseArgs(given, {
    boolean: names(({ value }) => !value),
    string: names(({ value }) => value),
    collect: names(({ repeats }) => repeats),
  });
  for (const name of seen) {
    const unguarded = [values[name]].flat().map((value) => `${value}`.slice(GUARD.length));
    values[name] = table[name].repeats ? unguarded : unguarded[0];
  }
  if (!values.help) checkArgs(command, args, refuse);
  return { args, flags: new Flags(values) };
}

function flagNamed(table: Record<string, Flag>, name: string | undefined): Flag | undefined {
  return name !== undefined && Object.hasOwn(table, name) ? table[name] : undefined;
}

function checkArgs(
  { args: usage = "", choices }: Syntax,
  args: string[],
  refuse: (cause: string) => never,
): void {
  const names = usage.split(" ").filter((name) => name && name !== "--");
  const missing = names[args.length];
  if (missing && !missing.startsWith("[")) refuse(`Missing ${missing.replace("…", "")}`);
  if (args.length > names.length && !usage.includes("…")) {
    const hint = usage.includes("TEXT") || usage.includes("PROMPT")
      ? " (text with spaces needs quotes)"
      : "";
    refuse(`Unexpected argument ${quote(args[names.length])}${hint}`);
  }
  if (choices) args[args.length - 1] = chosen(args.at(-1)!, choices, names.at(-1)!);
}

function chosen(value: string, choices: readonly string[] | undefined, what: string): string {
  if (!choices) return value;
  const choice = choices.find((choice) => choice === value.toLowerCase());
  if (choice) return choice;
  throw new InputError(
    `Cannot use ${quote(value)} for ${what}: choose one of ${choices.join(", ")}`,
  );
}

/** The word that `typed` is most likely a slip for, if any is near enough. */
function closest(typed: string, words: readonly string[]): string | undefined {
  const [best] = words.map((word) => ({
    word,
    distance: editDistance(typed.slice(0, 64).toLowerCase(), word),
  }))
    .sort((a, b) => a.distance - b.distance);
  if (best.distance <= Math.min(2, typed.length / 2)) return best.word;
  return typed.length > 1 ? words.find((word) => word.startsWith(typed)) : undefined;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length];
}
