/** The page of what an agent has changed: its files, its commits, and then the diff. */
import { clip, oneLine, plural } from "../../base/text.ts";
import type { ChangedFile, Changes } from "../../mod.ts";
import { DIFF_STYLES } from "../format.ts";
import type { Page } from "./pages.ts";
import { cell, paint, plain } from "./text.ts";

const MAX_COMMITS = 10;
/** A longer line is generated, and wrapping all of it would bury the rest. */
const MAX_LINE = 1000;
const STATE_WIDTH = "untracked".length;

export function changesPage(changes: Changes): Page {
  const { start } = changes;
  return {
    title: start ? `changes since ${start.slice(0, 7)}` : "changes",
    lines: (width) => [...summaryLines(changes, width), ...diffLines(changes.diff, width)],
  };
}

function summaryLines(changes: Changes, width: number): string[] {
  const { files, more_files, commits, commits_ahead } = changes;
  if (files.length === 0 && commits_ahead === 0) return [paint("dim", "Nothing has changed.")];
  const sum = (key: "added" | "removed"): number =>
    files.reduce((total, file) => total + (file[key] ?? 0), 0);
  const totals = `${plural(files.length + more_files, "file")}, ${plural(commits_ahead, "commit")}`;
  const shown = commits.slice(0, MAX_COMMITS);
  const more = (count: number, noun: string): string[] =>
    count > 0 ? [paint("dim", `… and ${plural(count, `more ${noun}`)}`)] : [];
  return [
    `${paint("bold", totals)}${more_files ? "" : `  ${lineCounts(sum("added"), sum("removed"))}`}`,
    ...files.map((file) => fileLine(file, width)),
    ...more(more_files, "file"),
    ...shown.length > 0 ? [""] : [],
    ...shown.map(({ id, subject }) =>
      `${cell(id.slice(0, 7), 7, "dim")} ${cell(subject, width - 8)}`
    ),
    ...more(commits_ahead - shown.length, "commit"),
  ];
}

function fileLine(
  { path, from, state, added, removed, in_diff }: ChangedFile,
  width: number,
): string {
  const counts = added === null ? "" : lineCounts(added, removed ?? 0);
  const note = in_diff ? "" : paint("dim", added === null ? "binary or large" : " not shown");
  const name = cell(from ? `${from} → ${path}` : path, width - STATE_WIDTH - 25).trimEnd();
  return `${cell(state, STATE_WIDTH, "dim")} ${name}  ${counts}${note}`;
}

function lineCounts(added: number, removed: number): string {
  return `${paint("green", `+${added}`)} ${paint("red", `-${removed}`)}`;
}

/** A file's name takes the place of the lines that git puts before its first hunk. */
function diffLines(diff: string, width: number): string[] {
  let isHeader = false;
  return diff.split("\n").slice(0, -1).flatMap((line) => {
    if (line.startsWith("diff --git ")) {
      isHeader = true;
      const name = /^diff --git "?a\/(.*) "?b\/\1$/s.exec(line)?.[1] ?? line.slice(11);
      return ["", ...plain(oneLine(name), width, "bold")];
    }
    isHeader &&= !line.startsWith("@@");
    if (isHeader) return /^(old|new) mode/.test(line) ? plain(line, width, "dim") : [];
    return plain(clip(line, MAX_LINE), width, DIFF_STYLES[line[0]]);
  });
}
