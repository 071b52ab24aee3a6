/** Installs `dist/logbook.tgz` in an empty folder, and the runtimes and checkers to try it with. */
import { assert } from "@std/assert";
import { copySync } from "@std/fs";
import { join } from "@std/path";
import { ROOT } from "../support/program.ts";
import { decode } from "../support/scratch.ts";

const TOOLS = {
  "@arethetypeswrong/cli": "0.18.5",
  "@types/node": "20.19.43",
  "@vercel/nft": "1.11.23",
  bun: "1.5.0",
  "node-newest": "npm:node@26.10.0",
  "node-oldest": "npm:node@20.0.0",
  publint: "0.3.25",
  typescript: "6.0.3",
};

/** Runs a tool, which must succeed, in this process's own environment. */
export async function succeed(cwd: string, [program, ...args]: string[], env = {}) {
  const { success, stdout, stderr } = await new Deno.Command(program, { args, cwd, env }).output();
  assert(success, `${program} ${args.join(" ")}\n${decode(stdout)}${decode(stderr)}`);
}

/** A project of a user's that has only the package, and the programs that the tests run. */
export async function installIn(folder: string, ...flags: string[]): Promise<void> {
  copySync(join(ROOT, "tests", "package", "programs"), folder);
  Deno.writeTextFileSync(join(folder, "package.json"), '{ "type": "module" }');
  await succeed(folder, ["npm", "install", "--ignore-scripts", ...flags, TARBALL]);
}

export const TARBALL = join(ROOT, "dist", "logbook.tgz");

// The tools are large, so they are kept between runs.
const toolsFolder = join(ROOT, "dist", "package-tools");
export const toolPath = (...path: string[]) => join(toolsFolder, "node_modules", ...path);
Deno.mkdirSync(toolsFolder, { recursive: true });
Deno.writeTextFileSync(join(toolsFolder, "package.json"), JSON.stringify({ dependencies: TOOLS }));
await succeed(toolsFolder, ["npm", "install"]);

const temporary = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "logbook-package-" }));
addEventListener("unload", () => Deno.removeSync(temporary, { recursive: true }));
export const APP = join(temporary, "app");
await installIn(APP);

export const COMMAND = join(APP, "node_modules", ".bin", "logbook");
export const RUNTIMES = {
  "the oldest Node": toolPath("node-oldest", "bin", "node"),
  "the newest Node": toolPath("node-newest", "bin", "node"),
  Bun: toolPath(".bin", "bun"),
};
