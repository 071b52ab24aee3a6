/** Tells which git repository a folder is in, from git's own files. Running git costs far more. */
import { dirname, isAbsolute, join, resolve } from "@std/path";
import { attempt } from "./errors.ts";
import { realPath, sameFolderAs, upward } from "./host.ts";
import { isWindowsPath } from "./logged_path.ts";
import { memoized } from "./memoized.ts";
import { fs, os } from "./platform/mod.ts";
import { isFile, readStart } from "./platform/peek.ts";

/** Where a folder stands in git. */
interface Repo {
  /** The main working tree, which all its worktrees share. Outside git, the folder itself. */
  root: string;
  /** What is checked out in the folder's own worktree. `null` outside git, or if HEAD is detached. */
  branch: string | null;
}

const MAX_POINTER_BYTES = 4096;

/**
 * Gives a look-up that remembers its answers. Make a new one to see a change of branch. A folder
 * of another `machine` stands for itself.
 */
export function repoFinder(): (folder: string, machine?: string) => Repo {
  const repoOf = memoized(findRepo);
  return (folder, machine) => machine ? { root: folder, branch: null } : repoOf(folder);
}

/** A test for "is in the same repository as `folder`". Outside git, that is the folder alone. */
export function sameRepoAs(folder: string): (other: string | undefined) => boolean {
  const repoOf = repoFinder();
  const isRoot = sameFolderAs(repoOf(folder).root);
  return (other) => !!other && isRoot(repoOf(other).root);
}

export function isInRepo(folder: string): boolean {
  return isAbsolute(folder) && fs.exists(folder) && [...upward(realPath(folder))].some(gitDirOf);
}

function findRepo(folder: string): Repo {
  // A relative path, or one of another system, says nothing about this machine's folders.
  const isHere = os.name === "windows" ? isWindowsPath(folder) : isAbsolute(folder);
  const outsideGit = { root: folder, branch: null };
  if (!isHere) return outsideGit;
  for (const tree of upward(realPath(folder))) {
    const gitDir = gitDirOf(tree);
    if (!gitDir) continue;
    // What was checked out in a folder that is gone, such as a removed worktree, is not known.
    return { root: mainTreeOf(tree, gitDir), branch: fs.exists(folder) ? branchIn(gitDir) : null };
  }
  return outsideGit;
}

/** In a linked worktree or a submodule, `.git` is a file that says where the folder is. */
function gitDirOf(tree: string): string | undefined {
  const dotGit = join(tree, ".git");
  const [, pointer] = /^gitdir: *(.+)/.exec(firstLineOf(dotGit)) ?? [];
  const gitDir = pointer ? resolve(tree, pointer) : dotGit;
  return firstLineOf(join(gitDir, "HEAD")) ? gitDir : undefined;
}

/** A submodule is a repository of its own. A bare one has no main tree, so it stands for itself. */
function mainTreeOf(tree: string, gitDir: string): string {
  const pointer = firstLineOf(join(gitDir, "commondir"));
  if (!pointer) return tree;
  const common = realPath(resolve(gitDir, pointer));
  const config = startOf(join(common, "config"));
  const [, configured] = /^\s*worktree *= *"?(.+?)"?\s*$/m.exec(config) ?? [];
  if (configured) return resolve(common, configured);
  return gitDirOf(dirname(common)) === common ? dirname(common) : common;
}

function branchIn(gitDir: string): string | null {
  const [, branch] = /^ref: *refs\/heads\/(.+)/.exec(firstLineOf(join(gitDir, "HEAD"))) ?? [];
  // A repository that keeps its refs in a reftable has the placeholder `.invalid` there.
  return branch && branch !== ".invalid" ? branch : null;
}

function firstLineOf(path: string): string {
  return startOf(path).split("\n")[0].trim();
}

function startOf(path: string): string {
  // Opening a pipe would wait for its writer.
  return isFile(path) ? attempt(() => readStart(path, MAX_POINTER_BYTES)) ?? "" : "";
}
