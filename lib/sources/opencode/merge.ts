/** Joins versions of a session, so that what opencode has deleted from it stays. */
import { asText } from "../../base/json.ts";
import { compare } from "../../base/text.ts";
import { type Part, type Session, type StoredMessage, withCounts } from "./session.ts";

/** The version that was updated last decides what is deleted. Of equals, the last given does. */
export function merge(versions: readonly Session[]): Session {
  const updatedAt = ({ header }: Session): number => header?.updated ?? Number.MAX_VALUE;
  return versions.toSorted((a, b) => updatedAt(a) - updatedAt(b)).reduce((earlier, later) => ({
    header: later.header ?? earlier.header,
    messages: mergeMessages(earlier.messages, later.messages),
  }));
}

function mergeMessages(
  earlier: readonly StoredMessage[],
  later: readonly StoredMessage[],
): StoredMessage[] {
  const laterIds = new Set(later.map(({ id }) => id));
  const isV2 = later.some(({ type }) => type);
  /** The deleted messages, under the nearest one before them that is still there. */
  const deleted = new Map<string, StoredMessage[]>();
  const folded = new Map<string, StoredMessage>();
  let anchor = "";
  let previous = "";
  for (const message of earlier) {
    const answered = asText(message.data?.parentID);
    if (laterIds.has(message.id)) anchor = message.id;
    else if (isV2 && laterIds.has(answered)) {
      // The import into 2.x has folded this reply into the message that it answers.
      folded.set(answered, message);
      continue;
    } else {
      if (!deleted.has(anchor)) deleted.set(anchor, []);
      deleted.get(anchor)!.push({ ...message, deletedAfter: message.deletedAfter ?? previous });
    }
    if (message.deletedAfter === undefined) previous = message.id;
  }
  const before = new Map(earlier.map((message) => [message.id, message]));
  return (deleted.get("") ?? []).concat(
    later.flatMap((message) => {
      const old = before.get(message.id);
      const counted = withCounts(message, (folded.get(message.id) ?? old)?.data);
      return [withEarlierParts(counted, old), ...deleted.get(message.id) ?? []];
    }),
  );
}

/** A message with whatever only its earlier version has. */
function withEarlierParts(later: StoredMessage, earlier: StoredMessage | undefined): StoredMessage {
  if (!earlier) return later;
  if (earlier.type !== later.type) return later.data ? later : earlier;
  const parts = new Map<string, Part>();
  for (const part of [...earlier.parts ?? [], ...later.parts ?? []]) {
    if (part.data) parts.set(part.id, part);
  }
  return {
    ...later,
    data: later.data ?? earlier.data,
    parts: later.parts && [...parts.values()].sort((a, b) => compare(a.id, b.id)),
  };
}
