import { join, resolve, SEPARATOR } from "@std/path";
import { copyOfDatabase } from "../base/disk/database_copy.ts";
import { storableName } from "../base/disk/file_names.ts";
import { onceEach, subfoldersOf, type Warn, type Warning } from "../base/disk/folders.ts";
import { withoutSync } from "../base/disk/write.ts";
import { causeOf, InputError, NotFoundError } from "../base/errors.ts";
import { defaultStoreDir, type Env, type Host } from "../base/host.ts";
import { memoized } from "../base/memoized.ts";
import { checkOptions } from "../base/options.ts";
import { fs, os } from "../base/platform/mod.ts";
import type { Disk } from "../base/platform/types.ts";
import { quote } from "../base/text.ts";
import { formatUtc } from "../base/time.ts";
import { logbook, OWN } from "../sources/logbook.ts";
import { SOURCES } from "../sources/mod.ts";
import type { Source } from "../sources/source.ts";
import { Cache } from "./cache/cache.ts";
import { type HomeOrigin, type Origin, readOrigins, type SshOrigin } from "./config.ts";
import { placesInHome } from "./homes.ts";
import { inScope, type LogbookOptions, OPTIONS } from "./options.ts";
import { type Choice, isOtherMachine, LOCAL, parseChoice, type Place, placesOf } from "./places.ts";
import {
  folderOfScope,
  isScope,
  originMeant,
  originOfScope,
  scopeInFolder,
  SCOPES,
} from "./scopes.ts";

/** Which part of a store is open, where the options do not say. */
interface Part {
  /** The origin of a scope. */
  scope?: string;
  hidesScopes?: boolean;
}

/** The store's layout, and everything else that operations share. */
export class Store implements Host {
  readonly env: Env;
  readonly cwd: string;
  /** In a scope, the scope's own folder. */
  readonly dir: string;
  /** The folder of the whole store, whose settings hold in its scopes too. */
  readonly outerDir: string;
  /** The origin of the scope that is open, if one is. */
  readonly scope: string | undefined;
  readonly disk: Disk;
  readonly cache: Cache;
  /** The ids that the latest scan of all sources found. */
  seenIds: string[] | undefined;
  /** Ids on `ssh` origins that begin alike, and so must not be shortened to the same. */
  readonly remoteIds: Set<string> = new Set();
  /** The roots in `from` that `skipMissing` has let pass. */
  readonly missingRoots: Warning[] = [];
  readonly #options: LogbookOptions;
  readonly #chosen: Choice[];
  readonly #part: Part;
  readonly #scopes = new Map<string, Store>();
  #origins: Origin[] | undefined;

