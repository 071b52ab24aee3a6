/** Cuts bytes into lines, without decoding them. */
import { concat } from "@std/bytes";
import { MAX_EVENT_BYTES, MIB } from "../limits.ts";
import type { ReadableFile } from "../platform/types.ts";
import { type Chunks, readAt } from "./read.ts";

export const LF = 0x0a;

/** Kept from one file for the next, since a new buffer each time keeps the collector busy. */
let spareBuffer: Uint8Array | undefined;

/** A run of bytes that holds only whole lines, one overlong line, or an unfinished last line. */
interface ByteBlock {
  kind: "lines" | "overlong" | "unfinished";
  /** Good until the next block is asked for. Of an overlong line, its start or its end. */
  bytes: Uint8Array;
  /** How far the block advances the offset. */
  length: number;
}

/**
 * Cuts bytes at line feeds only, so that no character and no U+2028 is mistaken for an end.
 * An overlong line is announced as soon as it passes the limit, and again where it ends.
 */
export async function* blocksOf(chunks: Chunks): AsyncGenerator<ByteBlock> {
  const cutter = new LineCutter();
  for await (const chunk of chunks) for (const block of cutter.cut(chunk)) yield block;
  for (const block of cutter.end()) yield block;
}

/** The same, for bytes that need no waiting. */
export function* blocksOfSync(chunks: Iterable<Uint8Array>): Generator<ByteBlock> {
  const cutter = new LineCutter();
  for (const chunk of chunks) yield* cutter.cut(chunk);
  yield* cutter.end();
}

class LineCutter {
  /** The start of a line that a chunk ended in. */
  #held = spareBuffer ?? new Uint8Array(65_536);
  #heldLength = 0;

  constructor() {
    spareBuffer = undefined;
  }

  get #isOverlong(): boolean {
    return this.#heldLength > MAX_EVENT_BYTES + 1;
  }

  *cut(chunk: Uint8Array): Generator<ByteBlock> {
    if (this.#heldLength > 0) {
      const end = chunk.indexOf(LF) + 1;
      const wasOverlong = this.#isOverlong;
      this.#hold(end ? chunk.subarray(0, end) : chunk);
      if (this.#isOverlong && !wasOverlong) {
        yield { kind: "overlong", bytes: this.#held, length: 0 };
      }
      if (!end) return;
      const length = this.#heldLength;
      if (this.#isOverlong) yield { kind: "overlong", bytes: chunk.subarray(0, end), length };
      else yield { kind: "lines", bytes: this.#held.subarray(0, length), length };
      this.#heldLength = 0;
      chunk = chunk.subarray(end);
    }
    const whole = chunk.lastIndexOf(LF) + 1;
    this.#hold(chunk.subarray(whole));
    if (whole > 0) yield { kind: "lines", bytes: chunk.subarray(0, whole), length: whole };
  }

  *end(): Generator<ByteBlock> {
    const length = this.#heldLength;
    if (length > 0 && !this.#isOverlong) {
      yield { kind: "unfinished", bytes: this.#held.subarray(0, length), length };
    }
    if (this.#held.length <= MIB) spareBuffer = this.#held;
  }

  #hold(bytes: Uint8Array): void {
    const at = this.#heldLength;
    this.#heldLength += bytes.length;
    if (this.#isOverlong) return;
    if (this.#heldLength > this.#held.length) {
      const more = Math.min(this.#heldLength, MAX_EVENT_BYTES + 1 - this.#held.length);
      this.#held = concat([this.#held, new Uint8Array(more)]);
    }
    this.#held.set(bytes, at);
  }
}

/** Each line in `bytes`, with its line feed if it has one. */
export function* linesIn(bytes: Uint8Array): Generator<Uint8Array> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(LF, start) + 1 || bytes.length;
    yield bytes.subarray(start, end);
  }
}

/** The lines of a file from the last to the first, without line feeds or overlong lines. */
export function* linesBackward(file: ReadableFile, size: number): Generator<Uint8Array> {
  let held: Uint8Array[] = [];
  let heldLength = 0;
  for (let end = size, step = 4096; end > 0; step = Math.min(2 * step, MIB)) {
    const start = Math.max(0, end - step);
    let chunk = readAt(file, start, end - start);
    for (let cut = chunk.lastIndexOf(LF); cut >= 0; cut = chunk.lastIndexOf(LF)) {
      if (heldLength <= MAX_EVENT_BYTES) yield concat([chunk.subarray(cut + 1), ...held]);
      held = [];
      heldLength = 0;
      chunk = chunk.subarray(0, cut);
    }
    heldLength += chunk.length;
    held = heldLength > MAX_EVENT_BYTES ? [] : [chunk, ...held];
    end = start;
  }
  if (held.length > 0) yield concat(held);
}
