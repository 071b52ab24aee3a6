/**
 * Tells which of a layout's sessions have changed, while reading as little as it can. In a session
 * that was last used over a day before the newest, it misses an edit that changes neither the
 * session's own record nor its number of messages.
 */
import { hashMore } from "../../base/hash.ts";
import { DAY } from "../../base/time.ts";
import type { Revise } from "../source.ts";
import type { Layout, MessagesStamp, SessionStamp } from "./layout.ts";

export interface IndexEntry extends Omit<MessagesStamp, "hash"> {
  /** A hash of both stamps. */
  version: number;
  sessionStamp: SessionStamp;
}

/** What the cache keeps of an index. */
interface Listing {
  stamp: number | null;
  entries: [string, IndexEntry][];
}

// A reply changes in place only during its turn, and the prompt of that turn updates the session.
const LONGEST_TURN_MS = DAY;

/** A layout's sessions. Only the changed and the latest ones have their messages looked at. */
export class SessionIndex {
  readonly entries = new Map<string, IndexEntry>();
  /** The layout's stamp when it was listed. */
  #stamp: number | null = null;
  /** When the latest session was updated. */
  #newest = 0;

  constructor(readonly layout: Layout, revise: Revise = (_, update) => update(undefined)) {
    revise<Listing>(`opencode ${layout.name}`, (earlier) => this.#list(earlier));
  }

  /** A session's entry as of now, or nothing if the session is gone. */
  entryOf(id: string): IndexEntry | undefined {
    const listed = this.entries.get(id);
    if (this.#stamp !== null && this.#stamp === this.layout.stamp()) return listed;
    const sessionStamp = this.layout.sessionStamp(id);
    const entry = sessionStamp && this.#refresh(id, sessionStamp, listed);
    if (entry) this.entries.set(id, entry);
    return entry;
  }

  #list(earlier: Listing | undefined): Listing {
    const { layout } = this;
    const stamp = layout.stamp();
    this.#stamp = stamp;
    if (stamp !== null && stamp === earlier?.stamp) {
      for (const [id, entry] of earlier.entries) {
        this.entries.set(id, entry);
        this.#noteUpdate(entry.sessionStamp);
      }
      return earlier;
    }
    // The newest session has to be known before any entry is made.
    const sessionStamps = new Map<string, SessionStamp>();
    for (const id of layout.ids()) {
      const sessionStamp = layout.sessionStamp(id);
      if (!sessionStamp) continue;
      sessionStamps.set(id, sessionStamp);
      this.#noteUpdate(sessionStamp);
    }
    const known = new Map(earlier?.entries);
    for (const [id, sessionStamp] of sessionStamps) {
      this.entries.set(id, this.#refresh(id, sessionStamp, known.get(id)));
    }
    return { stamp, entries: [...this.entries] };
  }

  #noteUpdate({ updated }: SessionStamp): void {
    this.#newest = Math.max(this.#newest, Math.min(updated, Date.now()));
  }

  #refresh(id: string, sessionStamp: SessionStamp, earlier: IndexEntry | undefined): IndexEntry {
    const isSame = earlier?.sessionStamp.hash === sessionStamp.hash;
    const latest = Math.max(sessionStamp.updated, earlier?.written ?? 0);
    if (isSame && latest < this.#newest - LONGEST_TURN_MS) return earlier;
    const { hash, size, written } = this.layout.messagesStamp(id);
    return { version: hashMore(sessionStamp.hash, hash), sessionStamp, size, written };
  }
}
