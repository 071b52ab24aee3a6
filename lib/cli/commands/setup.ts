import { os } from "../../base/platform/mod.ts";
import type { SetupChange, SetupTool } from "../../connect/setup/types.ts";
import { TOOLS_WITH_SETTINGS } from "../../sources/mod.ts";
import { type Command, EXIT } from "../command.ts";
import { report } from "../output.ts";
import { changeLines, stepLines, toolLines } from "../views/setup.ts";

const NPX_NOTE = "This runs from npx's cache, and stops when that is cleared. " +
  "Install logbook and its runtime, then write again";

export const SETUP_COMMAND: Command = {
  name: "setup",
  args: "[TOOL]",
  choices: [...TOOLS_WITH_SETTINGS, "cron"],
  summary: "Connect every tool that is found, or one, to logbook",
  details: "Without a flag it changes no file: it says what it would do, or for a TOOL prints " +
    "what to paste. Run --write again after an upgrade: it adds what is new, renews the paths, " +
    "keeps your changes to the entries, and leaves a backup. With no TOOL, --write also tries " +
    "the entries and leaves cron alone, while --remove covers cron too.",
  example: "--write",
  flags: {
    write: { help: "Put logbook into the tools' settings" },
    remove: { help: "Take logbook out of them" },
  },
  async run({ logbook, args, flags }) {
    const tool = args[0] as SetupTool | undefined;
    const { lastingCommand, needsNpxCache } = await import(
      "../../connect/setup/lasting_command.ts"
    );
    const options = { command: lastingCommand(os.ownCommand(), os.env()) };
    const change = flags.oneOf("write", "remove") as "write" | "remove" | undefined;
    const warnOfNpx = (changes: readonly SetupChange[]): void => {
      if (change === "write" && needsNpxCache(os.ownCommand())) {
        changes.at(-1)?.notes.push(NPX_NOTE);
      }
    };
    if (!tool) {
      const results = change === "remove"
        ? await logbook.removeSetup(options)
        : await logbook.writeSetup({ ...options, dryRun: !change });
      warnOfNpx(results.flatMap(({ changes }) => changes));
      await report(flags.on("json"), results, () => toolLines(results, change));
      const isIdle = change === "write" && !results.some(({ found }) => found);
      return isIdle || results.some(({ problems }) => problems.length > 0) ? EXIT.failed : 0;
    }
    if (!change) {
      const steps = await logbook.setupSteps(tool, options);
      return await report(flags.on("json"), steps, () => stepLines(steps));
    }
    const changes = change === "write"
      ? await logbook.writeSetup(tool, options)
      : await logbook.removeSetup(tool, options);
    warnOfNpx(changes);
    await report(flags.on("json"), changes, () => changeLines(changes));
  },
};
