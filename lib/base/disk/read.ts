/** Reads files: whether they have changed, and their bytes, unpacked and as UTF-8. */
import { concat } from "@std/bytes";
import { gather } from "../bytes.ts";
import { attempt, unlessMissing } from "../errors.ts";
import { hashBytes, hashMore } from "../hash.ts";
import { MIB } from "../limits.ts";
import { fs } from "../platform/mod.ts";
import type { FileInfo, ReadableFile } from "../platform/types.ts";
import { encodingOf, toBytes } from "../text.ts";

/** Bytes that arrive in pieces. A piece may be overwritten once the next is asked for. */
export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

// Small enough to stay in the processor's cache from the read to the scan.
const CHUNK_BYTES = MIB / 4;
const MARK_BYTES = 512;
const QUIET_MS = 2000;

/** What `stat` can say about whether a file has changed. */
export type Stamp = Pick<FileInfo, "size" | "modified" | "changed" | "inode">;

export function stampOf(path: string): Stamp | undefined {
  const info = unlessMissing(() => fs.stat(path));
  if (!info) return undefined;
  // Opening a pipe or a device could block for ever.
  if (!info.isFile) throw new Error("it is not a regular file");
  return { size: info.size, modified: info.modified, changed: info.changed, inode: info.inode };
}

/** Goes on from `hash` with a file's stamp. A missing file has one of its own. */
export function hashStamp(hash: number, stamp: Stamp | undefined): number {
  if (!stamp) return hashMore(hash, -1);
  const { size, modified, changed, inode } = stamp;
  return hashMore(hashMore(hashMore(hashMore(hash, size), modified), changed), inode);
}

export function sameStamp(a: Stamp | undefined, b: Stamp | undefined): boolean {
  if (!a || !b) return a === b;
  // The offline binary's runtime gives no time of change, and may share its cache with one that does.
  const isChanged = a.changed !== b.changed && a.changed !== 0 && b.changed !== 0;
  return a.size === b.size && a.modified === b.modified && a.inode === b.inode && !isChanged;
}

/** Whether a file was changed so lately that its writer may be in the middle of something. */
export function isBeingWritten(stamp: Pick<Stamp, "modified"> | undefined): boolean {
  return !!stamp && Math.abs(Date.now() - stamp.modified) <= QUIET_MS;
}

/** When a file was last written, or -1 if that cannot be told. */
export function modifiedAt(path: string): number {
  return stampIfReadable(path)?.modified ?? -1;
}

export function stampIfReadable(path: string): Stamp | undefined {
  return attempt(() => stampOf(path));
}

/** Of two copies of a file, the one that was written last. */
export function lastChanged(a: string, b: string): string {
  return modifiedAt(b) > modifiedAt(a) ? b : a;
}

