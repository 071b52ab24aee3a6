/** The benchmark's command line, which `main.ts` describes. */
import { assert } from "@std/assert";
import { parseArgs } from "@std/cli";

export const options = parseArgs(Deno.args, {
  boolean: ["source", "npm"],
  string: ["logs", "rounds"],
  unknown(arg: string) {
    assert(!arg.startsWith("-"), `Unknown flag ${arg}: use --source, --npm, --logs or --rounds`);
  },
});

assert(!(options.source && options.npm), "Choose one of --source and --npm");
assert(options.logs !== "", "--logs needs a folder that holds .claude/projects");
assert(/^[1-9]\d*$/.test(options.rounds ?? "1"), "--rounds needs a whole number above 0");
