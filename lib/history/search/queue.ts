/**
 * Puts matches in order while sessions are still being read, newest first. A message that forks
 * and clones repeat comes out once, from the session in which it was said.
 */
import { BinaryHeap } from "@std/data-structures";
import { compare } from "../../base/text.ts";
import { compareTimes } from "../../base/time.ts";
import { latestIn } from "../../progress/by_file_time.ts";
import type { Logged } from "../../progress/overview.ts";
import { keyOf, type Reference, scopedKeyOf } from "../../store/entry.ts";
import { inScopeOf } from "../../store/scopes.ts";
import { isKnownById } from "../searched.ts";
import type { Match, Matches } from "./matches.ts";

/** A session that has been searched. */
export interface Searched extends Omit<Matches, "found"> {
  overview: Logged;
  /** Its matches that are still in the queue. */
  waiting: Set<Found>;
  /** For each snippet, the first match in the session that has it. */
  firsts: Map<string, Match>;
}

export interface Found {
  session: Searched;
  match: Match;
  /** The same for all copies of one message. */
  key: string;
  /** Its place among the session's matches. */
  index: number;
}

export class MatchQueue {
  /** It may still hold matches that were taken out early, and so no longer wait. */
  readonly #queue = new BinaryHeap<Found>(inOrder);
  readonly #byKey = new Map<string, Found[]>();
  readonly #taken = new Set<string>();
  /** By `source:id`, as a clone names its original. */
  readonly #searched = new Map<string, Searched[]>();
  readonly #unread: Map<string, Reference[]>;
  /** For each source and snippet, when it was first said and not just copied. */
  readonly #firstSaid = new Map<string, string>();

  /** `sessions` are all those that may be added. */
  constructor(sessions: readonly Reference[], readonly isWanted: (match: Match) => boolean) {
    this.#unread = Map.groupBy(sessions, scopedKeyOf);
  }

  get isEmpty(): boolean {
    return this.#peek() === undefined;
  }

  /** Notes that a session has no match, and will not be added. */
  ruleOut(session: Reference): void {
    this.#unread.get(scopedKeyOf(session))!.pop();
  }

