/** What `setup` writes from the npm package still runs after Node has been upgraded. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { fakeCrontab, runJob } from "../connect/setup/fake_crontab.ts";
import { ClaudeLog } from "../support/builders.ts";
import { test } from "../support/scratch.ts";
import { RUNTIMES, succeed, TARBALL } from "./install.ts";

const LAYOUTS = {
  Homebrew: { folderOf: (version) => `brew/Cellar/node/${version}`, prefix: "brew" },
  nvm: { folderOf: (version) => `.nvm/versions/node/v${version}`, prefix: undefined },
};

for (const [manager, { folderOf, prefix }] of Object.entries(LAYOUTS)) {
  test(`the jobs and hooks outlast an upgrade of Node by ${manager}`, async (s) => {
    const install = async (version: string, node: string): Promise<string> => {
      const real = s.write(join(folderOf(version), "bin/node"), "");
      Deno.copyFileSync(node, real);
      const root = join(s.home, prefix ?? folderOf(version));
      await succeed(s.root, ["npm", "install", "--global", "--prefix", root, TARBALL]);
      if (prefix) await succeed(s.root, ["ln", "-sf", real, join(root, "bin/node")]);
      return join(root, "bin");
    };
    const bin = await install("20.0.0", RUNTIMES["the oldest Node"]);
    const env = { PATH: `${bin}:${fakeCrontab(s).env.PATH}` };
    const table = s.write("table", "");
    for (const tool of ["cron", "claude-code"]) {
      const { code, stderr } = await s.run(["setup", tool, "--write"], { env }, [`${bin}/logbook`]);
      assertEquals([code, stderr], [0, ""]);
    }
    await install("26.10.0", RUNTIMES["the newest Node"]);
    Deno.removeSync(join(s.home, folderOf("20.0.0")), { recursive: true });

    const log = new ClaudeLog("one").user("hi");
    const original = s.write(log.path, log.text);
    for (const line of Deno.readTextFileSync(table).trim().split("\n")) {
      assertEquals(await runJob(s, line), { code: 0, stdout: "", stderr: "" });
    }
    Deno.removeSync(original);
    assertEquals((await s.logbook.list()).map(({ id }) => id), ["one"]);
    const { hooks } = JSON.parse(Deno.readTextFileSync(join(s.home, ".claude/settings.json")));
    const stdin = JSON.stringify({ hook_event_name: "Stop", session_id: "one" });
    const ran = await s.run(["-c", hooks.Stop[0].hooks[0].command], { stdin }, ["/bin/sh"]);
    assertEquals([ran.code, ran.stderr], [0, ""]);
  });
}
