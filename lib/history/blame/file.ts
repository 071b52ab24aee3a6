/** Which calls wrote some lines of a file, as it is now. */
import type { Store } from "../../store/store.ts";
import { type Author, type Credit, creditsFor, editsOf, type FoundEdit } from "./edits.ts";
import { fingerprintOf, isDistinctive } from "../../progress/written/lines.ts";
import type { FileLines } from "./target.ts";

/** How many lines to either side count as a line's neighbours. */
const NEAR = 3;
/** A file elsewhere is taken for this one if edits there wrote so many of its lines. */
const MIN_LINES_ELSEWHERE = 3;

export function creditsForLines(store: Store, authors: Author[], file: FileLines): Credit[] {
  const prints = file.lines.map(fingerprintOf);
  const distinctive = new Set(prints.filter((_, at) => isDistinctive(file.lines[at])));
  const counts = Map.groupBy(prints, (print) => print);
  const all = editsOf(store, authors, file.root, [file.path]).get(file.path)!;
  const editsByLine = new Map<number, FoundEdit[]>([...counts.keys()].map((print) => [print, []]));
  const isOfProject = projectTest(all, distinctive);
  for (const edit of all.filter(isOfProject)) {
    for (const line of edit.lines) editsByLine.get(line)?.push(edit);
  }

  const writers: FoundEdit[] = [];
  for (let at = file.start; at < Math.min(file.end, prints.length); at++) {
    const print = prints[at];
    const edits = editsByLine.get(print)!;
    const near = prints.slice(Math.max(0, at - NEAR), at + NEAR + 1)
      .filter((other) => other !== print && distinctive.has(other));
    // A line that the file has more than once is told from its twins by its neighbours.
    const isUnique = counts.get(print)!.length === 1;
    const fitting = edits.filter(({ lines, isHere }) =>
      isUnique && (isHere || distinctive.has(print)) || near.some((other) => lines.has(other))
    );
    // To write a file anew repeats the lines that were there, which stay their first writer's.
    const writer = fitting.findLast(({ act }) => !act.isWhole) ?? fitting[0];
    if (writer) writers.push(writer);
  }
  return creditsFor(writers);
}

function projectTest(all: FoundEdit[], distinctive: Set<number>): (edit: FoundEdit) => boolean {
  const needed = Math.max(1, Math.min(MIN_LINES_ELSEWHERE, distinctive.size));
  const proven = new Set<string>();
  for (const [path, edits] of Map.groupBy(all, ({ act }) => act.path)) {
    const shared = edits.flatMap(({ lines }) => [...lines].filter((line) => distinctive.has(line)));
    if (new Set(shared).size >= needed) proven.add(path);
  }
  return ({ isHere, act }) => isHere || proven.has(act.path);
}
