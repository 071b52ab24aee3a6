/** Runs git to count work. A log can name any folder, so git must run no program named there. */
import type { Env } from "../../base/host.ts";
import { checkOptions } from "../../base/options.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { runProgram } from "../../base/platform/run_program.ts";
import { fromBytes } from "../../base/text.ts";
import { countChanges, type Git } from "./changes.ts";

const AT_ONCE = 4;
const TIMEOUT_MS = 3000;

// In a git hook, variables such as GIT_DIR would point every count at one repository.
// GIT_CONFIG would hide a repository's filters from `git config`, and not from `git status`.
const DROPPED_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|CONFIG)$/;
const VARIABLES = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  // A partial clone fetches what it lacks, through programs that it names.
  GIT_NO_LAZY_FETCH: "1",
  // The same for older git. An empty list would allow a remote helper whose name is empty.
  GIT_ALLOW_PROTOCOL: "no_protocol",
};

type Count = number | undefined;

/** The work in a git working tree, as `status` shows it. */
export type GitCounts = { commits_ahead: number; changed_files: number };

export const GIT_COUNTS = ["commits_ahead", "changed_files"] as const;
export const NO_WORK: GitCounts = { commits_ahead: 0, changed_files: 0 };

/**
 * Counts the commits that `worktree` is ahead of `base`, and the entries of its `git status`.
 * A count is 0 if git fails or takes over 3 s. No program that the repository names is run.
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
  readonly #env: Record<string, string>;
  readonly #answers = new Map<string, Promise<Count>>();
  /** The last count of each lane. A lane runs its counts one after another. */
  readonly #lanes: Promise<unknown>[] = [];
  #asked = 0;

  constructor(env: Env) {
    const kept = Object.entries(env).filter((pair): pair is [string, string] =>
      pair[1] !== undefined && !DROPPED_VARIABLES.test(pair[0])
    );
    this.#env = { ...Object.fromEntries(kept), ...VARIABLES };
  }

  async count(worktree: string, base: string | undefined): Promise<Partial<GitCounts>> {
    const [commits_ahead, changed_files] = await Promise.all([
      this.#commitsAhead(worktree, base),
      this.#ask(worktree, "changed", (git) => countChanges(git, worktree)),
    ]);
    return { commits_ahead, changed_files };
  }

  async #commitsAhead(worktree: string, base: string | undefined): Promise<Count> {
    if (!base || base.startsWith("-")) return 0;
    const args = ["rev-list", "--count", `${base}..HEAD`, "--"];
    const count = async (git: Git): Promise<Count> => {
      const output = await git(worktree, args);
      return output === undefined ? undefined : Number(output);
    };
    return await this.#ask(worktree, `ahead of ${base}`, count);
  }

  /** Lets the next question about a worktree reach git again. */
  forget(worktree: string): void {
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
      const run = (): Promise<Count> => count(this.#gitUntil(performance.now() + TIMEOUT_MS));
      answer = (this.#lanes[lane]?.then(run) ?? run()).catch(() => undefined);
      this.#lanes[lane] = answer;
      this.#answers.set(key, answer);
    }
    return answer;
  }

  /** All the runs behind one count share a deadline. */
  #gitUntil(deadline: number): Git {
    return async (folder, args, overrides = new Map()) => {
      const timeoutMs = deadline - performance.now();
      if (timeoutMs <= 0 || !folder || !fs.exists(folder)) return undefined;
      const env = { ...this.#env };
      const options = ["-c", "core.fsmonitor=", "-C", folder, "-c", "core.hooksPath=/dev/null"];
      for (const [index, [key, value]] of [...overrides].entries()) {
        // `-c` would cut a key at an "=" in the filter's name.
        options.push(`--config-env=${key}=LOGBOOK_GIT_VALUE_${index}`);
        env[`LOGBOOK_GIT_VALUE_${index}`] = value;
      }
      const result = await runProgram("git", [...options, "--no-pager", ...args], {
        env,
        stderr: "null",
        timeoutMs,
      }).catch(() => undefined);
      return result?.code === 0 ? fromBytes(result.output) : undefined;
    };
  }
}
