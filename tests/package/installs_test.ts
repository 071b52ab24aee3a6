/** The command as Deno and npm install it for a user. */
import { assert } from "@std/assert";
import { DELIMITER, dirname, join } from "@std/path";
import { readPage } from "../support/examples.ts";
import { ROOT } from "../support/program.ts";
import { test } from "../support/scratch.ts";
import { succeed, TARBALL } from "./install.ts";
import { doMainJob } from "./main_job.ts";

// A clone has only what is committed, so this finds a file that was left out.
test("the README's `deno install`, in a git clone, does the main job", async (s) => {
  const [command] = readPage("README.md").match(/deno install\s[^`]*?main\.ts/) ?? [];
  assert(command, "the README should say how to install with Deno");
  const clone = join(s.root, "clone");
  await succeed(s.root, ["git", "clone", "--quiet", ROOT, clone]);

  s.env.PATH = `${dirname(Deno.execPath())}${DELIMITER}${s.env.PATH}`;
  const root = join(s.home, ".deno");
  // The installer needs this machine's settings to reach the registry. The command gets none.
  await succeed(clone, command.split(/\s+/), { ...s.env, DENO_INSTALL_ROOT: root });
  await doMainJob(s, join(root, "bin", "logbook"));
});

test("`npm install --global` of the tarball does the main job", async (s) => {
  const prefix = join(s.root, "npm");
  await succeed(s.root, ["npm", "install", "--global", "--prefix", prefix, TARBALL]);
  await doMainJob(s, join(prefix, "bin", "logbook"));
});
