/** Which calls wrote a commit. Its content decides, since a rebase or a squash changes its hash. */
import { DAY, MINUTE } from "../../base/time.ts";
import type { Store } from "../../store/store.ts";
import { type Author, type Credit, creditsFor, editsOf, type FoundEdit } from "./edits.ts";
import { fingerprintOf } from "../../progress/written/lines.ts";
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
  for (const [path, edits] of editsOf(store, authors, commit.root, commit.files.keys())) {
    const lines = commit.files.get(path)!;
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
  const credits = creditsFor(writers);
  if (matched >= MIN_SHARE * total) return [...credits, ...committers];
  const isCommitter = ({ author }: Credit) => committers.some((each) => each.author === author);
  return [...credits.filter(isCommitter), ...committers];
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
