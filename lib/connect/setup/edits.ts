/** What `--write` and `--remove` make of a file's text. */
import { parse } from "jsonc-parser";
import { causeOf, unlessMissing } from "../../base/errors.ts";
import { fs } from "../../base/platform/mod.ts";
import { isBlank } from "../../base/text.ts";
import type { Extension, SettingsFile } from "../../sources/settings.ts";
import { Document } from "./document.ts";
import { addEntries, type Findings, findingsIn, removeEntries } from "./entries.ts";
import { backupsOf, type Edit, readSettings, refusal } from "./files.ts";
import { JSON_SYNTAX } from "./json.ts";
import { type OwnCall, ownCall, renewed } from "./own_command.ts";
import { TOML_SYNTAX } from "./toml.ts";
import type { Target } from "./types.ts";

export const NOTHING_FOUND: Findings = { wasSetUp: false, isNameTaken: false };

/** What all the files of a tool hold now. */
export function findingsOf(files: readonly SettingsFile[], target: Target): Findings {
  const found = files.flatMap((file) => {
    if ("text" in file) return [];
    const text = readSettings(file.path) ?? "";
    return withDocument(file.path, text, (document) => findingsIn(document, file.entries, target));
  });
  return {
    wasSetUp: found.some(({ wasSetUp }) => wasSetUp),
    isNameTaken: found.some(({ isNameTaken }) => isNameTaken),
  };
}

export function adding(file: SettingsFile, target: Target, findings: Findings): Edit {
  return (before = "") => {
    if ("text" in file) {
      const text = isBlank(before) ? file.text : renewedExtension(file, before, target);
      if (text !== undefined) return { text, notes: [] };
      const note = "It stays, as it does not start logbook in a way that setup knows. " +
        "To have logbook's extension, give that one another name and write again";
      return { text: before, notes: [note] };
    }
    return withDocument(file.path, before, (document) => {
      const notes = addEntries(document, file.entries, target, findings);
      return { text: document.text, notes };
    });
  };
}

export function removing(file: SettingsFile, target: Target, findings: Findings): Edit {
  return (before) => {
    if (before === undefined) return { text: undefined, notes: [] };
    if ("text" in file) {
      // Another extension may have the same name.
      const isOurs = before.includes(file.header) || callInExtension(file, before, target);
      return { text: isOurs ? undefined : before, notes: [] };
    }
    const without = (text: string): string =>
      withDocument(file.path, text, (document) => {
        removeEntries(document, file.entries, target, findings);
        return document.text;
      });
    const text = without(before);
    if (text === before) return { text, notes: [] };

    // Only a backup knows whether an empty `"hooks": {}`, or the file itself, was there before. So
    // a backup is put back if it has no entry of ours and nothing else has changed since.
    const add = adding(file, target, { ...findings, wasSetUp: false });
    const isOriginal = (original: string): boolean =>
      without(original) === original && without(add(original).text!) === text;
    for (const backup of backupsOf(file.path)) {
      try {
        const original = readSettings(backup)!;
        if (isOriginal(original)) return { text: original, notes: [] };
      } catch {
        // A backup that someone has damaged tells nothing.
      }
    }
    const isLink = unlessMissing(() => fs.lstat(file.path).isSymlink);
    const isOursAlone = !isLink && isOriginal("");
    return { text: isOursAlone ? undefined : text, notes: [] };
  };
}

/** Reads a file's text by its format. A fault in it, or in `work`, is a refusal that names the file. */
export function withDocument<T>(path: string, text: string, work: (document: Document) => T): T {
  try {
    return work(new Document(path.endsWith(".toml") ? TOML_SYNTAX : JSON_SYNTAX, text));
  } catch (error) {
    throw refusal(path, causeOf(error));
  }
}

export function callInExtension(
  file: Extension,
  text: string,
  target: Target,
): OwnCall | undefined {
  const call = ownCall(parse(file.command.exec(text)?.[0] ?? ""), target);
  return call?.name === "hook" ? call : undefined;
}

/** The extension with today's program and store, and with whatever the person has changed in it. */
function renewedExtension(file: Extension, text: string, target: Target): string | undefined {
  const call = callInExtension(file, text, target);
  return call && text.replace(file.command, () => JSON.stringify(renewed(call, target)));
}
