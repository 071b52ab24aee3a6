/** The way into `kernel.wat`, the WebAssembly that scans raw JSON without building it. */
import { fromBase64 } from "../bytes.ts";
import { causeOf, LogbookError } from "../errors.ts";
import type { Fields } from "../json.ts";
import { fromBytes, toBytes } from "../text.ts";
import { KERNEL_BASE64 } from "./kernel_bytes.ts";
import { LF } from "./lines.ts";

/**
 * The keys of a record that are wanted. A shape applies to each item of a list. If some keys are
 * marked "filter", a record that has none of them is skipped. A shape is loaded into the kernel
 * for good, so make each one once.
 */
export interface Shape {
  readonly [key: string]: true | "filter" | Shape;
}

interface LoadedShape {
  address: number;
  hasFilterKey: boolean;
}

interface Exports {
  memory: WebAssembly.Memory;
  project(at: number, shape: number, out: number, worth: number): number;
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
// characters, the needle, the shapes, the input and the output.
const MARKS = 256;
const NEEDLE = 512;
export const MAX_NEEDLE_BYTES = 256;
const SHAPES = NEEDLE + MAX_NEEDLE_BYTES;
const INPUT = 32_768;
const SLACK = 512;
const ENTRY_BYTES = 48;
const PAGE_BYTES = 65_536;

let kernel: Exports;
let memory: Uint8Array = new Uint8Array();
let shapesEnd = SHAPES;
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

/** Starts the kernel if need be, and grows its memory to hold `size` bytes. */
function reserve(size: number): void {
  if (size + SLACK <= memory.length) return;
  kernel ??= start();
  const missing = size + SLACK - kernel.memory.buffer.byteLength;
  if (missing > 0) kernel.memory.grow(Math.ceil(missing / PAGE_BYTES));
  memory = new Uint8Array(kernel.memory.buffer);
}

/** Writes a shape into the kernel's memory, in the layout that `$lookup` describes. */
function load(shape: Shape): LoadedShape {
  const known = loadedShapes.get(shape);
  if (known) return known;
  const loaded = { address: shapesEnd, hasFilterKey: false };
  const entries = Object.entries(shape);
  shapesEnd += (entries.length + 1) * ENTRY_BYTES;
  for (const [index, [key, value]] of entries.entries()) {
    const at = loaded.address + index * ENTRY_BYTES;
    const inner = typeof value === "object" ? load(value) : undefined;
    const isFilter = value === "filter";
    new Int32Array(memory.buffer, at).set([key.length, inner?.address ?? 1, Number(isFilter)]);
    memory.set(toBytes(key), at + 16);
    if (isFilter || inner?.hasFilterKey) loaded.hasFilterKey = true;
  }
  loadedShapes.set(shape, loaded);
  return loaded;
}

/**
 * Parses whole lines of JSON, building only the keys of `shape`. Every byte is still checked.
 * A line that is anything but compact, valid JSON comes back as its `[start, end]` instead, and
 * one that is not wanted as 0.
 */
export function project(lines: Uint8Array, shape: Shape): (Fields | [number, number] | 0)[] {
  const end = INPUT + lines.length;
  const start = end + SLACK;
  reserve(start + lines.length);
  memory.set(lines, INPUT);
  const { address, hasFilterKey } = load(shape);
  let at = INPUT;
  let out = start;
  while (at < end) {
    const nextLine = kernel.project(at, address, out, Number(!hasFilterKey));
    if (nextLine) {
      at = nextLine;
      out = kernel.written();
      continue;
    }
    const lineEnd = memory.indexOf(LF, at);
    const range = toBytes(`[${at - INPUT},${lineEnd - INPUT}],`);
    reserve(out + range.length + end - lineEnd);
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
