/** The one writer of logbook's own logs. */
import { concat } from "@std/bytes";
import { dirname } from "@std/path";
import { otherSpellingOf } from "../base/disk/folders.ts";
import { withLock } from "../base/disk/lock.ts";
import { markAt, withFile } from "../base/disk/read.ts";
import { recordsOf } from "../base/disk/records.ts";
import { appendFile, replaceFile, syncFile } from "../base/disk/write.ts";
import { ConflictError, NotFoundError, unlessMissing, unreadable } from "../base/errors.ts";
import { fs } from "../base/platform/mod.ts";
import { quote } from "../base/text.ts";
import { decodeEvent } from "../events/line.ts";
import { type Details, type Event, FORMAT } from "../events/types.ts";
import { folderName, OWN, type OwnLog } from "../sources/logbook.ts";
import { RunningFold } from "./cache/running_fold.ts";
import { type Entry, journalIn, planPathOf, refuseOtherMachine } from "./entry.ts";
import { type Draft, emptyEnd, endOf, type JournalEnd, linesFor } from "./journal_lines.ts";
import { KEYS, type Keys, offsetsOf } from "./keys.ts";
import { makeRoomFor } from "./spellings.ts";
import type { Store } from "./store.ts";
import type { View } from "./view.ts";

/** A journal while its lock is held. */
export interface Writer {
  readonly end: Readonly<JournalEnd>;
  /** Stores the events with one write and one sync. With none, syncs what is already there. */
  write(drafts: readonly Draft[]): void;
  /** The state of a view, up to the last byte of the log. */
  look<State>(view: View<State>): Promise<State>;
  /** The events that are stored under any of these keys. */
  keyed(keys: readonly string[]): Promise<Map<string, Event>>;
}

/** What a write will read. It is read before the lock is taken, to hold that for less time. */
export interface Reads {
  views?: readonly View<unknown>[];
  keys?: readonly string[];
  /** Reads anything else that the write will ask for. */
  prepare?: () => Promise<unknown>;
}

/** The log that logbook writes for a session: the conversation, or a companion to another tool's. */
export class Journal {
  readonly log: OwnLog;
  readonly path: string;
  readonly #store: Store;
  readonly #entry: Entry;
  readonly #folds = new Map<View<unknown>, RunningFold<unknown>>();

  constructor(store: Store, entry: Entry) {
    const { home, source, id } = entry;
    this.log = journalIn(home, source, id);
    this.path = this.log.path;
    this.#store = store;
    this.#entry = entry;
  }

  exists(): boolean {
    return fs.exists(this.path);
  }

