/** A write with a key is stored once, so that a script which runs again repeats nothing. */
import { ConflictError } from "../base/errors.ts";
import { isSameJson } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { CheckedEvent } from "../events/input.ts";
import { keepAll } from "../events/formats/native.ts";
import type { Event, EventOf, StoredEvent } from "../events/types.ts";
import type { Handle } from "../store/handle.ts";
import type { Writer } from "../store/journal.ts";

/** What a write says, apart from its place in the log. */
type Write = StoredEvent | CheckedEvent | Event;

/** The fields that may differ when the same work is done again. */
const INCIDENTAL = [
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
];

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

/** The message that an earlier write of this kind stored under the key, if there was one. */
export async function messageWithKey(
  { keyed, write }: Writer,
  key: string | undefined,
  kind: "message" | "take",
): Promise<EventOf<"message"> | undefined> {
  if (key === undefined) return undefined;
  const earlier = (await keyed([key])).get(key);
  if (!earlier) return undefined;
  checkKind(key, earlier, kind);
  write([]); // That write may have been killed before it synced.
  return earlier as EventOf<"message">;
}

/** Checks that `again` repeats `earlier`, and warns if it has other content, which is dropped. */
export function checkRepeat(
  { store, journal }: Handle,
  key: string,
  earlier: Write,
  again: Write,
): void {
  checkKind(key, earlier, kindOf(again));
  if (isSameJson(keepAll(earlier, INCIDENTAL), keepAll(again, INCIDENTAL))) return;
  const cause = `the key ${quote(key)} is stored with other content, which stays`;
  store.warn({ path: journal.path, message: `${cause}; this write was not stored` });
}
