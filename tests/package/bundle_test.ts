/** The JavaScript that `deno task compile` puts in a binary, on the Deno that it puts around it. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { bundle } from "../../scripts/compile.ts";
import { PERMISSIONS } from "../../scripts/permissions.ts";
import { ROOT } from "../support/program.ts";
import { decode, posixTest } from "../support/scratch.ts";

posixTest("the bundle of a release passes tests/cli", async (s) => {
  const main = await bundle("main.ts", join(s.root, "bundle"));
  // Under `deno run`, the commands that `setup` writes name a config file beside the program.
  s.write(join(s.root, "bundle", "deno.json"), "{}");
  // As in a binary, an import that the bundle lacks can be found nowhere else.
  const alone = ["--no-config", "--no-npm", "--no-remote"];
  const words = [Deno.execPath(), "run", "--quiet", ...alone, ...PERMISSIONS, main];
  const script = `#!/bin/sh\nexec ${words.map((word) => `'${word}'`).join(" ")} "$@"\n`;
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["task", "test", "tests/cli"],
    cwd: ROOT,
    env: { LOGBOOK_BINARY: s.write("logbook", script, { mode: 0o755 }) },
  }).output();
  assertEquals(code, 0, decode(stdout) + decode(stderr));
});
