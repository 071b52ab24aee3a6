import { assertEquals } from "@std/assert";
import { copySync } from "@std/fs";
import { join } from "@std/path";
import { ROOT } from "../support/program.ts";
import { posixTest } from "../support/scratch.ts";

posixTest("a build that fails leaves the last binary as it was", async (s) => {
  for (const name of ["deno.json", "deno.lock", "lib", "scripts"]) {
    copySync(join(ROOT, name), join(s.cwd, name));
  }
  s.write("project/main.ts", "console.log(1);");
  const binary = s.write("project/dist/logbook", "the last binary");
  // Like `deno compile`, it removes its output when it fails.
  const DENO_OFFLINE = s.write(
    "failing",
    `#!/bin/sh\nwhile [ "$1" != --output ]; do shift; done\nrm -f "$2"\nexit 1\n`,
    { mode: 0o755 },
  );
  const args = ["run", "-A", "scripts/compile.ts", "--offline"];
  const { code, stderr } = await s.run(args, { env: { DENO_OFFLINE } }, [Deno.execPath()]);
  assertEquals([code, stderr.includes("Cannot compile with")], [1, true], stderr);
  assertEquals([...Deno.readDirSync(join(s.cwd, "dist"))].map(({ name }) => name), ["logbook"]);
  assertEquals(Deno.readTextFileSync(binary), "the last binary");
});
