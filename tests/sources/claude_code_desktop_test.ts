import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { FIXTURES, test } from "../support/scratch.ts";

const CASE = join(FIXTURES, "misread", "cc-desktop-sessions");
const inputOf = async (logbook) => (await logbook.usage()).total.input;

for (
  const folder of [
    ".config",
    "Library/Application Support",
    "AppData/Roaming",
    "AppData/Local/Packages/Claude_abc123/LocalCache/Roaming",
  ]
) {
  test(`claude-code: Desktop's sessions in ${folder} count, and are archived`, async (s) => {
    s.copy(join(CASE, ".config"), folder);
    assertEquals(await inputOf(s.open()), 100);
    assertEquals((await s.open().archive()).copied.length, 1);
    assertEquals(await inputOf(s.open()), 100);
    Deno.removeSync(join(s.home, folder, "Claude"), { recursive: true });
    assertEquals(await inputOf(s.open()), 100);
  });

  test(`claude-code: Desktop's sessions in ${folder} of another machine's home count`, async (s) => {
    s.copy(join(CASE, ".config"), join("laptop", folder));
    const origins = { laptop: { home: join(s.home, "laptop") } };
    Deno.mkdirSync(s.logbook.dir, { recursive: true });
    Deno.writeTextFileSync(join(s.logbook.dir, "config.json"), JSON.stringify({ origins }));
    assertEquals((await s.open().list()).map(({ origin }) => origin), ["laptop"]);
  });
}

for (const variable of ["XDG_CONFIG_HOME", "APPDATA"]) {
  test(`claude-code: Desktop's folder follows ${variable}`, async (s) => {
    s.copy(join(CASE, ".config"), "moved");
    assertEquals(
      await inputOf(s.open({ env: { ...s.env, [variable]: join(s.home, "moved") } })),
      100,
    );
  });
}
