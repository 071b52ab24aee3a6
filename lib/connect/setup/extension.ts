/** A whole file of logbook's own, such as pi's extension: knowing it, and renewing it. */
import { parse } from "jsonc-parser";
import { hashText } from "../../base/hash.ts";
import { isBlank } from "../../base/text.ts";
import type { Extension } from "../../sources/settings.ts";
import { takenOutNote } from "./entries.ts";
import { type OwnCall, ownCall, renewed } from "./own_command.ts";
import type { Target } from "./types.ts";

const NAME = "extension";
const NOT_OURS = "It stays, as it does not start logbook in a way that setup knows. " +
  "To have logbook's extension, give that one another name and write again";
const REPLACED =
  "This release's text takes its place. If you had edited it, the backup has your edits";

/** The person's edits stay until a release has a new text, which the hook may depend on. */
export function addExtension(
  file: Extension,
  before: string | undefined,
  target: Target,
  written: readonly string[],
): { text: string | undefined; notes: string[] } {
  if (before === undefined || isBlank(before)) {
    const wasTakenOut = written.some((name) => name.startsWith(NAME));
    if (wasTakenOut) return { text: before, notes: [takenOutNote([`the ${NAME}`])] };
    return { text: file.text, notes: [] };
  }
  const today = nameOfText(file, file.text);
  const isOutdated = !written.includes(today) && nameOfText(file, before) !== today;
  if (isOutdated && isOwnExtension(file, before, target)) {
    return { text: file.text, notes: [REPLACED] };
  }
  const call = callInExtension(file, before, target);
  if (!call) return { text: before, notes: [NOT_OURS] };
  const text = before.replace(file.command, () => JSON.stringify(renewed(call, target)));
  return { text, notes: [] };
}

/** The name under which the store remembers today's text, if the file has that. */
export function namesInExtension(file: Extension, text: string): string[] {
  const name = nameOfText(file, text);
  return name === nameOfText(file, file.text) ? [name] : [];
}

/** Another extension may have the same name. */
export function isOwnExtension(file: Extension, text: string, target: Target): boolean {
  return text.includes(file.header) || !!callInExtension(file, text, target);
}

export function callInExtension(
  file: Extension,
  text: string,
  target: Target,
): OwnCall | undefined {
  const call = ownCall(parse(file.command.exec(text)?.[0] ?? ""), target);
  return call?.name === "hook" ? call : undefined;
}

/** It leaves out the command, whose paths change without a release. */
function nameOfText({ command }: Extension, text: string): string {
  return `${NAME} ${hashText(text.replace(command, "")).toString(36)}`;
}
