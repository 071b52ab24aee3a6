/**
 * Usage on its way between machines. It travels as the numbers of each reply and not as sums,
 * since only the machine that asks can tell which replies it has twice.
 */
import { repoFinder } from "../../base/repo.ts";
import { currentLimits } from "../../history/usage/limits.ts";
import * as at from "../../history/usage/replies.ts";
import { titlesOf } from "../../history/usage/report.ts";
import type { Scope, SessionUsage } from "../../history/usage/scope.ts";
import type { Store } from "../../store/store.ts";
import type { ItemOf } from "./calls.ts";
import type { MachineUsage } from "./machine.ts";

type SentSession = NonNullable<ItemOf<"usage">["session"]>;
type Columns = SentSession["replies"];

/** Where in a row of `Replies` each column's number lies. */
const COLUMNS: Record<keyof Columns, number> = {
  key: at.KEY,
  check: at.CHECK,
  time: at.TIME,
  model: at.MODEL,
  input: at.INPUT,
  output: at.OUTPUT,
  cache_read: at.CACHE_READ,
  cache_write: at.CACHE_WRITE,
  cache_write_1h: at.CACHE_WRITE_1H,
  cost: at.COST,
  copied: at.COPIED,
};

export async function* usageItems(
  store: Store,
  { sessions: all, skipped, turns = [] }: Scope,
  withTitles = false,
): AsyncGenerator<ItemOf<"usage">> {
  const sessions = all.filter(({ replies }) => replies.rows.length > 0);
  const titles = withTitles ? await titlesOf(store, sessions) : undefined;
  const repoOf = repoFinder(store);
  for (const { entry, cwd, agent, replies, onlyClaims } of sessions) {
    const { began, model, provider, models, reckonings, rows } = replies;
    const column = (offset: number): number[] =>
      Array.from({ length: rows.length / at.ROW }, (_, row) => rows[row * at.ROW + offset]);
    const columns = Object.entries(COLUMNS).map(([name, offset]) => [name, column(offset)]);
    yield {
      session: {
        id: entry.id,
        source: entry.source,
        began,
        cwd,
        agent,
        model,
        provider,
        models,
        reckonings,
        title: titles?.get(entry) ?? "",
        repo: repoOf(cwd).root,
        replies: Object.fromEntries(columns),
        onlyClaims,
      },
    };
  }
  for (const limit of currentLimits(store, all)) yield { limit };
  for (const { origin: _, ...gap } of skipped) yield { gap };
  for (const turn of turns) yield { turn };
}

export function usageFrom(origin: string, items: readonly ItemOf<"usage">[]): MachineUsage {
  return {
    sessions: items.flatMap(({ session }) => session ? sessionFrom(origin, session) : []),
    limits: items.flatMap(({ limit }) => limit ? { ...limit, origin } : []),
    skipped: items.flatMap(({ gap }) => gap ? { ...gap, origin } : []),
    turns: items.flatMap(({ turn }) => turn ?? []),
  };
}

function sessionFrom(origin: string, sent: SentSession): SessionUsage {
  const { id, source, cwd, agent, title, repo, onlyClaims, replies: columns, ...replies } = sent;
  const rows = new Float64Array(columns.key.length * at.ROW);
  for (const [name, offset] of Object.entries(COLUMNS)) {
    const column = columns[name as keyof Columns];
    for (let row = 0; row < column.length; row++) rows[row * at.ROW + offset] = column[row];
  }
  const entry = { origin, source, id, home: "", machine: origin };
  return {
    entry,
    name: id,
    cwd,
    agent,
    replies: { ...replies, rows },
    remote: { title, repo },
    onlyClaims,
  };
}
