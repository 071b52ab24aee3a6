/** Folders that hold a copy of another machine's home directory. Nothing in them is ever changed. */
import { join } from "@std/path";
import { filesUnder, listFolder } from "../base/disk/folders.ts";
import { defaultStoreDir, isWithin } from "../base/host.ts";
import { OWN } from "../sources/logbook.ts";
import type { Source } from "../sources/source.ts";
import type { HomeOrigin } from "./config.ts";
import { archivedPlacesIn, archivesIn, archivesOf, type Place } from "./places.ts";

/** What rsync and rclone call a file, or its folder, until all of it has arrived. */
const IN_TRANSIT =
  /[\\/](\.[^\\/]+\.(jsonl?|db|db-wal|gz|zst|md|yaml)\.\w{6}|[^\\/]+\.partial|(\.~tmp~|\.rsync-partial)[\\/][^\\/]+)$/;
const MAX_DEPTH = 6;

/** Each source's usual places in a home, and then the archives of the store there. */
export function placesInHome(
  storeDir: string,
  { name: origin, home }: HomeOrigin,
  sources: readonly Source[],
): Place[] {
  const theirStore = storeIn(home);
  const archives = archivesIn(theirStore);
  return sources.flatMap((source) => {
    // A source may follow a setting or search parent folders, and so leave this home for our own.
    const roots = source.kind === OWN
      ? [theirStore]
      : source.roots({ env: { HOME: home }, cwd: home }).filter((root) => isWithin(home, root));
    const archive = join(archivesOf(storeDir, origin), source.kind);
    return [
      ...roots.map((root) => ({ source, root, origin, archive, archived: false })),
      ...archives.flatMap(({ folder }) => archivedPlacesIn(folder, source, origin)),
    ].map((place) => ({ ...place, theirStore }));
  });
}

/** The store in a home. That machine may run Windows though this one does not. */
function storeIn(home: string): string {
  const onWindows = join(home, "AppData", "Local", "logbook");
  if (!isEmptyFolder(onWindows)) return onWindows;
  return defaultStoreDir({ env: { HOME: home }, cwd: home });
}

/** A missing or unreadable folder counts too. A disk that is not mounted leaves an empty one. */
export function isEmptyFolder(folder: string): boolean {
  return listFolder(folder, () => {}).length === 0;
}

export function isInTransit(path: string): boolean {
  return IN_TRANSIT.test(path);
}

/** For each place in another machine's home, a file that has not arrived whole, if there is one. */
export function filesInTransit(places: readonly Place[]): { origin: string; path: string }[] {
  const quiet = (): void => {};
  return places.filter(({ theirStore, archived }) => theirStore && !archived)
    .flatMap(({ source, root, origin }) => {
      const files = [
        ...filesUnder(root, 0, quiet),
        ...source.folders(root).flatMap((folder) => filesUnder(folder, MAX_DEPTH, quiet)),
      ];
      const file = files.find(({ path }) => isInTransit(path));
      return file ? { origin, path: file.path } : [];
    });
}
