/** The cost of each session in a live view. */
import { causeOf } from "../../base/errors.ts";
import { DAY } from "../../base/time.ts";
import { type Overview, overviews } from "../../progress/overview.ts";
import { isAtRestSince } from "../../progress/presence/may_be_live.ts";
import { findEntries } from "../../store/catalog.ts";
import { formatName } from "../../store/names.ts";
import type { Store } from "../../store/store.ts";
import type { UsageTotals } from "./totals.ts";

const PAUSE_MS = 2000;

/** Counts in the background, since prices are slow to load and a first count reads whole logs. */
export class LiveUsage {
  totals = new Map<string, UsageTotals>();
  /** Goes up with each count. */
  version = 0;
  #uncounted: readonly Overview[] | undefined;
  #nextCount = performance.now();
  /** By name. They are remembered, since the watch leaves out those that have rested for a day. */
  readonly #subagents = new Map<string, Overview>();
  /** The names of the sessions whose older subagents have been looked for. */
  readonly #searched = new Set<string>();

  constructor(readonly store: Store) {}

  /** Has the next count cover these sessions. `all` is every session that the watch has read. */
  follow(sessions: readonly Overview[], all: readonly Overview[]): void {
    this.#uncounted = sessions;
    this.#rememberSubagents(all);
  }

  /** Counts if a count is due. While the logs keep changing, it puts that off a little longer. */
  async refresh(isQuiet: boolean): Promise<void> {
    const sessions = this.#uncounted;
    if (!sessions || performance.now() < this.#nextCount + (isQuiet ? 0 : PAUSE_MS)) return;
    this.#uncounted = undefined;
    this.#nextCount = Infinity;
    try {
      const { usageOfSessions } = await import("./session_costs.ts");
      await this.#findOlderSubagents(sessions);
      this.totals = await usageOfSessions(this.store, this.#withSubagents(sessions));
      this.version++;
    } catch (error) {
      this.store.warn({ path: this.store.dir, message: `costs are left out: ${causeOf(error)}` });
    }
    this.#nextCount = performance.now() + PAUSE_MS;
  }

  /** Reads back to the start of each session that is over a day old, once. */
  async #findOlderSubagents(sessions: readonly Overview[]): Promise<void> {
    const { store } = this;
    const startOf = ({ summary }: Overview): number => Date.parse(summary.created);
    const older = sessions.filter((session) =>
      startOf(session) < store.now() - DAY && !this.#searched.has(formatName(session.entry))
    );
    if (older.length === 0) return;
    const since = older.map(startOf).reduce((a, b) => Math.min(a, b));
    const entries = (await findEntries(store)).filter((entry) =>
      !isAtRestSince(store, entry, since)
    );
    const options = { quiet: true, shareTime: true, beside: [] };
    this.#rememberSubagents(await overviews(store, entries, options));
    for (const { entry } of older) this.#searched.add(formatName(entry));
  }

  #rememberSubagents(all: readonly Overview[]): void {
    for (const overview of all) {
      if (overview.details.parent) this.#subagents.set(formatName(overview.entry), overview);
    }
  }

  #withSubagents(sessions: readonly Overview[]): Overview[] {
    const ids = new Set(sessions.map(({ entry }) => entry.id));
    const byName = new Map(sessions.map((session) => [formatName(session.entry), session]));
    for (const [name, subagent] of this.#subagents) {
      if (ids.has(subagent.details.parent!)) byName.set(name, subagent);
    }
    return [...byName.values()];
  }
}
