/** All that has changed in a working tree since its branch began, committed or not. */
import { join } from "@std/path";
import { attempt, LogbookError, NotFoundError } from "../../base/errors.ts";
import type { Env } from "../../base/host.ts";
import { MIB } from "../../base/limits.ts";
import { fs } from "../../base/platform/mod.ts";
import { readStart } from "../../base/platform/peek.ts";
import { isInRepo } from "../../base/repo.ts";
import { compare, quote } from "../../base/text.ts";
import { basesOf } from "./branch_start.ts";
import { filterOverrides, LIST_SETTINGS, parseSettings } from "./config.ts";
import { safeGit } from "./run.ts";

/** A file that differs from where the branch began. */
export type ChangedFile = {
  /** From the top of the working tree. */
  path: string;
  state: "modified" | "added" | "deleted" | "renamed" | "untracked";
  /** The old path of a renamed file. */
  from: string | null;
  /** Lines. Both are `null` for a file that is not text, or is over 1 MiB. */
  added: number | null;
  removed: number | null;
  /** Whether `diff` has its lines. */
  in_diff: boolean;
};

/** The work in a session's working tree. */
export type Changes = {
  /** The commit at which the branch began, or `null` if its history is all its own. */
  start: string | null;
  commits_ahead: number;
  /** The latest 100 of those commits, newest first. */
  commits: { id: string; subject: string }[];
  /** The first 1,000, with the untracked ones last. */
  files: ChangedFile[];
  /** How many files are not listed. */
  more_files: number;
  /** A unified diff of as many files as fit in 10,000 changed lines. */
  diff: string;
};

const TIMEOUT_MS = 10_000;
const MAX_COMMITS = 100;
const MAX_FILES = 1000;
const MAX_FILE_BYTES = MIB;
/** What the diff may take in all. The paths have to fit on a command line, on Windows too. */
const BUDGET = { lines: 10_000, bytes: 8 * MIB, pathLength: 24_000 };
/** So that one generated file does not crowd out the rest. */
const MAX_FILE_LINES = 3000;
const STATES: Record<string, ChangedFile["state"]> = { A: "added", D: "deleted", R: "renamed" };
// `git diff` would rewrite the index, and could take its lock from under the agent.
const DIFF = ["diff-index", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];

/** Runs git at the top of the working tree, and throws if it fails. */
type Run = (...args: string[]) => Promise<string>;

export async function changesIn(folder: string, env: Env, base?: string): Promise<Changes> {
  const action = `Cannot show the changes in ${quote(folder)}`;
  if (!isInRepo(folder)) {
    const cause = fs.exists(folder) ? "it is in no git repository" : "it does not exist any more";
    throw new NotFoundError(`${action}: ${cause}`, { code: "directory_not_found" });
  }
  const git = safeGit(env, TIMEOUT_MS);
  const must = <T>(result: T | undefined, step: string): T => {
    if (result !== undefined) return result;
    const cause = `git ${step} failed or took over ${TIMEOUT_MS / 1000} s`;
    throw new LogbookError(`${action}: ${cause}, so see what git says there`);
  };
  const [shownTop, settings, found, head] = await Promise.all([
    git(folder, ["rev-parse", "--show-toplevel"]),
    git(folder, LIST_SETTINGS),
    basesOf(git, folder, base),
    git(folder, ["rev-parse", "--verify", "HEAD"]),
  ]);
  const top = must(shownTop, "rev-parse").replace(/\n$/, "");
  const overrides = must(filterOverrides(parseSettings(must(settings, "config"))), "config")
    .set("core.bigFileThreshold", `${MAX_FILE_BYTES}`).set("core.quotePath", "false");
  const run: Run = async (...args) =>
    must(await git(top, ["--literal-pathspecs", ...args], overrides), args[0]);

  const bases = head ? must(found, "for-each-ref") : [];
  const [own, shared, untracked] = await Promise.all([
    ownCommits(run, bases),
    bases.length > 0 ? git(top, ["merge-base", "HEAD", ...bases]) : head,
    run("ls-files", "--others", "--exclude-standard", "-z"),
  ]);
  const start = shared?.trim() ?? null;
  const tree = start ?? (await run("hash-object", "-t", "tree", "--stdin")).trim();
  return { start, ...own, ...await filesSince(run, top, tree, untracked.split("\0").slice(0, -1)) };
}

async function ownCommits(
  run: Run,
  bases: string[],
): Promise<Pick<Changes, "commits" | "commits_ahead">> {
  if (bases.length === 0) return { commits_ahead: 0, commits: [] };
  const range = ["HEAD", "--not", ...bases, "--"];
  const [count, listed] = await Promise.all([
    run("rev-list", "--count", ...range),
    run("rev-list", `--max-count=${MAX_COMMITS}`, "--format=%x00%H %s", ...range),
  ]);
  const commits = [...listed.matchAll(/\0(\w+) (.*)/g)].map(([, id, subject]) => ({ id, subject }));
  return { commits_ahead: Number(count), commits };
}

