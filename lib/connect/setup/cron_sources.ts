/** Cron has none of the person's variables, so its jobs may look for logs in other folders. */
import { resolve } from "@std/path";
import { type Env, homeOf, type Host, realPath } from "../../base/host.ts";
import { fs } from "../../base/platform/mod.ts";
import { OWN } from "../../sources/logbook.ts";
import { SOURCES } from "../../sources/mod.ts";
import { folderNamed } from "../../store/places.ts";
import type { Job } from "./crontab.ts";
import { valuesOf } from "./own_command.ts";

/** A folder in which a source looks for logs. */
export interface Root {
  kind: string;
  path: string;
}

const ARCHIVED = SOURCES.filter(({ kind }) => kind !== OWN);

/** The variables that are set and move a source's folder, such as `CODEX_HOME`. */
export function movingVariables({ env, cwd }: Host): Record<string, string> {
  const moving: Record<string, string> = {};
  // The sources are watched as they look, so that a new one needs no entry in a list here.
  const watched = new Proxy(env, {
    get(_, name: string): string | undefined {
      const value = env[name];
      if (value && name !== "HOME" && name !== "USERPROFILE") {
        moving[name] = fs.exists(resolve(cwd, value)) ? resolve(cwd, value) : value;
      }
      return value;
    },
  });
  for (const source of ARCHIVED) source.roots({ env: watched, cwd });
  return moving;
}

/** The folders that a command reads, given the values of its `--from`. */
export function rootsOf(host: Host, from: readonly string[] = []): Root[] {
  const choices = from.length > 0 ? from : ARCHIVED.map(({ kind }) => kind);
  return choices.flatMap((choice) => {
    const [kind, path] = choice.split(/=(.*)/s);
    const source = ARCHIVED.find((source) => source.kind === kind);
    if (!source) return [];
    return (path ? [folderNamed(host, path)] : source.roots(host)).map((path) => ({ kind, path }));
  });
}

/** Cron starts its jobs in the home directory. */
export function atHome(env: Env): Host {
  return { env, cwd: homeOf(env) ?? "/" };
}

export function rootsOfJob({ call, env }: Job): Root[] {
  const origins = valuesOf(call, "--origin");
  if (origins.length > 0 && !origins.includes("local")) return [];
  return rootsOf(atHome(env), valuesOf(call, "--from"));
}

export function existing(roots: readonly Root[]): Root[] {
  return roots.filter(({ path }) => fs.exists(path));
}

/** Those of `wanted` that are not among `read`, each once. */
export function leftOut(wanted: readonly Root[], read: readonly Root[]): Root[] {
  const keyOf = ({ kind, path }: Root): string => `${kind}=${realPath(path)}`;
  const missing = new Map(wanted.map((root) => [keyOf(root), root]));
  for (const root of read) missing.delete(keyOf(root));
  return [...missing.values()];
}
