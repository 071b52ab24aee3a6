/** Tells from a call's result which of its edits were made. Many logs do not mark a failure. */
import { spokenText, type ToolResult } from "../../events/content.ts";

const PATCH_APPLIED = /(?:^|")Success\. Updated the following files/gm;
const PATCH_FAILED =
  /(?:^|"|Error: )(?:apply_patch verification failed|patch rejected|Invalid patch|Failed to (?:find|read file to update))[^\n]*/im;
const CALL_FAILED =
  /^\s*(?:error\b|failed\b|aborted\b|rejected\b|<tool_use_error>|(?:exec command|patch) rejected|execution error|unsupported |Script (?:failed|terminated))/i;
/** How the result of a shell command, a script or a patch begins. */
const REPORT = /^(?:Script |Chunk ID|Exit code|Wall time|apply_patch|Invalid patch|[{[])/i;
const BAD_EXIT_IN_TEXT = /^(?:Exit code:|Process exited with code) -?[1-9]/m;
const BAD_EXIT_IN_JSON = /^[{[].*"exit_code": ?-?[1-9]/s;
const HAS_EXITED = /exit(?:ed with)?[ _]code/i;
/** Python names a program that is no file `<stdin>` or `<string>`. */
const PROGRAM_FAILED = /File "<(?:stdin|string)>", line/;
const HEADER_LENGTH = 200;

/** How many of a call's first steps took effect. Each step is given as the paths that it names. */
export function stepsDone(steps: readonly string[][], { content, is_error }: ToolResult): number {
  const text = spokenText(content, "\n");
  const header = text.slice(0, HEADER_LENGTH);
  // The result of a plain edit may quote the file, and so say anything further down.
  const isReport = REPORT.test(header);
  const failure = isReport || is_error ? PATCH_FAILED.exec(text)?.[0] : undefined;
  const hasBadExit = isReport && (BAD_EXIT_IN_TEXT.test(header) || BAD_EXIT_IN_JSON.test(text));
  const hasFailed = is_error || failure !== undefined || hasBadExit || CALL_FAILED.test(header);
  if (!hasFailed) return steps.length;
  // A command or a script can fail after some of its patches went in.
  const applied = text.match(PATCH_APPLIED)?.length ?? 0;
  const failedAt = steps.findIndex((paths) => paths.some((path) => failure?.includes(path)));
  return Math.min(steps.length, Math.max(applied, failedAt));
}

/** Whether a command ran. It may write a file and only then fail, as when it goes on to test it. */
export function hasRun(result: ToolResult): boolean {
  const text = spokenText(result.content, "\n");
  return !PROGRAM_FAILED.test(text) && (stepsDone([[]], result) > 0 || HAS_EXITED.test(text));
}
