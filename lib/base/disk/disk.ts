import type { Disk, WritableFile } from "../platform/types.ts";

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
