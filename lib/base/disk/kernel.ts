/** The way into `kernel.wat`, the WebAssembly that scans raw JSON without building it. */
import { fromBase64 } from "../bytes.ts";
import { causeOf, LogbookError } from "../errors.ts";
import type { Fields } from "../json.ts";
import { fromBytes, toBytes } from "../text.ts";
import { KERNEL_BASE64 } from "./kernel_bytes.ts";
import { LF } from "./lines.ts";

/**
 * The keys of a record that are wanted. A shape applies to each item of a list. If some keys are
 * marked "filter", a record that has none of them is skipped, unless it brings `projectInPlace` a
 * new value for a key marked "watch". A shape is loaded into the kernel for good, so make each once.
 */
export interface Shape {
  readonly [key: string]: true | "filter" | "watch" | Shape;
}

interface LoadedShape {
  address: number;
  hasFilterKey: boolean;
  /** The address of its first cell. It has one for each slot. */
  cells: number;
  /** The object that `projectInPlace` fills, and the place in it of each key at any depth. */
  record: Fields;
  slots: { holder: Fields; key: string }[];
}

interface Exports {
  memory: WebAssembly.Memory;
  scan(
    at: number,
    end: number,
    out: number,
    limit: number,
    shape: number,
    keep: number,
    cells: number,
    cellsEnd: number,
  ): number;
  written(): number;
  holds(
    at: number,
    end: number,
    needle: number,
    length: number,
    fold: number,
    marks: number,
  ): number;
}

// The kernel's memory holds, in this order: its table of escapes, a table that marks the needle's
// characters, the needle, the shapes, their cells, the input and the output.
const MARKS = 256;
const NEEDLE = 512;
export const MAX_NEEDLE_BYTES = 256;
const SHAPES = NEEDLE + MAX_NEEDLE_BYTES;
const CELLS = 65_536;
const INPUT = 98_304;
const SLACK = 512;
const ENTRY_BYTES = 48;
const CELL_BYTES = 32;
/** Labels have three digits, so that with its comma each is four bytes. */
const FIRST_LABEL = 100;
const PAGE_BYTES = 65_536;

let kernel: Exports;
let memory: Uint8Array = new Uint8Array();
let shapesEnd = SHAPES;
let cellsEnd = CELLS;
const loadedShapes = new Map<Shape, LoadedShape>();

/** The kernel cannot start. That is no fault of one log, so the whole call has to fail. */
export class KernelError extends LogbookError {}

function start(): Exports {
  const bytes = fromBase64(KERNEL_BASE64);
  try {
    return new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports as unknown as Exports;
  } catch (cause) {
    throw new KernelError(
      `Cannot start the reader of logs, which is WebAssembly: ${
        causeOf(cause)
      }; lift \`ulimit -v\`, ` +
        "or on Node set NODE_OPTIONS=--disable-wasm-trap-handler",
      { code: "read_failed", cause },
    );
  }
}

export function isKernelRunning(): boolean {
  return memory.length > 0;
}

/** Starts the kernel if need be, and grows its memory to hold `size` bytes. */
function reserve(size: number): void {
  if (size + SLACK <= memory.length) return;
  kernel ??= start();
  const missing = size + SLACK - kernel.memory.buffer.byteLength;
  if (missing > 0) kernel.memory.grow(Math.ceil(missing / PAGE_BYTES));
  memory = new Uint8Array(kernel.memory.buffer);
}

function load(shape: Shape): LoadedShape {
  let loaded = loadedShapes.get(shape);
  if (!loaded) {
    loaded = { address: shapesEnd, hasFilterKey: false, cells: cellsEnd, record: {}, slots: [] };
    loaded.record = loadKeys(shape, loaded);
    loadedShapes.set(shape, loaded);
  }
  return loaded;
}

/** Lays out keys as `$lookup` and `$locate` describe, and gives an object with a slot for each. */
function loadKeys(shape: Shape, loaded: LoadedShape): Fields {
  const entries = Object.entries(shape);
  const holder: Fields = Object.fromEntries(entries.map(([key]) => [key, null]));
  let at = shapesEnd;
  shapesEnd += (entries.length + 1) * ENTRY_BYTES;
  for (const [key, value] of entries) {
    const cell = cellsEnd;
    cellsEnd += CELL_BYTES;
    if (shapesEnd > CELLS || cellsEnd > INPUT) {
      throw new Error("The kernel has no room for a shape");
    }
    const label = FIRST_LABEL + loaded.slots.push({ holder, key }) - 1;
    const isFilter = value === "filter";
    const inner = typeof value === "object" ? shapesEnd : 1;
    new Int32Array(memory.buffer, at).set([key.length, inner, Number(isFilter), cell]);
    memory.set(toBytes(key), at + 16);
    if (typeof value === "object") holder[key] = loadKeys(value, loaded);
    else memory.set(toBytes(`${label},`), cell + 16);
    memory[cell + 20] = Number(value === "watch");
    if (isFilter) loaded.hasFilterKey = true;
    at += ENTRY_BYTES;
  }
  return holder;
}

