/** Reads the records of a file of JSON Lines. */
import { type Fields, isFields, needsExactParse, parseJson } from "../json.ts";
import { MAX_EVENT_BYTES, MIB } from "../limits.ts";
import { fromBytes } from "../text.ts";
import {
  type DoubtfulLine,
  isKernelRunning,
  project,
  projectInPlace,
  type Shape,
} from "./kernel.ts";
import { blocksOf, blocksOfSync, LF, linesIn } from "./lines.ts";
import { type Chunks, rawChunks, textOf } from "./read.ts";
import { salvage } from "./salvage.ts";

/** A place in a file of lines. */
export interface Position {
  offset: number;
  /** Counted from 1. */
  line: number;
}

/** Gives the byte at which the current line begins. Few readers ask, so it is counted late. */
export type LineOffset = () => number;

/** Receives what a file holds, while the position still names the line that it came from. */
export interface RecordSink {
  record(record: Fields, offsetOf: LineOffset): void;
  /** `text` is given for a line of which nothing could be saved. */
  damage(problem: string, offset: number, text?: string): void;
}

export interface ReadOptions {
  /** The only fields of these lines that the reader needs, if not all. It may be given more. */
  shapeOf?: (lines: Uint8Array) => Shape | undefined;
  /** Whether the reader can take records as `projectInPlace` gives them. */
  inPlace?: boolean;
  /** Whether these lines are of no use to the reader. */
  canSkip?: (lines: Uint8Array) => boolean;
  /** Whether a last line that is whole but has no line feed is read, or left for later. */
  readLastLine: boolean;
  /** Told how many bytes each step has read. The next step waits for its promise, if it gives one. */
  onRead?: (bytes: number) => void | Promise<void>;
}

// For less than this, the kernel costs more than it saves.
const PROJECT_FROM_BYTES = 16_384;
// Text is decoded in pieces of about this size, since only a full collection frees a large string.
const PIECE_BYTES = 49_152;
const OVERLONG = `the line is over the limit of ${MAX_EVENT_BYTES / MIB} MiB`;

/** Reads JSON Lines that begin at `position`, which it moves on. A bad line costs only itself. */
export async function readRecords(
  text: Chunks,
  position: Position,
  sink: RecordSink,
  { shapeOf, inPlace = false, canSkip, readLastLine, onRead }: ReadOptions,
): Promise<{ heldBack: "nothing" | "torn" | "whole" }> {
  const start = position.offset;
  for await (const { kind, bytes, length } of blocksOf(text)) {
    if (kind === "overlong") {
      // It comes twice: with no length when it passes the limit, and again at its end.
      if (length > 0) position.line++;
      else sink.damage(OVERLONG, position.offset);
    } else if (kind === "unfinished") {
      const { records, problem } = salvage(fromBytes(bytes));
      if (problem) return { heldBack: "torn" };
      if (records.length === 0) break;
      if (!readLastLine) return { heldBack: "whole" };
      sink.record(records[0], () => position.offset);
    } else if (canSkip?.(bytes)) {
      for (const _ of linesIn(bytes)) position.line++;
    } else {
      // A reader that has been optimised for one object is slowed down by meeting any other.
      const isWorthProjecting = position.offset + length - start > PROJECT_FROM_BYTES ||
        (inPlace && isKernelRunning());
      const shape = isWorthProjecting ? shapeOf?.(bytes) : undefined;
      if (shape) readProjected(bytes, shape, inPlace, position, sink);
      else readWhole(bytes, position, sink);
    }
    position.offset += length;
    await onRead?.(length);
  }
  return { heldBack: "nothing" };
}

/** Reads lines that were read before, from `offset` to at least the one that begins at `last`. */
export function rereadRecords(
  path: string,
  offset: number,
  last: number,
  record: RecordSink["record"],
): void {
  const position = { offset, line: 1 };
  const sink: RecordSink = { record, damage() {} };
  for (const { kind, bytes, length } of blocksOfSync(rawChunks(path, offset))) {
    if (kind === "lines") readWhole(bytes, position, sink);
    else if (kind === "unfinished") readDoubtful(fromBytes(bytes), () => position.offset, sink);
    position.offset += length;
    if (position.offset > last) return;
  }
}

function readWhole(bytes: Uint8Array, position: Position, sink: RecordSink): void {
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(LF, Math.min(start + PIECE_BYTES, bytes.length - 1)) + 1;
    readPiece(bytes.subarray(start, end), position.offset + start, position, sink);
  }
}

function readPiece(bytes: Uint8Array, offset: number, position: Position, sink: RecordSink): void {
  const text = fromBytes(bytes);
  const parse: (line: string) => unknown = needsExactParse(text) ? parseJson : JSON.parse;
  const offsetOf = lineOffsetIn(bytes, offset, position);
  let start = 0;
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", start)) {
    const line = text.slice(start, end);
    start = end + 1;
    let value: unknown;
    try {
      value = line ? parse(line) : undefined;
    } catch {
      // Salvaged below.
    }
    if (isFields(value)) sink.record(value, offsetOf);
    else readDoubtful(line, offsetOf, sink);
    position.line++;
  }
}

function readProjected(
  bytes: Uint8Array,
  shape: Shape,
  inPlace: boolean,
  position: Position,
  sink: RecordSink,
): void {
  const offsetOf = lineOffsetIn(bytes, position.offset, position);
  const onLine = (line: Fields | DoubtfulLine | 0): void => {
    if (Array.isArray(line)) readDoubtful(fromBytes(bytes.subarray(...line)), offsetOf, sink);
    else if (line) sink.record(line, offsetOf);
    position.line++;
  };
  if (inPlace) projectInPlace(bytes, shape, onLine);
  else project(bytes, shape).forEach(onLine);
}

/** Follows `position` through `bytes`, which begin at `offset` with its present line. */
function lineOffsetIn(bytes: Uint8Array, offset: number, position: Position): LineOffset {
  let { line } = position;
  let at = 0;
  return () => {
    for (; line < position.line; line++) at = bytes.indexOf(LF, at) + 1;
    return offset + at;
  };
}

/** For a line that is not plainly one JSON object. */
function readDoubtful(line: string, offsetOf: LineOffset, sink: RecordSink): void {
  const { records, problem } = salvage(line);
  if (problem) sink.damage(problem, offsetOf(), records.length === 0 ? line : undefined);
  for (const record of records) sink.record(record, offsetOf);
}

/** The intact records of a file, one at a time, for readers that stop early. */
export async function* recordsOf(path: string, offset = 0): AsyncGenerator<Fields> {
  for await (const { bytes } of blocksOf(textOf(path, offset))) {
    for (const line of linesIn(bytes)) yield* salvage(fromBytes(line)).records;
  }
}
