/** The questions of one command, which go to all machines at once. */
import { sleep } from "../base/time.ts";
import type { Store } from "../store/store.ts";
import type { Machine } from "./machine.ts";

export class Round {
  readonly #failed: Set<Machine>;

  /** The machines that are `away` are not asked. */
  constructor(
    readonly store: Store,
    readonly machines: readonly Machine[],
    away: readonly Machine[] = [],
  ) {
    this.#failed = new Set(away);
  }

  /** The names of the machines that have been left out. */
  get missing(): string[] {
    return this.machines.filter((machine) => this.#failed.has(machine)).map(({ name }) => name);
  }

  /**
   * Gives this machine's items, and then a list for each other. A machine that fails is warned of,
   * and is not asked again in this round.
   */
  async ask<T>(
    here: () => Promise<T[]> | T[],
    there: (machine: Machine, signal: AbortSignal) => Promise<T[]> | T[],
  ): Promise<T[][]> {
    const stop = new AbortController();
    for (const machine of this.machines) machine.rounds++;
    const answers = Promise.allSettled(
      this.machines.map(async (machine) =>
        this.#failed.has(machine) ? [] : await there(machine, stop.signal)
      ),
    );
    try {
      // Reading logs leaves no time for anything else, so the requests have to go out first.
      await sleep(0);
      const own = await here();
      const others = (await answers).map((answer, at) => {
        if (answer.status === "fulfilled") return answer.value;
        this.#failed.add(this.machines[at]);
        this.machines[at].warnOf(answer.reason);
        return [];
      });
      return [own, ...others];
    } finally {
      stop.abort();
      for (const machine of this.machines) machine.rounds--;
    }
  }
}
