import type { Warning } from "../base/disk/folders.ts";
import { unreadable } from "../base/errors.ts";
import { type Fields, parseJson } from "../base/json.ts";
import { fs } from "../base/platform/mod.ts";
import { refuseNewerFormat } from "../events/stored.ts";
import type { Event } from "../events/types.ts";
import { OwnLog } from "../sources/logbook.ts";
import type { Log, Stop } from "../sources/source.ts";
import type { Store } from "../store/store.ts";

/** An event with its cursor. Another tool's events are counted from 1 as they are decoded. */
export type NumberedEvent = Event & { seq: number };

type Give = (events: NumberedEvent[]) => Promise<void>;

/** Reads what is new in a log each time, and gives no event twice. */
export class EventReader {
  /** Of the last event that was read. */
  seq = 0;
  /** Where the last reading ended. */
  stop: Stop | undefined;
  isGone = false;
  readonly #store: Store;
  /** Events up to this one are not given. */
  #after: number;
  #version: number | undefined;
  #header: string | undefined;
  /** It began in the middle of the file, and so does not know the numbers of lines. */
  #hasJumped = false;

  constructor(store: Store, after: number) {
    this.#store = store;
    this.#after = after;
  }

  async readOn(log: Log, give: Give): Promise<void> {
    try {
      const version = log.version(this.stop?.cursor);
      if (version === this.#version && !this.stop?.heldBack) return;
      this.#version = version;
      const isReplaced = log instanceof OwnLog && !await this.#isSameSession(log);
      this.stop = isReplaced ? undefined : await this.#read(log, give);
      this.isGone = !this.stop;
    } catch (error) {
      if (fs.exists(log.path)) throw unreadable(log.path, error);
      this.isGone = true;
    }
  }

  /** Between two readings, a session can be removed and its id used again. */
  async #isSameSession(log: OwnLog): Promise<boolean> {
    const header = (await log.opening())?.record;
    if (header && !this.#header) refuseNewerFormat(parseJson(header) as Fields);
    this.#header ??= header;
    return this.#header === header;
  }

  async #read(log: Log, give: Give): Promise<Stop | undefined> {
    let cursor = this.stop?.cursor;
    if (!cursor && this.#after > 0 && log instanceof OwnLog) {
      cursor = log.cursorNear(this.#after);
      this.#hasJumped = true;
    }
    const events: NumberedEvent[] = [];
    const stop = await log.read(cursor, {
      depth: "full",
      restart: () => {
        this.#after = Math.max(this.#after, this.seq);
        this.seq = 0;
        this.#hasJumped = false;
      },
      event: (event) => {
        this.seq = event.seq ?? this.seq + 1;
        if (this.seq > this.#after) events.push({ seq: this.seq, ...event });
      },
      damage: (warning) => this.#store.warn(this.#withoutWrongLine(warning)),
      onRead: () => give(events.splice(0)),
    });
    await give(events);
    if (!stop?.heldBack) return stop;
    return { ...stop, heldBack: this.#withoutWrongLine(stop.heldBack) };
  }

  #withoutWrongLine(warning: Warning): Warning {
    return this.#hasJumped ? { ...warning, line: undefined } : warning;
  }
}
