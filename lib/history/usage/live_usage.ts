/** The cost of each session in a live view. */
import { causeOf } from "../../base/errors.ts";
import { Pacer } from "../../base/pacer.ts";
import { DAY } from "../../base/time.ts";
import type { UsageLimit, UsageTotals } from "../../events/types.ts";
import type { Overview } from "../../progress/overview.ts";
import type { Store } from "../../store/store.ts";
import type { Costs } from "./costs.ts";
import { currentLimits } from "./limits.ts";

/** Counts in the background, since prices are slow to load and a first count reads whole logs. */
export class LiveUsage {
  totals = new Map<string, UsageTotals>();
  limits: UsageLimit[] = [];
  /** Goes up with each count. */
  version = 0;
  #uncounted: { sessions: readonly Overview[]; all: readonly Overview[] } | undefined;
  readonly #counts = new Pacer({ minMs: 2000, ratio: 20 });
  #costs: Costs | undefined;

  constructor(readonly store: Store) {}

  /** Has the next count cover these sessions. `all` is every session that the watch has read. */
  follow(sessions: readonly Overview[], all: readonly Overview[]): void {
    this.#uncounted = { sessions, all };
  }

  /** Counts if anything has changed, and the last count is long enough ago. */
  async refresh(): Promise<void> {
    if (!this.#uncounted || this.#counts.restMs > 0) return;
    const { sessions, all } = this.#uncounted;
    this.#uncounted = undefined;
    const end = this.#counts.begin();
    try {
      this.#costs ??= new (await import("./costs.ts")).Costs(this.store);
      // A subagent or a fork that is out of view may have gone on too.
      const recent = all.filter(({ updated }) => Date.parse(updated) >= this.store.now() - DAY);
      const read = await this.#costs.read(recent.map(({ entry }) => entry));
      this.limits = currentLimits(this.store, read);
      this.totals = await this.#costs.withSubagents(sessions.map(({ entry }) => entry));
      this.version++;
    } catch (error) {
      this.store.warn({ path: this.store.dir, message: `costs are left out: ${causeOf(error)}` });
    }
    end();
  }
}
