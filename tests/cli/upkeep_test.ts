import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { backdate, filesIn, FIXTURES, posixTest, SAMPLES, test } from "../support/scratch.ts";

posixTest(
  "the lines from setup cron work in cron's bare environment, and print nothing",
  async (s) => {
    const root = s.copy(join(FIXTURES, SAMPLES["claude-code"]), "it's elsewhere");
    const { path } = await (await s.daysAgo(40).plan("old")).write("plan");
    for (const file of filesIn(s.dir)) backdate(file, 40);
    const [{ text }] = await s.json(["setup", "cron"], { env: { CLAUDE_CONFIG_DIR: root } });
    for (const line of text.split("\n")) {
      const job = line.split(" ").slice(5).join(" ");
      const result = await s.run(["-c", job], {
        env: { LOGBOOK_DIR: "", PATH: "/usr/bin:/bin" },
        cwd: s.home,
      }, ["/bin/sh"]);
      assertEquals(result, { code: 0, stdout: "", stderr: "" });
    }
    assert(!existsSync(path));
    assert((await s.json(["session", "list", "--from", "claude-code"])).length > 10);
  },
);

test("after archive, sessions list and show the same without their originals", async (s) => {
  const root = s.sample("claude-code");
  const everything = async () => {
    const list = (await s.json(["session", "list"])).map(({ path: _, ...summary }) => summary);
    return [list, await Promise.all(list.map(({ id }) => s.json(["session", "show", id])))];
  };
  const before = await everything();
  assertMatch(await s.ok(["archive"]), /^Copied \d+ files/);
  Deno.removeSync(root, { recursive: true });
  assertEquals(await everything(), before);
});

test("a dry run gives a reason for everything, and a failure exits 1 even when quiet", async (s) => {
  backdate((await s.daysAgo(100).create({ id: "old" })).path, 100);
  backdate((await s.daysAgo(100).create({ id: "pinned", pinned: true })).path, 100);
  assertMatch(
    await s.ok(["sweep", "--sessions", "90d", "--dry-run"]),
    /^keep .*pinned \(pinned\)\nwould remove .*old \(last active 100d ago/,
  );
  Deno.mkdirSync(join(s.dir, "sessions/broken/events.jsonl"), { recursive: true });
  const { code, stdout, stderr } = await s.run(["sweep", "--sessions", "90d", "--quiet"]);
  assert(code === 1 && stdout === "" && stderr.includes("broken"));
  assertEquals((await s.logbook.list()).map(({ id }) => id), ["pinned"]);
});

test("transcripts are saved, or said not to be, and exported to a file", async (s) => {
  await s.logbook.create({ id: "one", name: "Cart total" });
  const outside = await s.run(["transcript", "save", "one"]);
  assert(outside.code === 0 && outside.stdout === "" && outside.stderr.includes("no project"));
  assertMatch(
    await s.ok(["transcript", "save", "one", "--agents-dir", "kept"]),
    /kept.sessions.[\dT-]+Z\.json$/,
  );
  assertMatch(
    Deno.readTextFileSync(await s.ok(["transcript", "export", "one", "-o", "page.html"])),
    /^<!doctype html>[^]*Cart total/,
  );
});
