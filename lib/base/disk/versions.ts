/** Compares and joins versions of one file of lines. */
import { concat } from "@std/bytes";
import { hashBytes } from "../hash.ts";
import { fromBytes, toBytes } from "../text.ts";
import { blocksOf, LF, linesIn } from "./lines.ts";
import type { Chunks } from "./read.ts";
import { salvage } from "./salvage.ts";

/** Opens a version's content. Each may have to be read more than once. */
export type Version = () => Chunks;

/** How often each line has occurred, by its hash. */
type LineCounts = Map<number, number>;

const CR = 0x0d;
const LINE_FEED = Uint8Array.of(LF);

/** Whether `later` has every line of `earlier`. It throws if a read fails before it knows. */
export async function holdsAllOf(later: Version, earlier: Version): Promise<boolean> {
  if (await beginsWith(later(), earlier())) return true;
  for await (const _ of addedLines(earlier, later)) return false;
  return true;
}

/** Runs of the lines that `version` has and `other` lacks. */
export async function* addedLines(version: Version, other: Version): AsyncGenerator<Uint8Array> {
  const counts: LineCounts = new Map();
  for await (const _ of newLines(other(), counts)) {
    // Going through them fills in `counts`.
  }
  yield* newLines(version(), counts);
}

/** The lines of the earlier versions, oldest first, and then those that `latest` adds to them. */
export async function* unionOfLines(
  earlier: readonly Version[],
  latest: Version,
  onFailure: (error: unknown, index: number) => void,
): AsyncGenerator<Uint8Array> {
  const counts: LineCounts = new Map();
  for (const [index, version] of earlier.entries()) {
    try {
      for await (const lines of newLines(version(), counts)) {
        if (lines.at(-1) === LF) yield lines;
        // A copy may have been made in the middle of a write.
        else if (!salvage(fromBytes(lines)).problem) yield concat([lines, LINE_FEED]);
      }
    } catch (error) {
      onFailure(error, index);
    }
  }
  yield* newLines(latest(), counts);
}

/** Every version whole, oldest first, each after the record `{"$version":true}`. */
export async function* eachVersion(
  earlier: readonly Version[],
  latest: Version,
  onFailure: (error: unknown, index: number) => void,
): AsyncGenerator<Uint8Array> {
  const mark = toBytes('{"$version":true}\n');
  for (const [index, version] of earlier.entries()) {
    yield mark;
    yield* unionOfLines([version], async function* () {}, (error) => onFailure(error, index));
  }
  yield mark;
  yield* latest();
}

/** Runs of the lines that occur more often here than `counts` says. It raises `counts` to match. */
async function* newLines(content: Chunks, counts: LineCounts): AsyncGenerator<Uint8Array> {
  const own: LineCounts = new Map();
  const isNew = (line: Uint8Array): boolean => {
    let end = line.length;
    while (line[end - 1] === LF || line[end - 1] === CR) end--;
    const hash = hashBytes(line.subarray(0, end));
    const count = (own.get(hash) ?? 0) + 1;
    own.set(hash, count);
    if (count <= (counts.get(hash) ?? 0)) return false;
    counts.set(hash, count);
    return true;
  };
  for await (const { kind, bytes } of blocksOf(content)) {
    if (kind === "overlong") throw new Error("a line is too long to compare");
    const lines = [...linesIn(bytes)].filter(isNew);
    if (lines.length > 0) yield concat(lines);
  }
}

async function beginsWith(content: Chunks, start: Chunks): Promise<boolean> {
  // `content` may be synchronous or not, and this gives one way to step through either.
  const chunks = (async function* () {
    yield* content;
  })();
  let rest: Uint8Array = new Uint8Array();
  try {
    for await (let wanted of start) {
      while (wanted.length > 0) {
        if (rest.length === 0) {
          const { done, value } = await chunks.next();
          if (done) return false;
          rest = value;
        }
        const length = Math.min(rest.length, wanted.length);
        for (let at = 0; at < length; at++) if (rest[at] !== wanted[at]) return false;
        rest = rest.subarray(length);
        wanted = wanted.subarray(length);
      }
    }
    return true;
  } finally {
    await chunks.return();
  }
}
