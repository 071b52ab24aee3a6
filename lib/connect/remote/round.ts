/** The questions of one command, which go to all machines at once. */
import { sleep } from "../../base/time.ts";
import type { Store } from "../../store/store.ts";
import { type Machine, thisMachine } from "./machine.ts";
import type { SshMachine } from "./ssh_machine.ts";

export class Round {
  /** This one comes first, and then the `others`. Every list of answers has this order. */
  readonly machines: readonly Machine[];
  /** The error for which each machine was left out. */
  readonly failures = new Map<SshMachine, unknown>();
  readonly #skipped: readonly Machine[];

  /** The `skipped` machines are not asked. */
  constructor(
    readonly store: Store,
    readonly others: readonly SshMachine[],
    skipped: readonly Machine[] = [],
  ) {
    this.machines = [thisMachine(store), ...others];
    this.#skipped = skipped;
  }

  /** The machines that have failed. */
  get missing(): SshMachine[] {
    return this.others.filter((machine) => this.failures.has(machine));
  }

  /**
   * Gives each machine's answer, or `none` in its place. Another machine that fails costs a
   * warning, and is not asked again in this round.
   */
  async ask<T>(
    question: (machine: Machine, signal: AbortSignal) => Promise<T> | T,
    none: NoInfer<T>,
  ): Promise<T[]> {
    const stop = new AbortController();
    for (const machine of this.others) machine.activeRounds++;
    const answers = Promise.allSettled(
      this.others.map(async (machine) => {
        const isLeftOut = this.#skipped.includes(machine) || this.failures.has(machine);
        return isLeftOut ? none : await question(machine, stop.signal);
      }),
    );
    try {
      // Reading this machine's logs blocks the thread, so the requests have to go out first.
      if (this.others.length > 0) await sleep(0);
      const own = await question(this.machines[0], stop.signal);
      const others = (await answers).map((answer, at) => {
        if (answer.status === "fulfilled") return answer.value;
        this.failures.set(this.others[at], answer.reason);
        this.others[at].warnOf(answer.reason);
        return none;
      });
      return [own, ...others];
    } finally {
      stop.abort();
      for (const machine of this.others) machine.activeRounds--;
    }
  }
}
