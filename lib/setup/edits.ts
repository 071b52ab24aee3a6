/** What `--write` and `--remove` make of a file's text. */
import { causeOf, unlessMissing } from "../base/errors.ts";
import { fs } from "../platform/mod.ts";
import { Document } from "./document.ts";
import { addEntry, removeEntry } from "./entries.ts";
import { backupsOf, type Edit, readSettings, refusal } from "./files.ts";
import { JSON_SYNTAX } from "./json.ts";
import { TOML_SYNTAX } from "./toml.ts";
import type { SettingsFile } from "./types.ts";

const BOM = "\ufeff";

export function adding(file: SettingsFile, program: readonly string[]): Edit {
  return (before = "") => {
    if ("text" in file) return { text: file.text, notes: [] };
    const notes: string[] = [];
    const text = edited(file.path, before, (document) => {
      for (const entry of file.entries) {
        const note = addEntry(document, entry, program);
        if (note) notes.push(note);
      }
    });
    return { text, notes };
  };
}

export function removing(file: SettingsFile, program: readonly string[]): Edit {
  return (before) => {
    if ("text" in file || before === undefined) return { text: undefined, notes: [] };
    const without = (text: string): string =>
      edited(file.path, text, (document) => {
        for (const entry of file.entries.toReversed()) removeEntry(document, entry, program);
      });
    const text = without(before);
    if (text === before) return { text, notes: [] };

    // Only a backup knows whether an empty `"hooks": {}`, or the file itself, was there before. So
    // a backup is put back if it has no entry of ours and nothing else has changed since.
    const isOriginal = (original: string): boolean =>
      without(original) === original && without(adding(file, program)(original).text!) === text;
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

function edited(path: string, text: string, change: (document: Document) => void): string {
  const mark = text.startsWith(BOM) ? BOM : "";
  try {
    const syntax = path.endsWith(".toml") ? TOML_SYNTAX : JSON_SYNTAX;
    const document = new Document(syntax, text.slice(mark.length));
    change(document);
    return mark + document.text;
  } catch (error) {
    throw refusal(path, causeOf(error));
  }
}
