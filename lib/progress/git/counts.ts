/** Counts the work in a git working tree. */
import type { Env } from "../../base/host.ts";
import { checkOptions } from "../../base/options.ts";
import { os } from "../../base/platform/mod.ts";
import { countOwnCommits, type KnownRefs } from "./branch_start.ts";
import { countChanges } from "./changes.ts";
import { type Git, safeGit } from "./run.ts";

const AT_ONCE = 4;
const TIMEOUT_MS = 3000;

type Count = number | undefined;

/** The work in a git working tree, as `status` shows it. */
export type GitCounts = { commits_ahead: number; changed_files: number };

export const GIT_COUNTS = ["commits_ahead", "changed_files"] as const;
export const NO_WORK: GitCounts = { commits_ahead: 0, changed_files: 0 };

/**
 * Counts the commits that `worktree` is ahead of `base`, or else of where its branch began, and the
 * entries of its `git status`. A count is 0 if git fails or takes over 3 s. No program that the
 * repository names is run.
 */
export async function gitCounts(
  worktree: string,
  options: { base?: string; env?: Env } = {},
): Promise<GitCounts> {
  checkOptions("gitCounts", options, ["base", "env"]);
  const counter = new GitCounter(options.env ?? os.env());
  const { commits_ahead = 0, changed_files = 0 } = await counter.count(worktree, options.base);
  return { commits_ahead, changed_files };
}

/** Counts work in repositories. It asks each question once, and has no count where git fails. */
export class GitCounter {
  readonly #env: Env;
  readonly #answers = new Map<string, Promise<Count>>();
  readonly #refs: KnownRefs = new Map();
  /** The last count of each lane. A lane runs its counts one after another. */
  readonly #lanes: Promise<unknown>[] = [];
  #asked = 0;

  constructor(env: Env) {
    this.#env = env;
  }

  async count(worktree: string, base: string | undefined): Promise<Partial<GitCounts>> {
    const [commits_ahead, changed_files] = await Promise.all([
      this.#ask(
        worktree,
        `ahead of ${base}`,
        (git) => countOwnCommits(git, worktree, base, this.#refs),
      ),
      this.#ask(worktree, "changed", (git) => countChanges(git, worktree)),
    ]);
    return { commits_ahead, changed_files };
  }

  /** Lets the next question about a worktree reach git again. */
  forget(worktree: string): void {
    this.#refs.clear();
    for (const key of this.#answers.keys()) {
      if (key.startsWith(`${worktree}\0`)) this.#answers.delete(key);
    }
  }

  #ask(worktree: string, question: string, count: (git: Git) => Promise<Count>): Promise<Count> {
    const key = `${worktree}\0${question}`;
    let answer = this.#answers.get(key);
    if (!answer) {
      const lane = this.#asked % AT_ONCE;
      this.#asked++;
      const run = (): Promise<Count> => count(safeGit(this.#env, TIMEOUT_MS));
      answer = (this.#lanes[lane]?.then(run) ?? run()).catch(() => undefined);
      this.#lanes[lane] = answer;
      this.#answers.set(key, answer);
    }
    return answer;
  }
}
