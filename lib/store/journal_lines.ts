/** Where a journal ends, and the lines that go on from there. */
import { LF, linesBackward } from "../base/disk/lines.ts";
import { readAt } from "../base/disk/read.ts";
import { salvage } from "../base/disk/salvage.ts";
import type { Fields } from "../base/json.ts";
import { MIB } from "../base/limits.ts";
import type { ReadableFile } from "../base/platform/types.ts";
import { fromBytes, toBytes } from "../base/text.ts";
import { decodeEvent, encodeEvent } from "../events/line.ts";
import { refuseNewerFormat } from "../events/stored.ts";
import type { StoredEvent } from "../events/types.ts";
import { isMarkedTorn, seqOfLine, TORN } from "../sources/torn.ts";

/** An event before it has its place in a log. A message goes under the active node. */
export type Draft = StoredEvent & { time?: string; key?: string };

/** What the last event says, which is all that an append needs. */
export interface JournalEnd {
  seq: number;
  active: string | null;
  time: string;
  /** What ends the last line, if that has no line feed. It is written before the next line. */
  repair: string;
}

const HEAD_BYTES = 512;
/** Lines are turned into bytes once they add up to this many characters. */
const PIECE_LENGTH = MIB / 16;

export function emptyEnd(): JournalEnd {
  return { seq: 0, active: null, time: "", repair: "" };
}

/** Reads back to the last intact event. Throws if this release must not write to the file. */
export function endOf(file: ReadableFile): JournalEnd {
  const size = file.size();
  refuseUnwritable(fromBytes(readAt(file, 0, HEAD_BYTES)));
  const end = emptyEnd();
  let isUnfinished = size > 0 && readAt(file, size - 1, 1)[0] !== LF;
  if (isUnfinished) end.repair = "\n";
  let brokenLines = 0;
  let usedSeq: number | undefined;
  for (const bytes of linesBackward(file, size)) {
    let line = fromBytes(bytes);
    if (isUnfinished) {
      if (salvage(line).problem) end.repair = `${TORN}\n`;
      // The line is judged as readers will find it after the next write.
      line += end.repair;
      isUnfinished = false;
    }
    const events = salvage(line).records.map(decodeEvent);
    const last = events.findLast((event) => typeof event !== "string");
    if (last) {
      end.seq = last.seq!;
      end.active = last.active ?? null;
      end.time = last.time;
      break;
    }
    brokenLines++;
    usedSeq ??= lastSeqUsedAt(line);
  }
  // Each broken line can have used one number. A `seq` beyond that is itself damaged.
  if (usedSeq && usedSeq > end.seq && usedSeq <= end.seq + brokenLines) end.seq = usedSeq;
  return end;
}

/**
 * The `seq` of a write that failed is used again. That of a line which was damaged after it was
 * acknowledged is not, since readers take a repeated `seq` as the sign of a failed write.
 */
function lastSeqUsedAt(brokenLine: string): number | undefined {
  const seq = seqOfLine(brokenLine);
  return seq !== undefined && isMarkedTorn(brokenLine) ? seq - 1 : seq;
}

function refuseUnwritable(head: string): void {
  // Read as UTF-8, the byte order mark of UTF-16 is two bad bytes.
  const isUtf16 = head.startsWith("\ufffd\ufffd");
  if (isUtf16) throw new Error("it was saved as UTF-16, so convert it to UTF-8");
  // The header can be long, and so is not parsed.
  const format = /^[^\n]*?"format":\s*(\d+)/.exec(head)?.[1];
  if (/^[^\n]*?"type":\s*"session"/.test(head)) {
    refuseNewerFormat({ type: "session", format: Number(format) });
  }
}

/** Yields the lines of `drafts` in large pieces, and moves `end` past each one. */
export function* linesFor(
  drafts: Iterable<Draft>,
  end: JournalEnd,
  now: string,
): Generator<Uint8Array> {
  let text = end.repair;
  end.repair = "";
  for (const draft of drafts) {
    end.seq++;
    // These four keys come first, so that every line begins alike. Their values are set below.
    const event: Fields = { seq: end.seq, time: "", type: "", active: null, ...draft as Fields };
    if (draft.type === "message") {
      event.parent = end.active;
      end.active = draft.id;
    }
    if (draft.type === "fork") end.active = draft.node;
    end.time = draft.time ?? now;
    event.time = end.time;
    event.active = end.active;
    text += `${encodeEvent(event)}\n`;
    if (text.length < PIECE_LENGTH) continue;
    yield toBytes(text);
    text = "";
  }
  yield toBytes(text);
}
