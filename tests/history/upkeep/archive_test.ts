import { assert, assertEquals, assertRejects } from "@std/assert";
import { basename, dirname, join } from "@std/path";
import { gunzipSync } from "node:zlib";
import { ConflictError } from "../../../lib/mod.ts";
import { ClaudeLog, pathOf } from "../../support/builders.ts";
import { DAY, filesIn, posixTest, test } from "../../support/scratch.ts";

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
  assertEquals((await s.logbook.list()).map(({ preview }) => preview), ["rewritten", "first"]);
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

test("a sweep spares a copy that is pinned, in doubt, or needed by one that is kept", async (s) => {
  const old = (id: string) =>
    new ClaudeLog(id, "/shop", Date.now() - 100 * DAY).user("hi").reply("hello");
  const ids = ["damaged", "lost-pin", "newer", "parent", "plain"];
  for (const log of ids.map(old)) {
    s.write(log.path, log.id === "damaged" ? `${log.text}junk\n` : log.text);
  }
  s.write(".claude/projects/-shop/parent/subagents/agent-a.jsonl", old("parent").text);
  for (const id of ["lost-pin", "newer", "parent"]) {
    await (await s.daysAgo(100).session(id)).set({ pinned: true });
  }
  for (
    const [id, from, to] of [["lost-pin", "true}", "tr"], ["newer", '"format":1', '"format":2']]
  ) {
    const path = join(s.dir, "sessions", `${id}@claude-code`, "events.jsonl");
    s.write(path, Deno.readTextFileSync(path).replace(from, to));
  }
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".claude"), { recursive: true });
  const { removed } = await s.open({ cache: false }).sweep({ archivesMs: 90 * DAY });
  assertEquals(removed.map(({ path }) => basename(path)), ["plain.jsonl.gz"]);
});

test("check finds a broken copy while its original is there, and what is left of it is read", async (s) => {
  const log = new ClaudeLog("one");
  for (let at = 0; at < 3000; at++) log.user(`${at} ${Math.sin(at)}`);
  const original = s.write(log.path, log.text);
  const [{ copy }] = (await s.logbook.archive()).copied;
  Deno.truncateSync(copy, Deno.statSync(copy).size - 100);
  assertEquals((await s.logbook.check()).problems.map(({ path }) => path), [copy]);
  Deno.removeSync(original);
  assert((await s.logbook.list())[0].message_count > 2000);
  assert(s.warnings.some(({ message }) => message.includes("cannot be unpacked")));
});

test("whichever of Codex's files is gone, the archive makes up for it", async (s) => {
  const files = filesIn(join(s.sample("codex"), "sessions"));
  const answers = async () => [
    await s.logbook.usage({ by: "session" }),
    (await s.logbook.list()).map(({ message_count }) => message_count),
  ];
  const before = await answers();
  await s.logbook.archive();
  for (const path of files) {
    Deno.renameSync(path, `${path}.away`);
    assertEquals(await answers(), before, path);
    Deno.renameSync(`${path}.away`, path);
  }
  assertEquals(s.warnings, []);
});

test("removing a thread that Codex moved takes both of its copies", async (s) => {
  const name = "rollout-2026-01-01T00-00-00-moved.jsonl";
  for (const folder of ["sessions", "archived_sessions"]) {
    s.write(`.codex/${folder}/${name}`, '{"id":"moved"}\n');
    await s.logbook.archive();
    Deno.removeSync(join(s.home, ".codex"), { recursive: true });
  }
  await (await s.logbook.session("moved")).remove({ force: true });
  assertEquals(filesIn(join(s.dir, "archive")), []);
});

posixTest("a file that symlinks lead to in several ways is copied once", async (s) => {
  const log = new ClaudeLog("one").user("hi");
  const folder = dirname(s.write(log.path, log.text));
  Deno.symlinkSync(".", join(folder, "loop"));
  Deno.symlinkSync(folder, `${folder}-alias`);
  assertEquals((await s.logbook.archive()).copied.map(({ path }) => path), [
    join(folder, "one.jsonl"),
  ]);
});

test("a log that is cut and given its old time back still shows what was archived", async (s) => {
  const log = new ClaudeLog("one").user("first");
  const start = log.text;
  const path = s.write(log.path, log.reply("second").text);
  const time = new Date(Date.now() - DAY);
  Deno.utimeSync(path, time, time);
  await s.logbook.archive();
  Deno.utimeSync(s.write(path, start), time, time);
  assertEquals(await pathOf(await s.logbook.session("one")), ["first", "second"]);
});
