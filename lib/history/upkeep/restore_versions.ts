/** Chooses among the versions of a file, and joins them, to give back what was cut from it. */
import { gather } from "../../base/bytes.ts";
import { readDocument } from "../../base/disk/documents.ts";
import { blocksOf, linesIn } from "../../base/disk/lines.ts";
import { type Chunks, contentOf, modifiedAt, textOf } from "../../base/disk/read.ts";
import { salvage } from "../../base/disk/salvage.ts";
import { holdsAllOf, unionOfLines } from "../../base/disk/versions.ts";
import { hashText } from "../../base/hash.ts";
import { toJson } from "../../base/json.ts";
import { fromBytes, isBlank, toBytes } from "../../base/text.ts";
import { wasRewound } from "../../sources/rewinds.ts";
import type { Source } from "../../sources/source.ts";

/**
 * The versions that together hold all of a file, oldest first. Mostly that is `current` alone.
 * `name` is the file's own, and `others` are the store's other copies of it.
 */
export async function versionsNeeded(
  source: Source,
  name: string,
  current: string,
  others: readonly string[],
): Promise<string[]> {
  const byAge = (a: string, b: string): number => modifiedAt(a) - modifiedAt(b);
  if (others.length === 0) return [current];
  if (!name.endsWith(".jsonl")) {
    for (const version of [current, ...others.toSorted(byAge).reverse()]) {
      if (await isUsable(name, version)) return [version];
    }
    return [current];
  }
  const fuller: string[] = [];
  for (const other of others) {
    // What cannot be read of a copy adds nothing, and a check reports it.
    if (await wasCut(source, current, other).catch(() => false)) fuller.push(other);
  }
  return [...fuller, current].sort(byAge);
}

/** Whether a file that is written whole has anything in it that its tool could read. */
async function isUsable(name: string, path: string): Promise<boolean> {
  const reading = name.endsWith(".json")
    ? readDocument(path).then(() => true)
    : gather(contentOf(path), 0).then((bytes) => bytes === undefined); // Over 0 bytes.
  return await reading.catch(() => false);
}

/**
 * Whether `later` has lost a stretch of `earlier`. A rewind is no loss, and nor are a few lines
 * that were changed or taken out of the middle, as to be rid of a secret.
 */
async function wasCut(source: Source, later: string, earlier: string): Promise<boolean> {
  const [now, before] = [() => textOf(later), () => textOf(earlier)];
  if (await holdsAllOf(now, before) || await wasRewound(source, now, before)) return false;
  const present = new Set<number>();
  for await (const line of linesOf(now())) present.add(hashText(line));
  let lost = 0;
  let stayedAfter = 0;
  for await (const line of linesOf(before())) {
    if (!present.has(hashText(line))) lost++;
    else if (lost > 0) stayedAfter++;
  }
  return lost > stayedAfter;
}

/** The lines of all these versions, each once. A tool would stumble over the stub of a cut line. */
export function joinedLines(versions: readonly string[]): Chunks {
  const mended = versions.map((path) => () => wholeRecordsOf(path));
  return unionOfLines(mended, () => [], (error) => {
    throw error;
  });
}

async function* wholeRecordsOf(path: string): AsyncGenerator<Uint8Array> {
  for await (const line of linesOf(textOf(path))) {
    const { records, problem } = salvage(line);
    for (const text of problem ? records.map((record) => toJson(record)) : [line]) {
      yield toBytes(`${text}\n`);
    }
  }
}

async function* linesOf(content: Chunks): AsyncGenerator<string> {
  for await (const { kind, bytes } of blocksOf(content)) {
    if (kind === "overlong") throw new Error("a line is too long to compare");
    for (const line of linesIn(bytes)) {
      const text = fromBytes(line).trim();
      if (!isBlank(text)) yield text;
    }
  }
}
