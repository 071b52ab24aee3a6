/** A whole file of logbook's own, such as pi's extension: knowing it, and renewing it. */
import { parse } from "jsonc-parser";
import { hashText } from "../../base/hash.ts";
import { isBlank } from "../../base/text.ts";
import type { Extension } from "../../sources/settings.ts";
import { type Additions, replacedNote, takenOutNote } from "./entries.ts";
import { type OwnCall, ownCall, renewed } from "./own_command.ts";
import type { Target } from "./types.ts";
import { isOutdated, wasWritten, withForm } from "./written.ts";

const NAME = "extension";
const LABEL = "the extension";
const NOT_OURS = "It stays, as it does not start logbook in a way that setup knows. " +
  "To have logbook's extension, give that one another name and write again";

/** The person's edits stay until a release has a new text, which the hook may depend on. */
export function addExtension(
  file: Extension,
  before: string | undefined,
  target: Target,
  written: readonly string[],
): Additions & { text: string | undefined } {
  if (before === undefined || isBlank(before)) {
    return wasWritten(written, NAME)
      ? { text: before, added: [], notes: [takenOutNote([LABEL])] }
      : { text: file.text, added: [NAME], notes: [] };
  }
  const isOld = isOutdated(written, NAME, formOf(file, file.text), formOf(file, before));
  if (isOld && isOwnExtension(file, before, target)) {
    return { text: file.text, added: [NAME], notes: [replacedNote(LABEL)] };
  }
  const call = callInExtension(file, before, target);
  if (!call) return { text: before, added: [], notes: [NOT_OURS] };
  const text = before.replace(file.command, () => JSON.stringify(renewed(call, target)));
  return { text, added: [], notes: [] };
}

/** How the store remembers the extension, if the file has it. */
export function namesInExtension(file: Extension, text: string, target: Target): string[] {
  return isOwnExtension(file, text, target) ? [withForm(NAME, formOf(file, file.text))] : [];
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

/** A hash of the text without its command, whose paths change without a release. */
function formOf({ command }: Extension, text: string): string {
  return hashText(text.replace(command, "")).toString(36);
}
