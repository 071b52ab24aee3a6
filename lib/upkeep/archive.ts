/** Copies other tools' files into the store, compressed and laid out as they were. */
import { dirname, join, relative } from "@std/path";
import { causeOf } from "../base/errors.ts";
import { isWithin, realPath } from "../base/host.ts";
import { compare } from "../base/text.ts";
import { formatUtc } from "../base/time.ts";
import { documentIn } from "../disk/documents.ts";
import { type Item, onceEach, type Warn } from "../disk/folders.ts";
import { withLock } from "../disk/lock.ts";
import {
  type Chunks,
  contentOf,
  gzipTrailerOf,
  isCompressed,
  rawChunks,
  type Stamp,
  stampOf,
  through,
} from "../disk/read.ts";
import { holdsAllOf, type Version } from "../disk/versions.ts";
import { replaceFile } from "../disk/write.ts";
import { fs } from "../platform/mod.ts";
import { OWN } from "../sources/logbook.ts";
import { wasRewound } from "../sources/rewinds.ts";
import type { Extract } from "../sources/source.ts";
import { missingHomes } from "../store/catalog.ts";
import { isInTransit } from "../store/homes.ts";
import { archivesOf, LOCAL, ORIGIN_FILE, type Place, REPLACED } from "../store/places.ts";
import type { Store } from "../store/store.ts";

/** What one run of `archive` did. */
export type ArchiveReport = {
  /** `kept` is where the earlier copy went, if it holds something that the file has lost. */
  copied: { path: string; copy: string; bytes: number; kept: string | null }[];
  unchanged: number;
  errors: { path: string; message: string }[];
};

type Copied = ArchiveReport["copied"][number];

/** One copy to keep up to date. */
interface Task {
  path: string;
  size: number;
  isDone(): boolean | Promise<boolean>;
  /** Needs the archive's lock. Gives nothing if the original is gone. */
  run(): Promise<Copied | undefined>;
}

/** An original, and where its copy goes. */
interface Job {
  item: Item;
  place: Place;
  /** The copy's path under its archive. */
  name: string;
  /** A compressed log is stored by its content, so that it is one file with its plain form. */
  unpack: boolean;
  /** Another machine's store is kept uncompressed, so that its copy opens as a store. */
  plain: boolean;
}

export function withArchiveLock<T>(store: Store, work: () => T | Promise<T>): Promise<T> {
  return withLock(store.disk, store.path("locks", "@archive.lock"), work);
}

export async function archive(store: Store): Promise<ArchiveReport> {
  const report: ArchiveReport = { copied: [], unchanged: 0, errors: [] };
  const fail = onceEach(({ path, message }) => report.errors.push({ path, message }));
  const due: Task[] = [];
  for (const task of tasksIn(store, fail)) {
    try {
      if (await task.isDone()) report.unchanged++;
      else due.push(task);
    } catch (error) {
      fail({ path: task.path, message: causeOf(error) });
    }
  }

  const total = due.reduce((sum, { size }) => sum + size, 0);
  let done = 0;
  for (const { path, size, run } of due) {
    try {
      const copied = await withArchiveLock(store, run);
      if (copied) report.copied.push(copied);
    } catch (error) {
      fail({ path, message: causeOf(error) });
    }
    done += size;
    store.progress(done, total);
  }
  return report;
}

function tasksIn(store: Store, fail: Warn): Task[] {
  missingHomes(store, store.warn, store.homesToKeep());
  const places = store.placesToKeep();
  const files = jobsIn(store, places, fail).flatMap((job): Task | [] => {
    const { path } = job.item;
    try {
      const stamp = stampOf(path);
      if (!stamp) return [];
      const isDone = (): boolean => isCopied(store, job, stamp);
      return { path, size: stamp.size, isDone, run: () => copy(store, job, stamp) };
    } catch (error) {
      fail({ path, message: causeOf(error) });
      return [];
    }
  });
  const extracts = originalsAmong(store, places).flatMap((place) => {
    // A database that is half copied today will be whole tomorrow.
    const warn = place.theirStore ? store.warn : fail;
    const context = { warn, copyOfDatabase: store.databaseCopier(place) };
    return (place.source.extracts?.(place.root, context) ?? []).map((extract): Task => ({
      path: extract.path,
      size: extract.size,
      isDone: () => isExtracted(store, place, extract),
      run: () => writeExtract(store, place, extract),
    }));
  });
  return files.concat(extracts);
}

/** The copies that `archive` would make again if they were gone. */
export function copiesWithOriginals(store: Store, places: readonly Place[]): Set<string> {
  return new Set(
    jobsIn(store, places, () => {}).map(({ place, name }) => join(place.archive!, name)),
  );
}

function originalsAmong(store: Store, places: readonly Place[]): Place[] {
  return places.filter(({ root, archive }) => archive && !isWithin(store.path("archive"), root));
}

function jobsIn(store: Store, places: readonly Place[], warn: Warn): Job[] {
  return originalsAmong(store, places).flatMap((place) =>
    eachOnce(place.source.belongings(place.root, warn)).flatMap((item): Job | [] => {
      if (place.theirStore && isInTransit(item.path)) return [];
      if (place.source.kind === OWN) {
        return { item, place, name: relative(place.root, item.path), unpack: false, plain: true };
      }
      const unpack = item.name.endsWith(".jsonl") && isCompressed(item.path);
      const name = `${
        relative(place.root, item.path).replace(/\.(gz|zst)$/, unpack ? "" : "$&")
      }.gz`;
      return { item, place, name, unpack, plain: false };
    })
  );
}

