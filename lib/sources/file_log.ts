import { readDocument } from "../base/disk/documents.ts";
import type { Warning } from "../base/disk/folders.ts";
import { type Chunks, hashStamp, markAt, sameStamp, stampOf, textOf } from "../base/disk/read.ts";
import { recordsOf } from "../base/disk/records.ts";
import { holdsAllOf } from "../base/disk/versions.ts";
import { hashMore, hashText } from "../base/hash.ts";
import { toJson } from "../base/json.ts";
import {
  type Decode,
  decodeOf,
  type FileSource,
  type Locate,
  type LogFiles,
  type VersionsOf,
} from "./decoder.ts";
import { FileDecoding, type FilePosition, type FileState } from "./file_decoding.ts";
import type { Discovery, Facts, Log, Opening, Sink, Stop } from "./source.ts";

interface Cursor<State> {
  files: FilePosition[];
  decoder: State;
  /** The names of the other sessions' files that the reading rests on, and a hash of their stamps. */
  located?: { names: string[]; hash: number };
  /** Its beginning is unsure, and no stamp would show that changing. */
  provisional?: boolean;
}

const NO_PATHS: readonly string[] = [];

/** A log of JSON Lines and documents. It goes on from a cursor if its last file has only grown. */
export class FileLog<State> implements Log {
  readonly id: string;
  readonly path: string;
  readonly facts?: Facts;
  /** The files that are read, in order. */
  readonly #paths: readonly string[];
  #key: number | undefined;

  constructor(
    readonly source: FileSource<State>,
    readonly spec: LogFiles<State>,
    readonly context?: Discovery,
  ) {
    const { documents, lines = NO_PATHS } = spec;
    this.#paths = documents ? documents.concat(lines) : lines;
    this.id = spec.id;
    this.path = this.#paths.at(-1)!;
    this.facts = spec.facts;
  }

