/**
 * esbuild gives each set of importers a chunk of its own, so a start would load dozens of files.
 * Rolldown makes one file of those.
 */
import { dirname } from "@std/path";
import { build, type OutputOptions } from "rolldown";

/**
 * The modules, by their file names, that are loaded on use but most often. Each list becomes one
 * file, with all that it imports and that no file before it has.
 */
const EVERYDAY = {
  hook: ["agents", "hook"],
  statusline: ["statusline"],
  lists: ["round", "lists"],
};

/** Replaces the folder of `entry`, a split bundle, with the same program in fewer files. */
export async function mergeChunks(entry: string, output: OutputOptions = {}): Promise<void> {
  const start = { name: "start", tags: ["$initial" as const], test: /chunk-\w+\.js$/ };
  const others = Object.entries(EVERYDAY).map(([name, files]) => ({
    name,
    test: new RegExp(`[\\\\/](${files.join("|")})-\\w+\\.js$`),
  }));
  await build({
    input: entry,
    platform: "node",
    output: {
      dir: dirname(entry),
      cleanDir: true,
      // The entry stays apart: it awaits the whole run, so a file that imported it would hang.
      codeSplitting: { groups: [start, ...others] },
      // One character outside ASCII would make the runtime keep the file at two bytes for each.
      minify: { codegen: { asciiOnly: true } },
      ...output,
    },
  });
}
