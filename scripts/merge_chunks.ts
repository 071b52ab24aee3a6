/**
 * esbuild gives each set of importers a chunk of its own, so a start would load dozens of files.
 * Rolldown makes one file of those.
 */
import { dirname } from "@std/path";
import { build, type OutputOptions } from "rolldown";

/** Replaces the folder of `entry`, a split bundle, with the same program in fewer files. */
export async function mergeChunks(entry: string, output: OutputOptions = {}): Promise<void> {
  await build({
    input: entry,
    platform: "node",
    output: {
      dir: dirname(entry),
      cleanDir: true,
      // The entry stays apart: it awaits the whole run, so a file that imported it would hang.
      codeSplitting: { groups: [{ name: "start", tags: ["$initial"], test: /chunk-\w+\.js$/ }] },
      // One character outside ASCII would make the runtime keep the file at two bytes for each.
      minify: { codegen: { asciiOnly: true } },
      ...output,
    },
  });
}