  add(overview: Logged, { found, ...facts }: Matches): void {
    const { entry } = overview;
    const name = scopedKeyOf(entry);
    const session: Searched = { overview, ...facts, waiting: new Set(), firsts: new Map() };
    this.#unread.get(name)!.pop();
    this.#searched.set(name, [...this.#searched.get(name) ?? [], session]);
    const repeats = new Map<string, number>();
    for (const [index, match] of found.entries()) {
      const { snippet, time, inherited } = match;
      if (!session.firsts.has(snippet)) session.firsts.set(snippet, match);
      if (inherited) repeats.set(snippet, (repeats.get(snippet) ?? 0) + 1);
      else this.#noteSaid(inScopeOf(entry, `${entry.source} ${snippet}`), time);
      if (!this.isWanted(match)) continue;
      const key = inherited
        ? `copy ${facts.clonedFrom ?? entry.source} ${repeats.get(snippet)} ${snippet}`
        : identityOf(entry, match);
      const queued = { session, match, key, index };
      this.#queue.push(queued);
      session.waiting.add(queued);
      if (this.#byKey.has(key)) this.#byKey.get(key)!.push(queued);
      else this.#byKey.set(key, [queued]);
    }
  }

  /**
   * Takes out the matches that no unread session can come before or be the original of. The unread
   * sessions hold nothing later than `unreadUntil`, which is `undefined` once all have been read.
   */
  *take(unreadUntil: string | undefined): Generator<Found> {
    const isComplete = unreadUntil === undefined;
    for (let found = this.#peek(); found; found = this.#peek()) {
      if (!isComplete && compareTimes(found.match.time, unreadUntil) <= 0) return;
      const isCopy = this.#isCopy(found);
      if (isCopy === undefined && !isComplete) return;
      found.session.waiting.delete(found);
      if (isCopy || this.#taken.has(found.key)) continue;
      this.#taken.add(found.key);
      yield found;
    }
  }

  /**
   * The place in `unread`, whose newest is last, of a session that could have the original of a
   * match that `session` still has in the queue. It is -1 if there is none.
   */
  findRival(session: Searched, unread: readonly Logged[]): number {
    const own = [...session.waiting].filter((found) => !this.#isCopy(found)).sort(inOrder);
    // The original of what is marked as a copy could be in any session.
    if (own.some(({ match }) => match.inherited)) return unread.length - 1;
    // A copy with no mark has the time of its original, and `originalFirst` picks between the two.
    const oldest = own.findLast(({ match }) => match.time !== "")?.match.time;
    if (oldest === undefined) return -1;
    const { created } = session.overview.summary;
    for (let at = unread.length - 1; at >= 0; at--) {
      if (compareTimes(latestIn(unread[at]), oldest) < 0) break;
      if (session.hasCopies || compareTimes(unread[at].summary.created, created) <= 0) return at;
    }
    return -1;
  }

  /** Takes out all of a session's matches early. It must have no rival unread. */
  takeRestOf(session: Searched): Found[] {
    const rest: Found[] = [];
    for (const key of new Set([...session.waiting].map(({ key }) => key))) {
      if (this.#taken.has(key)) continue;
      // Each key goes to the first match in the queue that has it, as it would in `take`.
      const first = this.#byKey.get(key)!.sort(inOrder)
        .find((found) => isWaiting(found) && !this.#isCopy(found));
      if (first?.session !== session) continue;
      this.#taken.add(key);
      rest.push(first);
    }
    session.waiting.clear();
    return rest.sort(inOrder);
  }

  #peek(): Found | undefined {
    while (true) {
      const next = this.#queue.peek();
      if (!next || isWaiting(next)) return next;
      this.#queue.pop();
    }
  }

  #noteSaid(words: string, time: string): void {
    const known = this.#firstSaid.get(words);
    if (known === undefined || compareTimes(time, known) < 0) this.#firstSaid.set(words, time);
  }

  /**
   * Whether a match is marked as copied and its original has been found, or `undefined` if it is
   * too soon to say. Copies may get new ids and times, so they are known by their words.
   */
  #isCopy({ session: { clonedFrom, overview }, match }: Found): boolean | undefined {
    if (!match.inherited) return false;
    const isNoLater = (time: string | undefined): boolean =>
      time !== undefined && compareTimes(time, match.time) <= 0;
    if (clonedFrom === undefined) {
      const firstSaid = this.#firstSaid.get(
        inScopeOf(overview.entry, `${overview.entry.source} ${match.snippet}`),
      );
      return isNoLater(firstSaid) ? true : undefined;
    }
    const cloned = inScopeOf(overview.entry, clonedFrom);
    if (this.#unread.get(cloned)?.length) return undefined;
    return (this.#searched.get(cloned) ?? []).some((parent) => {
      const original = parent.overview === overview ? undefined : parent.firsts.get(match.snippet);
      return original && (!original.inherited || isNoLater(original.time));
    });
  }
}

function isWaiting(found: Found): boolean {
  return found.session.waiting.has(found);
}

function identityOf(entry: Reference, { node, time, snippet }: Match): string {
  const place = isKnownById(node, time) ? inScopeOf(entry, "") : `${entry.origin}/${keyOf(entry)}`;
  return `${place} ${node} ${time} ${snippet}`;
}

/** Newest first. Of two with one time, the one that is likelier to be the original is first. */
function inOrder(a: Found, b: Found): number {
  return compareTimes(b.match.time, a.match.time) || originalFirst(a.session, b.session) ||
    b.index - a.index;
}

/** With no other sign, the original is the session that began first, or else stopped first. */
function originalFirst(a: Searched, b: Searched): number {
  if (a === b) return 0;
  const [one, other] = [a.overview, b.overview];
  return Number(a.hasCopies) - Number(b.hasCopies) ||
    compareTimes(one.summary.created, other.summary.created) ||
    compareTimes(one.summary.latest, other.summary.latest) ||
    compare(one.entry.id, other.entry.id) || compare(one.entry.source, other.entry.source) ||
    compare(one.entry.origin, other.entry.origin);
}
