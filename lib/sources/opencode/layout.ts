/** A layout is one of the ways in which opencode has stored its sessions. */
import type { Warn } from "../../base/disk/folders.ts";
import type { Chunks } from "../../base/disk/read.ts";
import type { Session } from "./session.ts";

/** A folder of files, or one generation's tables in a database. */
export interface Layout {
  /** A name that no other layout has, for the cache. */
  readonly name: string;
  /** Changes when any session does. It is `null` if there is no cheap way to tell. */
  stamp(): number | null;
  ids(): string[];
  pathOf(id: string): string;
  /** Cheap, since it looks at no message. It gives nothing if the session is gone. */
  sessionStamp(id: string): SessionStamp | undefined;
  /** Looks at when each message and part was written. */
  messagesStamp(id: string): MessagesStamp;
  load(id: string, warn: Warn): Session | undefined;
  rawText(id: string): Chunks;
}

/** Changes when the session's own record does, and when a message comes or goes. */
export interface SessionStamp {
  hash: number;
  updated: number;
}

/** Changes when a message does. */
export interface MessagesStamp {
  hash: number;
  /** About how many bytes the session has. */
  size: number;
  /** When a message was last written. */
  written: number;
}