/** Of the ways that symlinks give to one file, the shortest. */
function eachOnce(items: Item[]): Item[] {
  const longestFirst = items.sort((a, b) =>
    b.path.length - a.path.length || compare(a.path, b.path)
  );
  return [
    ...new Map(longestFirst.map((item) => [`${realPath(item.path)} ${item.name}`, item])).values(),
  ];
}

/** A copy carries its original's time of change, and gzip ends with the original's size. */
function isCopied(store: Store, { place, name, unpack, plain }: Job, stamp: Stamp): boolean {
  return placesForCopy(store, place, name).some((path) => {
    if (stampOf(path)?.modified !== stamp.modified) return false;
    if (plain) return stampOf(path)?.size === stamp.size;
    return unpack || gzipTrailerOf(path)?.size === stamp.size % 2 ** 32;
  });
}

async function copy(
  store: Store,
  job: Job,
  stamp: Stamp,
): Promise<Copied> {
  const { item, place, name, unpack, plain } = job;
  await noteOrigin(store, place);
  const path = join(place.archive!, name);
  const old = stampOf(path);
  let kept: string | null = null;
  let rewound = false;
  // What is compared is what was written, so a file that changes meanwhile cannot slip through.
  const keepIfNeeded = async (temporary: string): Promise<void> => {
    const fresh = (): Chunks =>
      plain ? rawChunks(temporary) : through(rawChunks(temporary), new DecompressionStream("gzip"));
    const earlier = (): Chunks => plain ? rawChunks(path) : contentOf(path);
    if (!old || await supersedes(job, fresh, earlier)) return;
    rewound = await wasRewound(place.source, fresh, earlier);
    kept = await setAside(store, place, name, old);
  };
  const content = unpack ? contentOf(item.path) : rawChunks(item.path);
  const stored = plain ? content : through(content, new CompressionStream("gzip"));
  await replaceFile(store.disk, path, stored, {
    modified: new Date(stamp.modified),
    beforeRename: keepIfNeeded,
  });
  if (kept && !rewound && (item.name.endsWith(".jsonl") || place.source.supersedes)) {
    const message = `it has lost history since it was archived, which stays readable in ${kept}`;
    store.warn({ path: item.path, message });
  }
  return { path: item.path, copy: path, bytes: stamp.size, kept };
}

async function isExtracted(store: Store, place: Place, extract: Extract): Promise<boolean> {
  for (const path of placesForCopy(store, place, `${extract.name}.gz`)) {
    if (stampOf(path) && await extract.isIn(path)) return true;
  }
  return false;
}

/** The new copy takes in the old one, so that is kept only if it is damaged. */
async function writeExtract(
  store: Store,
  place: Place,
  extract: Extract,
): Promise<Copied | undefined> {
  const name = `${extract.name}.gz`;
  const path = join(place.archive!, name);
  const old = stampOf(path);
  const content = await extract.content(old && path, store.warn);
  if (!content) return undefined;
  await noteOrigin(store, place);
  const kept = old && !content.holdsCopy ? await setAside(store, place, name, old) : null;
  await replaceFile(store.disk, path, through(content.lines, new CompressionStream("gzip")));
  return { path: extract.path, copy: path, bytes: gzipTrailerOf(path)?.size ?? 0, kept };
}

/** A root counts as local or not by the environment, which cron does not share with a shell. */
function placesForCopy(store: Store, { archive, source }: Place, name: string): string[] {
  const local = join(archivesOf(store.dir, LOCAL), source.kind);
  return [...new Set([archive!, local])].map((folder) => join(folder, name));
}

async function noteOrigin(store: Store, { archive, origin }: Place): Promise<void> {
  const path = join(dirname(archive!), ORIGIN_FILE);
  if (origin !== LOCAL && !fs.exists(path)) await replaceFile(store.disk, path, origin);
}

/** Keeps a copy that is about to be replaced, and says where. */
async function setAside(store: Store, place: Place, name: string, old: Stamp): Promise<string> {
  const path = join(place.archive!, name);
  const checksum = (gzipTrailerOf(path)?.checksum ?? old.size).toString(16);
  const version = `${formatUtc(old.modified).replace(/\W/g, "")}-${checksum}`;
  const kept = join(place.archive!, REPLACED, version, name);
  await replaceFile(store.disk, kept, rawChunks(path), { modified: new Date(old.modified) });
  return kept;
}

/** Whether nothing is lost if `later` takes the place of `earlier`. */
async function supersedes(
  { item, place }: Job,
  later: Version,
  earlier: Version,
): Promise<boolean> {
  // These hold a title and a time, and are rewritten at each turn.
  if (item.name.endsWith(".yaml") && stampOf(item.path)?.size) return true;
  if (item.name.endsWith(".json")) {
    const parse = (version: Version) => documentIn(version()).catch(() => undefined);
    const [fresh, old] = [await parse(later), await parse(earlier)];
    // A document is rewritten at each save. Unless it is a session, only its latest state counts.
    if (fresh && old) return place.source.supersedes?.(fresh, old) ?? true;
  }
  // A copy that cannot be read to its end may have had more.
  return await holdsAllOf(later, earlier).catch(() => false);
}
