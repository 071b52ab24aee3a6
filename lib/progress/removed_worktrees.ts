/**
 * Finds the sessions of a repository's removed worktrees that nothing remembers. A name alone proves
 * nothing, as `shop-tax` may have been a repository of its own with the same branch. Nor do lines
 * alone, as projects share boilerplate. It takes both, or one of the session's commits.
 *
 * `watch` and `usage --by repo` do not look for such work.
 */
import { basename, dirname, join, relative } from "@std/path";
import { readEdited } from "../base/disk/read.ts";
import { upward } from "../base/host.ts";
import { MIB } from "../base/limits.ts";
import { liesIn, pathFrom } from "../base/logged_path.ts";
import { memoized } from "../base/memoized.ts";
import { fs } from "../base/platform/mod.ts";
import { isFile } from "../base/platform/peek.ts";
import { MINUTE } from "../base/time.ts";
import { foldAll } from "../store/fold.ts";
import type { Store } from "../store/store.ts";
import { safeGit } from "./git/run.ts";
import type { Logged } from "./types.ts";
import { fingerprintOf, isDistinctive, REMOVAL } from "./written/lines.ts";
import { type CommitCall, WRITTEN, type Written } from "./written/written.ts";

/** The lines that sessions added and kept, by path. */
type Files = Map<string, Set<number>>;

const MIN_LINES = 10;
const MAX_FILE_BYTES = MIB;
/** These keep a command line short. */
const COMMITS_PER_TASK = 3;
const COMMITS_PER_RUN = 2000;
const LIST_COMMITS = ["rev-list", "--no-walk", "--ignore-missing", "--format=%H %ct"];
/** Every repository has one of these, so it tells no task from another. */
const COMMON_BRANCH = /^(?:main|master|trunk|dev|develop|HEAD)$/;
/** Tools keep their settings in hidden files, which are alike in many projects. */
const HIDDEN = /(?:^|[\\/])\./;

/** The top of the worktree, for those of the `strays` that worked for the repository at `root`. */
export async function provenWorktrees(
  store: Store,
  strays: readonly Logged[],
  root: string,
): Promise<Map<Logged, string>> {
  const logs = strays.flatMap(({ entry }) => entry.log ?? []);
  const readings = await foldAll(store, WRITTEN, logs, { warnings: "unreadable" });
  const tasks = [...Map.groupBy(strays, taskOf).values()].map((sessions) => {
    const written = sessions.flatMap(({ entry: { log } }) => log && readings.get(log)?.state || []);
    const commits = written.flatMap(({ commits }) => commits).filter(({ hashes }) => hashes[0]);
    return { sessions, written, commits: commits.slice(-COMMITS_PER_TASK) };
  });
  const known = await commitsKnown(store, root, tasks.flatMap(({ commits }) => commits));
  const linesOf = memoized((path: string) => linesIn(join(root, path)));
  const isInRoot = memoized((path: string) => isFile(join(root, path)));
  const isNamedAlike = (folder: string): boolean =>
    relative(dirname(root), folder).includes(basename(root, ".git"));

  const tops = new Map<Logged, string>();
  for (const { sessions, written, commits } of tasks) {
    const cwd = sessions[0].details.cwd!;
    const ours = commits.filter((commit) => known.has(commit));
    if (ours.length === 0 && !isNamedAlike(cwd)) continue;
    const { top, files } = bestTop(cwd, filesWritten(cwd, written), isInRoot);
    // With `cd` or `git -C`, a session can commit in any repository.
    const hasCommitted = ours.some(({ folders }) =>
      folders.every((folder) => liesIn(top, pathFrom(cwd, folder)))
    );
    if (!hasCommitted && !(isNamedAlike(top) && await hasLanded(files, linesOf))) continue;
    for (const session of sessions) tops.set(session, top);
  }
  return tops;
}

/** A folder may have served several repositories in turn, but hardly with the same branch. */
function taskOf(session: Logged): string | Logged {
  const { details: { cwd }, summary: { gitBranch } } = session;
  return gitBranch && !COMMON_BRANCH.test(gitBranch) ? `${gitBranch} ${cwd}` : session;
}

/** git keeps a commit for some weeks even after its branch was squashed and deleted. */
async function commitsKnown(
  store: Store,
  root: string,
  calls: CommitCall[],
): Promise<Set<CommitCall>> {
  const git = safeGit(store.env, MINUTE);
  const known = new Set<CommitCall>();
  for (let at = 0; at < calls.length; at += COMMITS_PER_RUN) {
    const some = calls.slice(at, at + COMMITS_PER_RUN);
    const output = await git(root, [...LIST_COMMITS, ...some.map(({ hashes }) => hashes[0]), "--"]);
    for (const [, hash, seconds] of output?.matchAll(/^([0-9a-f]{40,}) (\d+)$/gm) ?? []) {
      // A short hash can fit another commit by chance, but not one made during that very call.
      const made = Number(seconds) * 1000;
      for (const call of some) {
        const isInTime = made >= call.time - MINUTE && made <= call.until + MINUTE;
        if (isInTime && hash.startsWith(call.hashes[0])) known.add(call);
      }
    }
  }
  return known;
}

function filesWritten(cwd: string, written: Written[]): Files {
  const files: Files = new Map();
  for (const { edits, rows } of written) {
    for (const { path, isWhole, start, end } of edits) {
      const file = pathFrom(cwd, path);
      const lines = !isWhole && files.get(file) || new Set<number>();
      for (const line of rows.slice(start, end)) {
        if (line === REMOVAL) lines.clear();
        else if (line > 0) lines.add(line);
        else lines.delete(-line);
      }
      files.set(file, lines);
    }
  }
  return files;
}

/** A session may begin in a subfolder. The top is where its paths fit the repository best. */
function bestTop(
  cwd: string,
  all: Files,
  isInRoot: (path: string) => boolean,
): { top: string; files: Files } {
  const tops = [...upward(cwd)].filter((folder) => folder === cwd || !fs.exists(folder));
  return tops.map((top) => {
    const within = [...all].filter(([file]) => liesIn(top, file));
    const files: Files = new Map(within.map(([file, lines]) => [relative(top, file), lines]));
    return { top, files, fit: [...files.keys()].filter(isInRoot).length };
  }).sort((a, b) => b.fit - a.fit)[0];
}

async function hasLanded(
  files: Files,
  linesOf: (path: string) => Promise<Map<number, string>>,
): Promise<boolean> {
  const kept: string[] = [];
  let total = 0;
  for (const [path, lines] of files) {
    if (HIDDEN.test(path)) continue;
    const now = await linesOf(path);
    total += lines.size;
    for (const line of lines) if (now.has(line)) kept.push(now.get(line)!);
  }
  return kept.length > total / 2 && kept.filter(isDistinctive).length >= MIN_LINES;
}

async function linesIn(file: string): Promise<Map<number, string>> {
  const text = isFile(file) ? await readEdited(file, MAX_FILE_BYTES).catch(() => "") : "";
  return new Map(text?.split("\n").map((line) => [fingerprintOf(line), line]));
}
