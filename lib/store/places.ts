/** Where sessions are looked for: the roots of sources, and the archive's copies of each. */
import { basename, join, resolve } from "@std/path";
import { hashText } from "../base/hash.ts";
import { expandTilde, type Host } from "../base/host.ts";
import { smallText } from "../disk/documents.ts";
import { listFolder } from "../disk/folders.ts";
import { fs } from "../platform/mod.ts";
import { OWN, type OwnLog } from "../sources/logbook.ts";
import { mirrorBeside } from "../sources/mirror.ts";
import { sourceNamed, SOURCES } from "../sources/mod.ts";
import type { Source } from "../sources/source.ts";

/** The origin of the store's own sessions, and of those in each tool's usual place. */
export const LOCAL = "local";

/** Under an archive, the folder of the copies that their originals have parted from. */
export const REPLACED = "replaced";

/** A source to read, in its usual places unless it has a root. */
export interface Choice {
  source: Source;
  root?: string;
}

export interface Place {
  source: Source;
  root: string;
  origin: string;
  /** The folder for copies of this origin's files. A store has none. */
  archive?: string;
  /** The root is that archive, or a folder of replaced copies in it. */
  archived: boolean;
  /** The root is one session's mirror, in the folder of its companion. */
  mirror?: boolean;
}

/** Reads `KIND` or `KIND=ROOT`. */
export function parseChoice(host: Host, choice: string): Choice {
  const [, kind, root] = /^([^=]*)(?:=(.*))?$/s.exec(choice)!;
  const source = sourceNamed(kind);
  return root === undefined ? { source } : { source, root: root && folderNamed(host, root) };
}

/** A shell does not expand the tilde in `KIND=~/path`. */
export function folderNamed({ cwd, env }: Host, path: string): string {
  return resolve(cwd, expandTilde(env, path));
}

/** The places of these choices, with each source's archives after its originals. */
export function placesOf(store: Host & { dir: string }, choices: readonly Choice[]): Place[] {
  const archives = archivesIn(store.dir);
  return [...Map.groupBy(choices, ({ source }) => source)].flatMap(([source, own]) => {
    const isStore = source.kind === OWN;
    const usual = isStore ? [store.dir] : source.roots(store);
    const roots = new Set(own.flatMap(({ root }) => root ?? usual));
    const originals = [...roots].map((root): Place => {
      const origin = usual.includes(root) ? LOCAL : root;
      const archive = isStore ? undefined : join(archivesOf(store.dir, origin), source.kind);
      return { source, root, origin, archive, archived: false };
    });
    if (isStore) return originals;
    const copies = archives.flatMap(({ origin, folder }) => {
      const archive = join(folder, source.kind);
      const replaced = foldersIn(join(archive, REPLACED)).sort().reverse();
      return [archive, ...replaced].map((root) => ({
        source,
        root,
        // cron lacks the variables that make a root the usual one, and so files it by its path.
        origin: usual.includes(origin) ? LOCAL : origin,
        archive,
        archived: true,
      }));
    });
    return originals.concat(copies);
  });
}

/** Each origin has archives of its own, since two may have a file of the same name. */
export function archivesOf(dir: string, origin: string): string {
  const name = origin === LOCAL ? "" : `@${hashText(origin).toString(16)}`;
  return join(dir, "archive", name);
}

/** Beside an origin's archives, the file that names it. A path is too long for a folder's name. */
export const ORIGIN_FILE = "origin";

function archivesIn(dir: string): { origin: string; folder: string }[] {
  const local = archivesOf(dir, LOCAL);
  const others = foldersIn(local).filter((folder) => basename(folder).startsWith("@")).sort();
  return [{ origin: LOCAL, folder: local }].concat(
    others.map((folder) => ({ origin: smallText(join(folder, ORIGIN_FILE)) || folder, folder })),
  );
}

/** A folder that cannot be listed is reported when its source looks into it. */
function foldersIn(folder: string): string[] {
  return listFolder(folder, () => {}).filter(({ isFolder }) => isFolder).map(({ path }) => path);
}

/** The mirror that an SDK's adapter keeps beside a companion, if there is one. */
export function mirrorOf({ about, path }: OwnLog, origin: string): Place | undefined {
  const source = about === OWN ? undefined : SOURCES.find(({ kind }) => kind === about);
  if (!source) return undefined;
  const root = mirrorBeside(path);
  return fs.exists(root) ? { source, root, origin, archived: false, mirror: true } : undefined;
}

export function isReplaced({ archived, root, archive }: Place): boolean {
  return archived && root !== archive;
}

/** The other archived roots of a place's source, the likeliest to have one of its files first. */
export function archivesBeside({ source, root, archive }: Place, all: readonly Place[]): string[] {
  const rank = (place: Place): number =>
    2 * Number(isReplaced(place)) + Number(place.archive !== archive);
  return all.filter((place) => place.source === source && place.archived && place.root !== root)
    .sort((a, b) => rank(a) - rank(b))
    .map((place) => place.root);
}
