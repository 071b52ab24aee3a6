/** Where sessions are looked for: the roots of sources, and the archive's copies of each. */
import { basename, isAbsolute, join, resolve } from "@std/path";
import { smallText } from "../base/disk/documents.ts";
import { isReachable, subfoldersOf } from "../base/disk/folders.ts";
import { hashText } from "../base/hash.ts";
import { expandTilde, type Host } from "../base/host.ts";
import { OWN, type OwnLog } from "../sources/logbook.ts";
import { mirrorBeside } from "../sources/mirror.ts";
import { sourceNamed, SOURCES } from "../sources/mod.ts";
import type { Source } from "../sources/source.ts";
import { isScope } from "./scopes.ts";

/** The origin of the store's own sessions, and of those in each tool's usual place. */
export const LOCAL = "local";

/** Whether an origin is a name from `config.json`, and not `local`, a scope or a root's path. */
export function isOtherMachine(origin: string): boolean {
  return origin !== LOCAL && !isScope(origin) && !isAbsolute(origin);
}

/** Under an archive, the folder for older copies that hold something their originals have lost. */
export const REPLACED = "replaced";

/** A source to read, in its usual places unless it has a root. */
export interface Choice {
  source: Source;
  root?: string;
}

/** A folder in which one source looks for sessions. */
export interface Place {
  source: Source;
  root: string;
  origin: string;
  /** The folder for copies of this origin's files. A store on this machine has none. */
  archive?: string;
  /** The root is that archive, or a folder of replaced copies in it. */
  archived: boolean;
  /** The root is one session's mirror, in the folder of its companion. */
  mirror?: boolean;
  /** Set if the root is in another machine's home, where nothing may change: that home's store. */
  theirStore?: string;
}

/** Reads `KIND` or `KIND=ROOT`. */
export function parseChoice(host: Host, choice: string): Choice {
  const [, kind, root] = /^([^=]*)(?:=(.*))?$/s.exec(choice)!;
  const source = sourceNamed(kind);
  // An empty root stays empty, to be refused, and does not become the working directory.
  return { source, root: root && folderNamed(host, root) };
}

/** A shell does not expand the tilde in `KIND=~/path`. */
export function folderNamed({ cwd, env }: Host, path: string): string {
  return resolve(cwd, expandTilde(env, path));
}

/** The places of these choices, with each source's archives after its originals. */
export function placesOf(store: Host & { dir: string }, choices: readonly Choice[]): Place[] {
  const archives = archivesIn(store.dir);
  return [...Map.groupBy(choices, ({ source }) => source)].flatMap(([source, chosen]) => {
    const isStore = source.kind === OWN;
    const usual = isStore ? [store.dir] : source.roots(store);
    const roots = new Set(chosen.flatMap(({ root }) => root ?? usual));
    const originals = [...roots].map((root): Place => {
      const origin = usual.includes(root) ? LOCAL : root;
      const archive = isStore ? undefined : join(archivesOf(store.dir, origin), source.kind);
      return { source, root, origin, archive, archived: false };
    });
    const copies = archives.flatMap(({ origin, folder }) =>
      // Under cron, no variable marks a root as the usual one, so it is archived under its path.
      archivedPlacesIn(folder, source, usual.includes(origin) ? LOCAL : origin)
    );
    return originals.concat(copies);
  });
}

/** The places of one source among an origin's archives: the latest copies, then the replaced. */
export function archivedPlacesIn(folder: string, source: Source, origin: string): Place[] {
  const archive = join(folder, source.kind);
  // A store is archived only if it is another machine's, so this folder seldom exists.
  if (source.kind === OWN && !isReachable(archive)) return [];
  const replaced = foldersIn(join(archive, REPLACED)).sort().reverse();
  return [archive, ...replaced].map((root) => ({ source, root, origin, archive, archived: true }));
}

/** Each origin has archives of its own, since two may have a file of the same name. */
export function archivesOf(dir: string, origin: string): string {
  const name = origin === LOCAL ? "" : `@${hashText(origin).toString(16)}`;
  return join(dir, "archive", name);
}

/** Beside an origin's archives, the file that names it. A path is too long for a folder's name. */
export const ORIGIN_FILE = "origin";

export function archivesIn(dir: string): { origin: string; folder: string }[] {
  const local = archivesOf(dir, LOCAL);
  const others = foldersIn(local).filter((folder) => basename(folder).startsWith("@")).sort();
  return [{ origin: LOCAL, folder: local }].concat(
    others.map((folder) => ({ origin: smallText(join(folder, ORIGIN_FILE)) || folder, folder })),
  );
}

/** A folder that cannot be listed is reported when its source looks into it. */
function foldersIn(folder: string): string[] {
  return subfoldersOf(folder, () => {}).map(({ path }) => path);
}

/** The mirror that an SDK's adapter keeps beside a companion, if there is one. */
export function mirrorOf(
  { about, path }: OwnLog,
  { origin, theirStore }: Place,
): Place | undefined {
  if (about === OWN) return undefined;
  const source = SOURCES.find(({ kind }) => kind === about);
  if (!source) return undefined;
  const root = mirrorBeside(path);
  if (!isReachable(root)) return undefined;
  return { source, root, origin, archived: false, mirror: true, theirStore };
}

/** Whether a place is a folder of {@linkcode REPLACED} copies. */
export function isReplaced({ archived, root, archive }: Place): boolean {
  return archived && root !== archive;
}

/** The other archived roots of a place's source, the likeliest to have one of its files first. */
export function archivesBeside({ source, root, archive }: Place, all: readonly Place[]): string[] {
  const others = all.filter((place) =>
    place.source === source && place.archived && place.root !== root
  );
  const ownFirst = [
    ...others.filter((place) => place.archive === archive),
    ...others.filter((place) => place.archive !== archive),
  ];
  return [...ownFirst.filter((place) => !isReplaced(place)), ...ownFirst.filter(isReplaced)]
    .map((place) => place.root);
}