  /** Runs `work` under the session's lock, whether or not the log exists. */
  async locked<T>(work: () => T | Promise<T>, reads?: Reads): Promise<T> {
    this.refuseOtherStore();
    const prepare = reads && (() => this.#readAhead(reads));
    return await withLock(this.#store.disk, this.#store.lockOf(this.log.id), work, { prepare });
  }

  /** Throws unless the session's log belongs in the store that is open. */
  refuseOtherStore(): void {
    refuseOtherMachine(this.#entry, "change");
    const { home } = this.#entry;
    if (home === this.#store.dir) return;
    const action = `Cannot change session ${quote(this.log.id)}`;
    if (!this.exists()) {
      const cause = "logbook keeps its notes for another session with that id, so clone this one";
      throw new ConflictError(`${action}: ${cause}`, { code: "id_in_use" });
    }
    const cause = `it is in another store, so open ${home}`;
    throw new ConflictError(`${action}: ${cause}`, { code: "other_store", subject: home });
  }

  /** A disk that ignores case would open the log of `abc` as that of `ABC`. */
  refuseOtherSpelling(): void {
    const name = otherSpellingOf(dirname(this.path));
    if (name && this.exists()) throw this.#idInUse(decodeURIComponent(name.split("@")[0]));
  }

  /** Writes the log whole, with its header and first events. The caller holds the lock. */
  async create(
    header: Details & { cloned_from?: string; time?: string },
    drafts: Iterable<Draft> = [],
  ): Promise<void> {
    const { about, id } = this.log;
    this.refuseOtherSpelling();
    if (this.exists()) throw this.#idInUse(id);
    const namesakes = await makeRoomFor(this.#store, this.log, (found) => {
      const rival = found.find((log) => log.about === about);
      if (rival) throw this.#idInUse(rival.id);
    });

    const source = about === OWN ? undefined : about;
    // The usual plan file may be another session's, if only because the disk ignores case.
    const isPlanPathTaken = namesakes.length > 0 || !!otherSpellingOf(planPathOf(this.#entry));
    const uniquePlanName = about === OWN ? `${id}@${OWN}` : folderName(about, id);
    const plan_file = isPlanPathTaken ? `${uniquePlanName}.md` : undefined;
    function* withHeader(): Generator<Draft> {
      yield { type: "session", format: FORMAT, id, source, plan_file, ...header };
      yield* drafts;
    }
    const lines = linesFor(withHeader(), emptyEnd(), this.#store.time());
    await replaceFile(this.#store.disk, this.path, lines);
  }

  /** Runs `work` with a writer, under the lock. A companion is created by its first write. */
  update<T>(work: (writer: Writer) => T | Promise<T>, reads?: Reads): Promise<T> {
    return this.locked(async () => {
      if (this.log.about !== OWN && !this.exists()) await this.create({});
      const writer = this.writer();
      if (!writer) throw this.gone();
      return await work(writer);
    }, reads);
  }

  /** For work that already holds the lock. Gives nothing if there is no log. */
  writer(): Writer | undefined {
    const end = this.#readEnd();
    if (!end) return undefined;
    return {
      end,
      write: (drafts) => this.#append(drafts, end),
      look: async (view) => await this.read(view, true) ?? view.start(),
      keyed: (keys) => this.keyed(keys, true),
    };
  }

  /** The state of a view, or nothing if there is no log. Later calls read only what was added. */
  read<State>(view: View<State>, locked = false): Promise<State | undefined> {
    return this.#fold(view, (state) => state, locked);
  }

  /** The events that are stored under any of these keys. */
  async keyed(keys: readonly string[], locked = false): Promise<Map<string, Event>> {
    const events = new Map<string, Event>();
    if (keys.length === 0) return events;
    const firstOffsets = (index: Keys) => keys.map((key) => offsetsOf(index, key).at(0));
    const offsets = await this.#fold(KEYS, firstOffsets, locked) ?? [];
    for (const [at, key] of keys.entries()) {
      const offset = offsets[at];
      if (offset === undefined) continue;
      const event = await eventWithKey(this.path, offset, key);
      if (event) events.set(key, event);
    }
    return events;
  }

  /** The error for a session that was removed after it was found. */
  gone(): NotFoundError {
    return new NotFoundError(
      `Cannot find session ${quote(this.log.id)}: it was removed, so start a new one`,
      { code: "session_not_found" },
    );
  }

  #append(drafts: readonly Draft[], end: JournalEnd): void {
    const { disk } = this.#store;
    // A writer that was killed may have left its event, or a whole new log, unsynced.
    if (end.seq <= 1 || drafts.length === 0) disk.syncFolder(dirname(this.path));
    if (drafts.length === 0) return syncFile(disk, this.path);
    // `end` moves only once the write has succeeded.
    const next = { ...end };
    const bytes = concat([...linesFor(drafts, next, this.#store.time())]);
    appendFile(disk, this.path, bytes);
    Object.assign(end, next);
  }

  async #readAhead({ views = [], keys = [], prepare }: Reads): Promise<void> {
    for (const view of views) await this.read(view);
    await this.keyed(keys);
    await prepare?.();
  }

  async #fold<State, T>(
    view: View<State>,
    use: (state: State) => T,
    locked: boolean,
  ): Promise<T | undefined> {
    const { cache, warn } = this.#store;
    const fold = this.#folds.get(view) as RunningFold<State> ?? new RunningFold(view, cache);
    this.#folds.set(view, fold);
    try {
      return await fold.read(this.log, use, { locked, warn });
    } catch (error) {
      if (this.exists()) throw unreadable(this.path, error);
    }
  }

  #readEnd(): JournalEnd | undefined {
    try {
      return unlessMissing(() => withFile(this.path, endOf));
    } catch (error) {
      throw unreadable(this.path, error);
    }
  }

  #idInUse(rival: string): ConflictError {
    const { id } = this.log;
    const advice = rival === id ? "resume that one" : "spell it as that one does";
    const cause = `${quote(rival)} exists; choose another id, or ${advice}`;
    const subject = rival === id ? id : undefined;
    return new ConflictError(`Cannot create session ${quote(id)}: ${cause}`, {
      code: "id_in_use",
      subject,
    });
  }
}

/** The event is on the line at `offset`, or further on if another key has the same hash. */
async function eventWithKey(path: string, offset: number, key: string): Promise<Event | undefined> {
  // Offsets count bytes of UTF-8, so a log that an editor saved otherwise is read from its start.
  const start = markAt(path, offset) === undefined ? 0 : offset;
  for await (const record of recordsOf(path, start)) {
    if (record.key !== key) continue;
    const event = decodeEvent(record);
    if (typeof event !== "string") return event;
  }
}
