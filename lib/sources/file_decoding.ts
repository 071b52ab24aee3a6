/** Runs a decoder over one of a session's files. */
import { readDocument } from "../base/disk/documents.ts";
import { skippedFile, type Warning } from "../base/disk/folders.ts";
import { KernelError } from "../base/disk/kernel.ts";
import {
  type Chunks,
  isBeingWritten,
  isCompressed,
  markAt,
  type Stamp,
  textOf,
} from "../base/disk/read.ts";
import {
  type LineOffset,
  type Position,
  type ReadOptions,
  readRecords,
  type RecordSink,
} from "../base/disk/records.ts";
import { eachVersion, unionOfLines } from "../base/disk/versions.ts";
import { causeOf } from "../base/errors.ts";
import { asFields, type Fields } from "../base/json.ts";
import type { Event } from "../events/types.ts";
import { bookmarker } from "./bookmarks.ts";
import type { Decode, FileSource } from "./decoder.ts";
import { isInMirror } from "./mirror.ts";
import { keepAllFingerprints } from "./repeats.ts";
import { wasRewound } from "./rewinds.ts";
import type { Sink } from "./source.ts";

/** What tells whether a file has changed. It has no stamp if it is gone. */
export interface FileState {
  path: string;
  stamp: Stamp | undefined;
  /** A hash of the stamps of its archived copies. */
  copies: number;
}

export interface FilePosition extends FileState, Position {
  /** See `markAt`. It is absent if a later reading cannot go on from here. */
  mark?: number;
}

const MAX_TYPE_LENGTH = 80;
const HELD_BACK = {
  torn: "the last line is unfinished",
  whole: "the last line has no line feed yet, so it is not read",
};

/** Decodes the last of `files` into a sink, with whatever only its copies still have. */
export class FileDecoding<State> {
  readonly #file: FilePosition;

  constructor(
    readonly source: FileSource<State>,
    readonly decode: Decode<State>,
    readonly state: State,
    readonly files: readonly FilePosition[],
    readonly sink: Sink,
    /** A tool's own file, of which a person should hear if it lost something. */
    readonly isOriginal: boolean,
  ) {
    this.#file = files.at(-1)!;
  }

