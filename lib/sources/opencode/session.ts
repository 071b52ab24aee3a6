/** A session in the one form that every layout is read into, and that the archive keeps. */
import type { Fields } from "../../base/json.ts";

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
