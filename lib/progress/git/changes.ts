/** Counts what `git status` lists, without running a filter that a repository names. */
import { join } from "@std/path";
import { fs } from "../../base/platform/mod.ts";
import { filterOverrides, LIST_SETTINGS, parseSettings, type Setting, valueOf } from "./config.ts";
import type { Git } from "./run.ts";

// git would enter submodules with their own filters on, so they are visited here instead.
const STATUS = ["status", "--porcelain", "-z", "--ignore-submodules=dirty"];

/**
 * Gives nothing if git fails. `outer` holds the repositories that this one is a submodule of, since
 * they can form a loop.
 */
export async function countChanges(
  git: Git,
  folder: string,
  { untracked = true, outer = [] }: { untracked?: boolean; outer?: string[] } = {},
): Promise<number | undefined> {
  const listed = await git(folder, LIST_SETTINGS);
  if (listed === undefined) return undefined;
  const settings = parseSettings(listed);
  const overrides = filterOverrides(settings);
  if (!overrides) return undefined;
  const status = await git(folder, untracked ? STATUS : [...STATUS, "-uno"], overrides);
  if (status === undefined) return undefined;
  const changes = parseStatus(status);
  let count = changes.length;

  if (!settings.some(({ key }) => /^submodule\..+\.(url|active)$/s.test(key))) return count;
  const top = (await git(folder, ["rev-parse", "--show-toplevel"]))?.replace(/\n$/, "");
  if (!top) return count;
  if (outer.includes(top)) return 0;
  for (const { path, ignore } of await submodulesOf(git, top, settings)) {
    const state = changes.find((change) => change.path === path)?.state;
    if (ignore === "all" && state === " M") count--;
    if (ignore === "all" || ignore === "dirty" || state) continue;
    if (!fs.exists(join(top, path, ".git"))) continue;
    const inside = { untracked: untracked && ignore !== "untracked", outer: [...outer, top] };
    if (await countChanges(git, join(top, path), inside)) count++;
  }
  return count;
}

function parseStatus(output: string): { state: string; path: string }[] {
  const fields = output.split("\0").slice(0, -1);
  const changes = [];
  for (let at = 0; at < fields.length; at++) {
    const state = fields[at].slice(0, 2);
    changes.push({ state, path: fields[at].slice(3) });
    // A rename or a copy is followed by its old path.
    if (/[RC]/.test(state)) at++;
  }
  return changes;
}

/** Each submodule, and which of its changes `git status` has been told to ignore. */
async function submodulesOf(
  git: Git,
  top: string,
  settings: Setting[],
): Promise<{ path: string; ignore?: string }[]> {
  const declared = parseSettings(await git(top, [...LIST_SETTINGS, "--file=.gitmodules"]) ?? "");
  return declared.flatMap(({ key, value: path }) => {
    const submodule = /^(submodule\..+)\.path$/s.exec(key)?.[1];
    if (!submodule) return [];
    const ignore = valueOf([...declared, ...settings], `${submodule}.ignore`) ??
      valueOf(settings, "diff.ignoresubmodules");
    return [{ path, ignore }];
  });
}
