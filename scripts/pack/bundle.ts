/** The package's JavaScript. The libraries are one build, so that they share their classes. */
import { join, resolve } from "@std/path";
import * as esbuild from "esbuild";
import config from "../../deno.json" with { type: "json" };
import { builtEdition, EDITION_NAME } from "../edition.ts";
import { mergeChunks } from "../merge_chunks.ts";
import { COMMAND, LIBRARIES, PEERS } from "./manifest.ts";

/** Gives the paths of the files whose code is in the bundle. */
export async function bundle(source: string, outdir: string): Promise<string[]> {
  try {
    // The command is built by itself, so that it can be minified and start from few files.
    const inputs = await build(source, [COMMAND], outdir, "[name]-[hash]");
    await mergeChunks(join(outdir, `${COMMAND.name}.js`), {
      chunkFileNames: `${COMMAND.name}/[name]-[hash].js`,
    });
    return [...inputs, ...await build(source, LIBRARIES, outdir, "chunks/[name]-[hash]")];
  } finally {
    await esbuild.stop();
  }
}

async function build(
  source: string,
  entries: readonly { source: string; name: string }[],
  outdir: string,
  chunkNames: string,
): Promise<string[]> {
  const { metafile } = await esbuild.build({
    absWorkingDir: source,
    entryPoints: entries.map(({ source, name }) => ({ in: source, out: name })),
    outdir,
    chunkNames,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    // The `main` of jsonc-parser requires its files in a way that no bundler can follow.
    mainFields: ["module", "main"],
    target: "node20.0",
    external: PEERS,
    alias: standardLibrary(),
    inject: ["./lib/base/platform/node/group_by.ts"],
    define: { "import.meta.main": "true", [EDITION_NAME]: builtEdition() },
    plugins: [{ name: "node", setup: forNode }],
    metafile: true,
    logLevel: "warning",
  });
  return Object.values(metafile.outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([path]) => resolve(source, path));
}

/** From `@std/path` to `deno-std/path/mod.js`, and so on. */
function standardLibrary(): Record<string, string> {
  const names = Object.entries(config.imports).filter(([, to]) => to.startsWith("npm:deno-std@"));
  return Object.fromEntries(
    names.map(([name, target]) => [name, target.replace(/^npm:([^@]+)@[^/]+/, "$1")]),
  );
}

/** Edits the few places that are written for Deno, and fails if one of them has changed. */
function forNode(build: esbuild.PluginBuild): void {
  const edit = (filter: RegExp, from: string | RegExp, to: string): void =>
    build.onLoad({ filter }, ({ path }) => {
      const text = Deno.readTextFileSync(path);
      const contents = text.replace(from, to);
      if (contents === text) throw new Error(`Cannot find ${from} in ${path}: update this script`);
      return { contents, loader: "default" };
    });

  edit(/[\\/]base[\\/]platform[\\/]mod\.ts$/, '"./deno.ts"', '"./node.ts"');
  edit(/logbook-pack-[^\\/]+[\\/]main\.ts$/, /^#!.*/, "#!/usr/bin/env node");
  // Before `@std/path` 1.1.5, `resolve` asks Deno for the working directory.
  edit(
    /[\\/]deno-std[\\/]path[\\/](posix|windows)[\\/]resolve\.js$/,
    "const { Deno } = globalThis;",
    "const Deno = { cwd: () => process.cwd(), env: { get: (name) => process.env[name] } };",
  );
}
