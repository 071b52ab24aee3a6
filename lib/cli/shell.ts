/** Commands that the user supplies, run as a shell would. */
import { causeOf, InputError } from "../base/errors.ts";
import { asEmbeddedJson, asFields, isFields, toJson } from "../base/json.ts";
import { os } from "../base/platform/mod.ts";
import { runProgram } from "../base/platform/run_program.ts";
import { decodeSaved, isBlank, quote, shellWord } from "../base/text.ts";
import type { Node } from "../events/tree.ts";
import type { CostedSummary } from "../sessions/compact.ts";
import { batched, safeJson } from "./output.ts";

const IS_WINDOWS = os.name === "windows";

/** The program and arguments that run a line. They are to be passed on as `rawArguments`. */
function inShell(line: string): [program: string, args: string[]] {
  // cmd takes off the first quote and the last, so those must not be the line's own.
  return IS_WINDOWS ? ["cmd.exe", ["/d", "/s", "/c", `"${line}"`]] : ["/bin/sh", ["-c", line]];
}

export async function summarizeWith(
  line: string,
  nodes: readonly Node[],
  instructions = "",
): Promise<CostedSummary> {
  const { code, output } = await runProgram(...inShell(line), {
    rawArguments: true,
    env: { ...os.env(), LOGBOOK_INSTRUCTIONS: instructions },
    input: jsonList(nodes),
    stderr: "inherit",
  }).catch((error) => {
    throw new InputError(`Cannot compact with ${quote(line)}: ${causeOf(error)}`);
  });
  const summary = code === 0 ? decodeSaved(output, "the summary").trim() : "";
  if (!isBlank(summary)) return withCost(summary);
  const cause = code === 0 ? "printed an empty summary" : `exited with code ${code}`;
  throw new Error(`Cannot compact: ${quote(line)} ${cause}, so nothing was changed`);
}

function* jsonList(nodes: readonly Node[]): Generator<string> {
  yield "[";
  yield* batched(nodes.entries(), ([at, node]) => `${at > 0 ? "," : ""}\n${toJson(node)}`);
  yield "\n]\n";
}

/** A summary may itself be JSON, so only an object with both of these keys is taken apart. */
function withCost(output: string): CostedSummary {
  const printed = asFields(asEmbeddedJson(output));
  return typeof printed.summary === "string" && isFields(printed.usage)
    ? printed as CostedSummary
    : { summary: output };
}

/** Runs a command with a line of JSON on its stdin. Its output is dropped, to keep ours clean. */
export async function notifyWith(
  line: string,
  value: unknown,
  stderr: "inherit" | "null",
): Promise<void> {
  const { code } = await runProgram(...inShell(line), {
    rawArguments: true,
    input: [`${safeJson(value)}\n`],
    stdout: "null",
    stderr,
  });
  if (code !== 0) throw new Error(`Cannot notify: ${quote(line)} exited with code ${code}`);
}

export async function edit(path: string): Promise<void> {
  const editor = os.variable("VISUAL") || os.variable("EDITOR") ||
    (IS_WINDOWS ? "notepad" : "vi");
  const line = `${editor} ${IS_WINDOWS ? `"${path}"` : shellWord(path)}`;
  const child = await os.spawn(...inShell(line), { rawArguments: true });
  const { code } = await child.status;
  if (code !== 0) {
    throw new Error(
      `The editor ${quote(editor)} exited with code ${code}; $EDITOR chooses another`,
    );
  }
}
