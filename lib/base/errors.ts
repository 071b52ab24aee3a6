/** The errors that logbook throws, and how it words those of the system. */
import { os } from "./platform/mod.ts";

/** What an error is about. A code keeps its meaning in every release; a message may change. */
export type ErrorCode =
  // InputError
  | "invalid_input"
  | "invalid_id"
  | "missing_id"
  | "ambiguous_id"
  | "ambiguous_question"
  | "invalid_pattern"
  | "no_home"
  // NotFoundError
  | "not_found"
  | "session_not_found"
  | "node_not_found"
  | "question_not_found"
  | "plan_not_found"
  | "plan_removed"
  | "transcript_not_found"
  | "no_project"
  | "directory_not_found"
  | "program_not_found"
  | "process_not_found"
  // ConflictError
  | "conflict"
  | "id_in_use"
  | "similar_id"
  | "key_in_use"
  | "active_moved"
  | "read_only"
  | "other_store"
  | "other_machine"
  | "reply_elsewhere"
  | "question_settled"
  | "dismissed"
  | "stale_revision"
  | "revision_required"
  | "plan_not_ready"
  | "protected"
  | "still_needed"
  | "still_running"
  | "maybe_running"
  | "not_resumable"
  | "shared_process"
  | "inside_agent"
  // TimeoutError
  | "timed_out"
  | "lock_timed_out"
  // LogbookError itself
  | "failed"
  | "unreachable"
  | "read_failed"
  | "write_failed"
  | "lock_failed"
  | "newer_format";

/** What an error holds besides its message. */
export type LogbookErrorOptions = ErrorOptions & { code?: ErrorCode; subject?: string | number };

/** Any failure that logbook can name. Exit code 1, unless it is of a narrower class. */
export class LogbookError extends Error {
  /** The code of an error of this class that is given none. */
  static readonly defaultCode: ErrorCode = "failed";
  /** For stack traces, since a bundle renames classes. */
  override name = "LogbookError";
  /** The thing to test, in place of the message. */
  readonly code: ErrorCode;
  /** The id, revision or folder that the way forward needs, if it needs one. */
  readonly subject?: string | number;

  /** Makes an error, with the class's own code unless another is given. */
  constructor(message?: string, options: LogbookErrorOptions = {}) {
    super(message, options);
    this.code = options.code ?? new.target.defaultCode;
    this.subject = options.subject;
  }
}

/**
 * The caller's input is unusable, as with an unknown option, and none of it was stored. Exit code
 * 2.
 */
export class InputError extends LogbookError {
  /** @internal */
  static override readonly defaultCode: ErrorCode = "invalid_input";
  /** @internal */
  override name = "InputError";
}

/** What was asked for does not exist. Exit code 3. */
export class NotFoundError extends LogbookError {
  /** @internal */
  static override readonly defaultCode: ErrorCode = "not_found";
  /** @internal */
  override name = "NotFoundError";
}

/** The request does not fit the present state, which is left as it was. Exit code 4. */
export class ConflictError extends LogbookError {
  /** @internal */
  static override readonly defaultCode: ErrorCode = "conflict";
  /** @internal */
  override name = "ConflictError";
}

/** A wait, for a person or for a lock, ran out. Exit code 5. */
export class TimeoutError extends LogbookError {
  /** @internal */
  static override readonly defaultCode: ErrorCode = "timed_out";
  /** @internal */
  override name = "TimeoutError";
}

/** The error for a file that cannot be read. A cause that has a code of its own keeps it. */
export function unreadable(path: string, cause: unknown): LogbookError {
  const code = cause instanceof LogbookError ? cause.code : "read_failed";
  return new LogbookError(`Cannot read ${path}: ${causeOf(cause)}`, { code, cause });
}

// As in "Permission denied (os error 13): open '/a'".
const OS_ERROR_SUFFIX = / \(os error \d+\).*$/s;
// As in "EACCES: permission denied, open '/a'".
const NODE_SYSTEM_ERROR = /^E[A-Z\d]+: (.)([^,]*), \w+(?: '.*)?$/s;

/** What went wrong, on one line and without the system call and path that a runtime adds. */
export function causeOf(error: unknown): string {
  if (error instanceof Error && !error.message && error.cause) return causeOf(error.cause);
  const message = error instanceof Error ? error.message : `${error}`;
  return message.replace(OS_ERROR_SUFFIX, "")
    .replace(NODE_SYSTEM_ERROR, (_, first, rest) => first.toUpperCase() + rest)
    .replace(/\s*\n\s*/g, " ");
}

/** Runs a file operation and gives `undefined` if its path does not exist. */
export function unlessMissing<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    const code = os.codeOf(error);
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Gives `undefined` if the operation fails at all. For where that is harmless, or told elsewhere. */
export function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}
