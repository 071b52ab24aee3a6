/** Resuming and branching can write records a second time, with other parents and times. */
import { hashMore, hashText } from "../base/hash.ts";
import { asFields } from "../base/json.ts";
import type { Block } from "../events/types.ts";

export interface Seen {
  /** The fingerprints of the records, as one string, which loads far sooner than a list. */
  fingerprints: string;
}

// About 20,000 records. Later ones are remembered during a reading, but not in the cache.
const MAX_SAVED_LENGTH = 340_000;
const sets = new WeakMap<Seen, Set<number>>();

/** Notes a record, and tells whether it was there before. An id with other content is a new one. */
export function isRepeat(seen: Seen, id: string, content: readonly Block[]): boolean {
  const set = fingerprintsIn(seen);
  let textLength = 0;
  for (const block of content) if (block.type === "text") textLength += block.text.length;
  const fingerprint = hashMore(hashText(id), textLength);
  if (set.has(fingerprint)) return true;
  set.add(fingerprint);
  if (seen.fingerprints.length < MAX_SAVED_LENGTH) seen.fingerprints += ` ${fingerprint}`;
  return false;
}

/** A decoder's state without its fingerprints, which are most of its size. */
export function withoutFingerprints(state: unknown): unknown {
  return seenIn(state) ? { ...asFields(state), seen: { fingerprints: "" } } : state;
}

/** Puts all fingerprints into a decoder's state, for a cache that has room for them. */
export function keepAllFingerprints(state: unknown): void {
  const seen = seenIn(state);
  const set = seen && sets.get(seen);
  if (set && seen.fingerprints.length >= MAX_SAVED_LENGTH) seen.fingerprints = [...set].join(" ");
}

function seenIn(state: unknown): Seen | undefined {
  const { seen } = asFields(state);
  return typeof asFields(seen).fingerprints === "string" ? seen as Seen : undefined;
}

function fingerprintsIn(seen: Seen): Set<number> {
  const known = sets.get(seen);
  if (known) return known;
  const set = new Set(seen.fingerprints.split(" ").map(Number));
  sets.set(seen, set);
  return set;
}
