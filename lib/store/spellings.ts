/**
 * Finds the logs whose ids differ from a new one only in case or in source, without listing a large
 * store. An own session whose id has no capital is found by its path, and an index has the hashes
 * of all other ids. The index counts only while `sessions` is as its last writer left it, so an
 * earlier release, a copy or a crash costs one listing.
 */
import { dirname } from "@std/path";
import { smallText } from "../base/disk/documents.ts";
import { isReachable, type Warn } from "../base/disk/folders.ts";
import { withLock } from "../base/disk/lock.ts";
import { ensureFolder, writeInPlace } from "../base/disk/write.ts";
import { attempt } from "../base/errors.ts";
import { hashText } from "../base/hash.ts";
import { asEmbeddedJson, asFields, asList } from "../base/json.ts";
import { fs } from "../base/platform/mod.ts";
import { OWN, type OwnLog, ownLogs } from "../sources/logbook.ts";
import { journalIn } from "./entry.ts";
import type { Store } from "./store.ts";

/** Up to here a listing costs little, and an index would take more room than the sessions. */
const MAX_LISTED = 200;
const BUCKETS = 64;
const FOLDER = "@spellings";
const HEAD = "head";

/** The hash of each bucket's text. Nothing is synced, so that is what shows a bucket to be whole. */
type Sums = unknown[];

/** Makes the folder for a new log, unless `check` throws at its namesakes. Gives those. */
export async function makeRoomFor(
  store: Store,
  log: OwnLog,
  check: (namesakes: OwnLog[]) => void,
): Promise<OwnLog[]> {
  const id = log.id.toLowerCase();
  const claim = (candidates: readonly OwnLog[]): OwnLog[] => {
    const namesakes = candidates
      .filter((other) => other.id.toLowerCase() === id && fs.exists(other.path));
    check(namesakes);
    ensureFolder(store.disk, dirname(log.path));
    return namesakes;
  };
  const few = hasIndex(store) ? undefined : ownLogs(store.dir, store);
  if (few && few.length <= MAX_LISTED) return claim(few);

  return await withIndexLock(store, () => {
    const stamp = stampOf(store);
    let isSound = true;
    let listed: OwnLog[] | undefined;
    const warn: Warn = (warning) => {
      isSound = false;
      store.warn(warning);
    };
    const list = (): OwnLog[] => listed ??= ownLogs(store.dir, { warn });
    const bucket = bucketOf(id);
    let sums = currentSums(store);
    let text = smallText(pathOf(store, bucket));
    if (sums?.[bucket] !== hashText(text)) {
      sums = rebuild(store, list());
      text = smallText(pathOf(store, bucket));
    }
    const isKnown = text.includes(lineOf(id));
    const mayHaveNamesake = isKnown || isReachable(journalIn(store.dir, OWN, id).path);
    const candidates = mayHaveNamesake ? list() : [];
    // A listing that failed in part, or that another writer overtook, must not be vouched for.
    isSound &&= stamp === stampOf(store);
    const namesakes = claim(candidates);
    if (!isKnown && needsEntry(log)) sums[bucket] = writeBucket(store, bucket, text + lineOf(id));
    if (isSound) writeHead(store, sums);
    return namesakes;
  });
}

/** Runs a removal from `sessions`, and keeps the index in force. An entry too many does no harm. */
export async function keepingIndex(store: Store, remove: () => Promise<void>): Promise<void> {
  if (!hasIndex(store)) return await remove();
  await withIndexLock(store, async () => {
    const sums = currentSums(store);
    await remove();
    if (sums) writeHead(store, sums);
  });
}

function needsEntry({ about, id }: OwnLog): boolean {
  return about !== OWN || id !== id.toLowerCase();
}

function rebuild(store: Store, logs: readonly OwnLog[]): Sums {
  ensureFolder(store.disk, store.path("locks", FOLDER));
  const texts = new Array<string>(BUCKETS).fill("");
  for (const id of logs.filter(needsEntry).map(({ id }) => id.toLowerCase())) {
    texts[bucketOf(id)] += lineOf(id);
  }
  return texts.map((text, bucket) => writeBucket(store, bucket, text));
}

function currentSums(store: Store): Sums | undefined {
  const { stamp, sums } = asFields(asEmbeddedJson(smallText(pathOf(store, HEAD))));
  return stamp === stampOf(store) ? asList(sums).slice() : undefined;
}

function writeHead(store: Store, sums: Sums): void {
  write(store, HEAD, JSON.stringify({ stamp: stampOf(store), sums }));
}

function writeBucket(store: Store, bucket: number, text: string): number {
  write(store, bucket, text);
  return hashText(text);
}

/** A file that could not be written fails its check, and so only costs time. */
function write(store: Store, name: number | string, text: string): void {
  attempt(() => writeInPlace(store.disk, pathOf(store, name), text));
}

function stampOf(store: Store): string {
  return JSON.stringify(attempt(() => fs.stat(store.path("sessions"))) ?? null);
}

function hasIndex(store: Store): boolean {
  return isReachable(store.path("locks", FOLDER));
}

function withIndexLock<T>(store: Store, work: () => T | Promise<T>): Promise<T> {
  return withLock(store.disk, store.path("locks", `${FOLDER}.lock`), work);
}

function pathOf(store: Store, name: number | string): string {
  return store.path("locks", FOLDER, `${name}`);
}

function bucketOf(id: string): number {
  return hashText(id) % BUCKETS;
}

/** A false hit only costs a listing, so a part of the hash is enough. */
function lineOf(id: string): string {
  return `${Math.floor(hashText(id) / 2 ** 17).toString(36).padStart(7, "0")}\n`;
}
