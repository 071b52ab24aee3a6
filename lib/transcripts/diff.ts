/** A file's edit as the lines of a diff. */
import { diffArrays } from "diff";
import { firstLine } from "../base/text.ts";
import type { Change, FileEdit } from "../sources/edits/types.ts";

export interface Diff {
  /** What is done to which file. */
  title: string;
  /** Each begins with `+`, `-`, a space, or `@@` between two changes. */
  lines: string[];
}

const VERBS = { write: "Write", update: "Edit", delete: "Delete" };
// Finding the shortest diff is quadratic. Past this, all of one text replaces all of the other.
const MAX_CHANGED_LINES = 1000;

/** Each side is cleaned before it is cut into lines, since a secret can span several. */
export function diffOf(edit: FileEdit, clean: (text: string) => string): Diff {
  const { action, path, movedTo, changes } = edit;
  const title = movedTo ? `Move ${path} to ${movedTo}` : `${VERBS[action]} ${path}`;
  const lines = changes.flatMap(({ before, after, place = "" }, at) => {
    const changed = linesOf({ before: clean(before), after: clean(after) });
    if (at === 0 && !place) return changed;
    return [`@@ ${firstLine(clean(place))}`.trimEnd(), ...changed];
  });
  return { title: firstLine(clean(title)), lines };
}

function linesOf({ before, after }: Change): string[] {
  const [old, fresh] = [before, after].map((text) =>
    text ? text.replace(/\r?\n$/, "").split(/\r\n?|\n/) : []
  );
  const marked = (mark: string, lines: string[]): string[] => lines.map((line) => mark + line);
  const runs = old.length > 0 && diffArrays(old, fresh, { maxEditLength: MAX_CHANGED_LINES });
  if (!runs) return [...marked("-", old), ...marked("+", fresh)];
  return runs.flatMap(({ added, removed, value }) => {
    if (added) return marked("+", value);
    return marked(removed ? "-" : " ", value);
  });
}
