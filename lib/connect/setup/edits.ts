/** What `--write` and `--remove` make of a file's text. */
import { attempt, causeOf, unlessMissing } from "../../base/errors.ts";
import { fs } from "../../base/platform/mod.ts";
import type { SettingsFile } from "../../sources/settings.ts";
import { Document } from "./document.ts";
import {
  addEntries,
  type Additions,
  type Findings,
  findingsIn,
  namesOfEntries,
  removeEntries,
} from "./entries.ts";
import { addExtension, isOwnExtension, namesInExtension } from "./extension.ts";
import { backupsOf, type Edit, refusal, settingsText } from "./files.ts";
import { JSON_SYNTAX } from "./json.ts";
import { TOML_SYNTAX } from "./toml.ts";
import type { Target } from "./types.ts";

export type Adding = (text: string | undefined) => ReturnType<Edit> & Additions;

export const NOTHING_FOUND: Findings = { wasSetUp: false, isNameTaken: false };

/** What these files of a tool hold now. */
export function findingsOf(files: readonly SettingsFile[], target: Target): Findings {
  const found = files.map((file): Findings => {
    const text = settingsText(file.path) ?? "";
    if ("text" in file) return { ...NOTHING_FOUND, wasSetUp: isOwnExtension(file, text, target) };
    return withDocument(file.path, text, (document) => findingsIn(document, file.entries, target));
  });
  return {
    wasSetUp: found.some(({ wasSetUp }) => wasSetUp),
    isNameTaken: found.some(({ isNameTaken }) => isNameTaken),
  };
}

/** The entries that a text of the file has, as the store remembers them. */
export function namesIn(file: SettingsFile, target: Target, text = ""): string[] {
  if ("text" in file) return namesInExtension(file, text, target);
  return withDocument(
    file.path,
    text,
    (document) => namesOfEntries(document, file.entries, target),
  );
}

/** `written` names the entries that set-up has put into this file before. */
export function adding(
  file: SettingsFile,
  target: Target,
  findings: Findings,
  written: readonly string[] = [],
): Adding {
  return (before) => {
    if ("text" in file) return addExtension(file, before, target, written);
    return withDocument(file.path, before ?? "", (document) => {
      const additions = addEntries(document, file.entries, target, findings, written);
      // A file that was deleted, and gets no entry, stays deleted.
      return { text: document.text || before, ...additions };
    });
  };
}

export function removing(file: SettingsFile, target: Target, findings: Findings): Edit {
  return (before) => ({ text: before && withoutOurs(file, before, target, findings), notes: [] });
}

/** Gives nothing if the whole file is to go. */
function withoutOurs(
  file: SettingsFile,
  before: string,
  target: Target,
  findings: Findings,
): string | undefined {
  if ("text" in file) return isOwnExtension(file, before, target) ? undefined : before;
  const without = (text: string): string =>
    withDocument(file.path, text, (document) => {
      removeEntries(document, file.entries, target, findings);
      return document.text;
    });
  const text = without(before);
  if (text === before) return text;

  // Only a backup knows whether an empty `"hooks": {}`, or the file itself, was there before. So
  // a backup is put back if it has no entry of ours and nothing else has changed since.
  const add = adding(file, target, findings);
  const isOriginal = (original: string): boolean =>
    without(original) === original && without(add(original).text!) === text;
  for (const backup of backupsOf(file.path)) {
    // A backup that someone has damaged tells nothing.
    const original = attempt(() => settingsText(backup));
    if (original !== undefined && attempt(() => isOriginal(original))) return original;
  }
  const isLink = unlessMissing(() => fs.lstat(file.path).isSymlink);
  return !isLink && isOriginal("") ? undefined : text;
}

/** Reads a file's text by its format. A fault in it, or in `work`, is a refusal that names the file. */
export function withDocument<T>(path: string, text: string, work: (document: Document) => T): T {
  try {
    return work(new Document(path.endsWith(".toml") ? TOML_SYNTAX : JSON_SYNTAX, text));
  } catch (error) {
    throw refusal(path, causeOf(error));
  }
}
