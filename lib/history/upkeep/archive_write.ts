/**
 * Writes one copy into the archive. An earlier copy that holds more is set aside, never lost.
 *
 * - `archive/<source>/` has gzipped copies, laid out as the originals were, and under
 *   `replaced/<stamp>/` the earlier copies, which are read with the session.
 * - `archive/@<hash>/<source>/` has the same for a `--from` folder or a `home` origin, which the
 *   file `origin` beside it names. A home's own store is in `logbook/` there, uncompressed.
 */
import { dirname, join } from "@std/path";
import { documentIn } from "../../base/disk/documents.ts";
import {
  type Chunks,
  contentOf,
  gzipTrailerOf,
  rawChunks,
  type Stamp,
  stampOf,
  through,
} from "../../base/disk/read.ts";
import { holdsAllOf, type Version } from "../../base/disk/versions.ts";
import { replaceFile } from "../../base/disk/write.ts";
import { fs } from "../../base/platform/mod.ts";
import { formatUtc } from "../../base/time.ts";
import { wasRewound } from "../../sources/rewinds.ts";
import type { Extract } from "../../sources/source.ts";
import { archivesOf, LOCAL, ORIGIN_FILE, type Place, REPLACED } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";
import type { Original } from "./originals.ts";

/** `kept` is where the earlier copy went, if it holds something that the file has lost. */
export type Copied = { path: string; copy: string; bytes: number; kept: string | null };

/** A copy carries its original's time of change, and gzip ends with the original's size. */
export function isCopied(
  store: Store,
  { place, name, unpack, plain }: Original,
  stamp: Stamp,
): boolean {
  return pathsOfCopy(store, place, name).some((path) => {
    if (stampOf(path)?.modified !== stamp.modified) return false;
    if (plain) return stampOf(path)?.size === stamp.size;
    return unpack || gzipTrailerOf(path)?.size === stamp.size % 2 ** 32;
  });
}

export async function writeCopy(store: Store, original: Original, stamp: Stamp): Promise<Copied> {
  const { item, place, name, unpack, plain } = original;
  await noteOrigin(store, place);
  const path = join(place.archive!, name);
  const old = stampOf(path);
  let kept: string | null = null;
  let rewound = false;
  // It compares the new copy and not the original, which may change again meanwhile.
  const keepIfNeeded = async (temporary: string): Promise<void> => {
    const fresh = (): Chunks =>
      plain ? rawChunks(temporary) : through(rawChunks(temporary), new DecompressionStream("gzip"));
    const earlier = (): Chunks => plain ? rawChunks(path) : contentOf(path);
    if (!old || await supersedes(original, fresh, earlier)) return;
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

export async function isExtracted(store: Store, place: Place, extract: Extract): Promise<boolean> {
  for (const path of pathsOfCopy(store, place, `${extract.name}.gz`)) {
    if (stampOf(path) && await extract.isIn(path)) return true;
  }
  return false;
}

/** The new copy includes all of the old one, which is set aside only if it is damaged. */
export async function writeExtract(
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

/**
 * The paths at which a copy may be. The local archive is tried too, since the environment decides
 * whether a root counts as local, and cron's differs from a shell's.
 */
function pathsOfCopy(store: Store, { archive, source }: Place, name: string): string[] {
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
  { item, place }: Original,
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
