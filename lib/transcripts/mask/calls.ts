/** Tells from a tool call whether its result holds secrets, and which secrets it is handed. */
import { asFields, asText, leavesOf } from "../../base/json.ts";
import type { ToolUse } from "../../events/content.ts";
import { parseCall } from "../../sources/edits/calls.ts";
import { stepsInShell } from "../../sources/edits/shell.ts";
import { givenIn, MAX_COMMAND_LENGTH, printedBy } from "./commands.ts";
import { isSecretFile, isSecretName } from "./names.ts";
import type { Expected } from "./outputs.ts";

export interface CallSecrets {
  /** What its result is to be searched for, if anything. */
  expected?: Expected;
  /** What it writes to a file of a secret, or hands to a store of them. */
  given: string[];
}

const READS = /(?:^|_)(?:get|read|view|fetch|retrieve|show|reveal)(?:$|_|[A-Z])|^(?:Read|Get)/;
const PATH_FIELD = /path$|^file(?:name)?$|^target_file$/i;

export function secretsOfCall(call: ToolUse): CallSecrets {
  const steps = parseCall(call)?.steps ?? stepsInShell(call.input);
  if (steps.length === 0) return { expected: expectedOfTool(call), given: [] };
  const written = steps.flatMap(({ edits }) => edits).filter(({ path }) => isSecretFile(path))
    .flatMap(({ changes }) => changes.map(({ after }) => after.trim()));
  const command = steps.flatMap(({ command }) => command ?? []).join("\n");
  return secretsOfCommand(command, written);
}

export function secretsOfCommand(command: string, written: string[] = []): CallSecrets {
  // Only the start is read of a long command, which is mostly a file's content.
  const start = command.slice(0, MAX_COMMAND_LENGTH);
  return { expected: printedBy(start), given: [...written, ...givenIn(start)] };
}

/** A tool that reads a file, or one such as `get_secret` or `get_env`. */
function expectedOfTool({ name, input }: ToolUse): Expected | undefined {
  if (!READS.test(name)) return;
  const path = asText(Object.entries(asFields(input)).find(([key]) => PATH_FIELD.test(key))?.[1]);
  const asked = leavesOf(input);
  const tool = name.split("__").at(-1)!;
  const isNamed = isSecretName(tool.replace(/s?_(?:get|read|value)$/, "")) ||
    !path && asked.some((text) => /^[\w./-]{1,200}$/.test(text) && isSecretName(text));
  if (!isNamed && !isSecretFile(path)) return;
  return { asked: asked.join(" "), isAlone: true, hasFields: /secret/i.test(tool), templates: [] };
}
