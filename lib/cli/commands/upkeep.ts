import { type Command, EXIT, type Flag } from "../command.ts";
import { warningText } from "../format.ts";
import { type Line, report, stderr, styled } from "../output.ts";
import { archiveLines, checkSummaryLines, sweepLines } from "../views/upkeep.ts";

const QUIET_FLAG: Flag = { short: "q", help: "Print nothing unless something fails" };

export const UPKEEP_COMMANDS: Command[] = [
  {
    name: "sweep",
    summary: "Remove old plan files, leftovers and, if asked, sessions",
    details: "It spares whatever is pinned, running, waiting for a person, damaged or of unknown " +
      "age. A session and its subagents stay or go together. --max-size never removes a session " +
      "of the last day. The text of a swept plan stays in its session's log.",
    example: "--sessions 90d --dry-run",
    runsFromCron: true,
    flags: {
      plans: { value: "AGE", help: "Plan files of sessions unused this long (default: 30d)" },
      sessions: { value: "AGE", help: "logbook's sessions with no sign of life this long" },
      "max-size": { value: "SIZE", help: "The oldest sessions, until the rest fit, as in 2G" },
      archives: { value: "AGE", help: "Archived sessions this old whose originals are gone" },
      "dry-run": { help: "Remove nothing, and give the reason for everything" },
      quiet: QUIET_FLAG,
    },
    async run({ logbook, flags }) {
      const dryRun = flags.on("dry-run");
      const result = await logbook.sweep({
        plansMs: flags.age("plans"),
        sessionsMs: flags.age("sessions"),
        maxBytes: flags.size("max-size"),
        archivesMs: flags.age("archives"),
        dryRun,
      });
      await report(
        flags.on("json"),
        result,
        () => flags.on("quiet") ? [] : sweepLines(result, dryRun),
      );
      return reportFailures(result.errors);
    },
  },
  {
    name: "archive",
    summary: "Copy other tools' new and changed logs into the store",
    details:
      "Claude Code deletes its logs after 30 days. An archived session stays in every command.",
    example: "--quiet",
    runsFromCron: true,
    flags: { quiet: QUIET_FLAG },
    async run({ logbook, flags }) {
      const result = await logbook.archive();
      await report(flags.on("json"), result, () => flags.on("quiet") ? [] : archiveLines(result));
      return reportFailures(result.errors);
    },
  },
  {
    name: "check",
    args: "[ID…]",
    summary: "Report every damaged line, broken link and unexplained branch",
    details:
      "It repairs nothing. If it finds a fault, the exit code is 1. It also names conflict " +
      "copies in the store, tries the lock and what `setup` wrote, says if that is out of date, " +
      "and counts the records of unknown types that it passed over, " +
      "so that a change of format is noticed.",
    example: "cart-fix",
    flags: { quiet: QUIET_FLAG },
    async run({ logbook, args, flags }) {
      const result = await logbook.check(args);
      await report(flags.on("json"), result, () => [
        ...result.problems.map(warningText),
        ...flags.on("quiet") ? [] : checkSummaryLines(result),
      ]);
      return result.problems.length > 0 ? EXIT.failed : 0;
    },
  },
];

/** Prints what failed, and gives the exit code. */
function reportFailures(errors: readonly { path: string; message: string }[]): number {
  stderr.lines(errors.map((error): Line => [styled("red", "logbook: "), warningText(error)]));
  return errors.length > 0 ? EXIT.failed : 0;
}
