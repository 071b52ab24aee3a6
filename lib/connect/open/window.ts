/** Starts a command in a new window of the tmux session that this process is in. */
import { basename, join } from "@std/path";
import { removeFile, replaceFile } from "../../base/disk/write.ts";
import { causeOf, LogbookError } from "../../base/errors.ts";
import { fs } from "../../base/platform/mod.ts";
import { runProgram } from "../../base/platform/run_program.ts";
import { shellWord } from "../../base/text.ts";

/** These describe a terminal, so they are the new pane's and not ours. */
const OF_THE_PANE = ["TERM", "TMUX", "TMUX_PANE"];
const PANE_VARIABLES = OF_THE_PANE.map((name) => `${name}="$${name}"`).join(" ");
/** A window begins with the server's environment, which may point a tool at other settings. */
const RUN_SCRIPT = `exec /usr/bin/env -i ${PANE_VARIABLES} /bin/sh "$0"`;
/** The window would close before an error could be read. Codes from 128 on are signals. */
const PAUSE_AT_ERROR = `code=$?; [ $code = 0 ] || [ $code -ge 128 ] || {
  printf '\\nIt exited with code %s. Press enter to close this window.' $code; read -r _; }`;

/**
 * All goes through a private script that removes itself. In its arguments tmux would run `#(…)` and
 * end the command at a `;`, and `ps` would show the environment's secrets.
 */
export async function openWindow(
  command: readonly string[],
  cwd: string,
  env: Record<string, string>,
): Promise<void> {
  const exports = Object.entries(env)
    .filter(([name]) => /^[A-Za-z_]\w*$/.test(name) && !OF_THE_PANE.includes(name))
    // `command` keeps a read-only variable, such as bash's `SHELLOPTS`, from ending the script.
    .map(([name, value]) => `command export ${name}=${shellWord(value)} 2>/dev/null`);
  const start = `cd ${shellWord(cwd)} && ${command.map(shellWord).join(" ")}`;
  const script = join(env.TMPDIR || "/tmp", `logbook-open-${crypto.randomUUID()}.sh`);
  const lines = ['/bin/rm -f "$0"', ...exports, "trap : INT", start, PAUSE_AT_ERROR];
  await replaceFile(fs.disk, script, `${lines.join("\n")}\n`);
  const args = ["new-window", "-n", basename(command[0]), "/bin/sh", "-c", RUN_SCRIPT, script];
  try {
    const { code, errors } = await runProgram("tmux", args, { env, timeoutMs: 10_000 });
    if (code !== 0) throw new Error(errors);
  } catch (cause) {
    removeFile(fs.disk, script);
    throw new LogbookError(`Cannot open a tmux window: ${causeOf(cause)}`, { cause });
  }
}
