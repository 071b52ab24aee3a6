/** Machines for `ssh` origins: each has a home and a store, and a script that starts logbook there. */
import { join } from "@std/path";
import { shellWord } from "../../lib/base/text.ts";
import { bareEnv, PROGRAM } from "./program.ts";
import type { Scratch } from "./scratch.ts";

export function script(s: Scratch, path: string, text: string): string {
  return s.write(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
}

export function farMachine(s: Scratch, name: string, program = PROGRAM) {
  const home = join(s.root, name);
  const env = { ...bareEnv(home), PATH: s.env.PATH };
  const words = ["env", "-i", ...Object.entries(env).map((pair) => pair.join("=")), ...program];
  const start = `cd ${shellWord(home)} && exec ${words.map(shellWord).join(" ")} "$@"`;
  const command = script(s, join(home, "bin", "logbook"), start);
  return { home, command, logbook: s.open({ env, cwd: home }) };
}

/**
 * Puts an `ssh` on the PATH that runs its command here. For a destination in `hosts`, that shell
 * text runs first. Gives the arguments of every call so far.
 */
export function fakeSsh(s: Scratch, hosts: Record<string, string> = {}): () => string[] {
  const calls = s.write("ssh-calls", "");
  const cases = Object.entries(hosts).map(([host, text]) => `${host}) ${text};;`);
  script(
    s,
    "bin/ssh",
    `echo "$*" >> ${shellWord(calls)}
    while [ "$1" != -- ]; do shift; done
    case "$2" in ${cases.join("\n")} esac
    exec sh -c "exec $3"`,
  );
  s.env.PATH = `${join(s.home, "bin")}:${s.env.PATH}`;
  return () => Deno.readTextFileSync(calls).split("\n").filter(Boolean);
}
