/** The file system on Node. */
import * as system from "node:fs";
import { promisify } from "node:util";
import type { Disk, FileInfo, FileKind, FileSystem, WritableFile } from "../types.ts";
import { lock } from "./lock.ts";
import { watch } from "./watch.ts";

const { O_APPEND, O_CREAT, O_RDWR, O_WRONLY } = system.constants;
// Without `bigint`, a time just short of a whole millisecond is rounded up, unlike on Deno.
const EXACT = { bigint: true } as const;

const disk: Disk = {
  create: (path) => writable(system.openSync(path, "wx", 0o600)),
  append: (path) => writable(system.openSync(path, O_WRONLY | O_APPEND)),
  makeFolder: (path) => system.mkdirSync(path, { mode: 0o700 }),
  syncFolder(path) {
    if (globalThis.process.platform === "win32") return; // It cannot sync a folder.
    const folder = system.openSync(path, "r");
    try {
      system.fsyncSync(folder);
    } finally {
      system.closeSync(folder);
    }
  },
  rename: (from, to) => system.renameSync(from, to),
  link: (from, to) => system.linkSync(from, to),
  remove(path) {
    if (system.lstatSync(path).isDirectory()) system.rmSync(path, { recursive: true });
    else system.unlinkSync(path);
  },
  setMode: (path, mode) => system.chmodSync(path, mode),
  setModified(path, time) {
    // Node takes seconds as a float and rounds down, so half a microsecond is added to keep the
    // millisecond. They go as text, because a negative number would mean "now".
    const seconds = `${time.getTime() / 1000 + 5e-7}`;
    system.utimesSync(path, seconds, seconds);
  },
};

export const fs: FileSystem = {
  disk,
  exists(path, { isDirectory = false } = {}) {
    try {
      const info = system.statSync(path, { throwIfNoEntry: false });
      return info !== undefined && (!isDirectory || info.isDirectory());
    } catch (error) {
      // As on Deno: whatever opens the path next then reports the real cause.
      if ((error as { code?: string }).code === "EACCES") return true;
      throw error;
    }
  },
  stat: (path) => infoOf(system.statSync(path, EXACT)),
  lstat: (path) => infoOf(system.lstatSync(path, EXACT)),
  list: (folder) =>
    system.readdirSync(folder, { withFileTypes: true }).map((entry) => ({
      name: entry.name,
      ...kindOf(entry),
    })),
  realPath: (path) => system.realpathSync.native(path),
  open(path) {
    const file = system.openSync(path, "r");
    // It is null until an offset is given, because a pipe cannot be read by position.
    let position: number | null = null;
    return {
      read(buffer, offset) {
        position = offset ?? position;
        const count = system.readSync(file, buffer, 0, buffer.length, position);
        if (position !== null) position += count;
        return count;
      },
      size: () => system.fstatSync(file).size,
      close: () => system.closeSync(file),
    };
  },
  openLock(path) {
    // Files are opened close-on-exec, so no child keeps the lock.
    const file = system.openSync(path, O_RDWR | O_CREAT, 0o600);
    return {
      lock: () => lock(file),
      inode: () => Number(system.fstatSync(file, EXACT).ino),
      close: () => system.closeSync(file),
    };
  },
  watch,
};

function writable(file: number): WritableFile {
  return {
    writeSync: (bytes) => system.writeSync(file, bytes),
    syncDataSync: () => system.fdatasyncSync(file),
    syncData: () => promisify(system.fdatasync)(file),
    close: () => system.closeSync(file),
  };
}

function kindOf(entry: system.Dirent | system.BigIntStats): FileKind {
  return {
    isFile: entry.isFile(),
    isDirectory: entry.isDirectory(),
    isSymlink: entry.isSymbolicLink(),
  };
}

function infoOf(info: system.BigIntStats): FileInfo {
  const { isFile, isDirectory, isSymlink } = kindOf(info);
  return {
    isFile,
    isDirectory,
    isSymlink,
    size: Number(info.size),
    modified: Number(info.mtimeMs),
    changed: Number(info.ctimeMs),
    inode: Number(info.ino),
    mode: Number(info.mode) & 0o777,
  };
}