  get key(): number {
    this.#key ??= hashMore(
      hashText(this.path),
      hashText(this.source.kind + (this.spec.variant ?? "")),
    );
    return this.#key;
  }

  get files(): readonly string[] {
    return this.spec.duplicates?.concat(this.#paths) ?? this.#paths;
  }

  version(cursor?: unknown): number {
    let hash = this.#hashLocated(cursor as Cursor<State> | undefined);
    for (const path of this.#paths) hash = hashFile(hash, this.#stateOf(path));
    return hash;
  }

  size(): number {
    return this.#paths.reduce((size, path) => size + (stampOf(path)?.size ?? 0), 0);
  }

  async opening(): Promise<Opening | undefined> {
    const path = this.spec.lines?.[0];
    if (!path) {
      const record = this.source.openingOf?.(await readDocument(this.path));
      return record === undefined ? undefined : { record, isStart: true };
    }
    for await (const first of recordsOf(path)) {
      return { record: toJson(first), isStart: !this.source.continues?.(first) };
    }
  }

  rawText(): Chunks[] {
    return this.#paths.flatMap((path) => [path, ...this.#copiesOf(path)]).map((path) =>
      textOf(path)
    );
  }

  async past(): Promise<readonly string[]> {
    const versionsOf = this.#versionFinder();
    const { past = [] } = await this.spec.begin(versionsOf, (name) => this.spec.locate?.(name));
    return (await Promise.all(past.map(versionsOf))).flat();
  }

  folders(): string[] {
    return this.spec.folders?.() ?? [];
  }

  async read(given: unknown, sink: Sink): Promise<Stop | undefined> {
    const decode = await decodeOf(this.source, sink.depth);
    const now = this.#stateOf(this.path);
    if (!now.stamp) return undefined;
    const earlier = given as Cursor<State> | undefined;
    if (earlier && await this.#canGoOn(earlier, now)) {
      Object.assign(earlier.files.at(-1)!, now);
      return this.#stopAt(earlier, await this.#reader(decode, earlier, sink).readLines([], true));
    }

    sink.restart();
    const versionsOf = this.#versionFinder();
    let located: Cursor<State>["located"];
    const locate: Locate = (name) => {
      const { names = [], hash = 0 } = located ?? {};
      located = { names: [...names, name], hash: this.#hashNamed(hash, name) };
      return this.spec.locate?.(name);
    };
    const { state, past = [], problem, provisional } = await this.spec.begin(versionsOf, locate);
    const cursor: Cursor<State> = { files: [], decoder: state, located, provisional };
    if (problem) sink.damage({ path: this.#paths[0], message: problem });
    let heldBack: Warning | undefined;
    for (const path of past.concat(this.#paths)) {
      const isLast = path === this.path;
      const file = isLast ? now : this.#stateOf(path);
      if (!file.stamp) return undefined;
      cursor.files.push({ ...file, offset: 0, line: 1 });
      const reader = this.#reader(decode, cursor, sink);
      if (this.spec.documents?.includes(path)) {
        await reader.readDocument(this.#copiesOf(path), isLast);
      } else {
        const fullerCopies = (await versionsOf(path)).slice(0, -1);
        heldBack = await reader.readLines(fullerCopies, isLast);
      }
    }
    return this.#stopAt(cursor, heldBack);
  }

  /** A cursor at the start of a line, for a log of one file whose decoder keeps no state. */
  protected cursorAt(offset: number, decoder: State): unknown {
    const position = { offset, line: 1, mark: markAt(this.path, offset) };
    return { files: [{ ...this.#stateOf(this.path), ...position }], decoder };
  }

  #reader(
    decode: Decode<State>,
    { files, decoder }: Cursor<State>,
    sink: Sink,
  ): FileDecoding<State> {
    return new FileDecoding(this.source, decode, decoder, files, sink, !this.context?.archived);
  }

  #stopAt(cursor: Cursor<State>, heldBack: Warning | undefined): Stop {
    const { files, located, provisional } = cursor;
    const hash = files.slice(-this.#paths.length).reduce(hashFile, located?.hash ?? 0);
    const version = provisional || heldBack ? null : hash;
    return { cursor, version, offset: files.at(-1)!.offset, heldBack };
  }

  #hashLocated(cursor: Cursor<State> | undefined): number {
    return cursor?.located?.names.reduce((hash, name) => this.#hashNamed(hash, name), 0) ?? 0;
  }

  #hashNamed(hash: number, name: string): number {
    const path = this.spec.locate?.(name);
    return path ? hashFile(hash, this.#stateOf(path)) : hashStamp(hash, undefined);
  }

  async #canGoOn(cursor: Cursor<State>, now: FileState): Promise<boolean> {
    const { files, located, provisional } = cursor;
    if (provisional || (located && located.hash !== this.#hashLocated(cursor))) return false;
    const last = files.at(-1)!;
    const own = files.slice(-this.#paths.length);
    if (!this.#paths.every((path, at) => own[at]?.path === path)) return false;
    const isUnchanged = ({ path, stamp, copies }: FileState): boolean => {
      const current = this.#stateOf(path);
      return sameStamp(stamp, current.stamp) && copies === current.copies;
    };
    if (!own.slice(0, -1).every(isUnchanged)) return false;
    // A source may have begun from the first line, and that was not there yet.
    if (last.offset === 0 || last.mark === undefined) return false;

    const [before, after] = [last.stamp!, now.stamp!];
    const grew = after.inode === before.inode && after.size > before.size &&
      after.size >= last.offset;
    if (!grew && !sameStamp(before, after)) return false;
    if (markAt(last.path, last.offset) !== last.mark) return false;
    return now.copies === last.copies || (await this.#fullerCopiesOf(last.path)).length === 0;
  }

  #stateOf(path: string): FileState {
    let copies = 0;
    for (const copy of this.#copiesOf(path)) copies = hashStamp(copies, stampOf(copy));
    return { path, stamp: stampOf(path), copies };
  }

  #copiesOf(path: string): readonly string[] {
    const copies = this.context?.copies;
    // A look-up hashes the path, and most stores have no copies at all.
    if (!copies?.size) return NO_PATHS;
    return copies.get(path) ?? NO_PATHS;
  }

  /** For one reading, so that it compares each file with its copies only once. */
  #versionFinder(): VersionsOf {
    const known = new Map<string, string[]>();
    return async (path) => {
      if (!known.has(path)) known.set(path, [...await this.#fullerCopiesOf(path), path]);
      return known.get(path)!;
    };
  }

  /** The copies that have lines which the file lacks, as after it was cut short. */
  async #fullerCopiesOf(path: string): Promise<string[]> {
    const fuller: string[] = [];
    for (const copy of this.#copiesOf(path)) {
      // What cannot be read of a copy adds nothing, and a check reports it.
      const isWhole = await holdsAllOf(() => textOf(path), () => textOf(copy)).catch(() => true);
      if (!isWhole) fuller.push(copy);
    }
    return fuller;
  }
}

/** A stamp has the file's inode, so its path would add nothing. */
function hashFile(hash: number, { stamp, copies }: FileState): number {
  return hashStamp(copies === 0 ? hash : hashMore(hash, copies), stamp);
}
