import { MAX_EVENT_BYTES } from "../base/limits.ts";
import { joinBytes } from "../base/text.ts";
import { type Chunks, readAt } from "./read.ts";

export const LF = 0x0a;

/** A run of bytes that holds only whole lines, one overlong line, or an unfinished last line. */
export interface Block {
  kind: "lines" | "overlong" | "unfinished";
  /** Empty for an overlong line, which is never held in memory. */
  bytes: Uint8Array;
  /** How far the block advances the offset. */
  length: number;
}

/**
 * Cuts bytes at line feeds only, so that no character and no U+2028 is mistaken for an end.
 * An overlong line is announced as soon as it passes the limit, and again where it ends.
 */
export async function* blocksOf(chunks: Chunks): AsyncGenerator<Block> {
  let held: Uint8Array[] = [];
  let heldLength = 0;
  for await (let chunk of chunks) {
    if (heldLength > 0) {
      const end = chunk.indexOf(LF) + 1;
      const length = heldLength + (end || chunk.length);
      const overlong = length > MAX_EVENT_BYTES + 1;
      if (overlong && held.length > 0) yield { kind: "overlong", bytes: NOTHING, length: 0 };
      if (overlong) held = [];
      else held.push(end ? chunk.subarray(0, end) : chunk.slice());
      heldLength = length;
      if (!end) continue;
      if (overlong) yield { kind: "overlong", bytes: NOTHING, length };
      else yield { kind: "lines", bytes: joinBytes(held), length };
      chunk = chunk.subarray(end);
    }
    const whole = chunk.lastIndexOf(LF) + 1;
    held = [chunk.slice(whole)];
    heldLength = chunk.length - whole;
    if (whole > 0) yield { kind: "lines", bytes: chunk.subarray(0, whole), length: whole };
  }
  if (heldLength > 0 && held.length > 0) {
    yield { kind: "unfinished", bytes: joinBytes(held), length: heldLength };
  }
}

const NOTHING = new Uint8Array();

/** The lines of a file from the last to the first, without line feeds or overlong lines. */
export function* linesBackward(file: Deno.FsFile, size: number): Generator<Uint8Array> {
  let held: Uint8Array[] = [];
  let heldLength = 0;
  for (let end = size, step = 4096; end > 0; step = Math.min(2 * step, 1 << 20)) {
    const start = Math.max(0, end - step);
    let chunk = readAt(file, start, end - start);
    for (let cut; (cut = chunk.lastIndexOf(LF)) >= 0; chunk = chunk.subarray(0, cut)) {
      if (heldLength <= MAX_EVENT_BYTES) yield joinBytes([chunk.subarray(cut + 1), ...held]);
      held = [];
      heldLength = 0;
    }
    heldLength += chunk.length;
    held = heldLength > MAX_EVENT_BYTES ? [] : [chunk, ...held];
    end = start;
  }
  if (held.length > 0) yield joinBytes(held);
}
