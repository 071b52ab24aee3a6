/**
 * Builds `dist/logbook`. With `--offline` it downloads no runtime, and uses Deno 1.41.0 as one.
 * Any other arguments go to `deno compile`, as in `--target aarch64-apple-darwin`.
 */
import { existsSync } from "@std/fs";
import { basename, fromFileUrl, join } from "@std/path";
import { builtEdition, EDITION_NAME } from "./edition.ts";
import { mergeChunks } from "./merge_chunks.ts";
import { PERMISSIONS } from "./permissions.ts";

const ROOT = fromFileUrl(new URL("..", import.meta.url));
const OLD_VERSION = "1.41.0";

async function run(
  program: string,
  args: string[],
  env: Record<string, string> = {},
): Promise<boolean> {
  return (await new Deno.Command(program, { args, env, cwd: ROOT }).spawn().status).success;
}

/** Compiles a program into `output`, by way of a bundle in which lazy imports stay lazy. */
export async function compile(
  entry: string,
  output: string,
  offline: boolean,
  extra: string[] = [],
): Promise<void> {
  const folder = await Deno.makeTempDir({ prefix: "logbook-bundle-" });
  try {
    const main = await bundle(entry, folder);
    const args = [
      "compile",
      "--quiet",
      "--no-config",
      "--no-check",
      ...PERMISSIONS,
      ...extra,
      "--output",
      output,
    ];
    if (offline) {
      const old = await oldDeno();
      await rewriteForOldDeno(folder);
      // Unlike recent versions, this one can be the runtime of what it compiles.
      if (await run(old, [...args, "--unstable-fs", main], { DENORT_BIN: old })) return;
      throw new Error(`Cannot compile with Deno ${OLD_VERSION}: see above`);
    }
    if (await run(Deno.execPath(), [...args, main])) return;
    throw new Error(
      "Cannot compile. If the runtime could not be downloaded, run `deno task compile:offline`",
    );
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}

/** Writes the JavaScript of a binary into `folder`, and gives the path of its first file. */
export async function bundle(entry: string, folder: string): Promise<string> {
  const args = ["bundle", "--quiet", "--minify", "--code-splitting", "--outdir", folder, entry];
  if (!await run(Deno.execPath(), args)) throw new Error("Cannot bundle the program: see above");
  stampEdition(folder);
  const main = join(folder, `${basename(entry, ".ts")}.js`);
  await mergeChunks(main);
  return main;
}

function stampEdition(folder: string): void {
  const edition = builtEdition();
  for (const { name } of Deno.readDirSync(folder)) {
    const path = join(folder, name);
    Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replaceAll(EDITION_NAME, edition));
  }
}

/** Rewrites the bundle in place, in the JavaScript and the module names that Deno 1.41 knows. */
async function rewriteForOldDeno(folder: string): Promise<void> {
  const esbuild = await import("esbuild");
  const entryPoints = [...Deno.readDirSync(folder)].map(({ name }) => join(folder, name));
  // It finds Node's modules only with their prefix, and pi-tui names some without.
  for (const path of entryPoints) {
    const code = Deno.readTextFileSync(path);
    const bare = /\b(from|import) ?"(child_process|events|fs|os|path)"/g;
    Deno.writeTextFileSync(path, code.replace(bare, '$1"node:$2"'));
  }
  await esbuild.build({
    entryPoints,
    outdir: folder,
    allowOverwrite: true,
    target: "es2022",
    format: "esm",
    minify: true,
  });
  await esbuild.stop();
}

/** `$DENO_OFFLINE`, else a copy from conda-forge that is kept in `dist`. */
async function oldDeno(): Promise<string> {
  const prefix = join(ROOT, "dist", `deno-${OLD_VERSION}`);
  const path = Deno.env.get("DENO_OFFLINE") ?? join(prefix, "bin", "deno");
  if (existsSync(path)) return path;
  const install = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefix,
    "--channel",
    "conda-forge",
    `deno=${OLD_VERSION}`,
  ];
  if (await run("micromamba", install).catch(() => false) && existsSync(path)) return path;
  throw new Error(
    `Cannot find Deno ${OLD_VERSION}: install micromamba, which fetches it, ` +
      "or set DENO_OFFLINE to its path",
  );
}

if (import.meta.main) {
  const dist = join(ROOT, "dist");
  await Deno.mkdir(dist, { recursive: true });
  // `deno compile` removes its output when it fails, so the last binary is replaced only at the end.
  const staging = await Deno.makeTempDir({ dir: dist, prefix: "compiling-" });
  try {
    await compile(
      "main.ts",
      join(staging, "logbook"),
      Deno.args.includes("--offline"),
      Deno.args.filter((arg) => arg !== "--offline"),
    );
    // For Windows, its name ends in `.exe`.
    const [{ name }] = Deno.readDirSync(staging);
    await Deno.rename(join(staging, name), join(dist, name));
    console.log(join(dist, name));
  } catch (error) {
    console.error((error as Error).message);
    Deno.exitCode = 1;
  } finally {
    await Deno.remove(staging, { recursive: true });
  }
}
