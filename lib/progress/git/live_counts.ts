import type { Env } from "../../base/host.ts";
import { Pacer } from "../../base/pacer.ts";
import type { Overview } from "../overview.ts";
import { GitCounter, type GitCounts, NO_WORK } from "./counts.ts";

const MIN_PAUSE_MS = 1000;
const IDLE_PAUSE_MS = 30_000;

/** The latest git counts of the sessions being watched. git can take seconds, so no row waits. */
export class LiveCounts {
  /** Goes up whenever git has answered. */
  version = 0;
  readonly #git: GitCounter;
  readonly #counts = new Map<string, Partial<GitCounts>>();
  /** For each worktree: the state of its sessions when git was last asked, and the two pauses. */
  readonly #asked = new Map<string, { updated: string; active: Pacer; idle: Pacer }>();

  constructor(env: Env) {
    this.#git = new GitCounter(env);
  }

  count(worktree: string, base: string | undefined): Promise<Partial<GitCounts>> {
    return Promise.resolve(this.#counts.get(`${worktree}\0${base}`) ?? NO_WORK);
  }

  /** git costs far more than a log does, so it is asked again only after activity, or now and then. */
  async refresh(sessions: readonly Overview[]): Promise<void> {
    const here = sessions.filter(({ entry }) => !entry.machine);
    const worktrees = Map.groupBy(here, ({ details }) => details.cwd ?? "");
    const idlePause = IDLE_PAUSE_MS * Math.ceil(worktrees.size / 10);
    await Promise.all([...worktrees].map(async ([cwd, inside]) => {
      const updated = inside.map(({ updated }) => updated).join();
      const before = this.#asked.get(cwd);
      const pause = before?.updated === updated ? before.idle : before?.active;
      if (pause && pause.restMs > 0) return;
      const active = new Pacer({ minMs: MIN_PAUSE_MS });
      const idle = new Pacer({ minMs: idlePause });
      this.#asked.set(cwd, { updated, active, idle });
      const ends = [active.begin(), idle.begin()];
      this.#git.forget(cwd);
      for (const base of new Set(inside.map(({ details }) => details.base))) {
        this.#counts.set(`${cwd}\0${base}`, await this.#git.count(cwd, base));
      }
      for (const end of ends) end();
      this.version++;
    }));
  }
}
