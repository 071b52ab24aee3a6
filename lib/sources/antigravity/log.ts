/** One conversation: its transcript, joined with the tokens in its database. */
import { type Item, pathNamed, skippedFile, type Warn } from "../../base/disk/folders.ts";
import { type Chunks, hashStamp, stampOf, textOf } from "../../base/disk/read.ts";
import { recordsOf } from "../../base/disk/records.ts";
import { hashMore } from "../../base/hash.ts";
import { asCount, type Fields } from "../../base/json.ts";
import { loadSqlite } from "../../base/platform/mod.ts";
import type { Beginning, FileSource, Locate, VersionsOf } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import type { Discovery, Opening, Sink, Stop } from "../source.ts";
import { type Ledger, readDatabase, versionOf } from "./database.ts";
import { begin, finish, idOf, type Part, type State } from "./decode.ts";
import { mergeLedgers, readCopy } from "./ledger_copy.ts";
import { FULL } from "./names.ts";

export interface Conversation {
  id: string;
  folder: string;
  /** At least one, in the order of `TRANSCRIPTS`. */
  transcripts: Item[];
  /** Where its database would be. */
  database: string;
}

interface Cursor {
  /** The transcript's own cursor, and the version of the ledger that went with it. */
  transcript: unknown;
  ledger: number | null;
}

export class ConversationLog extends FileLog<State> {
  constructor(
    source: FileSource<State>,
    readonly conversation: Conversation,
    /** Where the archive's copies of its ledger would be, oldest first. */
    readonly ledgerCopies: readonly string[],
    context: Discovery,
  ) {
    const { id, folder, transcripts } = conversation;
    const paths = transcripts.map(({ path }) => path);
    super(source, {
      id,
      lines: paths.slice(-1),
      duplicates: paths.slice(0, -1),
      folders: () => [folder],
      locate: (name) => pathNamed(transcripts, name),
      begin: (versionsOf, locate) => beginning(conversation, versionsOf, locate),
    }, context);
  }

  override version(cursor?: unknown): number {
    const transcript = super.version((cursor as Cursor | undefined)?.transcript);
    return hashMore(transcript, this.#ledgerVersion().hash);
  }

  /** Ids are random, so all logs that have this one are one session. */
  override opening(): Promise<Opening> {
    return Promise.resolve({ record: this.id, isStart: true });
  }

  override rawText(): Chunks[] {
    return [...super.rawText(), ...this.spec.duplicates!.map((path) => textOf(path))];
  }

  override past(): Promise<readonly string[]> {
    return Promise.resolve([]);
  }

  override async read(given: unknown, sink: Sink): Promise<Stop | undefined> {
    const earlier = given as Cursor | undefined;
    const { hash, isFresh } = this.#ledgerVersion();
    let isSure = !isFresh;
    const transcript = new FileLog(this.source, {
      ...this.spec,
      begin: async (versionsOf, locate) => {
        const { ledger, isWhole } = await this.#readLedger((warning) => sink.damage(warning));
        isSure &&= isWhole;
        return await beginning(this.conversation, versionsOf, locate, ledger);
      },
    }, this.context);
    const stop = await transcript.read(earlier?.ledger === hash ? earlier.transcript : null, sink);
    if (!stop) return undefined;
    const { decoder: state } = stop.cursor as { decoder: State };
    // What was emitted for want of a later step has to be placed anew when that step comes.
    const wasWaiting = finish(state, (event) => void sink.event(event, () => stop.offset));
    const cursor: Cursor = { transcript: stop.cursor, ledger: isSure && !wasWaiting ? hash : null };
    const version = isSure && stop.version !== null ? hashMore(stop.version, hash) : null;
    return { ...stop, cursor, version };
  }

  #ledgerVersion(): { hash: number; isFresh: boolean } {
    const { hash, isFresh } = versionOf(this.conversation.database);
    return { hash: this.ledgerCopies.map(stampOf).reduce(hashStamp, hash), isFresh };
  }

  /** The transcript is of use without its tokens, so nothing here fails the reading. */
  async #readLedger(warn: Warn): Promise<{ ledger: Ledger; isWhole: boolean }> {
    const { database } = this.conversation;
    const ledgers: Ledger[] = [];
    for (const path of this.ledgerCopies) {
      if (stampOf(path)) ledgers.push(await readCopy(path, warn));
    }
    let isWhole = true;
    try {
      if (stampOf(database)) {
        ledgers.push(readDatabase(this.context?.copyOfDatabase?.(database) ?? database, this.id));
      }
    } catch (error) {
      isWhole = false;
      // On a runtime without SQLite, the mark in `usage` says enough.
      if (loadSqlite()) warn(skippedFile(database, error));
    }
    return { ledger: mergeLedgers(ledgers), isWhole };
  }
}

/** Each transcript may have lost its start, or have begun late, so an earlier one fills that in. */
async function beginning(
  { transcripts }: Conversation,
  versionsOf: VersionsOf,
  locate: Locate,
  ledger: Ledger = { requests: [] },
): Promise<Beginning<State>> {
  const firstStepIn = async ({ path }: Item): Promise<Fields | undefined> => {
    for await (const fields of recordsOf((await versionsOf(path))[0])) return fields;
  };
  const [latest, ...earlier] = transcripts.toReversed();
  const parts: Part[] = [{ isFull: latest.name === FULL }];
  const past: string[] = [];
  let next = earlier.length > 0 ? await firstStepIn(latest) : undefined;
  for (const transcript of earlier) {
    if (next?.step_index === 0) break;
    const first = await firstStepIn(transcript);
    if (!first || (next && asCount(next.step_index) <= asCount(first.step_index))) continue;
    parts.unshift({ isFull: false, until: next && idOf(next) });
    past.unshift(locate(transcript.name)!);
    next = first;
  }
  return { state: begin(ledger, parts), past };
}
