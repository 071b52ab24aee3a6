import { existsSync } from "@std/fs";
import type { Env } from "../base/host.ts";
import { fromBytes } from "../base/text.ts";
import { LF } from "../disk/lines.ts";

const AT_ONCE = 4;
const TIMEOUT_MS = 3000;

/** Counts work in repositories. It asks each question once, and gives 0 when git fails. */
export class GitCounts {
  readonly #env: Record<string, string>;
  readonly #answers = new Map<string, Promise<Uint8Array | undefined>>();
  readonly #lanes: Promise<unknown>[] = [];
  #asked = 0;

  constructor(env: Env) {
    // In a git hook, variables such as GIT_DIR would point every count at one repository.
    const kept = Object.entries(env).filter((pair): pair is [string, string] =>
      pair[1] !== undefined &&
      !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)$/.test(pair[0])
    );
    this.#env = { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0" };
  }

  async commitsAhead(worktree: string, base: string | undefined): Promise<number> {
    if (!base || base.startsWith("-")) return 0;
    const output = await this.#ask(worktree, "rev-list", "--count", `${base}..HEAD`, "--");
    return output ? Number(fromBytes(output)) || 0 : 0;
  }

  async changedFiles(worktree: string): Promise<number> {
    const output = await this.#ask(worktree, "status", "--porcelain");
    return output?.reduce((lines, byte) => byte === LF ? lines + 1 : lines, 0) ?? 0;
  }

  /** Lets the next question about a worktree reach git again. */
  forget(worktree: string): void {
    for (const key of this.#answers.keys()) {
      if (key.startsWith(`${worktree}\0`)) this.#answers.delete(key);
    }
  }

  #ask(worktree: string, ...args: string[]): Promise<Uint8Array | undefined> {
    const key = [worktree, ...args].join("\0");
    let answer = this.#answers.get(key);
    if (!answer) {
      const lane = this.#asked++ % AT_ONCE;
      const run = (): Promise<Uint8Array | undefined> => this.#run(worktree, args);
      this.#lanes[lane] = answer = this.#lanes[lane]?.then(run) ?? run();
      this.#answers.set(key, answer);
    }
    return answer;
  }

  async #run(worktree: string, args: string[]): Promise<Uint8Array | undefined> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      if (!worktree || !existsSync(worktree)) return undefined;
      const child = new Deno.Command("git", {
        // A repository's own configuration can name a program as its file monitor.
        args: ["-c", "core.fsmonitor=false", "-C", worktree, ...args],
        env: this.#env,
        clearEnv: true,
        stdin: "null",
        stdout: "piped",
        stderr: "null",
      }).spawn();
      const reader = child.stdout.getReader();
      timer = setTimeout(() => {
        // A program that git started may hold the pipe open after git is gone.
        reader.cancel().then(() => child.kill("SIGKILL")).catch(() => {});
      }, TIMEOUT_MS);
      const parts: Uint8Array<ArrayBuffer>[] = [];
      for (let part; (part = (await reader.read()).value);) parts.push(part);
      const { success } = await child.status;
      return success ? new Uint8Array(await new Blob(parts).arrayBuffer()) : undefined;
    } catch {
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}
