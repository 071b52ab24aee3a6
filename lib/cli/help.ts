/** The pages of help, made from the table of commands. */
import { type Command, COMMON_FLAGS, type Flag, flagsOf } from "./command.ts";
import { type Line, styled } from "./output.ts";
import { termsIn } from "./terms.ts";

const WIDTH = 80;

type Row = [name: string, text: string];

const FOOTER = 'TEXT that is "-" or left out is read from stdin. ' +
  "Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 not found, 4 conflict, 5 timed out, " +
  "6 plan rejected. Each command has its own --help, with an example.";

const EVERYDAY = [
  "watch",
  "status",
  "inbox",
  "open",
  "plan show",
  "plan approve",
  "plan reject",
  "answer",
  "recall",
  "search",
  "read",
  "usage",
  "setup",
];

/** What the program says when it is run with no arguments. */
export function everydayHelp(commands: readonly Command[]): Line[] {
  const listed = EVERYDAY.flatMap((name) => commands.filter((command) => command.name === name));
  return [
    ...heading(),
    ...section("Everyday commands", listed.map(commandRow)),
    "",
    "`logbook --help` lists every command, and `logbook COMMAND --help` explains one.",
  ];
}

/** The help for all commands, or for those that begin with the word `group`. */
export function overviewHelp(sections: Record<string, readonly Command[]>, group?: string): Line[] {
  const isListed = ({ name }: Command): boolean => !group || name.split(" ")[0] === group;
  const listed = Object.values(sections).flat().filter(isListed);
  const flags: Row[] = [...flagRows(COMMON_FLAGS), ["--version", "Show the version"]];
  const words = listed.map(({ name, args, summary }) => `${name} ${args ?? ""} ${summary}`);
  return [
    ...heading(group),
    ...Object.entries(sections).flatMap(([title, commands]) =>
      section(title, commands.filter(isListed).map(commandRow))
    ),
    ...section("Flags", flags),
    ...section("Terms", termsIn([...words, ...flags.flat(), FOOTER].join("\n"))),
    "",
    ...wrap(FOOTER, WIDTH),
  ];
}

export function commandHelp(command: Command): Line[] {
  const { name, args = "", summary, details, example, flags = {}, choices } = command;
  const choicesNote = choices && `${args.match(/\w+/g)?.at(-1)} is one of ${choices.join(", ")}.`;
  const notes = [details, choicesNote].filter(Boolean).join(" ");
  // The terms of the common flags are in `logbook --help`, so that not every page has them.
  const words = [name, args, summary, notes, ...flagRows(flags).map(([, text]) => text)];
  return [
    `${summary}.`,
    "",
    [styled("bold", "Usage: "), `logbook ${name} [FLAGS] ${args}`.trimEnd()],
    ...notes ? ["", ...wrap(notes, WIDTH)] : [],
    ...section("Flags", flagRows(flagsOf(command))),
    ...section("Terms", termsIn(words.join("\n"))),
    "",
    styled("bold", "Example"),
    `  logbook ${name} ${example}`.trimEnd(),
  ];
}

function heading(group?: string): Line[] {
  return [
    "logbook: the session store for AI agents",
    "",
    [styled("bold", "Usage: "), `logbook ${group ? `${group} ` : ""}COMMAND [ARGUMENTS] [FLAGS]`],
  ];
}

function commandRow({ name, summary }: Command): Row {
  return [name, summary];
}

function flagRows(flags: Record<string, Flag>): Row[] {
  return Object.entries(flags).map(([name, { short, value, help, choices }]) => [
    `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`,
    choices ? `${help}: ${choices.join(", ")}` : help,
  ]);
}

function section(title: string, rows: readonly Row[]): Line[] {
  if (rows.length === 0) return [];
  const indent = Math.max(18, ...rows.map(([name]) => name.length)) + 2;
  const lines = rows.flatMap(([name, text]) =>
    wrap(text, WIDTH - indent - 2).map((part, at) =>
      `  ${(at === 0 ? name : "").padEnd(indent)}${part}`
    )
  );
  return ["", styled("bold", title), ...lines];
}

function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "g")) ?? [];
}
