import { os } from "../../base/platform/mod.ts";
import { plural } from "../../base/text.ts";
import { TOOLS } from "../../sources/mod.ts";
import type { Command } from "../command.ts";
import { report } from "../output.ts";
import { forwardSignals } from "../signals.ts";
import { powerShellLine, shellLine } from "../views/destination.ts";
import { printWarning } from "../warnings.ts";
import { requireWholeIfChosen } from "./shared.ts";

export const OPEN_COMMAND: Command = {
  name: "open",
  args: "ID",
  summary: "Go to a session's tmux pane, or resume it in its own directory",
  details: "It starts no second copy beside a live agent. Files that the tool has deleted are " +
    "put back from the archive. A subagent opens its parent. The exit code is the tool's.",
  example: "3f2a9c1e --with codex",
  flags: {
    with: {
      value: "KIND",
      choices: TOOLS,
      help: "Start this tool instead, with the goal, the plan and the last turns",
    },
    cwd: { value: "DIR", help: "Start there, as when the session's own directory is gone" },
    force: { help: "Go ahead although an agent seems to be at work" },
    print: { help: "Only print the command, as --json does too" },
  },
  async run({ logbook, args: [name], flags }) {
    const session = await logbook.reach(name, "read");
    requireWholeIfChosen(name, session);
    const options = { with: flags.text("with"), cwd: flags.text("cwd"), force: flags.on("force") };
    if (!flags.on("print") && !flags.on("json")) {
      return await session.open({ ...options, onStart: forwardSignals });
    }
    const destination = await session.howToOpen(options);
    // Git Bash, which sets MSYSTEM, takes the line for a POSIX shell.
    const lineFor = os.name === "windows" && !os.variable("MSYSTEM") ? powerShellLine : shellLine;
    await report(flags.on("json"), destination, () => lineFor(destination).split("\n"));
    const { length } = destination.restore;
    if (length === 0 || flags.on("json")) return;
    printWarning(
      `it needs ${plural(length, "file")} from the archive, ` +
        "which `logbook open` puts back when it is run without --print",
    );
  },
};
