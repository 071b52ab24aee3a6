import { ConflictError } from "../base/errors.ts";
import { isChosenId } from "../base/ids.ts";
import { quote } from "../base/text.ts";
import { OWN } from "../sources/logbook.ts";
import { RunningFold } from "./cache/running_fold.ts";
import { findEntries } from "./catalog.ts";
import { type Entry, refuseOtherMachine } from "./entry.ts";
import { refuseUnreadable } from "./fold.ts";
import { Journal, type Reads, type Writer } from "./journal.ts";
import type { Draft } from "./journal_lines.ts";
import { notFound, similarId } from "./names.ts";
import type { Store } from "./store.ts";
import type { View } from "./view.ts";

/** One session: its conversation, from whatever source, and the journal that logbook writes. */
export class Handle {
  /** For a session of a scope it is the scope's store, whoever found the session. */
  readonly store: Store;
  readonly journal: Journal;
  /** No session had this name when it was looked for, and `createIfNew` has not made it yet. */
  isNew: boolean;
  /** The start of its id by which it was named, if that was not all of it. */
  readonly abbreviation: string | undefined;
  /** For a new session, those whose ids begin with its own, and which may have been meant. */
  readonly #lookalikes: readonly Entry[];

  constructor(
    store: Store,
    public entry: Entry,
    found: { isNew?: boolean; namedAs?: string; lookalikes?: readonly Entry[] } = {},
  ) {
    this.store = store.within(entry.scope);
    this.journal = new Journal(this.store, entry);
    this.isNew = found.isNew ?? false;
    this.abbreviation = found.namedAs === entry.id ? undefined : found.namedAs;
    this.#lookalikes = found.lookalikes ?? [];
  }

  /** Whether the session is logbook's own, so that the journal holds the conversation itself. */
  get #isOwn(): boolean {
    return this.entry.source === OWN;
  }

  /** Another tool may have added or moved files since the session was found. */
  async refresh(): Promise<Entry> {
    if (this.#isOwn) return this.entry;
    const { origin, source, id, shadowed, machine } = this.entry;
    const ofSource = await findEntries(this.store, { source });
    const namesakes = ofSource.filter((entry) => entry.id === id);
    let current = namesakes.find((entry) => entry.origin === origin);
    // The origin changes if the original is gone and the archive has the session under another.
    if (!shadowed) {
      current ??= namesakes.find((entry) => Boolean(entry.machine) === Boolean(machine));
    }
    if (current) {
      this.entry = {
        ...current,
        log: current.log ?? this.entry.log,
        companion: current.companion ?? this.entry.companion,
        unprompted: current.log ? undefined : this.entry.unprompted,
      };
    }
    return this.entry;
  }

  /**
   * Folds the session: its conversation, joined with its companion if the view can merge them.
   * Where the companion's state is `enough`, the other tool's log is not read.
   */
  async read<State>(view: View<State>, enough?: (companion: State) => boolean): Promise<State> {
    const fold = new RunningFold(view, this.store.cache);
    if (!view.merge) return await this.readConversation(fold);
    const ours = await this.readJournal(view);
    if (this.#isOwn || enough?.(ours)) return ours;
    return view.merge(await this.readConversation(fold), ours);
  }

  /** Moves a fold of the conversation on to its end. */
  async readConversation<State>(fold: RunningFold<State>, locked = false): Promise<State> {
    const { log } = await this.refresh();
    if (!log) return fold.view.start();
    const state = await fold.read(log, (state) => state, { locked, warn: this.store.warn })
      .catch((error) => refuseUnreadable(log, error));
    if (state === undefined) throw this.journal.gone();
    return state;
  }

  /** Folds what logbook wrote, which for a new session or another tool's may be nothing. */
  async readJournal<State>(view: View<State>): Promise<State> {
    const state = await this.journal.read(view);
    if (state === undefined && this.#isOwn && !this.isNew) throw this.journal.gone();
    return state ?? view.start();
  }

  /** Whether a write with this key is stored. */
  async has(key: string): Promise<boolean> {
    if (this.#isOwn && !this.journal.exists()) throw this.journal.gone();
    return typeof key === "string" && (await this.journal.keyed([key])).has(key);
  }

  /** Creates the session if it is only a name so far. */
  async createIfNew(): Promise<void> {
    const { journal, store, entry } = this;
    if (journal.exists() && !this.isNew) return;
    if (entry.log && !this.#isOwn) return;
    if (this.#lookalikes.length > 0 && !journal.exists()) {
      throw similarId(entry.id, this.#lookalikes);
    }
    await journal.locked(async () => {
      if (journal.exists()) journal.refuseOtherSpelling();
      else await journal.create({ cwd: store.cwd });
    });
    this.isNew = false;
  }

  /** Writes to the journal, which any session allows. */
  async writeJournal<T>(work: (writer: Writer) => T | Promise<T>, reads?: Reads): Promise<T> {
    const { abbreviation: id, entry } = this;
    if (id !== undefined && isChosenId(entry.id)) throw notFound({ id }, "whole");
    if (entry.unprompted?.isNameless) {
      const cause = "its agent has no session yet, so give it a prompt in its own window first";
      throw new ConflictError(`Cannot change ${quote(entry.id)}: ${cause}`, { code: "read_only" });
    }
    return await this.journal.update(work, reads);
  }

  /** Adds events that depend on nothing in the journal. */
  append(drafts: readonly Draft[]): Promise<void> {
    return this.writeJournal(({ write }) => write(drafts));
  }

  /** Writes to the conversation, which only logbook's own sessions allow. */
  async writeConversation<T>(
    action: string,
    work: (writer: Writer) => T | Promise<T>,
    reads?: Reads,
  ): Promise<T> {
    this.refuseForeign(action);
    return await this.writeJournal(work, reads);
  }

  /** Throws if the conversation is another tool's or another machine's. */
  refuseForeign(action: string): void {
    refuseOtherMachine(this.entry, action);
    if (this.#isOwn) return;
    const { source, id } = this.entry;
    const cause = `its conversation belongs to ${source}, which logbook only reads`;
    throw new ConflictError(
      `Cannot ${action} session ${quote(id)}: ${cause}, so change a clone of it`,
      { code: "read_only", subject: id },
    );
  }
}
