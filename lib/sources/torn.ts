/**
 * A torn line is what an interrupted write leaves in one of logbook's own logs. That write never
 * reported success, so unlike other broken lines it is no loss and is not reported as damage.
 */
import { readAt, withFile } from "../base/disk/read.ts";
import { fromBytes, toBytes } from "../base/text.ts";

/** What the next writer ends a torn line with. No line of JSON can end so. */
export const TORN = " <torn>";

// Enough to see past a few short stubs, each padded to a block of NULs.
const LOOK_AHEAD_BYTES = 16_384;
/** Skips the lines that were cut within their `seq`, and captures the next `{"seq":N,`. */
const NEXT_NUMBERED = /^(?:\{[^,\n]*\n)*(\{"seq":\d+,)/;

/** The `seq` that a line of logbook's own logs begins with, however broken the rest of it is. */
export function seqOfLine(line: string): number | undefined {
  const digits = /^\{"seq":(\d+),/.exec(line)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function isMarkedTorn(line: string): boolean {
  return line.trimEnd().endsWith(TORN);
}

/** Whether the broken line at `offset` is a torn one. */
export function wasNeverAcknowledged(line: string, path: string, offset: number): boolean {
  if (isMarkedTorn(line)) return true;
  // Version 0.1 left no mark. There, the sign is that the next write took the same `seq`.
  if (!line.startsWith("{")) return false;
  // A character that was cut in half has grown by up to two bytes in `line`.
  const nearEnd = offset + Math.max(0, toBytes(line).length - 2);
  const after = fromBytes(withFile(path, (file) => readAt(file, nearEnd, LOOK_AHEAD_BYTES)));
  const next = NEXT_NUMBERED.exec(after.slice(after.indexOf("\n") + 1))?.[1];
  const [stub] = line.split("\0", 1);
  return next !== undefined && (stub.startsWith(next) || next.startsWith(stub));
}
