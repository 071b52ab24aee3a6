/** The files of other tools that the archive keeps, and the names of their copies. */
import { join, relative } from "@std/path";
import { isReachable, type Item, type Warn } from "../../base/disk/folders.ts";
import { isCompressed, unpackedName } from "../../base/disk/read.ts";
import { homeOf, isWithin, realPath } from "../../base/host.ts";
import { compare } from "../../base/text.ts";
import { OWN } from "../../sources/logbook.ts";
import { isInTransit } from "../../store/homes.ts";
import { LOCAL, type Place } from "../../store/places.ts";
import type { Store } from "../../store/store.ts";

/** A file to archive, and where its copy goes. */
export interface Original {
  item: Item;
  place: Place;
  /** The copy's path under its archive. */
  name: string;
  /** A compressed log is stored by its content, so that it is one file with its plain form. */
  unpack: boolean;
  /** Another machine's store is kept uncompressed, so that its copy opens as a store. */
  plain: boolean;
}

/** The places that are archived, without the archives themselves. */
export function placesToArchive(store: Store, places: readonly Place[]): Place[] {
  return places.filter(({ root, archive }) => archive && !isWithin(store.path("archive"), root));
}

/** The missing roots to which a variable has moved a tool that was archived, as on a lost disk. */
export function missingMovedRoots(store: Store, places: readonly Place[]): Place[] {
  const unmoved = { env: { HOME: homeOf(store.env) }, cwd: store.cwd };
  const local = places.filter(({ origin, archived, archive }) =>
    origin === LOCAL && !archived && archive
  );
  return [...Map.groupBy(local, ({ source }) => source)].flatMap(([source, own]) => {
    if (own.some(({ root }) => isReachable(root)) || !isReachable(own[0].archive!)) return [];
    return own.filter(({ root }) => !source.roots(unmoved).includes(root));
  });
}

export function originalsIn(store: Store, places: readonly Place[], warn: Warn): Original[] {
  return placesToArchive(store, places).flatMap((place) =>
    eachFileOnce(place.source.belongings(place.root, warn))
      .filter((item) => !(place.theirStore && isInTransit(item.path)))
      .map((item) => originalOf(item, place))
  );
}

/** The copies that `archive` would make again if they were gone. */
export function copiesWithOriginals(store: Store, places: readonly Place[]): Set<string> {
  const originals = originalsIn(store, places, () => {});
  return new Set(originals.map(({ place, name }) => join(place.archive!, name)));
}

function originalOf(item: Item, place: Place): Original {
  const name = relative(place.root, item.path);
  if (place.source.kind === OWN) return { item, place, name, unpack: false, plain: true };
  const unpack = item.name.endsWith(".jsonl") && isCompressed(item.path);
  const stem = unpack ? unpackedName(name) : name;
  return { item, place, name: `${stem}.gz`, unpack, plain: false };
}

/** Where symlinks give one file several paths, only the shortest is kept. */
function eachFileOnce(items: Item[]): Item[] {
  items.sort((a, b) => b.path.length - a.path.length || compare(a.path, b.path));
  const shortest = new Map<string, Item>();
  for (const item of items) shortest.set(`${realPath(item.path)} ${item.name}`, item);
  return [...shortest.values()];
}
