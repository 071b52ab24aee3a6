/** Picks sessions by name or by directory. */
import { isAbsolute, resolve } from "@std/path";
import { NotFoundError } from "../base/errors.ts";
import { sameFolderAs } from "../base/host.ts";
import { fs } from "../base/platform/mod.ts";
import { repoPathFinder, sameRepoAs } from "../base/repo.ts";
import { quote } from "../base/text.ts";
import { OWN } from "../sources/logbook.ts";
import { SOURCES } from "../sources/mod.ts";
import { matching, type Name, parseName, splitName } from "../store/names.ts";
import { isScope } from "../store/scopes.ts";
import type { Store } from "../store/store.ts";
import { type Logged, newestFirst } from "./overview.ts";

export function agentOf({ details, entry }: Logged): string {
  return details.agent || entry.source;
}

/** Which directories' sessions to take. With neither key, all. */
export type Where = {
  /** Only sessions in exactly this directory. */
  cwd?: string;
  /** Only sessions that have worked in this directory's repository: any subfolder, any worktree. */
  repo?: string;
};

/** Goes by folders alone, which is enough for sessions that are at work. */
export function inFolder<T extends Logged>(store: Store, all: T[], { cwd, repo }: Where): T[] {
  if (cwd === undefined && repo === undefined) return all;
  if (cwd?.trim() === "" || repo?.trim() === "") return [];
  const isCwd = cwd ? sameFolderAs(resolve(store.cwd, cwd)) : () => true;
  const isInRepo = repo ? sameRepoAs(store, resolve(store.cwd, repo)) : () => true;
  // The same path on another machine may hold any other project.
  return all.filter(({ entry, details, summary }) =>
    !entry.machine && isCwd(details.cwd) &&
    (isInRepo(details.cwd) || summary.folders?.some(isInRepo))
  );
}

/** The sessions of {@linkcode inFolder}, and those of the repository's removed worktrees. */
export async function workedIn<T extends Logged>(
  store: Store,
  all: T[],
  where: Where,
): Promise<T[]> {
  const plain = inFolder(store, all, where);
  if (!where.repo?.trim()) return plain;
  const removed = await removedWorktreesOf(
    store,
    inFolder(store, all, { cwd: where.cwd }),
    where.repo,
  );
  const chosen = new Set<Logged>([...plain, ...removed.keys()]);
  return all.filter((session) => chosen.has(session));
}

/** For each session in a forgotten worktree of the repository that holds `path`, that tree's top. */
export async function removedWorktreesOf(
  store: Store,
  all: readonly Logged[],
  path: string,
): Promise<Map<Logged, string>> {
  const inRepo = repoPathFinder(store);
  const root = inRepo(resolve(store.cwd, path))?.root;
  const strays = all.filter(({ entry, details: { cwd = "" } }) =>
    root && !entry.machine && isAbsolute(cwd) && !inRepo(cwd) && !fs.exists(cwd)
  );
  if (!root || strays.length === 0) return new Map();
  return (await import("./removed_worktrees.ts")).provenWorktrees(store, strays, root);
}

/** The session that the environment names as the caller's: that of the innermost agent. */
export function callerOf(store: Store): Name | undefined {
  // The environment is that of the server, and says nothing of one of its users.
  if (store.scope) return undefined;
  // `logbook run` clears the other tools' variables, so one that is set was set further in.
  for (const { kind, sessionVariable } of SOURCES.toReversed()) {
    const id = sessionVariable && store.env[sessionVariable];
    if (id) return parseName(store, kind === OWN ? id : `${kind}:${id}`);
  }
}

/** The sessions that any of `names` means: an agent, an id, the start of one, or `.`. */
export function named<T extends Logged>(
  store: Store,
  all: T[],
  names: readonly string[] = [],
): T[] {
  if (names.length === 0 || names.includes("all")) return all;
  const chosen = new Set(names.flatMap((name) => meantBy(store, all, name)));
  return all.filter((overview) => chosen.has(overview));
}

export function meantBy<T extends Logged>(store: Store, all: T[], name: string): T[] {
  if (name === ".") {
    const caller = callerOf(store);
    if (caller) {
      return all.filter(({ entry }) =>
        entry.id === caller.id && !entry.machine &&
        entry.scope === (isScope(caller.origin) ? caller.origin : undefined)
      );
    }
    const here = inFolder(store, all, { cwd: store.cwd }).filter(({ entry, details }) =>
      !details.parent && entry.scope === store.scope
    );
    return here.sort(newestFirst).slice(0, 1);
  }
  const parts = splitName(store, name);
  const { id } = parts;
  const agents = all.filter((overview) => agentOf(overview) === name);
  const entries = new Set(id ? matching(all.map(({ entry }) => entry), parts) : []);
  const byId = all.filter(({ entry }) =>
    entries.has(entry) && (agents.length === 0 || entry.id === id)
  );
  return [...agents, ...byId];
}

/** Puts an id in place of `.`, which would otherwise move on to whichever session is newest. */
export function withDotFixed(store: Store, all: Logged[], names: readonly string[]): string[] {
  return names.map((name) => name === "." ? meantBy(store, all, name)[0]?.entry.id ?? name : name);
}

/** A name that means nothing is more likely a slip than a wish to see nothing. */
export function requireNames(store: Store, all: Logged[], names: readonly string[] = []): void {
  const unknown = names.find((name) => name !== "all" && meantBy(store, all, name).length === 0);
  if (unknown !== undefined) throw unknownName(unknown);
}

export function unknownName(name: string): NotFoundError {
  const message = `Cannot find an agent or session ${quote(name)}: check the name`;
  return new NotFoundError(message, { code: "session_not_found" });
}
