/** Finds a place in one of logbook's own logs by bisection, since `seq` rises from line to line. */
import { LF } from "../base/disk/lines.ts";
import { readAt, withFile } from "../base/disk/read.ts";
import type { ReadableFile } from "../base/platform/types.ts";
import { fromBytes } from "../base/text.ts";
import { seqOfLine } from "./torn.ts";

const STEP_BYTES = 16_384;
/** Enough of a line's start to hold its `seq`. */
const HEAD_BYTES = 32;

/** An offset from which reading finds every event after `seq`. It is the start of a line. */
export function offsetNear(path: string, seq: number): number {
  return withFile(path, (file) => {
    let low = 0;
    let high = file.size();
    while (high - low > STEP_BYTES) {
      const middle = Math.floor((low + high) / 2);
      // Two lines have to agree, so that one damaged number cannot cause events to be skipped.
      const [first, second] = numberedLines(file, middle, high);
      if (second && first.seq <= second.seq && second.seq <= seq) low = second.offset;
      else high = middle;
    }
    return low;
  });
}

/** The lines that begin between two offsets and have a `seq`. */
function* numberedLines(
  file: ReadableFile,
  from: number,
  to: number,
): Generator<{ offset: number; seq: number }> {
  for (let start = from; start < to; start += STEP_BYTES) {
    const bytes = readAt(file, start, Math.min(STEP_BYTES, to - start));
    for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) {
      const offset = start + at + 1;
      const seq = seqOfLine(fromBytes(readAt(file, offset, HEAD_BYTES)));
      if (seq !== undefined) yield { offset, seq };
    }
  }
}
