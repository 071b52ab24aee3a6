import { assert, assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { gunzipSync } from "node:zlib";
import { ConflictError } from "../../lib/mod.ts";
import { ClaudeLog, pathOf } from "../support/builders.ts";
import { DAY, filesIn, test } from "../support/scratch.ts";

const unpacked = (path: string) => new Uint8Array(gunzipSync(Deno.readFileSync(path)));

test("the files that belong to a session are copied byte for byte, and only once", async (s) => {
  const root = s.sample("claude-code");
  const results =
    ".claude/projects/-home-dev-shop/ff67cd45-f390-4c53-91c4-2a8ea34def4e/tool-results";
  s.write(`${results}/binary.pdf`, Uint8Array.from({ length: 300_000 }, (_, at) => at * at % 251));
  s.write(`${results}/packed.gz`, "only named so");
  s.write(`${results}/empty.txt`, "");

  const { copied, errors } = await s.logbook.archive();
  assertEquals(errors, []);
  const copies = new Map(copied.map(({ path, copy }) => [path, copy]));
  for (const path of filesIn(join(root, "projects"))) {
    assertEquals(unpacked(copies.get(path)), Deno.readFileSync(path));
  }
  assertEquals(await s.logbook.archive(), { copied: [], unchanged: copied.length, errors: [] });
});

test("a copy is replaced only by a log that begins with it", async (s) => {
  const log = new ClaudeLog("one").user("first");
  s.write(log.path, log.text);
  await s.logbook.archive();
  s.write(log.path, log.reply("second").text);
  assertEquals((await s.logbook.archive()).copied.map(({ kept }) => kept), [null]);

  const shorter = new ClaudeLog("one").user("rewritten");
  Deno.removeSync(join(s.home, log.path));
  s.write(log.path, shorter.text);
  const [{ copy, kept }] = (await s.logbook.archive()).copied;
  assertEquals([copy, kept].map((path) => new TextDecoder().decode(unpacked(path))), [
    shorter.text,
    log.text,
  ]);
  assertEquals((await s.logbook.list()).length, 1);
  const earlier = s.open({ from: [`claude-code=${kept.split(/[\\/]projects/)[0]}`] });
  assertEquals(await pathOf(await earlier.session("one")), ["first", "second"]);
});

test("archived copies go only when asked for, by age or by force", async (s) => {
  for (const [id, days] of [["old", 100], ["pinned", 100], ["recent", 1]] as const) {
    const log = new ClaudeLog(id, "/shop", Date.now() - days * DAY).user("hi").reply("hello");
    s.write(log.path, log.text);
    s.write(log.path.replace(".jsonl", "/tool-results/out.txt"), id);
  }
  await s.daysAgo(100).session("pinned").then((session) => session.set({ pinned: true }));
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".claude"), { recursive: true });
  const ids = async () => (await s.logbook.list()).map(({ id }) => id).sort();

  await s.logbook.sweep({ sessionsMs: DAY, maxBytes: 1 });
  assertEquals(await ids(), ["old", "pinned", "recent"]);
  await s.logbook.sweep({ archivesMs: 90 * DAY });
  assertEquals(await ids(), ["pinned", "recent"]);

  const recent = await s.logbook.session("recent");
  await assertRejects(() => recent.remove(), ConflictError, "archived");
  await recent.remove({ force: true });
  assertEquals(await ids(), ["pinned"]);
  assert(filesIn(join(s.dir, "archive")).every((path) => path.includes("pinned")));
});
