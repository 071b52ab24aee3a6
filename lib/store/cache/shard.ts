/**
 * One file of the cache: a table of numbers, and then the values that it points to. A value is
 * checked and parsed only when it is asked for, and most never are.
 */
import { concat } from "@std/bytes";
import { readAt, withFile } from "../../base/disk/read.ts";
import { attempt } from "../../base/errors.ts";
import { hashBytes } from "../../base/hash.ts";
import type { ReadableFile } from "../../base/platform/types.ts";
import { fromBytes, toBytes } from "../../base/text.ts";
import { EDITION } from "./edition.ts";

/** What the table says of a value, so that it need not be parsed. */
interface Label {
  /** The version of what the value was made from. */
  stamp: number;
  /** For a reading, since when its session has been at rest. */
  time: number;
}

interface Stored extends Label {
  /** Must survive JSON. */
  value: unknown;
  /** Kept as they are, which is far quicker than JSON. */
  numbers?: ArrayLike<number>;
}

// The file is a head, a table with a row for each value, and then the values. Head and rows are
// made of doubles. These are their fields in order, and `HEAD` and `ROW` are their lengths.
const [HEAD_EDITION, HEAD_COUNT, HEAD_HASH, HEAD] = [0, 1, 2, 3];
const [KEY, STAMP, TIME, START, JSON_BYTES, ALL_BYTES, HASH, ROW] = [0, 1, 2, 3, 4, 5, 6, 7];
const DOUBLE = 8;
// Past this many reads of single values, reading them all at once costs less.
const SINGLE_READS = 4;

export class Shard {
  changed = false;
  /** The bytes of its values, as last read or written. */
  size = 0;
  #table: Float64Array = new Float64Array();
  #values: Uint8Array | undefined;
  #reads = 0;
  readonly #path: string | undefined;
  /** A number is the row of a value that is still as the file has it. */
  readonly #entries = new Map<number, number | Stored>();
  readonly #parsed = new Map<number, Stored>();

  /** It starts empty if there is no path, or if the file is missing, damaged or of another edition. */
  constructor(path?: string) {
    this.#path = path;
    const head = new Float64Array(HEAD);
    bytesOf(head).set(this.#read(0, HEAD * DOUBLE));
    if (head[HEAD_EDITION] !== EDITION) return;
    const bytes = this.#read(HEAD * DOUBLE, head[HEAD_COUNT] * ROW * DOUBLE);
    if (head[HEAD_HASH] !== hashBytes(bytes)) return;
    const table = new Float64Array(bytes.buffer);
    this.#table = table;
    for (let row = 0; row < table.length; row += ROW) this.#entries.set(table[row + KEY], row);
    const last = table.length - ROW;
    if (last >= 0) this.size = table[last + START] + table[last + ALL_BYTES];
  }

  keys(): number[] {
    return [...this.#entries.keys()];
  }

  labelOf(key: number): Label | undefined {
    const row = this.#entries.get(key);
    if (typeof row !== "number") return row;
    return { stamp: this.#table[row + STAMP], time: this.#table[row + TIME] };
  }

  get(key: number): Stored | undefined {
    const row = this.#entries.get(key);
    if (typeof row !== "number") return row;
    return this.#parsed.get(key) ?? this.#parse(key, row);
  }

  set(key: number, stored: Stored | undefined): void {
    if (stored) this.#entries.set(key, stored);
    else this.#entries.delete(key);
    this.#parsed.delete(key);
    this.changed = true;
  }

  toBytes(): Uint8Array {
    const table = new Float64Array(this.#entries.size * ROW);
    const values: Uint8Array[] = [];
    let start = 0;
    for (const [key, entry] of this.#entries) {
      const { bytes, jsonBytes, hash } = typeof entry === "number"
        ? this.#packedAt(entry)
        : pack(entry);
      // A value that was cut short would put all after it out of line.
      if (bytes.length % DOUBLE !== 0) continue;
      const { stamp, time } = this.labelOf(key)!;
      table.set([key, stamp, time, start, jsonBytes, bytes.length, hash], values.length * ROW);
      values.push(bytes);
      start += bytes.length;
    }
    this.size = start;
    const rows = bytesOf(table.subarray(0, values.length * ROW));
    const head = Float64Array.of(EDITION, values.length, hashBytes(rows));
    return concat([bytesOf(head), rows].concat(values));
  }

  #read(offset: number, length: number): Uint8Array {
    const path = this.#path;
    const read = (file: ReadableFile) =>
      readAt(file, offset, Math.min(length, file.size() - offset));
    const bytes = path ? attempt(() => withFile(path, read)) : undefined;
    return bytes ?? new Uint8Array();
  }

  /** If the file has been replaced since its table was read, these bytes fail their hash. */
  #packedAt(row: number): Packed {
    const base = (HEAD + this.#table.length) * DOUBLE;
    const start = this.#table[row + START];
    const length = this.#table[row + ALL_BYTES];
    this.#reads++;
    if (this.#reads > SINGLE_READS) this.#values ??= this.#read(base, Infinity);
    const bytes = this.#values?.subarray(start, start + length) ?? this.#read(base + start, length);
    return { bytes, jsonBytes: this.#table[row + JSON_BYTES], hash: this.#table[row + HASH] };
  }

  #parse(key: number, row: number): Stored | undefined {
    const { bytes, jsonBytes, hash } = this.#packedAt(row);
    if (hashBytes(bytes) !== hash) return undefined;
    const count = (bytes.length - jsonBytes) / DOUBLE;
    const stored = {
      stamp: this.#table[row + STAMP],
      time: this.#table[row + TIME],
      value: JSON.parse(fromBytes(bytes.subarray(0, jsonBytes))),
      numbers: count
        ? new Float64Array(bytes.buffer, bytes.byteOffset + jsonBytes, count)
        : undefined,
    };
    this.#parsed.set(key, stored);
    return stored;
  }
}

interface Packed {
  bytes: Uint8Array;
  jsonBytes: number;
  hash: number;
}

function pack({ value, numbers = [] }: Stored): Packed {
  const json = toBytes(JSON.stringify(value));
  // Doubles can be read in place only from a multiple of their size.
  const jsonBytes = Math.ceil(json.length / DOUBLE) * DOUBLE;
  const bytes = new Uint8Array(jsonBytes + numbers.length * DOUBLE);
  bytes.fill(" ".charCodeAt(0), json.length, jsonBytes).set(json);
  new Float64Array(bytes.buffer, jsonBytes).set(numbers);
  return { bytes, jsonBytes, hash: hashBytes(bytes) };
}

function bytesOf({ buffer, byteOffset, byteLength }: Float64Array): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}
