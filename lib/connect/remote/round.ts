/** The questions of one command, which go to all machines at once. */
import { sleep } from "../../base/time.ts";
import type { Store } from "../../store/store.ts";
import type { Machine } from "./machine.ts";

export class Round {
  readonly #skipped: readonly Machine[];
  readonly #failures = new Map<Machine, unknown>();

  /** The `skipped` machines are not asked, and their lists are empty. */
  constructor(
    readonly store: Store,
    readonly machines: readonly Machine[],
    skipped: readonly Machine[] = [],
  ) {
    this.#skipped = skipped;
  }

  /** The machines that have failed. */
  get missing(): Machine[] {
    return this.machines.filter((machine) => this.#failures.has(machine));
  }

  /** The error for which a machine was left out, if it was. */
  failureOf(machine: Machine): unknown {
    return this.#failures.get(machine);
  }

  /**
   * Gives a list for each machine, with this one's first. A machine that fails costs a warning, has
   * an empty list, and is not asked again in this round.
   */
  async ask<T>(
    here: () => Promise<T[]> | T[],
    there: (machine: Machine, signal: AbortSignal) => Promise<T[]> | T[],
  ): Promise<T[][]> {
    const stop = new AbortController();
    for (const machine of this.machines) machine.activeRounds++;
    const answers = Promise.allSettled(
      this.machines.map(async (machine) => {
        const isLeftOut = this.#skipped.includes(machine) || this.#failures.has(machine);
        return isLeftOut ? [] : await there(machine, stop.signal);
      }),
    );
    try {
      // Reading this machine's logs blocks the thread, so the requests have to go out first.
      await sleep(0);
      const own = await here();
      const others = (await answers).map((answer, at) => {
        if (answer.status === "fulfilled") return answer.value;
        this.#failures.set(this.machines[at], answer.reason);
        this.machines[at].warnOf(answer.reason);
        return [];
      });
      return [own, ...others];
    } finally {
      stop.abort();
      for (const machine of this.machines) machine.activeRounds--;
    }
  }
}
