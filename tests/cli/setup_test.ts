import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { fakeCrontab } from "../connect/setup/fake_crontab.ts";
import { posixTest, test } from "../support/scratch.ts";

const read = Deno.readTextFileSync;

test("setup writes and removes JSON and TOML", async (s) => {
  for (
    const [tool, name, text] of [["gemini", ".gemini/settings.json", "{} // mine\n"], [
      "codex",
      ".codex/config.toml",
      "a = 1\n",
    ]]
  ) {
    const path = s.write(name, text);
    assertStringIncludes(await s.ok(["setup", tool, "--write"]), `Updated ${path}\n  Backup: `);
    assertStringIncludes(read(path), '"mcp"');
    await s.ok(["setup", tool, "--remove"]);
    assertEquals(read(path), text);
  }
});

posixTest("setup with no tool goes on past a broken file, and says what works", async (s) => {
  // No tool is on this PATH, but the npm package's command needs Node there.
  await s.typed(`ln -s "$(command -v node)" node`);
  const options = { env: { PATH: s.cwd } };
  s.write(".gemini/settings.json", "{ broken");
  const path = s.write(".qwen/settings.json", "{}");
  const { code, stdout } = await s.run(["setup", "--write"], options);
  assertEquals(code, 1);
  assertMatch(stdout, /gemini:\n {2}Cannot change .*\nqwen:\n {2}Updated /);
  assertMatch(stdout, /Not found: claude-code, .*\n\nIt failed for gemini\. Restart .*: qwen\.\n$/);
  assertStringIncludes(read(path), '"mcp"');
});

posixTest("setup cron renews its older jobs, and leaves the person's own", async (s) => {
  const options = fakeCrontab(s);
  const own = "# mine\nMAILTO=me\n0 1 * * * backup\n0 2 * * * logbook sweep --plans 90d >log\n";
  const path = s.write("table", `5 * * * * /old/logbook archive --quiet --dir ${s.dir}\n${own}`);
  const [{ backup, notes }] = await s.json(["setup", "cron", "--write"], options);
  assertStringIncludes(read(backup), "/old/logbook");
  assertMatch(notes[0], /sweep job.* stays/);
  assert(read(path).startsWith("5 * * * * ") && read(path).endsWith(`--dir ${s.dir}\n${own}`));
  assert(!read(path).includes("/old/logbook"));
  assertEquals((await s.json(["setup", "cron", "--write"], options))[0].action, "unchanged");
  await s.ok(["setup", "cron", "--remove"], options);
  assertEquals(read(path), own);
});

posixTest("setup cron starts a crontab, but never replaces one that it cannot read", async (s) => {
  await s.ok(["setup", "cron", "--write"], fakeCrontab(s, "echo no crontab for me >&2; exit 1"));
  assertMatch(read(join(s.home, "table")), /^17 .* archive .*\n43 .* sweep .*\n$/);
  const path = s.write("table", "mine");
  const { code, stderr } = await s.run(
    ["setup", "cron", "--write"],
    fakeCrontab(s, "echo denied >&2; exit 1"),
  );
  assertEquals([code, read(path)], [1, "mine"]);
  assertStringIncludes(stderr, "Cannot change the crontab: denied");
});

test("with no arguments, only the everyday commands are shown", async (s) => {
  const help = await s.ok([]);
  for (const part of ["  status ", "  setup ", "logbook --help"]) assertStringIncludes(help, part);
  assert(!help.includes("session fork"));
});
