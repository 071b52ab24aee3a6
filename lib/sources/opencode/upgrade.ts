/** When 2.x imports a compaction, it folds the reply into the request and drops its counts. */
import type { Fields } from "../../base/json.ts";
import type { StoredMessage } from "./session.ts";

export function lacksCounts({ type, data }: StoredMessage): boolean {
  return type === "compaction" && data?.status === "completed" && !data.tokens;
}

/** Gives such a compaction the counts of `earlier`, which is that reply or a fuller copy. */
export function withCounts(message: StoredMessage, earlier: Fields | undefined): StoredMessage {
  if (!lacksCounts(message) || !earlier?.tokens) return message;
  const { tokens, cost, modelID, providerID, model = { id: modelID, providerID } } = earlier;
  return { ...message, data: { ...message.data, tokens, cost, model } };
}
