/** Compares two versions of one of Cline's documents. */
import { asFields, asList, type Fields } from "../../base/json.ts";
import { compactionIn, isCompaction } from "./compaction.ts";

/** Only the latest summary has a file, so the archive has to set an earlier one aside. */
export function supersedes(later: Fields, earlier: Fields): boolean {
  if (!isCompaction(earlier)) return !restore(earlier, later);
  const summary = compactionIn(earlier)?.summary;
  return !summary || summary === compactionIn(later)?.summary;
}

/**
 * Puts back the messages that were dropped. If new ones took the place of the last, the first of
 * those is given `$after`, the message that it follows, so that the old ones stay a branch.
 */
export function restore(earlier: Fields, later: Fields): Fields | undefined {
  if (isCompaction(earlier)) return undefined;
  const before = asList(earlier.messages).map(asFields);
  const now = asList(later.messages).map(asFields);
  const kept = new Map(now.map((message) => [message.id, message]));
  const firstLost = before.findIndex(({ id }) => !kept.has(id));
  if (firstLost < 0) return undefined;

  const earlierIds = new Set(before.map(({ id }) => id));
  const added = now.filter(({ id }) => !earlierIds.has(id));
  if (added.length > 0 && before.slice(firstLost).every(({ id }) => !kept.has(id))) {
    added[0] = { ...added[0], $after: before[firstLost - 1]?.id ?? null };
  }
  const messages = before.map((message) => kept.get(message.id) ?? message).concat(added);
  return { ...later, messages };
}
