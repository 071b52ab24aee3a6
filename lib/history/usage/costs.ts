/**
 * What a session cost: its row in `usage --by session`. That depends on which other sessions hold
 * its replies, so they are looked for, but only among the logs that are recent enough.
 */
import { causeOf } from "../../base/errors.ts";
import type { UsageTotals } from "../../events/types.ts";
import { findEntries } from "../../store/catalog.ts";
import { type Entry, logsOf, mayHaveRecordsSince } from "../../store/entry.ts";
import { foldAll } from "../../store/fold.ts";
import type { Handle } from "../../store/handle.ts";
import { formatName } from "../../store/names.ts";
import type { Store } from "../../store/store.ts";
import { inScopeOf } from "../../store/scopes.ts";
import { eachReply, type Reply } from "./each_reply.ts";
import { columnOf, KEY, REPLIES, type Replies, TIME } from "./replies.ts";
import { inOrderOfClaim } from "./scope.ts";
import { addTo, noTotals, rounded, totalsOf } from "./totals.ts";

interface Spender {
  name: string;
  entry: Entry;
  replies: Replies;
  parent: string | undefined;
}

const SILENT = { warnings: "none", shareTime: true } as const;

/** It remembers what it has read, so that a live view searches the older logs only once. */
export class Costs {
  readonly #known = new Map<string, Spender>();
  /** All the logs that were written since then are known. */
  #searchedSince = Infinity;

  /** `entries` is every session, if the caller has found them already. */
  constructor(readonly store: Store, readonly entries?: readonly Entry[]) {}

  /** The replies that count for a session: on any branch, and without its subagents'. */
  async repliesOf(entry: Entry): Promise<Reply<unknown>[]> {
    const [session] = await this.read([entry]);
    // A reply with no id is never recognised in another log.
    if (columnOf(session.replies, KEY).some(Boolean)) await this.#searchAround([session]);
    const replies: Reply<unknown>[] = [];
    for (const reply of await this.#eachReplyAround([session])) {
      if (reply.session.name !== session.name) continue;
      replies.push({ ...reply, usage: { ...reply.usage } });
    }
    return replies;
  }

  /** Whether any of a session's replies count for another, as a fork's do. */
  async holdsCopies(entry: Entry): Promise<boolean> {
    const [{ replies }] = await this.read([entry]);
    return (await this.repliesOf(entry)).length < columnOf(replies, KEY).length;
  }

  /** The usage of each session by its whole name, with that of its subagents at any depth. */
  async withSubagents(
    entries: readonly Entry[],
    { since = -Infinity, until = Infinity } = {},
  ): Promise<Map<string, UsageTotals>> {
    const payers = await this.#payersOf(entries);
    const totals = new Map<string, UsageTotals>();
    for (const reply of await this.#eachReplyAround([...payers.keys()])) {
      if (reply.time < since || reply.time > until) continue;
      for (const name of payers.get(reply.session) ?? []) {
        if (!totals.has(name)) totals.set(name, noTotals());
        addTo(totals.get(name)!, reply);
      }
    }
    return new Map([...totals].map(([name, sum]) => [name, rounded(sum)]));
  }

  /** A session and its subagents at any depth, and the others that hold any of their replies. */
  async familyOf(entry: Entry): Promise<{ members: Entry[]; others: Entry[] }> {
    const payers = await this.#payersOf([entry]);
    const others = this.#holdersOf([...payers.keys()]).filter((one) => !payers.has(one));
    return {
      members: [...payers.keys()].map(({ entry }) => entry),
      others: others.map(({ entry }) => entry),
    };
  }

  /** Reads these sessions as they are now. One that cannot be read has no replies. */
  async read(entries: readonly Entry[]): Promise<Spender[]> {
    const readings = await foldAll(this.store, REPLIES, entries.flatMap(logsOf), SILENT);
    return entries.map((entry) => {
      const { log, companion } = entry;
      const replies = (log && readings.get(log)?.state) ?? REPLIES.start();
      const parent = (companion && readings.get(companion)?.state.parent) ??
        log?.facts?.details?.parent ?? replies.parent;
      const session = { name: formatName(entry), entry, replies, parent };
      this.#known.set(session.name, session);
      return session;
    });
  }

  async #payersOf(entries: readonly Entry[]): Promise<Map<Spender, string[]>> {
    await this.#searchAround(await this.read(entries));
    return payersAmong([...this.#known.values()], new Set(entries.map(formatName)));
  }

  /** No log can hold a session's replies, or be its subagent's, if it was last written before it. */
  async #searchAround(sessions: readonly Spender[]): Promise<void> {
    const { store } = this;
    const since = sessions.reduce(
      (time, { replies }) => Math.min(time, startOf(replies)),
      Infinity,
    );
    if (since >= this.#searchedSince) return;
    const all = this.entries ?? await findEntries(store, { places: store.places(), warn() {} });
    // They are put in again in the order of a report, which settles a tie between namesakes.
    this.#known.clear();
    await this.read(all.filter((entry) => mayHaveRecordsSince(entry, since)));
    for (const one of sessions) if (!this.#known.has(one.name)) this.#known.set(one.name, one);
    this.#searchedSince = since;
  }

  /** The replies of these sessions, and of those that hold any of the same. */
  #eachReplyAround(sessions: readonly Spender[]): Promise<Iterable<Reply<Spender>>> {
    return eachReply(this.store, this.#holdersOf(sessions).sort(inOrderOfClaim));
  }

  #holdersOf(sessions: readonly Spender[]): Spender[] {
    const names = new Set(sessions.map(({ name }) => name));
    const keys = new Set(sessions.flatMap(({ replies }) => columnOf(replies, KEY)).filter(Boolean));
    return [...this.#known.values()].filter(({ name, replies }) =>
      names.has(name) || columnOf(replies, KEY).some((key) => keys.has(key))
    );
  }
}

/** For an agent's own loop, which a bad `prices.json` must not stop. */
export async function costOf({ store, entry }: Handle): Promise<UsageTotals> {
  try {
    return totalsOf(await new Costs(store).repliesOf(entry));
  } catch (error) {
    store.warn({ path: store.dir, message: `the cost is left out: ${causeOf(error)}` });
    return noTotals();
  }
}

/** When a session or its oldest reply began, or 0 if that is not known. */
function startOf(replies: Replies): number {
  if (replies.hasRedatedCopies) return 0;
  const began = Date.parse(replies.began) || Infinity;
  return columnOf(replies, TIME).reduce((a, b) => Math.min(a, b), began);
}

/** For each session, the `wanted` names whose usage includes its own: itself and its ancestors. */
export function payersAmong<Session extends Omit<Spender, "replies">>(
  all: Session[],
  wanted: ReadonlySet<string>,
): Map<Session, string[]> {
  const byId = Map.groupBy(all, ({ entry }) => inScopeOf(entry, entry.id));
  const parentOf = ({ entry, parent = "" }: Session): Session | undefined => {
    const namesakes = byId.get(inScopeOf(entry, parent))?.filter((one) =>
      one.entry.machine === entry.machine
    );
    const beside = formatName({ ...entry, id: parent });
    return namesakes?.find(({ name }) => name === beside) ?? namesakes?.[0];
  };
  const payers = new Map<Session, string[]>();
  for (const session of all) {
    // A set is also walked through what is added to it, and it ends a circle of parents.
    const lineage = new Set([session]);
    for (const one of lineage) lineage.add(parentOf(one) ?? one);
    const names = [...lineage].map(({ name }) => name).filter((name) => wanted.has(name));
    if (names.length > 0) payers.set(session, names);
  }
  return payers;
}