/** A line that is anything but compact, valid JSON, by where it is among the lines. */
export type DoubtfulLine = [start: number, end: number];

/**
 * Parses whole lines of JSON, building only the keys of `shape`. Every byte is still checked.
 * A line that is not wanted comes back as 0.
 */
export function project(lines: Uint8Array, shape: Shape): (Fields | DoubtfulLine | 0)[] {
  return scan(lines, shape, { inPlace: false }) as (Fields | DoubtfulLine | 0)[];
}

/**
 * Like {@linkcode project}, but quicker where lines are alike: every line is given as the same
 * object, in which only the values that have changed are parsed and replaced. It always has all the
 * keys of `shape`, with `null` for a value that is missing. A shape does not reach into lists here.
 */
export function projectInPlace(
  lines: Uint8Array,
  shape: Shape,
  onLine: (line: Fields | DoubtfulLine | 0) => void,
): void {
  const output = scan(lines, shape, { inPlace: true });
  const { record, slots } = load(shape);
  for (let at = 0; at < output.length; at++) {
    const item = output[at] as number | DoubtfulLine;
    if (typeof item !== "number" || item < FIRST_LABEL) {
      onLine(item === 1 ? record : item as DoubtfulLine | 0);
    } else {
      const { holder, key } = slots[item - FIRST_LABEL];
      holder[key] = output[++at];
    }
  }
}

/** Runs the kernel on each line, and parses what it writes. */
function scan(lines: Uint8Array, shape: Shape, { inPlace }: { inPlace: boolean }): unknown[] {
  const end = INPUT + lines.length;
  const start = end + SLACK;
  reserve(start);
  memory.set(lines, INPUT);
  const { address, hasFilterKey, cells, slots } = load(shape);
  const lastCell = cells + slots.length * CELL_BYTES;
  // The cells point into the input before this one, so give them a length that no value has.
  for (let cell = cells; cell < lastCell; cell += CELL_BYTES) memory[cell + 15] = 0xff;
  const keep = Number(!hasFilterKey);
  let at = INPUT;
  let out = start;
  while (at < end) {
    // Labels and nulls can make the output longer than the input.
    const limit = out + PAGE_BYTES;
    reserve(limit + end - at + lastCell - cells);
    at = kernel.scan(at, end, out, limit, address, keep, inPlace ? cells : 0, lastCell);
    out = kernel.written();
    if (at === end || out > limit) continue;
    const lineEnd = memory.indexOf(LF, at);
    const range = toBytes(`[${at - INPUT},${lineEnd - INPUT}],`);
    memory.set(range, out);
    at = lineEnd + 1;
    out += range.length;
  }
  // Parsing all the lines as one list is quicker than parsing each.
  memory[start - 1] = "[".charCodeAt(0);
  memory[out - 1] = "]".charCodeAt(0);
  return JSON.parse(fromBytes(memory.subarray(start - 1, out)));
}

/** Bytes to look for as they are, and the code units that might stand escaped in their place. */
interface Needle {
  bytes: Uint8Array;
  units: readonly number[];
  ignoreAsciiCase: boolean;
}

export function needleFor(text: string, ignoreAsciiCase = false): Needle {
  const letters = ignoreAsciiCase ? text.toLowerCase() + text.toUpperCase() : text;
  // The quotes around a JSON string are never escaped.
  const units = letters.replaceAll('"', "").split("").map((unit) => unit.charCodeAt(0));
  return { bytes: toBytes(text), units, ignoreAsciiCase };
}

/** Whether JSON may hold a needle. It can say yes too often, but never no. */
export function mayHold(json: Uint8Array, { bytes, units, ignoreAsciiCase }: Needle): boolean {
  const end = INPUT + json.length;
  const fold = ignoreAsciiCase ? 0x20 : 0;
  reserve(end);
  memory.set(json, INPUT);
  memory.fill(0, MARKS, NEEDLE);
  for (const unit of units) memory[MARKS + unit % 256] = 1;
  for (let at = 0; at < bytes.length; at++) memory[NEEDLE + at] = bytes[at] | fold;
  return kernel.holds(INPUT, end, NEEDLE, bytes.length, fold, MARKS) === 1;
}
