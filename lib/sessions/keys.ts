/** A write with a key is stored once, so that a script which runs again repeats nothing. */
import { ConflictError } from "../base/errors.ts";
import { canonicalJson } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { CheckedEvent } from "../events/input.ts";
import type { Event, StoredEvent } from "../events/types.ts";
import type { Handle } from "../store/handle.ts";

/** What a write says, apart from its place in the log. */
type Write = StoredEvent | CheckedEvent | Event;

/** The fields that may differ when the same work is done again. */
const INCIDENTAL = new Set(
  [
    "seq",
    "time",
    "active",
    "id",
    "parent",
    "key",
    "model",
    "usage",
    "tier",
    "provider",
    "side_requests",
    "duration_ms",
  ],
);

function kindOf(write: Write): string {
  return "dequeued" in write && write.dequeued ? "take" : write.type;
}

/** Throws if the key belongs to a write of another kind, which a repeat never is. */
export function checkKind(key: string, earlier: Write, kind: string): void {
  if (kindOf(earlier) === kind) return;
  const cause = `it belongs to another kind of write (${kindOf(earlier)})`;
  throw new ConflictError(`Cannot use the key ${quote(key)}: ${cause}, so choose another`, {
    code: "key_in_use",
  });
}

/** Checks that `again` repeats `earlier`, and warns if it has other content, which is dropped. */
export function checkRepeat(
  { store, journal }: Handle,
  key: string,
  earlier: Write,
  again: Write,
): void {
  checkKind(key, earlier, kindOf(again));
  if (contentOf(earlier) === contentOf(again)) return;
  const cause = `the key ${quote(key)} is stored with other content, which stays`;
  store.warn({ path: journal.path, message: `${cause}; this write was not stored` });
}

function contentOf(write: Write): string {
  const fields = Object.entries(write).filter(([name]) => !INCIDENTAL.has(name));
  return canonicalJson(Object.fromEntries(fields));
}
