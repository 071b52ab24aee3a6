/** Each layout is one that a package manager makes. Its programs print their version. */
import { assertEquals, assertMatch } from "@std/assert";
import { dirname, join } from "@std/path";
import { checkSetup } from "../../../lib/connect/setup/check.ts";
import { lastingCommand } from "../../../lib/connect/setup/lasting_command.ts";
import { Store } from "../../../lib/store/store.ts";
import { posixTest as test, type Scratch } from "../../support/scratch.ts";
import { fakeCrontab, runJob } from "./fake_crontab.ts";

const SCRIPT = "lib/node_modules/@logbook/logbook/dist/cli.js";

function link(s: Scratch, name: string, target: string): string {
  const path = s.write(name, "");
  Deno.removeSync(path);
  Deno.symlinkSync(join(s.home, target), path);
  return path;
}

/** A Node with the package installed in it. Gives the words as Node reports them. */
function install(s: Scratch, folder: string, version: string): string[] {
  s.write(join(folder, SCRIPT), `echo logbook ${version} "$@"`, { mode: 0o755 });
  const node = s.write(join(folder, "bin/node"), '#!/bin/sh\nexec /bin/sh "$@"', { mode: 0o755 });
  return [node, link(s, join(folder, "bin/logbook"), join(folder, SCRIPT))];
}

test("a link without a version takes the place of a path with one", (s) => {
  const [node, script] = install(s, "brew/Cellar/node/22.1.0", "1");
  const opt = link(s, "brew/opt/node", "brew/Cellar/node/22.1.0");
  assertEquals(lastingCommand([node, script], {}), [join(opt, "bin/node"), join(opt, SCRIPT)]);
  const links = ["node", "logbook"].map((name) =>
    link(s, `bin/${name}`, `brew/opt/node/bin/${name}`)
  );
  const PATH = `.:${dirname(node)}:${dirname(links[0])}`;
  assertEquals(lastingCommand([node, script], { PATH }), links);

  const binary = s.write("downloads/logbook-0.1.0-linux", "");
  assertEquals(lastingCommand([binary], { PATH }), [binary]);
  const named = link(s, "local/logbook", "downloads/logbook-0.1.0-linux");
  assertEquals(lastingCommand([binary], { PATH: dirname(named) }), [named]);
});

test("a path without a version stays, whatever links to it", (s) => {
  const [node, script] = install(s, "usr", "1");
  const PATH = dirname(link(s, "venv/node", "usr/bin/node"));
  assertEquals(lastingCommand([node, script], { PATH }), [node, join(s.home, "usr", SCRIPT)]);
});

for (
  const [manager, folderOf] of Object.entries({
    nvm: (version) => `.nvm/versions/node/v${version}`,
    fnm: (version) => `Application Support/Ann's fnm/node-versions/v${version}/installation`,
  })
) {
  test(`entries outlast the removal of a Node that ${manager} installed`, async (s) => {
    const [node] = install(s, folderOf("20.9.0"), "1");
    const shell = join(link(s, "fnm_multishells/1_2", folderOf("20.9.0")), "bin");
    const command = lastingCommand([node, join(shell, "logbook")], { PATH: shell });
    const options = fakeCrontab(s);
    const table = s.write("table", "");
    const logbook = s.open(options);
    await logbook.writeSetup("cron", { command });
    const [{ path }] = await logbook.writeSetup("gemini", { command });
    const [job] = Deno.readTextFileSync(table).split("\n");
    install(s, folderOf("9.1.0"), "0");
    install(s, folderOf("22.2.0"), "2");
    Deno.removeSync(dirname(shell));
    assertMatch((await runJob(s, job)).stdout, /^logbook 1 archive --quiet/);

    Deno.removeSync(join(s.home, folderOf("20.9.0")), { recursive: true });
    assertMatch((await runJob(s, job)).stdout, /^logbook 2 archive --quiet/);
    assertEquals(await checkSetup(new Store(s.options(options))), []);
    for (const version of ["9.1.0", "22.2.0"]) {
      Deno.removeSync(join(s.home, folderOf(version)), { recursive: true });
    }
    assertEquals((await checkSetup(new Store(s.options(options)))).length, 3);

    await logbook.removeSetup("cron");
    assertEquals(Deno.readTextFileSync(table), "");
    await logbook.writeSetup("gemini");
    assertEquals(JSON.parse(Deno.readTextFileSync(path)).mcpServers.logbook.command, "logbook");
  });
}

test("no other version is looked for in a folder that anyone can write to", (s) => {
  const [node] = install(s, "tmp/node-v22.1.0", "1");
  Deno.chmodSync(join(s.home, "tmp"), 0o1777);
  assertEquals(lastingCommand([node], {}), [node]);
});
