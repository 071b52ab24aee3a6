/** The store's copy of one transcript. It has Claude Code's own lines, and each `uuid` once. */
import { concat } from "@std/bytes";
import { blocksOf, LF, linesBackward, linesIn } from "../../base/disk/lines.ts";
import { rawChunks, readAt, withFile } from "../../base/disk/read.ts";
import { appendFile, replaceFile } from "../../base/disk/write.ts";
import { attempt, causeOf, InputError, unreadable } from "../../base/errors.ts";
import { type Fields, isFields } from "../../base/json.ts";
import { MAX_EVENT_BYTES, MIB } from "../../base/limits.ts";
import { fs } from "../../base/platform/mod.ts";
import { fromBytes, isBlank, toBytes } from "../../base/text.ts";
import { uuidsIn } from "../../sources/claude_code/uuids.ts";
import { isMarkedTorn, TORN } from "../../sources/torn.ts";
import { RunningFold } from "../../store/cache/running_fold.ts";
import { KEYS, type Keys, offsetsOf } from "../../store/keys.ts";
import type { Store } from "../../store/store.ts";

/** An entry, ready to store. */
interface EncodedEntry {
  uuid?: string;
  bytes: Uint8Array;
}

/** Serializes entries as Claude Code does, so that its own copy has the same lines. */
export function encodeEntries(entries: readonly unknown[]): EncodedEntry[] {
  if (!Array.isArray(entries)) {
    throw new InputError("Cannot store the entries: give them as a list");
  }
  return Array.from(entries, (entry, at) => {
    const refuse = (cause: string): InputError =>
      new InputError(`Cannot store entry ${at + 1}: ${cause}`);
    let json: string | undefined;
    try {
      json = JSON.stringify(entry);
    } catch (error) {
      throw refuse(`${causeOf(error)}; give plain JSON`);
    }
    if (!json?.startsWith("{")) throw refuse("it is not a JSON object, so give one");
    const bytes = toBytes(`${json}\n`);
    if (bytes.length > MAX_EVENT_BYTES) {
      throw refuse(`it is over the limit of ${MAX_EVENT_BYTES / MIB} MiB, so make it smaller`);
    }
    return { uuid: typeof entry.uuid === "string" && entry.uuid ? entry.uuid : undefined, bytes };
  });
}

export class MirrorFile {
  readonly #uuids: RunningFold<Keys>;

  constructor(readonly store: Store, readonly path: string) {
    this.#uuids = new RunningFold(KEYS, store.cache);
  }

  /** The entries, or `null` if there is no file. A damaged line costs only itself. */
  async read(): Promise<Fields[] | null> {
    const { store, path } = this;
    const entries: Fields[] = [];
    let line = 0;
    try {
      for await (const text of linesFrom(path, 0)) {
        line++;
        const entry = entryIn(text);
        if (entry) entries.push(entry);
        else if (text.endsWith("\n") && !isBlank(text) && !isMarkedTorn(text)) {
          store.warn({ path, line, message: "the line is not a JSON object" });
        }
      }
    } catch (error) {
      if (!fs.exists(path)) return null;
      throw unreadable(path, error);
    }
    return entries;
  }

  /** Does the reading that {@linkcode append} needs, before the lock is taken. */
  async prepare(): Promise<void> {
    await this.#offsetsOf([], false);
  }

  /** Adds the lines whose `uuid` is new, with one sync. The caller holds the session's lock. */
  async append(lines: readonly EncodedEntry[]): Promise<void> {
    const { store: { disk }, path } = this;
    const offsets = await this.#offsetsOf(lines, true);
    const seen = new Set<string>();
    const fresh: Uint8Array[] = [];
    for (const [at, { uuid, bytes }] of lines.entries()) {
      if (uuid && (seen.has(uuid) || await this.#has(uuid, offsets?.[at] ?? []))) continue;
      if (uuid) seen.add(uuid);
      fresh.push(bytes);
    }
    // This syncs even if nothing is new, since a killed writer may have left its lines unsynced.
    if (offsets) appendFile(disk, path, concat([toBytes(this.#lastLineEnding()), ...fresh]));
    else await replaceFile(disk, path, [concat(fresh)]);
  }

  /** For each line, where the file may have its `uuid`. Nothing if there is no file. */
  async #offsetsOf(
    lines: readonly EncodedEntry[],
    locked: boolean,
  ): Promise<number[][] | undefined> {
    const find = (index: Keys): number[][] =>
      lines.map(({ uuid }) => uuid ? offsetsOf(index, uuid.toWellFormed()) : []);
    try {
      return await this.#uuids.read(uuidsIn(this.path), find, { locked });
    } catch (error) {
      if (fs.exists(this.path)) throw unreadable(this.path, error);
    }
  }

  async #has(uuid: string, offsets: readonly number[]): Promise<boolean> {
    for (const offset of offsets) {
      for await (const text of linesFrom(this.path, offset)) {
        if (entryIn(text)?.uuid === uuid) return true;
        break;
      }
    }
    return false;
  }

  /** What ends the last line, if a crash left it unfinished. Half an entry is marked as torn. */
  #lastLineEnding(): string {
    return withFile(this.path, (file) => {
      const size = file.size();
      if (size === 0 || readAt(file, size - 1, 1)[0] === LF) return "";
      const [last] = linesBackward(file, size);
      return last && entryIn(fromBytes(last)) ? "\n" : `${TORN}\n`;
    });
  }
}

async function* linesFrom(path: string, offset: number): AsyncGenerator<string> {
  for await (const { bytes } of blocksOf(rawChunks(path, offset))) {
    for (const line of linesIn(bytes)) yield fromBytes(line);
  }
}

/** Not `parseJson`, which mends half characters and long numbers: an entry must come back equal. */
function entryIn(line: string): Fields | undefined {
  const value: unknown = attempt(() => JSON.parse(line));
  return isFields(value) ? value : undefined;
}
