/** Commands that the user supplies, run as a shell would. */
import { gather } from "../base/disk/read.ts";
import { InputError } from "../base/errors.ts";
import { asEmbeddedJson, asFields, isFields, toJson } from "../base/json.ts";
import { MAX_EVENT_BYTES, MIB } from "../base/limits.ts";
import { os } from "../base/platform/mod.ts";
import type { ChildProcess, SpawnOptions } from "../base/platform/types.ts";
import { decodeSaved, isBlank, quote, shellWord, toBytes } from "../base/text.ts";
import type { Node } from "../events/tree.ts";
import type { CostedSummary } from "../sessions/compact.ts";
import { safeJson } from "./output.ts";

const IS_WINDOWS = os.name === "windows";

function spawn(line: string, options: SpawnOptions): Promise<ChildProcess> {
  if (!IS_WINDOWS) return os.spawn("/bin/sh", ["-c", line], options);
  // cmd takes off the first quote and the last, so those must not be the line's own.
  return os.spawn("cmd.exe", ["/d", "/s", "/c", `"${line}"`], { ...options, rawArguments: true });
}

export async function summarizeWith(
  line: string,
  nodes: readonly Node[],
  instructions = "",
): Promise<CostedSummary> {
  const child = await spawn(line, {
    stdin: "piped",
    stdout: "piped",
    env: { ...os.env(), LOGBOOK_INSTRUCTIONS: instructions },
  });
  // The command need not read all of its input, so a failure to write is not an error.
  writeNodes(child, nodes).catch(() => {});

  const output = await gather(child.stdout, MAX_EVENT_BYTES);
  if (!output) {
    throw new InputError(
      `Cannot compact: the summary is over the limit of ${MAX_EVENT_BYTES / MIB} MiB`,
    );
  }
  const { code } = await child.status;
  const summary = code === 0 ? decodeSaved(output, "the summary").trim() : "";
  if (!isBlank(summary)) return withCost(summary);
  const cause = code === 0 ? "printed an empty summary" : `exited with code ${code}`;
  throw new Error(`Cannot compact: ${quote(line)} ${cause}, so nothing was changed`);
}

/** Writes a JSON list in pieces, since the whole may be too long for one string. */
async function writeNodes(child: ChildProcess, nodes: readonly Node[]): Promise<void> {
  const writer = child.stdin.getWriter();
  let text = "[";
  for (const [at, node] of nodes.entries()) {
    text += `${at > 0 ? "," : ""}\n${toJson(node)}`;
    if (text.length < MIB / 16) continue;
    await writer.write(toBytes(text));
    text = "";
  }
  await writer.write(toBytes(`${text}\n]\n`));
  await writer.close();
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
  const child = await spawn(line, { stdin: "piped", stdout: "piped", stderr });
  const writer = child.stdin.getWriter();
  // The command need not read it.
  writer.write(toBytes(`${safeJson(value)}\n`)).then(() => writer.close()).catch(() => {});
  child.stdout.pipeTo(new WritableStream()).catch(() => {});
  const { code } = await child.status;
  if (code !== 0) throw new Error(`Cannot notify: ${quote(line)} exited with code ${code}`);
}

export async function edit(path: string): Promise<void> {
  const editor = os.variable("VISUAL") || os.variable("EDITOR") ||
    (IS_WINDOWS ? "notepad" : "vi");
  const child = await spawn(`${editor} ${IS_WINDOWS ? `"${path}"` : shellWord(path)}`, {});
  const { code } = await child.status;
  if (code !== 0) {
    throw new Error(
      `The editor ${quote(editor)} exited with code ${code}; $EDITOR chooses another`,
    );
  }
}
