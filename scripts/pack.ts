/** Builds `dist/logbook.tgz`, the npm package for Node and Bun. */
import { copySync } from "@std/fs";
import { fromFileUrl, join } from "@std/path";
import config from "../deno.json" with { type: "json" };
import { bundle } from "./pack/bundle.ts";
import { writeDeclarations } from "./pack/declarations.ts";
import { licensesOf } from "./pack/licenses.ts";
import { MANIFEST } from "./pack/manifest.ts";

const ROOT = fromFileUrl(new URL("..", import.meta.url));

async function run(program: string, args: string[], cwd: string): Promise<string> {
  const command = new Deno.Command(program, { args, cwd, stderr: "inherit" });
  const { success, stdout } = await command.output().catch((cause) => {
    throw new Error(`Cannot run ${program}: install it, and put it on the PATH`, { cause });
  });
  if (!success) throw new Error(`Cannot pack: \`${program} ${args[0]}\` failed, see above`);
  return new TextDecoder().decode(stdout).trim();
}

async function pack(output: string): Promise<void> {
  const source = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "logbook-pack-" }));
  const folder = join(source, "package");
  try {
    // esbuild and tsc look in `node_modules`, which a copy can have without changing the checkout.
    for (const name of ["deno.lock", "main.ts", "lib"]) {
      copySync(join(ROOT, name), join(source, name));
    }
    const settings = { ...config, nodeModulesDir: "auto", jsrDepsInNodeModules: true };
    Deno.writeTextFileSync(join(source, "deno.json"), JSON.stringify(settings));
    await run(Deno.execPath(), ["install", "--quiet"], source);

    const inputs = await bundle(source, join(folder, "dist"));
    writeDeclarations(source, join(folder, "types"));
    Deno.writeTextFileSync(join(folder, "THIRD_PARTY_LICENSES"), licensesOf(inputs));
    Deno.writeTextFileSync(join(folder, "package.json"), `${JSON.stringify(MANIFEST, null, 2)}\n`);
    for (const name of ["README.md", "CHANGELOG.md", "LICENSE"]) {
      copySync(join(ROOT, name), join(folder, name));
    }

    const tarball = await run("npm", ["pack", "--loglevel=error"], folder);
    Deno.mkdirSync(join(ROOT, "dist"), { recursive: true });
    Deno.copyFileSync(join(folder, tarball), output);
  } finally {
    Deno.removeSync(source, { recursive: true });
  }
}

try {
  const output = join(ROOT, "dist", "logbook.tgz");
  await pack(output);
  console.log(output);
} catch (error) {
  console.error((error as Error).message);
  Deno.exit(1);
}
