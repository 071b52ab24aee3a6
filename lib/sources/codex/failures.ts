/** Codex marks no result as failed, so that has to be read from its text, or from an event. */
import { asFields, type Fields } from "../../base/json.ts";

const REFUSAL =
  /^(Script failed|(exec_command|write_stdin|apply_patch verification) failed|failed (in sandbox|to parse function)|execution error|error: (Failed to find|invalid (hunk|patch))|(exec command|patch) rejected|unsupported (custom tool )?call|aborted( by user|$))/;
const EXIT_LINE = /^(Process exited with code|Exit code:) -?[1-9]/m;
const EXIT_FIELD = /"metadata":\s*\{[^{}]*"exit_code":\s*-?[1-9]/;
const HEADER_LENGTH = 300;

/** For the text of a tool's result. */
export function saysFailure(result: string): boolean {
  if (result.startsWith("{")) return EXIT_FIELD.test(result);
  // What a command printed comes after the header, and may speak of other commands.
  const [header] = result.slice(0, HEADER_LENGTH).split(/^Output:/m, 1);
  return REFUSAL.test(header) || EXIT_LINE.test(header);
}

/** For an event that ends a command, a patch or a call to an MCP server. */
export function endsInFailure({ exit_code, success, result }: Fields): boolean {
  const { Ok, Err } = asFields(result);
  return !!exit_code || success === false || !!Err || asFields(Ok).isError === true;
}
