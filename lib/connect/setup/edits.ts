/** What `--write` and `--remove` make of a file's text. */
import { causeOf, unlessMissing } from "../../base/errors.ts";
import { fs } from "../../base/platform/mod.ts";
import { isBlank } from "../../base/text.ts";
import type { SettingsFile } from "../../sources/settings.ts";
import { Document } from "./document.ts";
import { addEntries, type Findings, findingsIn, removeEntries } from "./entries.ts";
import { isOwnExtension, renewedExtension } from "./extension.ts";
import { backupsOf, type Edit, readSettings, refusal } from "./files.ts";
import { JSON_SYNTAX } from "./json.ts";
import { TOML_SYNTAX } from "./toml.ts";
import type { Target } from "./types.ts";

const BOM = "\ufeff";

export const NOTHING_FOUND: Findings = { wasSetUp: false, isNameTaken: false };

/** What all the files of a tool hold now. */
export function findingsOf(files: readonly SettingsFile[], target: Target): Findings {
  const found: Findings[] = [];
  for (const file of files) {
    if ("text" in file) continue;
    edited(file.path, readSettings(file.path) ?? "", (document) => {
      found.push(findingsIn(document, file.entries, target));
    });
  }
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
    let notes: string[] = [];
    const text = edited(file.path, before, (document) => {
      notes = addEntries(document, file.entries, target, findings);
    });
    return { text, notes };
  };
}

export function removing(file: SettingsFile, target: Target, findings: Findings): Edit {
  return (before) => {
    if (before === undefined) return { text: undefined, notes: [] };
    if ("text" in file) {
      return { text: isOwnExtension(file, before, target) ? undefined : before, notes: [] };
    }
    const without = (text: string): string =>
      edited(
        file.path,
        text,
        (document) => removeEntries(document, file.entries, target, findings),
      );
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

export function documentOf(path: string, text: string): Document {
  const syntax = path.endsWith(".toml") ? TOML_SYNTAX : JSON_SYNTAX;
  return new Document(syntax, text.startsWith(BOM) ? text.slice(BOM.length) : text);
}

function edited(path: string, text: string, change: (document: Document) => void): string {
  const mark = text.startsWith(BOM) ? BOM : "";
  try {
    const document = documentOf(path, text);
    change(document);
    return mark + document.text;
  } catch (error) {
    throw refusal(path, causeOf(error));
  }
}
