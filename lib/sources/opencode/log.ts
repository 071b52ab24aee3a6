/** One session, from where opencode keeps it and from the archive. */
import type { Warn } from "../../base/disk/folders.ts";
import { type Chunks, hashStamp, isBeingWritten, stampOf, textOf } from "../../base/disk/read.ts";
import { causeOf } from "../../base/errors.ts";
import { hashMore, hashText } from "../../base/hash.ts";
import { once } from "../../base/memoized.ts";
import { isCopyOf } from "../extracts.ts";
import type { Extract, Log, Opening, Sink, Source, Stop } from "../source.ts";
import { copyName, linesOf, readCopy } from "./copy.ts";
import { merge } from "./merge.ts";
import type { Session } from "./session.ts";
import type { IndexEntry, SessionIndex } from "./session_index.ts";

const loadDecoder = once(() => import("./decode.ts"));

export class SessionLog implements Log {
  readonly path: string;
  readonly key: number;
  readonly files: readonly string[];

  constructor(
    readonly source: Source,
    readonly id: string,
    /** Where the original is. Without one, the first of the copies is this log's own file. */
    readonly index: SessionIndex | undefined,
    readonly copies: readonly string[],
  ) {
    this.path = index?.layout.pathOf(id) ?? copies[0];
    this.key = hashText(`${source.kind} ${this.path} ${id}`);
    this.files = index ? [] : [this.path];
  }

  version(): number {
    return this.#versionWith(this.index?.entryOf(this.id));
  }

  size(): number {
    return this.index?.entries.get(this.id)?.size ?? stampOf(this.path)?.size ?? 0;
  }

  /** Ids are random, so all logs that have this one are one session. */
  opening(): Promise<Opening> {
    return Promise.resolve({ record: this.id, isStart: true });
  }

  async read(_: unknown, sink: Sink): Promise<Stop | undefined> {
    const entry = this.index?.entryOf(this.id);
    const exists = this.index ? entry : stampOf(this.path);
    if (!exists) return undefined;
    const version = entry && isFresh(entry) ? null : this.#versionWith(entry);
    sink.restart();
    const session = await this.#load((warning) => sink.damage(warning));
    if (!session) return undefined;
    const { decode } = await loadDecoder();
    decode(session, (event) => {
      const message = sink.event(event, () => 0);
      if (message) sink.damage({ path: this.path, message: `in session ${this.id}, ${message}` });
    }, sink.onPassedOver);
    await sink.onRead?.(this.size());
    // Messages change in place, so each reading starts over. The cursor is only for `hasDeleted`.
    const cursor = { opencodeSession: this.id };
    return { cursor, version, offset: 0 };
  }

  rawText(): Chunks[] {
    const copies = this.copies.map((path) => textOf(path));
    return this.index ? [this.index.layout.rawText(this.id), ...copies] : copies;
  }

  /** A fork has its own copy of all that came before. */
  past(): Promise<readonly string[]> {
    return Promise.resolve([]);
  }

  folders(): string[] {
    return [];
  }

  #versionWith(entry: IndexEntry | undefined): number {
    const original = hashMore(0, entry?.version ?? -1);
    return this.copies.reduce((hash, path) => hashStamp(hash, stampOf(path)), original);
  }

  async #load(warn: Warn): Promise<Session | undefined> {
    const versions: Session[] = [];
    for (const path of this.copies.toReversed()) {
      if (stampOf(path)) versions.push(await readCopy(path, warn));
    }
    try {
      const original = this.index?.layout.load(this.id, warn);
      if (original) versions.push(original);
    } catch (error) {
      if (versions.length === 0) throw error;
      warn({ path: this.path, message: `${this.id} is read from the archive: ${causeOf(error)}` });
    }
    return versions.length > 0 ? merge(versions) : undefined;
  }
}

/** Whether it was written so recently that the next write could get the same time. */
function isFresh({ written }: IndexEntry): boolean {
  return isBeingWritten({ modified: written });
}

export function extractOf(id: string, { layout, entries }: SessionIndex): Extract {
  const entry = entries.get(id)!;
  const version = isFresh(entry) ? null : entry.version;
  return {
    path: layout.pathOf(id),
    name: copyName(id),
    size: entry.size,
    isIn: (copy) => isCopyOf(entry.version, copy),
    async content(copy, warn) {
      let holdsCopy = true;
      const earlier = copy ? [await readCopy(copy, () => holdsCopy = false)] : [];
      let isWhole = true;
      const original = layout.load(id, (warning) => {
        isWhole = false;
        warn(warning);
      });
      if (!original) return undefined;
      return { lines: linesOf(merge([...earlier, original]), isWhole ? version : null), holdsCopy };
    },
  };
}
