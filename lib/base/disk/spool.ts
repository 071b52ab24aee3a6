import { fs } from "../platform/mod.ts";
import type { Disk, ReadableFile, WritableFile } from "../platform/types.ts";
import { readAt } from "./read.ts";
import { ensureFolder, temporaryIn, writeAll } from "./write.ts";

const closeWhenCollected = new FinalizationRegistry<() => void>((close) => close());

/**
 * A file with no name, for what is too large to keep in memory. The system frees it when the
 * spool is collected or the process ends, however that happens.
 */
export class Spool {
  readonly #writer: WritableFile;
  readonly #reader: ReadableFile;
  #size = 0;

  constructor(disk: Disk, folder: string) {
    const path = temporaryIn(folder);
    ensureFolder(disk, folder);
    const writer = disk.create(path);
    const reader = fs.open(path);
    closeWhenCollected.register(this, closerOf(writer, reader));
    disk.remove(path);
    this.#writer = writer;
    this.#reader = reader;
  }

  /** Gives the offset to read the bytes back from. After a failure, add nothing more. */
  add(bytes: Uint8Array): number {
    const offset = this.#size;
    writeAll(this.#writer, bytes);
    this.#size += bytes.length;
    return offset;
  }

  read(offset: number, length: number): Uint8Array {
    return readAt(this.#reader, offset, length);
  }
}

/** A closure made in the constructor could hold the spool, which would then never be collected. */
function closerOf(...files: { close(): void }[]): () => void {
  return () => files.forEach((file) => file.close());
}
