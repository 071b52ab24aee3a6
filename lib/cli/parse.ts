/** Turns the command line into a command, its arguments and its flags. */
import { levenshteinDistance } from "@std/text";
import { InputError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { type Command, COMMON_FLAGS, type Flag, flagsOf } from "./command.ts";
import { Flags } from "./flags.ts";

// Any other word is text, even if it begins with a dash: a list item, `-5`, a line of dashes.
const FLAG_WORD = /^(?!-+$)(--[^\s=]+(=|$)|-[A-Za-z]\S*$)/;
// If one of these follows a flag that takes a value, the value was forgotten.
const NEVER_A_VALUE = /^--[a-z][\w-]*(=|$)|^--$/;
const MAX_TYPO_LENGTH = 64;

/** Takes the words that name a command out of `argv`. Common flags may come before them. */
export function findCommand(
  commands: readonly Command[],
  argv: readonly string[],
): { command?: Command; words: string[]; rest: string[] } {
  const words: string[] = [];
  const taken: number[] = [];
  let command: Command | undefined;
  for (let at = 0; at < argv.length && argv[at] !== "--" && words.length < 2; at++) {
    const word = argv[at];
    if (word.startsWith("-")) {
      const takesValue = word.startsWith("--") && flagNamed(COMMON_FLAGS, word.slice(2))?.value;
      if (takesValue) at++;
      continue;
    }
    const name = [...words, word].join(" ");
    const named = commands.find((command) => command.name === name);
    if (command && !named) break;
    command = named;
    words.push(word);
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
type Refuse = (cause: string) => never;

export function parseCall(
  command: Syntax,
  argv: readonly string[],
): { args: string[]; flags: Flags } {
  const table = flagsOf(command);
  const refuse: Refuse = (cause) => {
    throw new InputError(`${cause}; see \`${`logbook ${command.name}`.trim()} --help\``);
  };
  const { args, given } = readWords(argv, table, refuse);
  for (const [name, values] of given) {
    const flag = table[name];
    given.set(name, values.map((value) => checkValue(name, flag, value)));
    if (values.length > 1 && !flag.repeats) refuse(`--${name} is given twice`);
  }
  if (!given.has("help")) checkArgs(command, args, refuse);
  return { args, flags: new Flags(given) };
}

/** The library's `parseArgs` takes "- item" for flags, 007 for 7, and `--json true` for one flag. */
function readWords(
  argv: readonly string[],
  table: Record<string, Flag>,
  refuse: Refuse,
): { args: string[]; given: Map<string, string[]> } {
  const given = new Map<string, string[]>();
  const texts: string[] = [];
  let at = 0;
  while (at < argv.length && argv[at] !== "--") {
    const word = argv[at++];
    if (!FLAG_WORD.test(word)) {
      texts.push(word);
      continue;
    }
    for (const { name, attached } of flagsIn(word, table, refuse)) {
      const wanted = table[name].value;
      if (attached && !wanted) refuse(`--${name} takes no value, so leave ${quote(attached)} out`);
      let value = attached.replace(/^=/, "");
      if (wanted && !attached) {
        value = argv[at++] ?? "--";
        if (NEVER_A_VALUE.test(value)) refuse(`--${name} needs a value (${wanted})`);
      }
      given.set(name, wanted ? [...given.get(name) ?? [], value] : []);
    }
  }
  return { args: [...texts, ...argv.slice(at + 1)], given };
}

/** The flags that one word names, as `-fn5` does two. */
function flagsIn(
  word: string,
  table: Record<string, Flag>,
  refuse: Refuse,
): { name: string; attached: string }[] {
  const names = Object.keys(table);
  if (word.startsWith("--")) {
    const [name] = word.slice(2).split("=", 1);
    if (!flagNamed(table, name)) refuse(unknownFlag(`--${name}`, names));
    return [{ name, attached: word.slice(2 + name.length) }];
  }
  const switches: { name: string; attached: string }[] = [];
  for (let at = 1;; at++) {
    const name = names.find((name) => table[name].short === word[at]);
    if (!name) refuse(unknownFlag(word, names));
    const attached = word.slice(at + 1);
    if (table[name].value || !/^[A-Za-z]/.test(attached)) return [...switches, { name, attached }];
    switches.push({ name, attached: "" });
  }
}

function unknownFlag(typed: string, names: readonly string[]): string {
  const guess = closest(typed.replace(/^--?/, ""), names);
  const advice = guess ? `did you mean --${guess}?` : "text that begins with a dash goes after --";
  return `Unknown flag ${typed} (${advice})`;
}

/** The word that `typed` is most likely a typo for, if any is near enough. */
function closest(typed: string, words: readonly string[]): string | undefined {
  const lowered = typed.slice(0, MAX_TYPO_LENGTH).toLowerCase();
  const [best] = words
    .map((word) => ({ word, distance: levenshteinDistance(lowered, word) }))
    .sort((a, b) => a.distance - b.distance);
  if (best.distance <= Math.min(2, typed.length / 2)) return best.word;
  return typed.length > 1 ? words.find((word) => word.startsWith(typed)) : undefined;
}

function flagNamed(table: Record<string, Flag>, name: string): Flag | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

function checkArgs(
  { args: usage = "", choices }: Syntax,
  args: string[],
  refuse: Refuse,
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
  if (choices && args.length > 0) {
    args[args.length - 1] = chosen(args.at(-1)!, choices, usage.match(/\w+/g)!.at(-1)!);
  }
}

/** Gives a flag's value with each choice spelled as the table spells it. */
function checkValue(name: string, { choices, joins }: Flag, value: string): string {
  const parts = joins ? value.split(/, */) : [value];
  return parts.map((part) => chosen(part, choices, `--${name}`)).join(",");
}

function chosen(value: string, choices: readonly string[] | undefined, what: string): string {
  if (!choices) return value;
  const choice = choices.find((choice) => choice === value.toLowerCase());
  if (choice) return choice;
  throw new InputError(
    `Cannot use ${quote(value)} for ${what}: choose one of ${choices.join(", ")}`,
  );
}
