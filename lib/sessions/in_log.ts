/** Leaves the content of messages in their log, and decodes it again when it is read. */
import { ConflictError, unreadable } from "../base/errors.ts";
import { textBlocks } from "../events/content.ts";
import type { Block, Event, EventOf } from "../events/types.ts";
import { decodeFrom } from "../sources/bookmarks.ts";
import type { Decode } from "../sources/decoder.ts";
import type { Bookmark } from "../sources/source.ts";
import { OnDisk, sizeOf } from "./bodies.ts";

/** An event that becomes a node. */
export type Said = EventOf<"message"> | EventOf<"compaction">;

/** A bookmark, and where the last line that says something begins before the next one. */
export type Stretch = Bookmark & { last: number };

/** Which stretch and line said it, how many times that line had spoken before, and its size. */
export type Spot = [stretch: number, line: number, nth: number, size: number];

/** What each line of a stretch says, by the line's offset. */
type Lines = Map<number, Said[]>;

// A turn may lie across a few stretches, and a reader goes back and forth.
const MAX_DECODED = 8;

export function isSaid(event: Event): event is Said {
  return event.type === "message" || event.type === "compaction";
}

export function contentOf(said: Said): Block[] {
  return said.type === "message" ? said.content : textBlocks(said.summary);
}

/** The content that one reading of a log has left there. */
export class LogContent {
  readonly #decoded = new Map<number, Lines>();

  constructor(readonly decode: Decode<unknown>, readonly stretches: readonly Stretch[]) {}

  /** The content to give a node. Read it through `withContent`. */
  standIn(id: string, spot: Spot): Block[] {
    return [new InLog(this, id, spot) as unknown as Block];
  }

  load(id: string, [at, line, nth, size]: Spot): Block[] {
    const stretch = this.stretches[at];
    const foundIn = (lines: Lines | undefined): Block[] | undefined => {
      const said = lines?.get(line)?.[nth];
      return said?.id === id && sizeOf(contentOf(said)) === size ? contentOf(said) : undefined;
    };
    // Only a reading from the start of the file is sure to tell repeated records from new ones.
    const content = foundIn(this.#decoded.get(at)) ?? foundIn(this.#decode(at, stretch)) ??
      foundIn(this.#decode(at, this.stretches.find(({ file }) => file === stretch.file)!));
    if (content) return content;
    throw new ConflictError(
      `Cannot read on in ${stretch.path}: it has been rewritten, so open the session again, ` +
        "and if that fails too, delete the store's cache folder",
    );
  }

  #decode(at: number, from: Bookmark): Lines {
    const { path, offset, last } = this.stretches[at];
    const lines: Lines = new Map();
    try {
      decodeFrom(this.decode, from, last, (event, offsetOf) => {
        const line = isSaid(event) ? offsetOf() : -1;
        if (line >= offset) lines.set(line, [...lines.get(line) ?? [], event as Said]);
      });
    } catch (error) {
      throw unreadable(path, error);
    }
    const [oldest] = this.#decoded.keys();
    if (this.#decoded.size >= MAX_DECODED) this.#decoded.delete(oldest);
    this.#decoded.set(at, lines);
    return lines;
  }
}

class InLog extends OnDisk {
  constructor(readonly log: LogContent, readonly id: string, readonly spot: Spot) {
    super();
  }

  get size(): number {
    return this.spot[3];
  }

  load(): Block[] {
    return this.log.load(this.id, this.spot);
  }
}
