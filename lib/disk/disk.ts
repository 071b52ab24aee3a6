/** A file that is open for writing. */
export interface WritableFile {
  /** May take fewer bytes than it is given. */
  writeSync(bytes: Uint8Array): number;
  syncDataSync(): void;
  close(): void;
}

/** Every step by which logbook changes a disk. Tests pass one that fails or loses power. */
export interface Disk {
  /** Opens a file that must not exist yet. */
  create(path: string): WritableFile;
  /** Opens a file that must exist, to write at its end. */
  append(path: string): WritableFile;
  makeFolder(path: string): void;
  syncFolder(path: string): void;
  rename(from: string, to: string): void;
  /** Gives a file a second name, and fails if that name is taken. */
  link(from: string, to: string): void;
  /** Removes a file, a symlink or a folder with all in it. Follows no symlink. */
  remove(path: string): void;
  setModified(path: string, time: Date): void;
}

export const realDisk: Disk = {
  create: (path) => Deno.openSync(path, { write: true, createNew: true, mode: 0o600 }),
  append: (path) => Deno.openSync(path, { append: true }),
  makeFolder: (path) => Deno.mkdirSync(path, { mode: 0o700 }),
  syncFolder(path) {
    if (Deno.build.os === "windows") return; // It cannot open a folder.
    const folder = Deno.openSync(path);
    try {
      folder.syncSync();
    } finally {
      folder.close();
    }
  },
  rename: (from, to) => Deno.renameSync(from, to),
  link: (from, to) => Deno.linkSync(from, to),
  remove: (path) => Deno.removeSync(path, { recursive: true }),
  setModified: (path, time) => Deno.utimeSync(path, time, time),
};

/** The same disk without syncing: safe against a killed process, not against lost power. */
export function withoutSync(disk: Disk): Disk {
  const unsynced = (file: WritableFile): WritableFile => ({
    writeSync: (bytes) => file.writeSync(bytes),
    syncDataSync() {},
    close: () => file.close(),
  });
  return {
    ...disk,
    create: (path) => unsynced(disk.create(path)),
    append: (path) => unsynced(disk.append(path)),
    syncFolder() {},
  };
}