async function filesSince(
  run: Run,
  top: string,
  tree: string,
  untracked: string[],
): Promise<Pick<Changes, "files" | "more_files" | "diff">> {
  const tracked = await trackedChanges(run, tree);
  const files = tracked.slice(0, MAX_FILES);
  const left = { ...BUDGET };
  const fits = ({ path, from, added, removed }: ChangedFile): boolean => {
    const lines = added === null ? Infinity : added + removed!;
    if (lines > Math.min(left.lines, MAX_FILE_LINES)) return false;
    if (left.bytes <= 0 || left.pathLength <= 0) return false;
    left.lines -= lines;
    left.bytes -= attempt(() => fs.lstat(join(top, path)).size) ?? 0;
    left.pathLength -= path.length + (from?.length ?? 0) + 2;
    return true;
  };
  for (const file of files) file.in_diff = fits(file);
  const paths = files.filter(({ in_diff }) => in_diff)
    .flatMap(({ path, from }) => from ? [from, path] : [path]);
  let diff = paths.length > 0 ? await run(...DIFF, "--patch", tree, "--", ...paths) : "";

  for (const path of untracked.sort(compare).slice(0, MAX_FILES - files.length)) {
    const lines = linesOf(join(top, path));
    const counts = { added: lines?.length ?? null, removed: lines ? 0 : null };
    const file: ChangedFile = { path, state: "untracked", from: null, ...counts, in_diff: false };
    file.in_diff = fits(file);
    if (file.in_diff) diff += newFileDiff(path, lines!);
    files.push(file);
  }
  return { files, more_files: tracked.length + untracked.length - files.length, diff };
}

async function trackedChanges(run: Run, tree: string): Promise<ChangedFile[]> {
  const fields = (await run(...DIFF, "--raw", "--numstat", "-z", tree, "--")).split("\0");
  const raw = new Map<string, { state: ChangedFile["state"]; blob: string }>();
  const files: ChangedFile[] = [];
  for (let at = 0; at < fields.length - 1; at++) {
    if (fields[at].startsWith(":")) {
      const [oldMode, mode, blob, , [letter]] = fields[at].slice(1).split(" ");
      at += letter === "R" ? 2 : 1;
      const state = STATES[letter] ?? "modified";
      raw.set(fields[at], { state, blob: oldMode === mode ? blob : "" });
      continue;
    }
    // A rename has no path here, and is followed by both of its paths.
    const [, plus, minus, only] = /^(\S+)\t(\S+)\t(.*)$/s.exec(fields[at])!;
    const from = only ? null : fields[++at];
    const path = only || fields[++at];
    const [added, removed] = plus === "-" ? [null, null] : [Number(plus), Number(minus)];
    const state = raw.get(path)?.state ?? "modified";
    files.push({ path, state, from, added, removed, in_diff: false });
  }

  // git does not compare a binary file that was only touched.
  const doubtful = files.filter(({ added, state }) => added === null && state === "modified")
    .slice(0, MAX_FILES);
  if (doubtful.length === 0) return files;
  const blobs = (await run("hash-object", "--", ...doubtful.map(({ path }) => path))).split("\n");
  const same = new Set(doubtful.filter(({ path }, at) => raw.get(path)?.blob === blobs[at]));
  return files.filter((file) => !same.has(file));
}

/** Nothing for what is not a small text. A symlink is not followed, as it may lead anywhere. */
function linesOf(path: string): string[] | undefined {
  return attempt(() => {
    const { isFile, size } = fs.lstat(path);
    if (!isFile || size > MAX_FILE_BYTES) return undefined;
    const text = readStart(path, size);
    if (text.includes("\0")) return undefined;
    return text ? text.replace(/\n$/, "").split("\n") : [];
  });
}

function newFileDiff(path: string, lines: string[]): string {
  // As in git's own diffs, a name with a line break in it is quoted.
  const [a, b] = [`a/${path}`, `b/${path}`]
    .map((name) => /[\p{Cc}"\\]/u.test(name) ? JSON.stringify(name) : name);
  const hunk = ["--- /dev/null", `+++ ${b}`, `@@ -0,0 +1,${lines.length} @@`];
  const body = lines.length > 0 ? hunk.concat(lines.map((line) => `+${line}`)) : [];
  return `${[`diff --git ${a} ${b}`, "new file mode 100644"].concat(body).join("\n")}\n`;
}
