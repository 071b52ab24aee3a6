/** Which calls wrote a commit. Its content decides, since a rebase or a squash changes its hash. */
import { DAY, MINUTE } from "../../base/time.ts";
import { fingerprintOf, REMOVAL } from "../../progress/written/lines.ts";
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
import type { Commit } from "./target.ts";

/** How long before a commit its lines may have been written. */
export const LOOK_BACK = 30 * DAY;
const CLOCK_SLACK = MINUTE;
/** Below this share, the lines that sessions wrote may be in the commit by chance. */
const MIN_SHARE = 0.3;
/** No file weighs more than so many lines, so that a generated one does not drown the rest. */
const MAX_WEIGHT = 50;

export function creditsForCommit(store: Store, authors: Author[], commit: Commit): Credit[] {
  const writers: FoundEdit[] = [];
  let [matched, total] = [0, 0];
  const gone = [...commit.removed, ...commit.oldNames.values()].flatMap(withFolders);
  const byPath = editsOf(store, authors, commit.root, [...commit.files.keys(), ...gone]);
  const moved = editsBeforeMove(store, authors, commit.root, newLinesOf(commit));
  for (const [path, lines] of commit.files) {
    const edits = [byPath.get(path), byPath.get(commit.oldNames.get(path)!), moved.get(path)]
      .flatMap((found) => found ?? []).sort(oldestFirst);
    const writerOf = new Map<number, FoundEdit>();
    for (const edit of edits.filter(({ act }) => isInTime(act.time, commit))) {
      for (const line of edit.lines) if (lines.has(line)) writerOf.set(line, edit);
    }
    for (const edit of writerOf.values()) writers.push(edit);
    // A call that writes a file anew does not say what it removed.
    const isRewritten = [...writerOf.values()].some(({ act }) => act.isWhole);
    const known = [...lines].filter((line) =>
      line > 0 || !isRewritten || writerOf.has(line)
    ).length;
    const weight = Math.min(known, MAX_WEIGHT);
    total += weight;
    if (weight > 0) matched += weight * writerOf.size / known;
  }
  const committers = committersOf(authors, commit);
  const removals = [...new Set(gone)].flatMap((path) => byPath.get(path)!);
  const credits = [...creditsFor(writers), ...removersAmong(removals, commit)];
  if (matched >= MIN_SHARE * total) return [...credits, ...committers];
  const isCommitter = ({ author }: Credit) => committers.some((each) => each.author === author);
  return [...credits.filter(isCommitter), ...committers];
}

function withFolders(path: string): string[] {
  return path.split("/").map((_, at, names) => names.slice(0, at + 1).join("/"));
}

/** The lines that each file gains, without those that the commit only takes from another file. */
function newLinesOf({ files, removedLines }: Commit): Map<string, Set<number>> {
  const isNew = (line: number): boolean => line > 0 && !removedLines.has(line);
  return new Map([...files].map(([path, lines]) => [path, new Set([...lines].filter(isNew))]));
}

/** A removal has no content to go by, so it counts only in this very repository, and if recent. */
function removersAmong(edits: FoundEdit[], commit: Commit): Credit[] {
  return edits.filter(({ lines, isHere, act: { time } }) =>
    lines.has(REMOVAL) && isHere && time >= commit.authored - DAY && isInTime(time, commit)
  ).map(({ author, act }) => ({ author, act, lines: 0 }));
}

function isInTime(time: number, { authored, committed }: Commit): boolean {
  return !time ||
    time >= authored - LOOK_BACK && time <= Math.max(authored, committed) + CLOCK_SLACK;
}

/** The calls that gave `git commit` this subject, and ran when the commit was made. */
function committersOf(authors: Author[], { subject, authored, committed }: Commit): Credit[] {
  const wanted = fingerprintOf(subject);
  return authors.flatMap((author) =>
    author.written.commits.filter(({ subjects, time, until }) =>
      subjects.includes(wanted) &&
      [authored, committed].some((at) => at >= time - CLOCK_SLACK && at <= until + CLOCK_SLACK)
    ).map((act) => ({ author, act, lines: 0 }))
  );
}
