/** Reads what `blame` is asked about: a commit from git, or lines from a file. */
import { basename, dirname, resolve } from "@std/path";
import { readEdited } from "../../base/disk/read.ts";
import { InputError, unreadable } from "../../base/errors.ts";
import { MIB } from "../../base/limits.ts";
import { fs } from "../../base/platform/mod.ts";
import { isFile } from "../../base/platform/peek.ts";
import { isInRepo, repoPathFinder } from "../../base/repo.ts";
import { plural, quote } from "../../base/text.ts";
import { MINUTE } from "../../base/time.ts";
import { safeGit } from "../../progress/git/run.ts";
import type { Store } from "../../store/store.ts";
import { type Diff, parseDiff } from "./diff.ts";

export interface Commit extends Diff {
  kind: "commit";
  root: string;
  /** In milliseconds. A rebase or an amendment moves only `committed`. */
  authored: number;
  committed: number;
  subject: string;
}

export interface FileLines {
  kind: "file";
  /** Outside git, the file's folder. */
  root: string;
  path: string;
  lines: string[];
  /** The lines asked about, counted from 0, without `end`. */
  start: number;
  end: number;
}

const MAX_FILE_BYTES = 16 * MIB;
// Plumbing, so that no setting changes the output or names a program to run.
const DIFF = [
  ...["diff-tree", "--always", "--root", "--patch", "--find-renames", "--unified=0"],
  ...["--diff-merges=first-parent", "--no-ext-diff", "--no-textconv", "--no-show-signature"],
  ...["--encoding=UTF-8", "--format=%at %ct %s"],
];

/** A file comes before a revision of the same name. */
export async function readTarget(store: Store, target: string): Promise<Commit | FileLines> {
  if (typeof target !== "string" || !target || target.includes("\0")) {
    throw new InputError("Cannot blame that: give a commit, or FILE[:LINE[-LINE]]");
  }
  const whole = resolve(store.cwd, target);
  if (isFile(whole)) return await readLines(store, whole);
  const [, name, first, last = first] = /^(.+):(\d+)(?:-(\d+))?$/s.exec(target) ?? [];
  if (name && isFile(resolve(store.cwd, name))) {
    return await readLines(store, resolve(store.cwd, name), Number(first), Number(last));
  }
  const commit = await readCommit(store, target);
  if (commit) return commit;
  const cause = fs.exists(whole, { isDirectory: true })
    ? "it is a folder, so give a file in it, or use `session list --changed`"
    : isInRepo(store.cwd)
    ? "there is no such file, and git finds no such commit, so check the name"
    : "there is no such file, and a commit needs a git repository, so run it in one";
  throw new InputError(`Cannot blame ${quote(target)}: ${cause}`);
}

async function readLines(store: Store, file: string, first = 1, last?: number): Promise<FileLines> {
  const text = await readEdited(file, MAX_FILE_BYTES).catch((error) => {
    throw unreadable(file, error);
  });
  if (text === undefined) {
    const cause = `it is over the limit of ${MAX_FILE_BYTES / MIB} MiB, so blame a commit`;
    throw new InputError(`Cannot blame ${quote(basename(file))}: ${cause}`);
  }
  const lines = text.replace(/\n$/, "").split("\n");
  const end = last ?? lines.length;
  if (first < 1 || end < first || first > lines.length) {
    throw new InputError(
      `Cannot blame those lines of ${quote(basename(file))}: it has ` +
        `${plural(lines.length, "line")}, so give a range within 1-${lines.length}`,
    );
  }
  const place = repoPathFinder(store)(file) ?? { root: dirname(file), path: basename(file) };
  return { kind: "file", ...place, lines, start: first - 1, end };
}

async function readCommit(store: Store, revision: string): Promise<Commit | undefined> {
  const root = repoPathFinder(store)(store.cwd)?.root ?? store.cwd;
  const git = safeGit(store.env, MINUTE);
  const verify = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
  const hash = (await git(store.cwd, verify))?.trim();
  if (!hash || !/^[0-9a-f]+$/.test(hash)) return undefined;
  const output = await git(store.cwd, [...DIFF, hash, "--"], new Map([["core.quotePath", "off"]]));
  if (output === undefined) {
    throw new InputError(
      `Cannot read the commit ${quote(revision)}: it is too large, or this clone lacks its ` +
        "files, so blame one of its files",
    );
  }
  const [header, ...diff] = output.split("\n");
  const [authored, committed, ...words] = header.split(" ");
  return {
    kind: "commit",
    root,
    authored: Number(authored) * 1000,
    committed: Number(committed) * 1000,
    subject: words.join(" "),
    ...parseDiff(diff),
  };
}
