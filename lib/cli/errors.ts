/** How the command line words a failure: the library's message, and the command or flag to try. */
import { commandWord } from "../base/command_line.ts";
import {
  ConflictError,
  type ErrorCode,
  InputError,
  LogbookError,
  NotFoundError,
  TimeoutError,
} from "../base/errors.ts";
import { EXIT } from "./command.ts";

/** Makes the words in brackets after a message. `subject` is already quoted for a shell. */
type Hint = (subject: string) => string;

const HINTS: Partial<Record<ErrorCode, Hint>> = {
  missing_id: () => "with --id",
  ambiguous_question: () => "with --id",
  invalid_pattern: () => "without --regex",
  no_home: () => "or give --dir",
  session_not_found: () => "`logbook session list` shows the sessions",
  node_not_found: () => "`logbook session tree` shows the nodes",
  question_not_found: () => "`logbook inbox` shows what is open",
  plan_not_found: () => "with `logbook plan write`",
  plan_removed: (revision) => `\`logbook plan show\` prints it with --revision ${revision}`,
  transcript_not_found: () => "`logbook transcript list` shows the transcripts",
  no_project: () => "or name a folder with --agents-dir",
  id_in_use: (id) => id && `with \`logbook session new --resume --id ${id}\``,
  similar_id: (id) => `with \`logbook session new --id ${id}\``,
  active_moved: () => "with `logbook session show`",
  read_only: (id) => `\`logbook session clone ${id}\` makes one`,
  other_store: () => "with --dir",
  question_settled: () => "with `logbook session send`",
  stale_revision: () => "with `logbook plan show` or `logbook plan diff`",
  revision_required: (revision) => `with --revision ${revision}, after \`logbook plan diff\``,
  plan_not_ready: () => "with `logbook plan ready`",
  directory_not_found: () => "with --cwd",
  maybe_running: () => "add --force",
  not_resumable: (name) => `with \`logbook open ${name} --with TOOL\``,
  protected: () => "add --force",
};

/** With `withCode`, the line ends in the error's code, for programs to test. */
export function describeError(error: unknown, withCode = false): string {
  if (!(error instanceof LogbookError)) {
    return `${error instanceof Error ? error.message : error}${withCode ? " [failed]" : ""}`;
  }
  const hint = HINTS[error.code]?.(error.subject ? commandWord(`${error.subject}`) : "");
  return `${error.message}${hint ? ` (${hint})` : ""}${withCode ? ` [${error.code}]` : ""}`;
}

export function exitCodeOf(error: unknown): number {
  if (error instanceof InputError) return EXIT.usage;
  if (error instanceof NotFoundError) return EXIT.notFound;
  if (error instanceof ConflictError) return EXIT.conflict;
  if (error instanceof TimeoutError) return EXIT.timedOut;
  return EXIT.failed;
}
