/** Sums replies into the rows of a usage report. */
import { memoized } from "../../base/memoized.ts";
import { compare } from "../../base/text.ts";
import { DAY, formatUtc } from "../../base/time.ts";
import type { Zone } from "../../base/zone.ts";
import type { UsageLimit, UsageTotals } from "../../events/types.ts";
import { readLogs } from "../../progress/overview.ts";
import { titleOf } from "../../progress/title.ts";
import type { Entry } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";
import { blockStarts, hourOf, type OpenBlock, openBlock } from "./blocks.ts";
import { eachReply, type Reply } from "./each_reply.ts";
import { estimatesIn, type Guess, type UsageEstimate } from "./estimates.ts";
import { gapsOf, type UsageGaps } from "./gaps.ts";
import { type Grouping, parseGroupings } from "./groupings.ts";
import { currentLimits } from "./limits.ts";
import { repoOfSessions, type Scope, type SessionUsage, spanOf, type UsageSpan } from "./scope.ts";
import { addTo, noTotals, rounded, totalsOf } from "./totals.ts";
import { TurnCounter } from "./turn_counter.ts";
import type { TurnUsage } from "./turns.ts";

/** What a usage report covers, and what its rows stand for: by default, days. */
export type UsageOptions = UsageSpan & {
  /** Only this session, with its subagents. The grouping `turn` needs it. */
  session?: string;
  by?: Grouping | `${Grouping},${Grouping}` | readonly Grouping[];
};

/** The usage of one group. */
export type UsageRow = {
  /** A week's is its Monday, and a block's is its start. Two keys are joined by a comma. */
  key: string;
  /** With two groupings, the key of each. */
  keys?: string[];
  /** By session, its title. */
  title?: string;
  /** By turn, its prompt and what its replies did. */
  turn?: TurnUsage;
} & UsageTotals;

/** Usage on all branches, with each model reply counted once. */
export type UsageReport = UsageGaps & {
  rows: UsageRow[];
  total: UsageTotals;
  /** The models with replies that `cost_usd` leaves out, whether estimated or not. */
  unpriced: string[];
  estimates: UsageEstimate[];
  /** By block, the one that is going on, if any. */
  open_block?: OpenBlock | null;
  /** By block, the limits that the tools have told of. */
  limits?: UsageLimit[];
};

interface Group {
  keys: string[];
  /** The session of its first reply. */
  session: SessionUsage;
  totals: UsageTotals;
  turn?: TurnUsage;
}

type KeyOf = (reply: Reply<SessionUsage>) => string;

const UNKNOWN = "unknown";

export async function usageReport(
  store: Store,
  options: UsageOptions,
  read: () => Promise<Scope>,
): Promise<UsageReport> {
  const by = parseGroupings(options.by);
  const { zone, since, until } = spanOf(store, options);
  const { sessions, skipped, turns = [] } = await read();
  const replies = await eachReply(store, sessions);
  // Blocks come from all replies, so that a filter does not move them.
  const blocks = by.includes("block") ? blockStarts(replies) : undefined;
  const counter = by.includes("turn") ? new TurnCounter(turns, replies) : undefined;
  const keysOf = by.map((grouping) => keyFor(store, grouping, zone, blocks, counter));

  const groups = new Map<string, Group>();
  const unpriced = new Map<string, Set<Guess | undefined>>();
  for (const reply of replies) {
    if (reply.time < since || reply.time > until || reply.session.onlyClaims) continue;
    const first = keysOf[0](reply) || UNKNOWN;
    const second = keysOf[1] && (keysOf[1](reply) || UNKNOWN);
    const id = second ? `${first}\0${second}` : first;
    let group = groups.get(id);
    if (!group) {
      const keys = second ? [first, second] : [first];
      group = { keys, session: reply.session, totals: noTotals() };
      groups.set(id, group);
    }
    addTo(group.totals, reply);
    if (counter) group.turn = counter.add(group.turn, reply);
    if (reply.cost !== undefined) continue;
    const model = reply.model || UNKNOWN;
    if (!unpriced.has(model)) unpriced.set(model, new Set());
    unpriced.get(model)!.add(reply.guess);
  }

  const sorted = [...groups].sort(([a], [b]) => compare(a, b)).map(([, group]) => group);
  if (counter) sorted.sort((a, b) => a.turn!.number - b.turn!.number);
  const titles = by.includes("session")
    ? await titlesOf(store, sorted.map(({ session }) => session))
    : undefined;
  const report: UsageReport = {
    rows: sorted.map(({ keys, session, totals, turn }) => ({
      key: keys.join(),
      ...keys.length > 1 && { keys },
      ...titles && { title: session.remote?.title ?? titles.get(session.entry) ?? "" },
      ...turn && { turn },
      ...rounded(totals),
    })),
    total: totalOf(sorted),
    unpriced: [...unpriced.keys()].sort(),
    estimates: estimatesIn(unpriced),
    ...gapsOf(store, skipped),
  };
  if (!blocks) return report;
  const open = openBlock(replies, blocks, store.now());
  const open_block = open && Date.parse(open.start) <= until ? open : null;
  return { ...report, open_block, limits: currentLimits(store, sessions) };
}

function keyFor(
  store: Store,
  grouping: Grouping,
  zone: Zone,
  blocks?: Map<number, number>,
  turns?: TurnCounter,
): KeyOf {
  const dayOf: KeyOf = ({ time }) => time ? zone.day(time) : "";
  const mondayOf = memoized((day: string) => {
    if (!day) return "";
    const date = new Date(day);
    const daysSinceMonday = (date.getUTCDay() + 6) % 7;
    return new Date(date.getTime() - daysSinceMonday * DAY).toISOString().slice(0, 10);
  });
  const blockOf = memoized((hour: number) => formatUtc(blocks?.get(hour) ?? 0));
  const repoOf = repoOfSessions(store);
  const keys: Record<Grouping, KeyOf> = {
    day: dayOf,
    week: (reply) => mondayOf(dayOf(reply)),
    month: (reply) => dayOf(reply).slice(0, 7),
    block: ({ time }) => blockOf(hourOf(time)),
    model: ({ model }) => model,
    project: ({ session }) => session.cwd,
    repo: ({ session }) => repoOf(session),
    agent: ({ session }) => session.agent,
    session: ({ session }) => session.name,
    origin: ({ session }) => session.entry.origin,
    branch: ({ branch }) => branch,
    turn: (reply) => `${turns?.turnOf(reply).number}`,
  };
  return keys[grouping];
}

function totalOf(groups: readonly Group[]): UsageTotals {
  if (groups.length === 0) return { ...noTotals(), cost_usd: 0 };
  return totalsOf(groups.map(({ totals: usage }) => (
    { usage, cost: usage.cost_usd ?? undefined, estimate: usage.estimated_usd }
  )));
}

/** The titles of those sessions whose logs are here. */
export async function titlesOf(
  store: Store,
  sessions: readonly SessionUsage[],
): Promise<Map<Entry, string>> {
  const entries = [...new Set(sessions.filter(({ remote }) => !remote).map(({ entry }) => entry))];
  const titles = new Map<Entry, string>();
  // Counting the replies has told of any damage already.
  for (const overview of await readLogs(store, entries, { warnings: "unreadable" })) {
    titles.set(overview.entry, await titleOf(store, overview));
  }
  return titles;
}
