/** Finds the command that was asked for, runs it, and turns an error into an exit code. */
import { VERSION } from "../base/version.ts";
import { type Logbook, openLogbook } from "../logbook.ts";
import { EXIT } from "./command.ts";
import { allCommands, commandsByHeading, commandsFor } from "./commands/mod.ts";
import { describeError, exitCodeOf } from "./errors.ts";
import { ClosedPipe, stderr, stdout, styled } from "./output.ts";
import { findCommand, parseCall, unknownCommand } from "./parse.ts";
import { progressBar } from "./progress_bar.ts";
import { WarningPrinter } from "./warnings.ts";

/** Runs the program, and gives its exit code. */
export async function main(argv: readonly string[]): Promise<number> {
  const asked = argv[0] === "help" ? [...argv.slice(1), "--help"] : argv;
  const [first] = findCommand([], asked).words;
  const { command, words, rest } = findCommand(await commandsFor(first), asked);
  const warnings = new WarningPrinter();
  let asJson = false;
  try {
    if (!command) return await withoutCommand(words, rest);
    const { args, flags } = parseCall(command, rest);
    asJson = flags.on("json");
    if (flags.on("help")) {
      stdout.lines((await import("./help.ts")).commandHelp(command));
      return 0;
    }
    let logbook: Logbook | undefined;
    const code = await command.run({
      args,
      flags,
      allCommands,
      // Opened on first use, so that a command which needs no store works without one.
      get logbook() {
        return logbook ??= openLogbook({
          dir: flags.text("dir"),
          from: flags.list("from"),
          origins: flags.list("origin"),
          skipMissing: command.runsFromCron,
          // A hook that waits for a prompt has stderr for that alone.
          onWarning: flags.on("next-prompt") ? () => {} : warnings.add,
          onProgress: progressBar(),
        });
      },
    });
    return code ?? 0;
  } catch (error) {
    if (error instanceof ClosedPipe) return 0;
    stderr.line([styled("red", "logbook: "), describeError(error, asJson)]);
    return command?.neverFails ? 0 : exitCodeOf(error);
  } finally {
    warnings.sumUp();
  }
}

/** Handles a call with no command, or with only the name of a group such as `plan`. */
async function withoutCommand(words: string[], rest: string[]): Promise<number> {
  const isGroup = words.length === 1 &&
    (await commandsFor(words[0])).some(({ name }) => name.startsWith(`${words[0]} `));
  if (words.length > 0 && !isGroup) throw unknownCommand(await allCommands(), words);
  const syntax = { name: words.join(" "), flags: { version: { short: "V", help: "" } } };
  const { flags } = parseCall(syntax, rest);
  if (flags.on("version")) {
    stdout.line(`logbook ${VERSION}`);
    return 0;
  }
  const { everydayHelp, overviewHelp } = await import("./help.ts");
  if (flags.on("help")) stdout.lines(overviewHelp(await commandsByHeading(), words[0]));
  else if (!isGroup) stdout.lines(everydayHelp(await allCommands()));
  else {
    stderr.lines(overviewHelp(await commandsByHeading(), words[0]));
    return EXIT.usage;
  }
  return 0;
}
