/** Which calls wrote some lines of a file, as it is now. */
import { fingerprintOf, isDistinctive } from "../../progress/written/lines.ts";
import type { Store } from "../../store/store.ts";
import {
  type Author,
  type Credit,
  creditsFor,
  editsOf,
  type FoundEdit,
  oldestFirst,
} from "./edits.ts";
import { editsBeforeMove } from "./moved.ts";
import type { FileLines } from "./target.ts";

/** How many lines to either side count as a line's neighbours. */
const NEAR = 6;
const MAX_WRAPPED = 8;
/** A file elsewhere is taken for this one if edits there wrote so many of its lines. */
const MIN_LINES_ELSEWHERE = 3;

export function creditsForLines(store: Store, authors: Author[], file: FileLines): Credit[] {
  const distinctive = new Set(file.lines.filter(isDistinctive).map(fingerprintOf));
  const all = [
    editsOf(store, authors, file.root, [file.path]),
    editsBeforeMove(store, authors, file.root, new Map([[file.path, distinctive]])),
  ].flatMap((found) => found.get(file.path) ?? []).sort(oldestFirst);
  const editsByLine = new Map<number, FoundEdit[]>();
  for (const edit of all.filter(projectTest(all, distinctive))) {
    for (const line of edit.lines) {
      if (!editsByLine.has(line)) editsByLine.set(line, []);
      editsByLine.get(line)!.push(edit);
    }
  }
  if (editsByLine.size === 0) return [];

  const prints: number[] = [];
  const counts = new Map<number, number>();
  for (const { text, height } of unwrapped(file.lines, editsByLine)) {
    const print = fingerprintOf(text);
    prints.push(...Array<number>(height).fill(print));
    counts.set(print, (counts.get(print) ?? 0) + 1);
    if (isDistinctive(text)) distinctive.add(print);
  }

  const writers: FoundEdit[] = [];
  for (let at = file.start; at < Math.min(file.end, prints.length); at++) {
    const print = prints[at];
    const edits = editsByLine.get(print) ?? [];
    const isUnique = counts.get(print) === 1;
    // How much of what stands around the line an edit wrote. Near and rare lines weigh most.
    const fitOf = ({ lines }: FoundEdit): number => {
      let fit = 0;
      for (let other = at - NEAR; other <= at + NEAR; other++) {
        const line = prints[other];
        if (line === print || !distinctive.has(line) || !lines.has(line)) continue;
        fit += 1 / (Math.abs(other - at) * counts.get(line)!);
      }
      return fit;
    };
    const fitting = edits.filter((edit) =>
      isUnique && (edit.isHere || distinctive.has(print)) || fitOf(edit) > 0
    );
    // To write a file anew repeats the lines that were there, which stay their first writer's.
    const rivals = fitting.filter((edit) => !edit.act.isWhole || edit === fitting[0]).reverse();
    // A line that the file has more than once is told from its twins by its neighbours.
    const [writer] = isUnique ? rivals : rivals.sort((a, b) => fitOf(b) - fitOf(a));
    if (writer) writers.push(writer);
  }
  return creditsFor(writers);
}

/** The file's lines, joined again where a formatter has spread a `written` one over several. */
function* unwrapped(
  lines: readonly string[],
  written: ReadonlyMap<number, unknown>,
): Generator<{ text: string; height: number }> {
  for (let at = 0; at < lines.length;) {
    let found = { text: lines[at], height: 1 };
    const mayBeWrapped = fingerprintOf(lines[at]) !== 0;
    let text = lines[at];
    for (let height = 2; mayBeWrapped && height <= MAX_WRAPPED; height++) {
      const next = lines[at + height - 1]?.trim();
      if (!next) break;
      text += next;
      if (isDistinctive(text) && written.has(fingerprintOf(text))) found = { text, height };
    }
    yield found;
    at += found.height;
  }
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
