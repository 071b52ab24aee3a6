/** What a usage report covers: which sessions, and which span of time. */
import { skippedFile } from "../../base/disk/folders.ts";
import { InputError } from "../../base/errors.ts";
import { repoFinder } from "../../base/repo.ts";
import { compare, plural } from "../../base/text.ts";
import { compareTimes } from "../../base/time.ts";
import { Zone } from "../../base/zone.ts";
import type { Log } from "../../sources/source.ts";
import { findEntries, type OriginWarn } from "../../store/catalog.ts";
import { type Entry, logsOf } from "../../store/entry.ts";
import { foldAll } from "../../store/fold.ts";
import { filesInTransit } from "../../store/homes.ts";
import { nameAmong } from "../../store/names.ts";
import { lossesIn } from "../../store/reading.ts";
import type { Store } from "../../store/store.ts";
import { type Skipped, skippedIn } from "./gaps.ts";
import { REPLIES, type Replies } from "./replies.ts";
import type { Turn } from "./turns.ts";

/** `since` and `until` are dates, times or ages. A date as `until` includes its day. */
export type UsageSpan = {
  since?: string | Date;
  until?: string | Date;
  /** Where days begin, for filters and grouping alike. By default the local zone. */
  tz?: string;
};

export interface SessionUsage {
  entry: Entry;
  replies: Replies;
  /** The shortest name that means no other session. */
  name: string;
  cwd: string;
  agent: string;
  /** For a session on an `ssh` origin, what only that machine can look up. */
  remote?: { title: string; repo: string };
  /** It is not reported on. It is there to claim those replies that count for it. */
  onlyClaims?: boolean;
}

export interface Scope {
  /** Oldest first. A reply that several of them hold counts for the first. */
  sessions: SessionUsage[];
  skipped: Skipped[];
  /** Of the one session that is reported on, if they were asked for. */
  turns?: Turn[];
}

export function spanOf(
  store: Store,
  span: UsageSpan,
): { zone: Zone; since: number; until: number } {
  const zone = new Zone(span.tz);
  const since = span.since === undefined ? -Infinity : zone.moment(span.since, store.now());
  const until = span.until === undefined ? Infinity : zone.moment(span.until, store.now(), "end");
  if (since <= until) return { zone, since, until };
  throw new InputError("Cannot report on a span that ends before it begins: swap since and until");
}

/** Reads all sessions, or `only` these. */
export async function readScope(store: Store, only?: readonly Entry[]): Promise<Scope> {
  const skipped = (only ? [] : store.missingRoots).map((root) => skippedIn(root.path, root));
  const skip: OriginWarn = (warning, origin) => {
    skipped.push(skippedIn(origin, warning));
    store.warn(warning);
  };
  const entries = only ?? await findEntries(store, { warn: skip });
  const failures = new Map<Log, unknown>();
  const readings = await foldAll(store, REPLIES, entries.flatMap(logsOf), {
    onFailure: (log, error) => failures.set(log, error),
  });
  for (const { origin, path } of only ? [] : filesInTransit(store.places())) {
    skip({ path, message: `the origin ${origin} is still being copied, or was left so` }, origin);
  }
  const nameOf = nameAmong(entries);
  const sessions: SessionUsage[] = [];
  for (const entry of entries) {
    for (const log of logsOf(entry)) {
      if (failures.has(log)) skip(skippedFile(log.path, failures.get(log)), entry.origin);
    }
    const reading = entry.log && readings.get(entry.log);
    if (!reading) continue;
    for (const loss of lossesIn(reading)) skipped.push(skippedIn(entry.origin, loss));
    const replies = reading.state;
    if (replies.incomplete) {
      const message =
        `${entry.source} has not logged all the tokens of its replies (${replies.incomplete} so far)`;
      skipped.push(skippedIn(entry.origin, { path: reading.path, message }));
    }
    const companion = entry.companion && readings.get(entry.companion)?.state;
    const facts = entry.log?.facts?.details;
    const cwd = companion?.cwd ?? facts?.cwd ?? replies.cwd ?? "";
    const agent = (companion?.agent ?? facts?.agent ?? replies.agent) || entry.source;
    sessions.push({ entry, replies, name: nameOf(entry), cwd, agent });
  }
  sessions.sort(inOrderOfClaim);
  return { sessions, skipped: skipped.concat(withoutTokens(entries)) };
}

/** One note for each tool and origin whose logs never have token counts. */
function withoutTokens(entries: readonly Entry[]): Skipped[] {
  const places = entries.flatMap(({ log, sightings }) =>
    log?.source.lacksTokens ? sightings![0].place : []
  );
  const groups = Map.groupBy(places, ({ source, origin }) => `${source.kind} ${origin}`);
  return [...groups.values()].map((group) => {
    const [{ source, origin, root }] = group;
    const count = plural(group.length, "session");
    const message = `${source.kind} logs no tokens, so totals leave out its ${count}`;
    return skippedIn(origin, { path: root, message });
  });
}

/** The order in which sessions claim a reply that several hold. Every count must use this one. */
export function inOrderOfClaim(
  a: Pick<SessionUsage, "entry" | "replies">,
  b: Pick<SessionUsage, "entry" | "replies">,
): number {
  return compareTimes(a.replies.began, b.replies.began) || compare(a.entry.id, b.entry.id);
}

/** Gives a look-up of each session's repository. */
export function repoOfSessions(store: Store): (session: SessionUsage) => string {
  const repoOf = repoFinder(store);
  return ({ remote, cwd, entry }) => remote?.repo ?? repoOf(cwd, entry.machine).root;
}
