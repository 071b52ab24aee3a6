/** Rows, alerts and costs for a live view of the agents, from one watch of their logs. */
import type { UsageLimit, UsageTotals } from "../events/types.ts";
import { formatName } from "../store/names.ts";
import { isOtherMachine } from "../store/places.ts";
import type { Store } from "../store/store.ts";
import { type Alert, alertFor, awaitsHook, type Standing } from "./alerts.ts";
import { LiveCounts } from "./git/live_counts.ts";
import { type Need, type Overview, warnOfAll } from "./overview.ts";
import { candidates, rowsOf, shown, type StatusOptions, type StatusRow } from "./status.ts";
import { watchOverviews } from "./watch_overviews.ts";
import { LiveUnprompted } from "./with_unprompted.ts";

/** Which sessions to watch, and until when. */
export type MonitorOptions = StatusOptions & {
  signal?: AbortSignal;
  /** Fills in each row's `usage`, a moment after the row itself. */
  usage?: boolean;
};

/** A row of `status`, with what it takes to act on it. */
export type MonitoredRow = StatusRow & {
  /** `ORIGIN/KIND:id`, which means this session and no other. */
  name: string;
  /** All that it waits for, of which `needs` is the first. */
  waits_for: Need[];
  /** The origin to reply on, if only a copy of the session is here. */
  reply_on: string | null;
  /** Subagents are included. It is `null` until counted, and for a session with no tokens. */
  usage: UsageTotals | null;
};

/** The sessions at one moment, and what has happened since the snapshot before. */
export type Snapshot = {
  rows: MonitoredRow[];
  alerts: Alert[];
  /** Only the recently written logs have been read yet. The next snapshot has them all. */
  partial: boolean;
  /** The `ssh` origins whose sessions are left out for now, if any are. */
  unreachable?: string[];
  /** With `usage`, the subscriptions' limits, if any tool has reported some. */
  limits?: UsageLimit[];
};

/** Counts what the watched sessions cost, in the background. */
interface LiveCosts {
  /** By each session's name. */
  readonly totals: ReadonlyMap<string, UsageTotals>;
  readonly limits: UsageLimit[];
  /** Goes up with each count. */
  readonly version: number;
  follow(sessions: readonly Overview[], all: readonly Overview[]): void;
  refresh(): void;
}

/** A screen wants its first snapshot `soon`. A `whole` one waits for every log, and for git. */
export type FirstSnapshot = "soon" | "whole";

export async function* monitor(
  store: Store,
  options: MonitorOptions,
  first: FirstSnapshot,
  usage: LiveCosts,
): AsyncGenerator<Snapshot> {
  const start = store.now();
  const git = new LiveCounts(store.env);
  const find = () => candidates(store, options);
  const recentFirst = first === "soon";
  const updates = watchOverviews(store, { signal: options.signal, find, recentFirst });
  const unprompted = new LiveUnprompted(store);
  let sessions: Overview[] = [];
  let before = new Map<string, Standing>();
  // Until every log has been read once, a session that comes into view is old and not news.
  let hasSeenAll = false;
  let isAlertHeld = false;
  let shownVersion = 0;
  let shownRows = "";
  const standingsOf = async (some: Overview[]): Promise<Map<string, Standing>> => {
    const rows = await rowsOf(store, some, git);
    return new Map(rows.map((row, at) => [formatName(row), { row, needs: some[at].needs }]));
  };
  for await (const update of updates) {
    const { isPartial = false } = update;
    const { all, hasChanged } = isPartial ? update : await unprompted.addTo(update);
    if (hasChanged) {
      sessions = shown(store, all, options);
      warnOfAll(store, all, sessions);
      if (options.usage) usage.follow(sessions, all);
    }
    const counting = git.refresh(sessions);
    if (first === "whole" && !hasSeenAll) await counting;
    usage.refresh();
    const version = git.version + usage.version;
    if (!hasChanged && !isAlertHeld && version === shownVersion) continue;
    shownVersion = version;

    const now = await standingsOf(sessions);
    // A session that was quiet for a day drops out of view by dying, which is still news.
    const gone = new Set([...before.keys()].filter((name) => !now.has(name)));
    const dropped = gone.size > 0 ? all.filter(({ entry }) => gone.has(formatName(entry))) : [];
    const held = [...before].filter(([name]) =>
      now.has(name) && awaitsHook(now.get(name)!, store.now())
    );
    isAlertHeld = held.length > 0;
    // A session whose alert is held counts as unchanged until a later look.
    const told = new Map([...now, ...held]);
    const alerts: Alert[] = [];
    for (const [name, standing] of [...told, ...await standingsOf(dropped)]) {
      if (!hasSeenAll && !before.has(name)) continue;
      const alert = alertFor(before.get(name), standing, start);
      if (alert) alerts.push(alert);
    }
    before = told;
    hasSeenAll = !isPartial;

    const rows = [...now].map(([name, { row, needs }]): MonitoredRow => ({
      ...row,
      name,
      waits_for: [...needs],
      reply_on: isOtherMachine(row.origin) ? row.origin : null,
      usage: usage.totals.get(name) ?? null,
    }));
    const { limits } = usage;
    const text = JSON.stringify([rows, isPartial, limits]);
    if (text !== shownRows || alerts.length > 0) {
      yield { rows, alerts, partial: isPartial, ...limits.length > 0 && { limits } };
    }
    shownRows = text;
  }
}
