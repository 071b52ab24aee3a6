/**
 * Package managers install each version of a program in a folder of its own, and delete that
 * folder later. An entry that named it would stop working, with nobody there to see.
 */
import { basename, dirname, isAbsolute, join } from "@std/path";
import { type Env, realPath } from "../../base/host.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { shellWord } from "../../base/text.ts";
import { shellWords } from "./shell_words.ts";

const PATH_DELIMITER = os.name === "windows" ? ";" : ":";
const VERSION = /\d+(\.\d+)+/;
/** Homebrew and Snap keep a link to the version in use, even if that is not on the PATH. */
const LINKS_TO_CURRENT: [RegExp, string][] = [
  [/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/"],
  [/\/Cellar\/.*\//, "/bin/"],
  [/^(\/snap\/[^/]+)\/\w+\//, "$1/current/"],
];
/** fnm makes a link for each shell, in a folder that may be emptied at logout. */
const PER_SHELL = /fnm_multishell/;
const NPX_CACHE = /[\\/]_npx[\\/]/;

/** The words that start the same program as `command`, and still will after an upgrade. */
export function lastingCommand(command: readonly string[], env: Env): string[] {
  const words = command.map((word) => isAbsolute(word) ? lastingPath(word, env) : word);
  // Only the runtime and a package's script are installed by version.
  const patterns = words.slice(0, 2).map(otherVersionsOf);
  if (os.name === "windows" || !patterns.some(Boolean)) return words;
  // nvm and its like keep no link, so the shell has to look for the next version.
  const parts = words.map((word, at) =>
    patterns[at]
      ? `"$(command -v ${shellWord(word)} || ls -d ${patterns[at]} | sort -V | tail -n 1)"`
      : shellWord(word)
  );
  return ["/bin/sh", "-c", `exec ${parts.join(" ")} "$@"`, "logbook"];
}

const PLAIN = String.raw`(?:[\w@%+=:,./*-]|'[^']*'|\\')+`;
const SEARCH = String
  .raw`"\$\(command -v (${PLAIN}) \|\| ls -d ${PLAIN} \| sort -V \| tail -n 1\)"`;
const SCRIPT = new RegExp(String.raw`^exec((?: (?:${SEARCH}|${PLAIN}))+) "\$@"$`);

/** If `words` begin with the shell that {@linkcode lastingCommand} gives, what that tries first. */
export function commandInShell([shell, flag, script, name]: string[]): string[] | undefined {
  const [, parts] = SCRIPT.exec(script ?? "") ?? [];
  if (shell !== "/bin/sh" || flag !== "-c" || name !== "logbook" || !parts) return undefined;
  return shellWords(parts.replace(new RegExp(SEARCH, "g"), "$1")).words.map(({ value }) => value);
}

/** Whether a command needs a file that npx has fetched, for which no path lasts. */
export function needsNpxCache(command: readonly string[]): boolean {
  return command.some((word) => isAbsolute(word) && NPX_CACHE.test(realPath(word)));
}

export function foldersOnPath(env: Env): string[] {
  return (env.PATH ?? env.Path ?? "").split(PATH_DELIMITER).filter(isAbsolute);
}

/** The file's real path, or if that has a version in it, a link that has none. */
function lastingPath(path: string, env: Env): string {
  const real = realPath(path);
  const version = real.split(/[\\/]/).findLast((name) => VERSION.test(name));
  const managed = LINKS_TO_CURRENT.filter(([pattern]) => pattern.test(real))
    .map(([pattern, link]) => real.replace(pattern, link));
  if (!version && managed.length === 0) return real;

  // An entry is recognised by these names, so a link under any other is of no use.
  const names = [basename(real), "logbook"];
  const folders = [dirname(path), ...foldersOnPath(env)];
  const links = [
    ...folders.flatMap((folder) => names.map((name) => join(folder, name))),
    ...managed,
  ].filter((link) => link !== real && !PER_SHELL.test(link) && realPath(link) === real);
  return links.find((link) => !version || !link.includes(version)) ?? links[0] ?? real;
}

/** A pattern for the shell that finds the same file in the folder of each version. */
function otherVersionsOf(path: string): string | undefined {
  const [, parent, name, below] = /^(.*\/)([^/]*\d\.\d[^/]*)(\/.*)$/.exec(path) ?? [];
  // In a folder such as /tmp, anyone could put a program that matches.
  if (!parent || fs.stat(parent).mode & 0o002) return undefined;
  const [start, end] = name.replace(VERSION, "/").split("/");
  return `${shellWord(parent + start)}*${shellWord(end + below)}`;
}
