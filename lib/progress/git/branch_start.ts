/** Where a branch began. The count of its commits and its diff both go by this. */
import { sameFolderAs } from "../../base/host.ts";
import { fs } from "../../base/platform/mod.ts";
import { creationOf, repoFinder, topOf } from "../../base/repo.ts";
import type { Git } from "./run.ts";

const TRUNKS = ["main", "master", "trunk", "develop"];
const FIELDS = ["objectname", "refname", "symref", "worktreepath"];
const LIST_REFS = [
  "for-each-ref",
  `--format=${FIELDS.map((name) => `%(${name})%00`).join("")}`,
  "refs/heads",
  "refs/remotes",
];

interface Ref {
  commit: string;
  fullName: string;
  isRemote: boolean;
  /** Without its remote's name. */
  name: string;
  /** For a remote's `HEAD`, its default branch. */
  target: string;
  worktree: string;
}

/** The branches of each repository by its main tree, so that its worktrees ask git only once. */
export type KnownRefs = Map<string, Promise<Ref[] | undefined>>;

/** How many commits the branch has of its own. Nothing if git fails. */
export async function countOwnCommits(
  git: Git,
  folder: string,
  base: string | undefined,
  known: KnownRefs,
): Promise<number | undefined> {
  const bases = await basesOf(git, folder, base, known);
  if (!bases) return undefined;
  if (bases.length === 0) return 0;
  const output = await git(folder, ["rev-list", "--count", "HEAD", "--not", ...bases, "--"]);
  return output === undefined ? undefined : Number(output);
}

/**
 * The commits whose history is not the branch's own. With none, it has no commit of its own. Unless
 * a base was chosen, they are the main branches and the branch that it was made from. For a main
 * branch they are its copies on remotes, and for a detached `HEAD` the local branches and the
 * remotes' main ones.
 */
export async function basesOf(
  git: Git,
  folder: string,
  chosen: string | undefined,
  known: KnownRefs = new Map(),
): Promise<string[] | undefined> {
  if (chosen) return chosen.startsWith("-") ? [] : [chosen];
  const top = topOf(folder);
  if (!top || !fs.exists(folder)) return [];
  const { root, branch } = repoFinder()(folder);
  if (!known.has(root)) known.set(root, listRefs(git, folder));
  const refs = await known.get(root);
  if (!refs) return undefined;
  // Where refs are kept in a reftable, only git knows what is checked out.
  const isHere = sameFolderAs(top);
  const own = refs.find((ref) =>
    !ref.isRemote && (branch ? ref.name === branch : isHere(ref.worktree))
  );
  if (!own) return branch ? [] : basesOfDetached(refs);
  const bases = basesOfBranch(own, refs, folder, root);
  return bases.includes(own.commit) ? [] : bases;
}

function basesOfDetached(refs: Ref[]): string[] {
  const trunks = trunksAmong(refs);
  return commitsOf(refs.filter(({ isRemote, name }) => !isRemote || trunks.includes(name)));
}

function basesOfBranch(own: Ref, refs: Ref[], folder: string, root: string): string[] {
  const trunks = trunksAmong(refs);
  // A push must not hide a branch's work, so its own copies count only where it has no other base.
  const pushed = commitsOf(refs.filter(({ isRemote, name }) => isRemote && name === own.name));
  if (trunks.includes(own.name)) return pushed;

  const created = creationOf(folder, own.name);
  const isMainTree = sameFolderAs(root);
  const parent =
    refs.find(({ fullName }) =>
      ["", "refs/heads/", "refs/remotes/"].some((prefix) => fullName === prefix + created?.from)
    ) ?? refs.find((ref) => ref !== own && isMainTree(ref.worktree));
  const names = [...trunks, parent?.name].filter((name) => name !== own.name);
  const bases = commitsOf(refs.filter(({ name }) => names.includes(name)));
  // A branch that was made from its own copy on a remote began before that.
  if (created && !created.from.endsWith(`/${own.name}`)) bases.push(created.commit);
  return bases.length > 0 ? bases : pushed;
}

/** The usual names of a main branch, and the default branch of each remote. */
function trunksAmong(refs: Ref[]): string[] {
  const defaults = refs.filter(({ isRemote, target }) => isRemote && target);
  return [...TRUNKS, ...defaults.map(({ target }) => shortName(target))];
}

async function listRefs(git: Git, folder: string): Promise<Ref[] | undefined> {
  return (await git(folder, LIST_REFS))?.split("\0\n").slice(0, -1).map((line) => {
    const [commit, fullName, target, worktree] = line.split("\0");
    const isRemote = fullName.startsWith("refs/remotes/");
    const name = shortName(fullName);
    return { commit, fullName, isRemote, name, target, worktree };
  });
}

function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
}

function commitsOf(refs: Ref[]): string[] {
  return [...new Set(refs.map(({ commit }) => commit))];
}
