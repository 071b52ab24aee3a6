/** Machines for `ssh` origins: each has a home and a store, and a script that starts logbook there. */
import { DELIMITER, dirname, join } from "@std/path";
import { shellWord } from "../../lib/base/text.ts";
import { bareEnv, PROGRAM } from "./program.ts";
import { IS_WINDOWS, type Scratch } from "./scratch.ts";

export function script(s: Scratch, path: string, text: string): string {
  return s.write(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
}

export function farMachine(s: Scratch, name: string, program = PROGRAM) {
  const home = join(s.root, name);
  const env = { ...bareEnv(home), PATH: s.env.PATH };
  const words = ["env", "-i", ...Object.entries(env).map((pair) => pair.join("=")), ...program];
  const start = `cd ${shellWord(home)} && exec ${words.map(shellWord).join(" ")} "$@"`;
  const path = join(home, "bin", "logbook");
  // Windows removes no folder that a process is in, and this one may outlive its test briefly.
  const command = IS_WINDOWS
    ? s.write(path, JSON.stringify({ program, env, cwd: dirname(s.root) }))
    : script(s, path, start);
  return { home, command, logbook: s.open({ env, cwd: home }) };
}

/**
 * Puts an `ssh` on the PATH that runs its command here. For a destination in `hosts`, that shell
 * text runs first. Gives the arguments of every call so far.
 */
export function fakeSsh(s: Scratch, hosts: Record<string, string> = {}): () => string[] {
  const calls = s.write("ssh-calls", "");
  const cases = Object.entries(hosts).map(([host, text]) => `${host}) ${text};;`);
  if (IS_WINDOWS) fakeSshWithoutShell(s, calls);
  else {script(
      s,
      "bin/ssh",
      `echo "$*" >> ${shellWord(calls)}
    while [ "$1" != -- ]; do shift; done
    case "$2" in ${cases.join("\n")} esac
    exec sh -c "exec $3"`,
    );}
  s.env.PATH = join(s.home, "bin") + DELIMITER + s.env.PATH;
  return () => Deno.readTextFileSync(calls).split("\n").filter(Boolean);
}

/** Windows has no `sh`, so there the far command is a JSON file that says what to start. */
function fakeSshWithoutShell(s: Scratch, calls: string): void {
  const program = s.write(
    "bin/ssh.js",
    `Deno.writeTextFileSync(${
      JSON.stringify(calls)
    }, Deno.args.join(" ") + "\\n", { append: true });
    const path = Deno.args.at(-1).replace(/ remote$/, "");
    const { program: [name, ...args], env, cwd } = JSON.parse(Deno.readTextFileSync(path));
    const options = { args: [...args, "remote"], env, cwd, clearEnv: true };
    Deno.exit((await new Deno.Command(name, options).spawn().status).code);`,
  );
  s.write("bin/ssh.cmd", `@"${Deno.execPath()}" run -A "${program}" %*\r\n`);
}
