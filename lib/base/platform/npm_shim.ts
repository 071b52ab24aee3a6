/**
 * On Windows npm installs a program as a `.cmd` file that starts it. Such a file takes no argument
 * with a line feed or over 8 KB, Node refuses to run it, and killing it leaves the program running.
 */
import { dirname, join, resolve } from "@std/path";
import { fs, os } from "./mod.ts";
import { isFile, readStart } from "./peek.ts";

type Command = [program: string, args: string[]];

const MAX_SHIM_BYTES = 4096;
const INTERPRETER = /SET "_prog=([^"%]+)"/;
const LAST_LINE = /(?:"%_prog%"([^"]*)|^)"%dp0%\\([^"]+)" +%\*\s*$/m;
// A shim that sets variables for its program has to run itself.
const OWN_VARIABLE = /^@SET /m;

/** What such a file would start in the place of this command. Any other command stays as it is. */
export function withoutShim(
  [program, ...args]: readonly string[],
  { cwd, env }: { cwd: string; env: Record<string, string> },
): Command {
  const path = os.name === "windows" ? findProgram(program, cwd, env) : undefined;
  if (!path?.toLowerCase().endsWith(".cmd")) return [program, args];
  const shim = readStart(path, MAX_SHIM_BYTES);
  const [, flags = "", target] = LAST_LINE.exec(shim) ?? [];
  if (!target || OWN_VARIABLE.test(shim)) return [program, args];

  const script = join(dirname(path), target);
  const [, interpreter] = INTERPRETER.exec(shim) ?? [];
  if (!interpreter) return [script, args];
  const beside = join(dirname(path), `${interpreter}.exe`);
  const words = [...flags.split(" ").filter(Boolean), script, ...args];
  return [fs.exists(beside) ? beside : interpreter, words];
}

function findProgram(name: string, cwd: string, env: Record<string, string>): string | undefined {
  const [, path = ""] = Object.entries(env).find(([key]) => key.toUpperCase() === "PATH") ?? [];
  const folders = /[\\/]/.test(name) ? [cwd] : path.split(";").filter(Boolean);
  const files = /\.cmd$/i.test(name) ? [name] : [`${name}.exe`, `${name}.cmd`];
  return folders.flatMap((folder) => files.map((file) => resolve(cwd, folder, file))).find(isFile);
}
