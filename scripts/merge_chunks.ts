/**
 * esbuild gives each set of importers a chunk of its own, so a start would load some eighty files.
 * Rolldown knows what is already loaded at each `import()`, and makes one file of all that.
 */
import { dirname } from "@std/path";
import { build, type OutputOptions } from "rolldown";

/** Replaces the folder of `entry`, a split bundle, with the same program in fewer files. */
export async function mergeChunks(entry: string, output: OutputOptions = {}): Promise<void> {
  // One character outside ASCII would make the runtime decode the whole file to two bytes each.
  const minify = { codegen: { asciiOnly: true } };
  await build({
    input: entry,
    platform: "node",
    output: { dir: dirname(entry), cleanDir: true, minify, ...output },
  });
}
