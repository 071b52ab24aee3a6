/** OpenAI's patch format, which Codex, opencode and Copilot CLI take too. */
import type { Change, FileEdit } from "./types.ts";

const FILE_HEADER = /^\*\*\* (Add|Update|Delete) File: (.+)$/;
const MOVE_HEADER = /^\*\*\* Move to: (.+)$/;
const MARKER = /^\*\*\* (Begin Patch|End Patch|End of File)/;
const ACTIONS = { Add: "write", Update: "update", Delete: "delete" } as const;

/** The edits of a patch. Gives none for a text that has anything else before its first file. */
export function editsInPatch(patch: string): FileEdit[] {
  const files: (Omit<FileEdit, "changes"> & { lines: string[] })[] = [];
  for (const line of patch.trim().split(/\r?\n/)) {
    const file = files.at(-1);
    // Inside a file, a leading space marks a line of context, so only lines before it are trimmed.
    const text = file ? line : line.trim();
    if (MARKER.test(text)) continue;
    const header = FILE_HEADER.exec(text);
    if (header) {
      const action = ACTIONS[header[1] as keyof typeof ACTIONS];
      files.push({ action, path: header[2].trim(), lines: [] });
    } else if (file) {
      const move = MOVE_HEADER.exec(line);
      if (move) file.movedTo = move[1].trim();
      else file.lines.push(line);
    } else if (text) {
      return [];
    }
  }
  return files.map(({ lines, ...file }) => ({ ...file, changes: changesInHunks(lines) }));
}

/** Reads the lines of one file's diff, in which `@@` begins each hunk. */
export function changesInHunks(lines: readonly string[]): Change[] {
  const changes: Change[] = [];
  for (const line of lines) {
    if (line.startsWith("@@")) {
      changes.push({ before: "", after: "", place: line.slice(2).trim() });
      continue;
    }
    if (changes.length === 0) changes.push({ before: "", after: "" });
    const change = changes.at(-1)!;
    const text = `${line.replace(/^[-+ ]/, "")}\n`;
    if (!line.startsWith("+")) change.before += text;
    if (!line.startsWith("-")) change.after += text;
  }
  return changes;
}
