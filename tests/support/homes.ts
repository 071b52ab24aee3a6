/** Other machines, each with a home directory that the scratch store reads as an origin. */
import { walkSync } from "@std/fs";
import { join } from "@std/path";
import { bareEnv } from "./program.ts";
import type { Scratch } from "./scratch.ts";

export function configure(s: Scratch, config: unknown): string {
  const text = typeof config === "string" ? config : JSON.stringify(config);
  return s.write(join(s.dir, "config.json"), text);
}

/** Names these machines in `config.json`. Each one's `logbook` is as it would be opened there. */
export function machines(s: Scratch, ...names: string[]) {
  const all = names.map((name) => {
    const home = join(s.root, name);
    Deno.mkdirSync(home);
    const env = bareEnv(home);
    const write = (path: string, text: string) => s.write(join(home, path), text);
    return { name, home, env, write, logbook: s.open({ env, cwd: home, cache: false }) };
  });
  configure(s, { origins: Object.fromEntries(all.map(({ name, home }) => [name, { home }])) });
  return all;
}

/** Differs after any change in a folder, even a file that was made and removed again. */
export function stateOf(folder: string): string[] {
  return [...walkSync(folder)].map(({ path }) => {
    const { size, mtime, mode } = Deno.statSync(path);
    return `${path} ${size} ${mtime.getTime()} ${mode}`;
  }).sort();
}
