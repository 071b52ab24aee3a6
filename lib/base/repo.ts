/** Tells which git repository a folder is in, from git's own files. Running git costs far more. */
import { basename, dirname, isAbsolute, join, relative, resolve, SEPARATOR } from "@std/path";
import { replaceFile } from "./disk/write.ts";
import { attempt } from "./errors.ts";
import { hashText } from "./hash.ts";
import { realPath, sameFolderAs, upward } from "./host.ts";
import { asEmbeddedJson, asFields, asText } from "./json.ts";
import { isWindowsPath } from "./logged_path.ts";
import { memoized } from "./memoized.ts";
import { fs, os } from "./platform/mod.ts";
import { isFile, readStart } from "./platform/peek.ts";
import type { Disk } from "./platform/types.ts";

/** Where a folder stands in git. */
interface Repo {
  /** The main working tree, which all its worktrees share. Outside git, the folder itself. */
  root: string;
  /** What is checked out in the folder's own worktree. `null` outside git, or if HEAD is detached. */
  branch: string | null;
}

/** A working tree, which may have been removed, and the main one of its repository. */
interface Tree {
  top: string;
  root: string;
  gitDir?: string;
}

/** Where a file or folder lies in its repository, whichever worktree it is in. */
export interface RepoPath {
  root: string;
  /** From the top of its working tree, with `/` between names. The top itself is `""`. */
  path: string;
}

/**
 * The store, which remembers worktrees after git has forgotten them. `archive` and the hook note
 * each, with its `repo`, in `worktrees/<hash>.json`.
 */
type Memory = { readonly dir: string };

const MAX_POINTER_BYTES = 4096;
/** Where tools put the worktrees of `shop`: `shop/.claude/worktrees`, `shop.worktrees` and so on. */
const WORKTREES_FOLDER = /^(.+?)(?:[\\/](?:\.\w+[\\/]|\.)?|[.-]|__)worktrees$/;

/**
 * Gives a look-up that remembers its answers. Make a new one to see a change of branch. A folder
 * of another `machine` stands for itself.
 */
export function repoFinder(store?: Memory): (folder: string, machine?: string) => Repo {
  const treeOf = treeFinder(store);
  const repoOf = memoized((folder: string): Repo => {
    const { root = folder, gitDir }: Partial<Tree> = treeOf(folder) ?? {};
    // What was checked out in a folder that is gone, such as a removed worktree, is not known.
    return { root, branch: gitDir && fs.exists(folder) ? branchIn(gitDir) : null };
  });
  return (folder, machine) => machine ? { root: folder, branch: null } : repoOf(folder);
}

/** Gives a look-up of paths, which need not exist any more. It gives nothing outside git. */
export function repoPathFinder(store: Memory): (path: string) => RepoPath | undefined {
  const follow = linkFollower();
  const treeOf = treeFinder(store, follow);
  return (path) => {
    const tree = treeOf(path);
    if (!tree) return undefined;
    return { root: tree.root, path: relative(tree.top, follow(path)).replaceAll(SEPARATOR, "/") };
  };
}

/** A test for "is in the same repository as `folder`". Outside git, that is the folder alone. */
export function sameRepoAs(store: Memory, folder: string): (other: string | undefined) => boolean {
  const repoOf = repoFinder(store);
  const isRoot = sameFolderAs(repoOf(folder).root);
  return (other) => !!other && isRoot(repoOf(other).root);
}

/** Notes the repository of each folder that is in a linked worktree, for when that is removed. */
export async function rememberWorktrees(
  store: Memory & { readonly disk: Disk },
  folders: Iterable<string>,
): Promise<void> {
  const treeOf = treeFinder();
  for (const tree of new Set([...folders].map(treeOf))) {
    if (!tree?.gitDir || tree.top === tree.root) continue;
    if (rememberedRoot(store, tree.top) === tree.root) continue;
    const note = JSON.stringify({ worktree: tree.top, repo: tree.root });
    await replaceFile(store.disk, noteOf(store, tree.top), `${note}\n`);
  }
}

/** Follows the symlinks in as much of a path as still exists. */
export function linkFollower(): (path: string) => string {
  const follow = memoized((path: string): string => {
    if (resolve(path) !== path || dirname(path) === path) return path;
    return realPath(join(follow(dirname(path)), basename(path)));
  });
  return follow;
}

export function isInRepo(folder: string): boolean {
  return isAbsolute(folder) && fs.exists(folder) && [...upward(realPath(folder))].some(gitDirOf);
}

/** The top of the working tree that holds a folder. */
export function topOf(folder: string): string | undefined {
  return treeFinder()(folder)?.top;
}

/** The commit that a branch was made at, and the name given for it, while git's reflog has that. */
export function creationOf(
  folder: string,
  branch: string,
): { commit: string; from: string } | undefined {
  const gitDir = treeFinder()(folder)?.gitDir;
  if (!gitDir) return undefined;
  const common = resolve(gitDir, firstLineOf(join(gitDir, "commondir")));
  const first = firstLineOf(join(common, "logs", "refs", "heads", branch));
  const [, commit, from] = /^0+ ([0-9a-f]+) .*\tbranch: Created from (.+)$/.exec(first) ?? [];
  return commit ? { commit, from } : undefined;
}

function treeFinder(store?: Memory, follow = linkFollower()): (path: string) => Tree | undefined {
  const around = memoized((top: string): Tree | false => {
    const exists = fs.exists(top);
    const gitDir = exists ? gitDirOf(top) : undefined;
    if (gitDir) return { top, root: mainTreeOf(top, gitDir), gitDir };
    const root = exists ? "" : store && rememberedRoot(store, top) || rootByName(top);
    if (root) return { top, root };
    return dirname(top) !== top && around(dirname(top));
  });
  return (path) => {
    // A relative path, or one of another system, says nothing about this machine's folders.
    const isHere = os.name === "windows" ? isWindowsPath(path) : isAbsolute(path);
    return isHere && around(follow(resolve(path))) || undefined;
  };
}

function noteOf({ dir }: Memory, top: string): string {
  return join(dir, "worktrees", `${hashText(top).toString(16)}.json`);
}

function rememberedRoot(store: Memory, top: string): string {
  const { worktree, repo } = asFields(asEmbeddedJson(firstLineOf(noteOf(store, top))));
  return worktree === top ? asText(repo) : "";
}

/** The repository of a removed worktree, if the folder that held it is named after one. */
function rootByName(top: string): string {
  const [, owner] = WORKTREES_FOLDER.exec(dirname(top)) ?? [];
  const gitDir = owner && gitDirOf(owner);
  return gitDir ? mainTreeOf(owner, gitDir) : "";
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
