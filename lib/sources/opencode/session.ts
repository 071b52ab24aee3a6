/** A session in the one form that every layout is read into, and that the archive keeps. */
import { asCount, asText, type Fields } from "../../base/json.ts";

export interface Session {
  /** Absent if it cannot be read. */
  header?: Header;
  messages: StoredMessage[];
}

/** Times are in milliseconds. */
export interface Header {
  directory: string;
  title: string;
  /** The version of opencode that began the session. */
  version: string;
  parent: string;
  created: number;
  updated: number;
  /** The first of the messages that are undone, and that the next prompt will delete. */
  revertedFrom: string;
}

export interface StoredMessage {
  id: string;
  /** Only 2.x has it. Before that, `data` has a `role`, and the content is in `parts`. */
  type?: string;
  /** As opencode wrote it. Absent if it cannot be read. */
  data?: Fields;
  parts?: Part[];
  /** Set once opencode has deleted it: the message that it followed, or "" if it was the first. */
  deletedAfter?: string;
}

export interface Part {
  id: string;
  data?: Fields;
}

/** A header from values that may be of any type. */
export function headerOf(header: Fields): Header {
  return {
    directory: asText(header.directory),
    title: asText(header.title),
    version: asText(header.version),
    parent: asText(header.parent),
    created: asCount(header.created),
    updated: asCount(header.updated),
    revertedFrom: asText(header.revertedFrom),
  };
}

/** When 2.x imports a compaction, it folds the reply into the request and drops its counts. */
export function lacksCounts({ type, data }: StoredMessage): boolean {
  return type === "compaction" && data?.status === "completed" && !data.tokens;
}

/** Gives such a compaction the counts of `earlier`, which is that reply or a fuller copy. */
export function withCounts(message: StoredMessage, earlier: Fields | undefined): StoredMessage {
  if (!lacksCounts(message) || !earlier?.tokens) return message;
  const { tokens, cost, modelID, providerID, model = { id: modelID, providerID } } = earlier;
  return { ...message, data: { ...message.data, tokens, cost, model } };
}
