/** Reads git's patch of a commit. Only distinctive lines count, each as its fingerprint. */
import { attempt } from "../../base/errors.ts";
import { fingerprintOf, isDistinctive } from "../../progress/written/lines.ts";

export interface Diff {
  /** The lines that it adds and removes, for each file that is there afterwards. */
  files: Map<string, Set<number>>;
  /** The old name of each renamed file. */
  oldNames: Map<string, string>;
  /** The files that it deletes. */
  removed: string[];
  /** What it takes out of any file, those included. */
  removedLines: Set<number>;
}

export function parseDiff(patch: readonly string[]): Diff {
  const diff: Diff = {
    files: new Map(),
    oldNames: new Map(),
    removed: [],
    removedLines: new Set(),
  };
  let lines = new Set<number>();
  let oldName = "";
  let isInHunks = false;
  for (const line of patch) {
    if (line.startsWith("diff --git ")) {
      isInHunks = false;
      lines = new Set();
    } else if (line.startsWith("@@")) isInHunks = true;
    else if (isInHunks) {
      const text = line.slice(1);
      if (!/^[-+]/.test(line) || !isDistinctive(text)) continue;
      const signed = fingerprintOf(text) * (line[0] === "+" ? 1 : -1);
      if (signed < 0) diff.removedLines.add(-signed);
      // A line that was only moved or indented is no one's new work.
      if (!lines.delete(-signed)) lines.add(signed);
    } else if (/^(?:---|rename from) /.test(line)) oldName = pathIn(line);
    else if (line.startsWith("rename to ")) diff.oldNames.set(pathIn(line), oldName);
    else if (line === "+++ /dev/null") diff.removed.push(oldName);
    else if (line.startsWith("+++ ")) diff.files.set(pathIn(line), lines);
  }
  return diff;
}

/** git quotes a name with odd characters, and puts a tab after one with spaces. */
function pathIn(header: string): string {
  const name = header.replace(/^(?:rename \w+|\S+) |\t$/g, "");
  const plain = name.startsWith('"') && attempt((): string => JSON.parse(name)) || name;
  return header.startsWith("rename") ? plain : plain.slice("b/".length);
}
