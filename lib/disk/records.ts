import { causeOf } from "../base/errors.ts";
import { type Fields, isFields, needsCare, parseJson } from "../base/json.ts";
import { MAX_EVENT_BYTES, MIB } from "../base/limits.ts";
import { fromBytes } from "../base/text.ts";
import { project, type Shape } from "./kernel.ts";
import { blocksOf, LF } from "./lines.ts";
import { gather, textOf } from "./read.ts";
import { salvage } from "./salvage.ts";

/** A place in a file of lines. */
export interface Position {
  offset: number;
  /** Counted from 1. */
  line: number;
}

/** Receives what a file holds, while the position still names the line that it came from. */
export interface RecordSink {
  record(record: Fields): void;
  damage(problem: string, offset: number): void;
}

export interface ReadOptions {
  /** The only fields of these lines that the reader needs, if not all. It may be given more. */
  shapeOf?: (lines: Uint8Array) => Shape | undefined;
  /** Whether a last line that is whole but has no line feed is read, or left for later. */
  readLastLine: boolean;
  /** Told how many bytes each step has read. */
  onRead?: (bytes: number) => void;
}

// Below this, starting the kernel costs more than it saves.
const PROJECT_FROM_BYTES = 16_384;
// A string much longer than this is left for a full collection to free.
const PIECE_BYTES = 49_152;
const OVERLONG = `the line is over the limit of ${MAX_EVENT_BYTES / MIB} MiB`;
const MAX_DOCUMENT_BYTES = 4 * MAX_EVENT_BYTES;

/** Reads JSON Lines from `position`, which it moves on. A bad line costs only itself. */
export async function readRecords(
  path: string,
  position: Position,
  sink: RecordSink,
  { shapeOf, readLastLine, onRead }: ReadOptions,
): Promise<{ heldBack: "nothing" | "torn" | "whole" }> {
  const start = position.offset;
  for await (const { kind, bytes, length } of blocksOf(textOf(path, start))) {
    if (kind === "overlong") {
      if (length > 0) position.line++;
      else sink.damage(OVERLONG, position.offset);
    } else if (kind === "unfinished") {
      const { records, problem } = salvage(fromBytes(bytes));
      if (problem) return { heldBack: "torn" };
      if (records.length === 0) break;
      if (!readLastLine) return { heldBack: "whole" };
      sink.record(records[0]);
    } else {
      const shape = position.offset + length - start > PROJECT_FROM_BYTES && shapeOf?.(bytes);
      if (shape) readProjected(bytes, shape, position, sink);
      else readWhole(bytes, position, sink);
    }
    position.offset += length;
    onRead?.(length);
  }
  return { heldBack: "nothing" };
}

function readWhole(bytes: Uint8Array, position: Position, sink: RecordSink): void {
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(LF, Math.min(start + PIECE_BYTES, bytes.length - 1)) + 1;
    readPiece(bytes.subarray(start, end), position.offset + start, position, sink);
  }
}

function readPiece(bytes: Uint8Array, offset: number, position: Position, sink: RecordSink): void {
  const text = fromBytes(bytes);
  const parse: (line: string) => unknown = needsCare(text) ? parseJson : JSON.parse;
  // Offsets are only needed for damage, so they are caught up with only then.
  let known = { line: position.line, at: 0 };
  for (let start = 0, end; (end = text.indexOf("\n", start)) >= 0; start = end + 1) {
    const line = text.slice(start, end);
    let value: unknown;
    try {
      value = end > start ? parse(line) : undefined;
    } catch {
      // Salvaged below.
    }
    if (isFields(value)) sink.record(value);
    else {
      let { at } = known;
      for (let passed = known.line; passed < position.line; passed++) {
        at = bytes.indexOf(LF, at) + 1;
      }
      known = { line: position.line, at };
      readDoubtful(line, offset + at, sink);
    }
    position.line++;
  }
}

function readProjected(
  bytes: Uint8Array,
  shape: Shape,
  position: Position,
  sink: RecordSink,
): void {
  for (const line of project(bytes, shape)) {
    if (Array.isArray(line)) {
      readDoubtful(fromBytes(bytes.subarray(...line)), position.offset + line[0], sink);
    } else if (line) sink.record(line);
    position.line++;
  }
}

function readDoubtful(line: string, offset: number, sink: RecordSink): void {
  const { records, problem } = salvage(line);
  if (problem) sink.damage(problem, offset);
  for (const record of records) sink.record(record);
}

/** The text of a small file, without a byte order mark. */
export async function readText(path: string): Promise<string> {
  const bytes = await gather(textOf(path), MAX_DOCUMENT_BYTES);
  if (!bytes) throw new Error(`it is over the limit of ${MAX_DOCUMENT_BYTES / MIB} MiB`);
  return fromBytes(bytes).replace(/^\ufeff/, "");
}

/** A file that is one JSON object. */
export async function readDocument(path: string): Promise<Fields> {
  const text = await readText(path);
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (cause) {
    throw new Error(`it is not valid JSON (${causeOf(cause)})`, { cause });
  }
  if (!isFields(value)) throw new Error("it is not a JSON object");
  return value;
}

/** The intact records of a file, one at a time, for readers that stop early. */
export async function* recordsOf(path: string): AsyncGenerator<Fields> {
  for await (const { bytes } of blocksOf(textOf(path))) {
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      end = bytes.indexOf(LF, start) + 1 || bytes.length;
      yield* salvage(fromBytes(bytes.subarray(start, end))).records;
    }
  }
}