export function withFile<T>(path: string, use: (file: ReadableFile) => T): T {
  const file = fs.open(path);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

/** Up to `length` bytes from `offset` on. */
export function readAt(file: ReadableFile, offset: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  let filled = 0;
  while (filled < bytes.length) {
    const count = file.read(bytes.subarray(filled), offset + filled);
    if (count === 0) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

export function isCompressed(path: string): boolean {
  return path.endsWith(".gz") || path.endsWith(".zst");
}

/** A name or a path without the ending that says that its file is compressed. */
export function unpackedName(path: string): string {
  return isCompressed(path) ? path.slice(0, path.lastIndexOf(".")) : path;
}

/** What a gzip file's last bytes say of its content, whose size they give modulo 2^32. */
export function gzipTrailerOf(path: string): { checksum: number; size: number } | undefined {
  const end = attempt(() =>
    withFile(path, (file) => readAt(file, Math.max(0, file.size() - 8), 8))
  );
  if (!end) return undefined;
  const bytes = new Uint8Array(8);
  bytes.set(end);
  const view = new DataView(bytes.buffer);
  return { checksum: view.getUint32(0, true), size: view.getUint32(4, true) };
}

/**
 * A fingerprint of both ends of the first `offset` bytes, to tell a file that grew from one that
 * was rewritten. There is none if offsets into the text are not offsets into the file.
 */
export function markAt(path: string, offset: number): number | undefined {
  if (isCompressed(path)) return undefined;
  const length = Math.min(offset, MARK_BYTES);
  const ends = withFile(path, (file) => [0, offset - length].map((at) => readAt(file, at, length)));
  return encodingOf(ends[0]) === "utf-8" ? hashBytes(concat(ends)) : undefined;
}

let spareBuffer: Uint8Array | undefined;

/** The bytes of a file as they are on disk. Synchronous on purpose: it costs far less CPU. */
export function* rawChunks(path: string, offset = 0): Generator<Uint8Array> {
  const file = fs.open(path);
  const buffer = spareBuffer ?? new Uint8Array(CHUNK_BYTES);
  spareBuffer = undefined;
  try {
    // Only a file that is read from its start may be a pipe, which has no offsets.
    for (let count = file.read(buffer, offset || undefined); count > 0; count = file.read(buffer)) {
      yield buffer.subarray(0, count);
    }
  } finally {
    file.close();
    spareBuffer = buffer;
  }
}

/** The content of a file, unpacked if its name says that it is compressed. */
export function contentOf(path: string): Chunks {
  stampOf(path); // It refuses a pipe, which would never end.
  if (path.endsWith(".gz")) return through(rawChunks(path), new DecompressionStream("gzip"));
  return path.endsWith(".zst") ? unzstd(rawChunks(path)) : rawChunks(path);
}

/** The content of a file as UTF-8. An `offset` needs a file that has a {@linkcode markAt}. */
export function textOf(path: string, offset = 0): Chunks {
  return offset > 0 ? rawChunks(path, offset) : asUtf8(contentOf(path));
}

/** Passes UTF-8 through, and converts UTF-16 that begins with a byte order mark. */
export async function* asUtf8(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let decoder: TextDecoder | null | undefined;
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    if (decoder === undefined) {
      const encoding = encodingOf(chunk);
      decoder = encoding === "utf-8" ? null : new TextDecoder(encoding);
    }
    yield decoder ? toBytes(decoder.decode(chunk, { stream: true })) : chunk;
  }
}

/** Runs bytes through a compression or decompression stream. */
export async function* through(
  chunks: Chunks,
  stream: CompressionStream | DecompressionStream,
): AsyncGenerator<Uint8Array> {
  const writer = stream.writable.getWriter();
  const feeding = (async () => {
    for await (const chunk of chunks) await writer.write(chunk.slice());
    await writer.close();
  })().catch((error) => writer.abort(error).catch(() => {}));
  try {
    yield* stream.readable;
  } finally {
    await feeding;
  }
}

async function* unzstd(chunks: Iterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { Decompress } = await import("fzstd");
  const unpacked: Uint8Array[] = [];
  const stream = new Decompress((bytes) => unpacked.push(bytes));
  for (const chunk of chunks) {
    // Logs shrink a hundredfold, so small pieces keep the output small too.
    for (let at = 0; at < chunk.length; at += 16_384) {
      stream.push(chunk.slice(at, at + 16_384));
      yield* unpacked.splice(0);
    }
  }
  stream.push(new Uint8Array(), true);
  yield* unpacked;
}

/** A file that people edit by hand, as text. No byte is lost, whatever its encoding. */
export async function readEdited(path: string, limit: number): Promise<string | undefined> {
  const bytes = await gather(rawChunks(path), limit);
  if (!bytes) return undefined;
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: encoding === "utf-8" }).decode(
      bytes,
    );
  } catch {
    // Without `stream`, some runtimes take a short cut that reads it as Latin-1.
    return new TextDecoder("windows-1252").decode(bytes, { stream: true });
  }
}
