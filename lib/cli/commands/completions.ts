import type { Command } from "../command.ts";
import { completionsFor } from "../completions.ts";
import { stdout } from "../output.ts";

export const COMPLETIONS_COMMAND: Command = {
  name: "completions",
  args: "SHELL",
  choices: ["bash", "zsh", "fish"],
  summary: "Print a completion script",
  details: "Its first line says where it goes.",
  example: "bash",
  async run({ args: [shell], allCommands }) {
    stdout.line(completionsFor(shell, await allCommands()));
  },
};
