import type { Fields } from "../base/json.ts";
import { fromBytes, toBytes } from "../base/text.ts";
import { KERNEL_BASE64 } from "./kernel_bytes.ts";
import { LF } from "./lines.ts";

/** The keys of a record that are wanted. A shape applies to each item of a list. */
export interface Shape {
  readonly [key: string]: true | Shape;
}

interface Exports {
  memory: WebAssembly.Memory;
  project(at: number, shape: number, out: number): number;
  written(): number;
  find(at: number, end: number, needle: number, length: number, fold: number): number;
}

// The kernel's memory: its own table, one needle, the shapes, the input and then the output.
const NEEDLE = 256;
export const MAX_NEEDLE_BYTES = 256;
const SHAPES = NEEDLE + MAX_NEEDLE_BYTES;
const INPUT = 32_768;
const SLACK = 512;
const ENTRY_BYTES = 48;
const PAGE_BYTES = 65_536;

let kernel: Exports;
let memory: Uint8Array = new Uint8Array();
let shapesEnd = SHAPES;
const shapeAddresses = new Map<Shape, number>();

/** Starts the kernel if need be, and grows its memory to hold `size` bytes. */
function reserve(size: number): void {
  if (size + SLACK <= memory.length) return;
  kernel ??= new WebAssembly.Instance(
    new WebAssembly.Module(Uint8Array.from(atob(KERNEL_BASE64), (char) => char.charCodeAt(0))),
  ).exports as unknown as Exports;
  const missing = size + SLACK - kernel.memory.buffer.byteLength;
  if (missing > 0) kernel.memory.grow(Math.ceil(missing / PAGE_BYTES));
  memory = new Uint8Array(kernel.memory.buffer);
}

function addressOf(shape: Shape): number {
  const known = shapeAddresses.get(shape);
  if (known) return known;
  const address = shapesEnd;
  const entries = Object.entries(shape);
  shapesEnd += (entries.length + 1) * ENTRY_BYTES;
  entries.forEach(([key, inner], index) => {
    const at = address + index * ENTRY_BYTES;
    new Int32Array(memory.buffer, at).set([key.length, inner === true ? 1 : addressOf(inner)]);
    memory.set(toBytes(key), at + 16);
  });
  shapeAddresses.set(shape, address);
  return address;
}

/**
 * Parses whole lines of JSON, building only the keys of `shape`. Every byte is still checked.
 * A line that is anything but compact, valid JSON comes back as its `[start, end]` instead.
 */
export function project(lines: Uint8Array, shape: Shape): (Fields | [number, number])[] {
  const end = INPUT + lines.length;
  const start = end + SLACK;
  reserve(start + lines.length);
  memory.set(lines, INPUT);
  const address = addressOf(shape);
  let out = start;
  for (let at = INPUT; at < end;) {
    const next = kernel.project(at, address, out);
    if (next) [at, out] = [next, kernel.written()];
    else {
      const lineEnd = memory.indexOf(LF, at);
      const range = toBytes(`[${at - INPUT},${lineEnd - INPUT}],`);
      reserve(out + range.length + end - lineEnd);
      memory.set(range, out);
      [at, out] = [lineEnd + 1, out + range.length];
    }
  }
  // One list for all the lines: each call into the decoder and the parser has its price.
  memory[start - 1] = "[".charCodeAt(0);
  memory[out - 1] = "]".charCodeAt(0);
  return JSON.parse(fromBytes(memory.subarray(start - 1, out)));
}

/** Finds a needle from an offset on, and gives its offset or -1. */
export type Finder = (needle: Uint8Array, from: number, ignoreAsciiCase: boolean) => number;

/** A finder for `bytes`, good until the kernel is next used. Ignoring case may find too much. */
export function finderIn(bytes: Uint8Array): Finder {
  const end = INPUT + bytes.length;
  reserve(end);
  memory.set(bytes, INPUT);
  return (needle, from, ignoreAsciiCase) => {
    const fold = ignoreAsciiCase ? 0x20 : 0;
    for (let index = 0; index < needle.length; index++) {
      memory[NEEDLE + index] = needle[index] | fold;
    }
    const found = kernel.find(INPUT + from, end, NEEDLE, needle.length, fold);
    return found ? found - INPUT : -1;
  };
}
