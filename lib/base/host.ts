/** The home directory, the default store, and paths on this machine. */
import { dirname, resolve, SEPARATOR } from "@std/path";
import { attempt, InputError } from "./errors.ts";
import { memoized } from "./memoized.ts";
import { fs, os } from "./platform/mod.ts";

/** Environment variables. */
export type Env = Readonly<Record<string, string | undefined>>;

/** What logbook knows of the place where it runs. */
export interface Host {
  readonly env: Env;
  readonly cwd: string;
}

/** On Windows the agents go by `USERPROFILE`, even where a shell has set `HOME` to another place. */
export function homeOf(env: Env): string | undefined {
  if (os.name === "windows" && env.USERPROFILE) return env.USERPROFILE;
  return env.HOME || env.USERPROFILE || undefined;
}

/** Puts the home directory in the place of a leading `~`. */
export function expandTilde(env: Env, path: string): string {
  const hasTilde = path === "~" || path.startsWith("~/") || path.startsWith(`~${SEPARATOR}`);
  return hasTilde ? (homeOf(env) ?? "~") + path.slice(1) : path;
}

/** The folder that `variable` names, else `path` under the home directory, else none. */
export function homeFolder(host: Host, variable: string, ...path: string[]): string[] {
  const chosen = host.env[variable];
  if (chosen) return [resolve(host.cwd, chosen)];
  const home = homeOf(host.env);
  return home ? [resolve(host.cwd, home, ...path)] : [];
}

export function defaultStoreDir({ env, cwd }: Host): string {
  if (env.LOGBOOK_DIR) return resolve(cwd, env.LOGBOOK_DIR);
  if (env.XDG_DATA_HOME) return resolve(cwd, env.XDG_DATA_HOME, "logbook");
  if (os.name === "windows" && env.LOCALAPPDATA) return resolve(cwd, env.LOCALAPPDATA, "logbook");
  const home = homeOf(env);
  if (home) return resolve(cwd, home, ".local", "share", "logbook");
  throw new InputError("Cannot place the store: HOME is not set, so set it or LOGBOOK_DIR", {
    code: "no_home",
  });
}

/** `path`, then each folder above it. */
export function* upward(path: string): Generator<string> {
  for (let folder = path;; folder = dirname(folder)) {
    yield folder;
    if (dirname(folder) === folder) return;
  }
}

/** Whether `path` is `folder` or lies in it. Both are absolute. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder + SEPARATOR);
}

/** A test for "names the same folder as `path`", through symlinks where the folders exist. */
export function sameFolderAs(path: string): (other: string | null | undefined) => boolean {
  const target = realPath(path);
  return memoized((other) => !!other && realPath(other) === target);
}

/** The path without symlinks, or just made absolute if it cannot be followed. */
export function realPath(path: string): string {
  return attempt(() => fs.realPath(path)) ?? resolve(path);
}
