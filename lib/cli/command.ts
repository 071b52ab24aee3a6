/** The shape of a command, and the flags and exit codes that all commands share. */
import type { Logbook } from "../logbook.ts";
import type { Flags } from "./flags.ts";

export interface Flag {
  help: string;
  /** What the help calls its value. A flag without one is a switch. */
  value?: string;
  /** The values that it takes, in any letter case. */
  choices?: readonly string[];
  /** Several of its choices may be joined by commas. */
  joins?: boolean;
  short?: string;
  repeats?: boolean;
}

/** One entry of the table that drives parsing, help and completions. */
export interface Command {
  name: string;
  /** As in `ID [TEXT]`: brackets for what may be left out, and `…` for what may repeat. */
  args?: string;
  /** The values that its last argument takes, in any letter case. */
  choices?: readonly string[];
  summary: string;
  details?: string;
  /** The arguments for the example in its help. */
  example: string;
  flags?: Record<string, Flag>;
  /** It exits with 0 even after an error, because the agent that runs it acts on any other code. */
  neverFails?: boolean;
  /** It runs unattended, so a `--from` folder that is missing must not stop the rest. */
  runsFromCron?: boolean;
  /** Gives the exit code, if that is not 0. */
  run(call: Call): Promise<number | void> | number | void;
}

export interface Call {
  readonly logbook: Logbook;
  readonly args: readonly string[];
  readonly flags: Flags;
  allCommands(): Promise<Command[]>;
}

export const EXIT = { failed: 1, usage: 2, notFound: 3, conflict: 4, timedOut: 5, rejected: 6 };

export const COMMON_FLAGS: Record<string, Flag> = {
  dir: { value: "DIR", help: "The store (default: $LOGBOOK_DIR, else ~/.local/share/logbook)" },
  from: {
    value: "KIND[=ROOT]",
    repeats: true,
    help:
      "Read only this source, such as codex, from the folder ROOT if one is given; may be repeated",
  },
  origin: {
    value: "NAME",
    repeats: true,
    help: "Read only this origin: local, or a machine in config.json; may be repeated",
  },
  json: { help: "Print JSON" },
  help: { short: "h", help: "Show help" },
};

export function flagsOf(command: Pick<Command, "flags">): Record<string, Flag> {
  return { ...command.flags, ...COMMON_FLAGS };
}
