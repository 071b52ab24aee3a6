import { os } from "../../base/platform/mod.ts";
import type { SetupChange, SetupStep, SetupTool } from "../../connect/setup/types.ts";
import { TOOLS_WITH_SETTINGS } from "../../sources/mod.ts";
import type { Command } from "../command.ts";
import { spaced } from "../format.ts";
import { type Line, report, styled } from "../output.ts";

const LABELS = {
  created: "Created",
  updated: "Updated",
  deleted: "Deleted",
  unchanged: "No change to",
};

const NPX_NOTE = "This runs from npx's cache, and stops when that is cleared. " +
  "Install logbook and its runtime, then write again";

export const SETUP_COMMAND: Command = {
  name: "setup",
  args: "TOOL",
  choices: [...TOOLS_WITH_SETTINGS, "cron"],
  summary: "Connect a tool to logbook",
  details: "Without a flag it prints what to paste, and changes no file. --write is safe to " +
    "repeat: it renews the paths in logbook's own entries, keeps your changes to them, and " +
    "leaves a backup.",
  example: "claude-code --write",
  flags: {
    write: { help: "Put logbook into the tool's settings" },
    remove: { help: "Take logbook out of them" },
  },
  async run({ logbook, args, flags }) {
    const tool = args[0] as SetupTool;
    const { lastingCommand, needsNpxCache } = await import(
      "../../connect/setup/lasting_command.ts"
    );
    const options = { command: lastingCommand(os.ownCommand(), os.env()) };
    const change = flags.oneOf("write", "remove");
    if (!change) {
      const steps = await logbook.setupSteps(tool, options);
      return await report(flags.on("json"), steps, () => stepLines(steps));
    }
    const changes = change === "write"
      ? await logbook.writeSetup(tool, options)
      : await logbook.removeSetup(tool, options);
    if (change === "write" && needsNpxCache(os.ownCommand())) changes.at(-1)!.notes.push(NPX_NOTE);
    await report(flags.on("json"), changes, () => changeLines(changes));
  },
};

function stepLines(steps: readonly SetupStep[]): Line[] {
  return spaced(steps.map(({ where, text }) => [styled("dim", `# ${where}:`), text]));
}

function changeLines(changes: readonly SetupChange[]): Line[] {
  return changes.flatMap(({ path, action, backup, notes }): Line[] => [
    `${LABELS[action]} ${path}`,
    ...backup ? [styled("dim", `  Backup: ${backup}`)] : [],
    ...notes.map((note) => styled("yellow", `  ${note}`)),
  ]);
}