  constructor(options: LogbookOptions, disk: Disk = fs.disk, part: Part = {}) {
    checkOptions("openLogbook", options, OPTIONS);
    if (options.dir === "") throw new InputError("Cannot open the store: its folder has no name");
    this.scope = part.scope ?? ("scope" in options ? originOfScope(options.scope) : undefined);
    this.#part = { ...part, scope: this.scope };
    this.#options = this.scope
      ? inScope(this.scope, options)
      : { ...options, origins: options.origins?.map(originMeant) };
    options = this.#options;
    this.env = options.env ?? os.env();
    this.cwd = resolve(options.cwd ?? os.cwd());
    this.#chosen = options.from?.length
      ? options.from.map((choice) => this.#checked(parseChoice(this, choice)))
      : SOURCES.map((source) => ({ source }));
    this.outerDir = options.dir ? resolve(this.cwd, options.dir) : defaultStoreDir(this);
    this.dir = this.scope ? join(this.outerDir, SCOPES, folderOfScope(this.scope)) : this.outerDir;
    this.disk = options.sync === false ? withoutSync(disk) : disk;
    this.cache = new Cache(
      withoutSync(disk),
      options.cache === false ? undefined : this.path("cache"),
      this.scope ? { sessions: this.path("sessions") } : { cacheFor: this.#scopeCacheFinder() },
    );
  }

  /** The origin of this store's own sessions. */
  get origin(): string {
    return this.scope ?? LOCAL;
  }

  /** The store of a scope, or with none this one. A scope leads to no other. */
  within(scope: string | undefined): Store {
    if (!scope || this.scope) return this;
    let store = this.#scopes.get(scope);
    if (!store) {
      const { env, cwd, dir, warn: onWarning } = this;
      const options = { ...this.#options, env, cwd, dir, onWarning, from: [], origins: [] };
      store = new Store(options, this.disk, { scope });
      this.#scopes.set(scope, store);
    }
    return store;
  }

  /** The stores of the scopes that are read together with this one. */
  scopes(warn: Warn = this.warn): Store[] {
    if (!this.readsScopes) return [];
    const origins = this.picksOrigins
      ? [...new Set(this.#options.origins)].filter((origin) => this.readsScope(origin))
      : subfoldersOf(this.path(SCOPES), warn)
        .flatMap(({ name }) => scopeInFolder(name) ?? []);
    return origins.map((origin) => this.within(origin));
  }

  /** Whether an origin is among {@linkcode scopes}. It lists no folder. */
  readsScope(origin: string | undefined): boolean {
    if (!isScope(origin) || !this.readsScopes) return false;
    return (!this.picksOrigins || this.#options.origins!.includes(origin)) &&
      this.#hasScope(origin);
  }

  /** Whether the sessions of any scope are among those to read. */
  get readsScopes(): boolean {
    if (this.picksOrigins && !this.#options.origins!.some(isScope)) return false;
    return !this.scope && !this.#part.hidesScopes &&
      this.#chosen.some(({ source, root = this.dir }) => source.kind === OWN && root === this.dir);
  }

  #hasScope(origin: string): boolean {
    return isScope(origin) && fs.exists(this.path(SCOPES, folderOfScope(origin)));
  }

  /** The same store, as if it had no scopes in it. */
  withoutScopes(): Store {
    return new Store(this.#options, this.disk, { ...this.#part, hidesScopes: true });
  }

  /** Throws in a scope, for work that concerns this machine's tools. */
  refuseInScope(call: string): void {
    if (!this.scope) return;
    const cause = "it works on this machine's tools, so open the store without one";
    throw new InputError(`Cannot call ${call} in a scope: ${cause}`);
  }

  /** Whoever reads a scope's log, what is cached of it stays in the scope's folder. */
  #scopeCacheFinder(): (path: string) => Cache | undefined {
    const start = this.path(SCOPES) + SEPARATOR;
    const cacheIn = memoized((folder: string) => this.within(scopeInFolder(folder)).cache);
    return (path) =>
      path.startsWith(start)
        ? cacheIn(path.slice(start.length, path.indexOf(SEPARATOR, start.length)))
        : undefined;
  }

  /** The same store, with some options changed. */
  with(options: LogbookOptions): Store {
    return new Store({ ...this.#options, ...options }, this.disk, this.#part);
  }

  /** Refuses a root that does not exist, or with `skipMissing` warns of it. */
  #checked(choice: Choice): Choice {
    const { source: { kind }, root } = choice;
    if (root === undefined || (root && fs.exists(root, { isDirectory: true }))) return choice;
    const cause = "that folder does not exist, so check the path";
    if (!root || !this.#options.skipMissing) {
      throw new NotFoundError(`Cannot read ${kind} from ${quote(root)}: ${cause}`);
    }
    const warning = { path: root, message: `${kind} is skipped: ${cause}` };
    this.missingRoots.push(warning);
    this.warn(warning);
    return choice;
  }

  /** Whether this machine's own sessions are among those to read. */
  get readsLocal(): boolean {
    return !this.#options.origins?.length || this.#options.origins.includes(LOCAL);
  }

  /** The other origins to read. A call that needs none is not held up by a bad `config.json`. */
  origins(): Origin[] {
    if (this.#origins) return this.#origins;
    const { origins: picked = [], from = [] } = this.#options;
    // `from` reads only the sources that it names, unless origins are asked for too.
    const all = from.length > 0 && picked.length === 0 ? [] : readOrigins(this);
    const names = [LOCAL, ...all.map(({ name }) => name)];
    const unknown = picked.find((name) => !names.includes(name) && !this.#hasScope(name));
    if (isScope(unknown)) {
      throw new InputError(
        `Cannot read the origin ${quote(unknown)}: no scope has that name, so check it`,
      );
    }
    if (unknown !== undefined) {
      const advice = `choose one of ${names.join(", ")}, or add it to ${this.path("config.json")}`;
      throw new InputError(`Cannot read the origin ${quote(unknown)}: ${advice}`);
    }
    const { fault } =
      all.filter(isHome).find(({ name, fault }) => fault && picked.includes(name)) ?? {};
    if (fault) throw new InputError(`Cannot read ${fault.path}: ${fault.message}`);
    this.#origins = all.filter(({ name }) => picked.length === 0 || picked.includes(name));
    return this.#origins;
  }

  /** Whether only some origins were asked for. */
  get picksOrigins(): boolean {
    return !!this.#options.origins?.length;
  }

  /** The kinds that `from` names, if it names any. */
  get pickedSources(): string[] | undefined {
    return this.#options.from?.length ? this.#chosen.map(({ source }) => source.kind) : undefined;
  }

  /** The folders among {@linkcode origins}. */
  homes(): HomeOrigin[] {
    return this.origins().filter(isHome);
  }

  /** The machines among {@linkcode origins}. */
  sshOrigins(): SshOrigin[] {
    return this.origins().filter((origin): origin is SshOrigin => "ssh" in origin);
  }

  /** The folders to archive. `from` leaves none out, and a bad `config.json` stops no other work. */
  homesToKeep(warn: Warn = this.warn): HomeOrigin[] {
    if (this.picksOrigins || this.scope) return this.homes();
    return this.#unlessBadConfig(() => readOrigins(this).filter(isHome), warn);
  }

  #unlessBadConfig(homes: () => HomeOrigin[], warn: Warn): HomeOrigin[] {
    try {
      return homes();
    } catch (error) {
      warn({ path: this.dir, message: `other origins are skipped: ${causeOf(error)}` });
      return [];
    }
  }

  /** Whether `from` names a logbook store other than this one. */
  get readsOtherStore(): boolean {
    return this.#chosen.some(({ source, root = this.dir }) =>
      source.kind === OWN && root !== this.dir
    );
  }

  path(...names: string[]): string {
    return join(this.dir, ...names);
  }

  /** Ids that differ only in case or in source share a lock, as they might share a file. */
  lockOf(id: string, kind: "lock" | "turn" = "lock"): string {
    return this.path("locks", storableName(`${encodeURIComponent(id).toLowerCase()}.${kind}`));
  }

  /** Where to read. An agent's write comes through here, so a bad `config.json` is only a warning. */
  places(): Place[] {
    if (this.scope) {
      return [{ source: logbook, root: this.dir, origin: this.scope, archived: false }];
    }
    const homes = this.#unlessBadConfig(() => this.homes(), this.warn);
    const { origins = [], from = [] } = this.#options;
    const isRead = ({ origin }: Place): boolean => {
      if (!isOtherMachine(origin)) return this.readsLocal;
      // The archive outlasts an origin's entry in `config.json`.
      return this.picksOrigins ? origins.includes(origin) : from.length === 0;
    };
    return this.#placesOf(this.#chosen, homes).filter(isRead);
  }

  /** The places that are this store's to copy from or to sweep. */
  placesToKeep(homes: readonly HomeOrigin[] = this.homesToKeep()): Place[] {
    if (this.scope) return this.places();
    return this.#placesOf(this.#chosen, homes).filter((place) =>
      !isTheirArchive(place) && (this.readsLocal || isOtherMachine(place.origin))
    );
  }

  /** Every place that could depend on the archive: the chosen, usual and once archived roots. */
  allPlacesOf(source: Source): Place[] {
    if (this.scope) return this.places();
    const chosen = [{ source }, ...this.#chosen.filter((choice) => choice.source === source)];
    const archived = placesOf(this, chosen)
      .filter(({ origin, root }) => origin !== LOCAL && !isOtherMachine(origin) && fs.exists(root))
      .map(({ origin }) => ({ source, root: origin }));
    return this.#placesOf([...chosen, ...archived], readOrigins(this).filter(isHome))
      .filter((place) => !isTheirArchive(place));
  }

  #placesOf(choices: readonly Choice[], homes: readonly HomeOrigin[]): Place[] {
    const places = placesOf(this, choices);
    const sources = [...new Set(choices.map(({ source }) => source))];
    // One `config.json` may serve several machines, and so name this one's own home.
    const isNew = ({ source, root }: Place): boolean =>
      !places.some((known) => known.source === source && known.root === root);
    for (const home of homes) places.push(...placesInHome(this.dir, home, sources).filter(isNew));
    return places;
  }

  /** For a place in which nothing may change, gives the copy to open instead of a database. */
  databaseCopier({ theirStore }: Place): ((path: string) => string) | undefined {
    if (!theirStore) return undefined;
    return (path) => copyOfDatabase(this.disk, this.path("cache", "databases"), path);
  }

  now(): number {
    return this.#options.now?.().getTime() ?? Date.now();
  }

  time(): string {
    return formatUtc(this.now());
  }

  readonly warn: Warn = onceEach((warning) => this.#options.onWarning?.(warning));

  progress(done: number, total: number): void {
    this.#options.onProgress?.(Math.min(done, total), total);
  }
}

function isHome(origin: Origin): origin is HomeOrigin {
  return "home" in origin;
}

function isTheirArchive({ theirStore, archived }: Place): boolean {
  return !!theirStore && archived;
}