  /** Reads on from the file's position. Gives the reason if its end is left for a later reading. */
  async readLines(fullerCopies: readonly string[], mayGrow: boolean): Promise<Warning | undefined> {
    const { source, sink, state } = this;
    const file = this.#file;
    const { path } = file;
    const report = (message: string, offset?: number): void =>
      sink.damage({ path, message, line: file.line, offset });
    const records: RecordSink = {
      record: this.#recordDecoder(report),
      damage(problem, offset, text) {
        if (text === undefined || !source.excuses?.(text, path, offset)) report(problem, offset);
      },
    };
    const settled = sink.locked || !mayGrow || !isBeingWritten(file.stamp);
    const canSeek = sink.bookmark && fullerCopies.length === 0 &&
      markAt(path, file.stamp!.size) !== undefined;
    const bookmarkAt = canSeek ? bookmarker(path, this.files.length - 1, state, sink) : undefined;
    bookmarkAt?.(file.offset);
    const options: ReadOptions = {
      readLastLine: source.lastLine ? source.lastLine === "read" : settled,
      shapeOf: (lines) =>
        sink.depth === "full" || sink.whole?.(lines)
          ? undefined
          : source.shapeFor?.(sink.depth, state, lines),
      inPlace: this.decode === source.decodeUsage,
      canSkip: (lines) => source.canSkip?.(state, lines) ?? false,
      onRead(bytes) {
        if (bytes > 0) bookmarkAt?.(file.offset);
        return sink.onRead?.(bytes);
      },
    };
    for (const copy of fullerCopies.toReversed()) {
      if (await wasRewound(source, () => textOf(path), () => textOf(copy))) continue;
      this.#warnOfRestoring(copy);
      break;
    }

    let heldBack: keyof typeof HELD_BACK | "nothing" = "nothing";
    try {
      ({ heldBack } = await readRecords(this.#textWith(fullerCopies), file, records, options));
    } catch (error) {
      if (!isCompressed(path) || file.offset === 0 || error instanceof KernelError) throw error;
      report(`the rest cannot be unpacked: ${causeOf(error)}`);
    }
    if (canSeek) {
      sink.bookmark!(undefined);
      keepAllFingerprints(state);
    }
    file.mark = mayGrow && fullerCopies.length === 0 ? markAt(path, file.offset) : undefined;
    if (heldBack === "nothing") return;
    if (mayGrow) {
      return { path, message: HELD_BACK[heldBack], line: file.line, offset: file.offset };
    }
    report(HELD_BACK[heldBack], file.offset);
  }

  /** A document that cannot be read is a failure only if the log `dependsOnIt`. */
  async readDocument(copies: readonly string[], dependsOnIt: boolean): Promise<void> {
    const { path, stamp } = this.#file;
    const report = (message: string): void => this.sink.damage({ path, message });
    let failure: unknown;
    let document: Fields | undefined;
    try {
      document = await readDocument(path);
    } catch (error) {
      failure = error;
    }
    for (const copy of copies.toReversed()) {
      // Only a source that can merge two versions has a use for copies of a readable document.
      if (document && !this.source.restore) break;
      const earlier = await readDocument(copy).catch(() => undefined);
      const restored = earlier && document ? this.source.restore?.(earlier, document) : earlier;
      if (!restored) continue;
      document = restored;
      this.#warnOfRestoring(copy);
    }
    if (document) this.#recordDecoder(report)(document, () => 0);
    else if (dependsOnIt) throw failure;
    else report(causeOf(failure));
    await this.sink.onRead?.(stamp!.size);
  }

  #textWith(copies: readonly string[]): Chunks {
    const { path, offset } = this.#file;
    if (copies.length === 0) return textOf(path, offset);
    return (this.source.lacksIds ? eachVersion : unionOfLines)(
      copies.map((copy) => () => textOf(copy)),
      () => textOf(path),
      (error, at) => this.sink.damage(skippedFile(copies[at], error)),
    );
  }

  #warnOfRestoring(copy: string): void {
    // A mirror and the tool's own file may each be ahead of the other, with nothing lost.
    if (!this.isOriginal || [copy, this.#file.path].some(isInMirror)) return;
    const message = `it was cut short or rewritten, so what it lacks is read from ${copy}`;
    this.sink.damage({ path: this.#file.path, message, recovered: true });
  }

  #recordDecoder(report: (problem: string) => void): RecordSink["record"] {
    const { source, decode, sink, state } = this;
    const index = this.files.length - 1;
    let lineOffset: LineOffset;
    let isUsed: boolean;
    const emit = (event: Event): void => {
      isUsed ||= event.type !== "link";
      const problem = sink.event(event, lineOffset);
      if (problem) report(problem);
    };
    return (record, offsetOf) => {
      lineOffset = offsetOf;
      isUsed = false;
      const problem = decode(record, state, emit, index);
      if (problem) report(problem);
      else if (!isUsed && sink.onPassedOver && !source.belongsElsewhere?.(record, state)) {
        sink.onPassedOver(recordType(record));
      }
    };
  }
}

/**
 * The name under which `check` counts a record that gave no event, such as `system/turn_duration`.
 * A record with no type goes by its first key.
 */
function recordType(record: Fields): string {
  const inner = asFields(record.payload ?? record.attachment ?? record.data);
  const names = [
    record.type ?? record.kind,
    record.subtype ?? inner.type,
    asFields(inner.item).type,
  ];
  const type = names.filter((name) => typeof name === "string").join("/");
  return (type || Object.keys(record)[0] || "{}").slice(0, MAX_TYPE_LENGTH);
}
