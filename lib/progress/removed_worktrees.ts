/**
 * Finds the sessions of a repository's removed worktrees that nothing remembers. A name proves
 * nothing, as `shop-tax` may have been a repository of its own with the same branch. So the
 * repository has to hold the session's work: one of its commits, or most of its lines.
 */
import { join, relative } from "@std/path";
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
import { WRITTEN, type Written } from "./written/written.ts";

/** What the sessions of one task left in their folder. */
interface Work {
  sessions: Logged[];
  /** The top of the working tree that they were in. */
  top: string;
  /** The lines that they added and kept, by path from the top. */
  files: Map<string, Set<number>>;
  commits: Made[];
}

/** A commit, and the span of the call that made it. */
type Made = { hash: string; time: number; until: number };

const MIN_LINES = 10;
const MAX_FILE_BYTES = MIB;
/** These keep a command line short. */
const COMMITS_PER_TASK = 3;
const COMMITS_PER_RUN = 2000;
const LIST_COMMITS = ["rev-list", "--no-walk", "--ignore-missing", "--format=%H %ct"];
/** Every repository has one of these, so it tells no task from another. */
const COMMON_BRANCH = /^(?:main|master|trunk|dev|develop|HEAD)$/;

/** The top of the worktree, for those of the `strays` that worked for the repository at `root`. */
export async function provenWorktrees(
  store: Store,
  strays: readonly Logged[],
  root: string,
): Promise<Map<Logged, string>> {
  const logs = strays.flatMap(({ entry }) => entry.log ?? []);
  const readings = await foldAll(store, WRITTEN, logs, { warnings: "unreadable" });
  const works = [...Map.groupBy(strays, taskOf).values()].map((sessions) => {
    const written = sessions.flatMap(({ entry }) =>
      entry.log && readings.get(entry.log)?.state || []
    );
    return workOf(sessions, written, root);
  });
  const known = await commitsKnown(store, root, works.flatMap(({ commits }) => commits));
  const linesOf = memoized((path: string) => linesIn(join(root, path)));
  const tops = new Map<Logged, string>();
  for (const work of works) {
    if (!work.commits.some((made) => known.has(made)) && !await hasLanded(work, linesOf)) continue;
    for (const session of work.sessions) tops.set(session, work.top);
  }
  return tops;
}

/** A folder may have served several repositories in turn, but hardly with the same branch. */
function taskOf(session: Logged): unknown {
  const { details: { cwd }, summary: { gitBranch } } = session;
  return gitBranch && !COMMON_BRANCH.test(gitBranch) ? `${gitBranch} ${cwd}` : session;
}

function workOf(sessions: Logged[], written: Written[], root: string): Work {
  const cwd = sessions[0].details.cwd!;
  const linesByFile = new Map<string, Set<number>>();
  for (const { edits, rows } of written) {
    for (const { path, isWhole, start, end } of edits) {
      const file = pathFrom(cwd, path);
      const lines = !isWhole && linesByFile.get(file) || new Set<number>();
      for (const line of rows.slice(start, end)) {
        if (line === REMOVAL) lines.clear();
        else if (line > 0) lines.add(line);
        else lines.delete(-line);
      }
      linesByFile.set(file, lines);
    }
  }
  // The session may have begun in a subfolder. The top is where its paths fit the repository best.
  const [{ top, files }] = [...upward(cwd)].filter((folder) => !fs.exists(folder)).map((top) => {
    const within = [...linesByFile].filter(([file]) => liesIn(top, file));
    const files = new Map(within.map(([file, lines]) => [relative(top, file), lines]));
    return { top, files, fit: [...files.keys()].filter((path) => isFile(join(root, path))).length };
  }).concat({ top: cwd, files: new Map(), fit: -1 }).sort((a, b) => b.fit - a.fit);
  const commits = written.flatMap(({ commits }) => commits)
    .filter(({ folders }) => folders.every((folder) => liesIn(top, pathFrom(cwd, folder))))
    .flatMap(({ hashes, time, until }) => hashes.map((hash) => ({ hash, time, until })));
  return { sessions, top, files, commits: commits.slice(-COMMITS_PER_TASK) };
}

/** git keeps a commit for some weeks even after its branch was squashed and deleted. */
async function commitsKnown(store: Store, root: string, asked: Made[]): Promise<Set<Made>> {
  const git = safeGit(store.env, MINUTE);
  const known = new Set<Made>();
  for (let at = 0; at < asked.length; at += COMMITS_PER_RUN) {
    const some = asked.slice(at, at + COMMITS_PER_RUN);
    const output = await git(root, [...LIST_COMMITS, ...some.map(({ hash }) => hash), "--"]);
    for (const [, whole, seconds] of output?.matchAll(/^([0-9a-f]{40,}) (\d+)$/gm) ?? []) {
      // A short hash can fit another commit by chance, but not one made during that very call.
      const made = Number(seconds) * 1000;
      for (const commit of some) {
        const isInTime = made >= commit.time - MINUTE && made <= commit.until + MINUTE;
        if (isInTime && whole.startsWith(commit.hash)) known.add(commit);
      }
    }
  }
  return known;
}

async function hasLanded(
  { files }: Work,
  linesOf: (path: string) => Promise<Map<number, string>>,
): Promise<boolean> {
  const kept: string[] = [];
  let total = 0;
  for (const [path, lines] of files) {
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
