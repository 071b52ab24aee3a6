/** What cron runs never costs a user their only copy. */
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { gzipSync } from "node:zlib";
import { ConflictError } from "../../../lib/mod.ts";
import { ClaudeLog, pathOf, reply } from "../../support/builders.ts";
import { backdate, DAY, filesIn, posixTest, type Scratch, test } from "../../support/scratch.ts";
import { idsIn } from "./aged.ts";
import { rollout, rolloutPath } from "./codex_logs.ts";

const archived = (s: Scratch) =>
  filesIn(join(s.dir, "archive")).filter((path) => path.endsWith(".gz"));

async function aged(s: Scratch, id: string, days: number, size = 1) {
  const session = await s.daysAgo(days).create({ id });
  await session.append(reply("x".repeat(size)));
  backdate(session.path, days);
  return session;
}

test("a size that cannot be reached removes nothing, and says so even when quiet", async (s) => {
  await (await aged(s, "pinned", 9, 30_000)).set({ pinned: true });
  await aged(s, "fresh", 0);
  await aged(s, "older", 5);
  const { code, stdout, stderr } = await s.run(["sweep", "--max-size", "20K", "-q"]);
  assertEquals([code, stdout, await idsIn(s)], [0, "", ["fresh", "older", "pinned"]]);
  assertStringIncludes(stderr, "over the limit");
});

test("an age still holds where the size cannot be reached", async (s) => {
  await aged(s, "fresh", 0.5, 30_000);
  await aged(s, "older", 5);
  await aged(s, "ancient", 100);
  await s.logbook.sweep({ maxBytes: 20_000, sessionsMs: 90 * DAY });
  assertEquals(await idsIn(s), ["fresh", "older"]);
});

test("a session is as old as the latest of its events, its log and its artifacts", async (s) => {
  await (await aged(s, "written", 100)).record([reply("late", { time: "2020-01-01T00:00:00Z" })]);
  s.write(join(dirname((await aged(s, "artifact", 100)).path), "artifacts/deep/out.txt"), "new");
  const dated = await aged(s, "event", 1);
  await dated.record([reply("late", { time: "2020-01-01T00:00:00Z" })]);
  backdate(dated.path, 100);
  await aged(s, "old", 100);
  await s.logbook.sweep({ sessionsMs: 90 * DAY });
  assertEquals(await idsIn(s), ["artifact", "event", "written"]);
});

test("sweeping a plan, even one edited by hand, does not make its session younger", async (s) => {
  for (const id of ["edited", "plain"]) {
    const session = await aged(s, id, 100);
    const { path } = await session.plan.write("plan");
    if (id === "edited") s.write(path, "by hand");
    for (const file of [path, session.path]) backdate(file, 100);
  }
  assertEquals((await s.logbook.sweep()).removed.length, 2);
  await s.logbook.sweep({ sessionsMs: 90 * DAY });
  assertEquals(await idsIn(s), []);
});

test("a copy stays while its original does, in any root that was ever archived", async (s) => {
  const root = join(s.home, "other");
  s.write(`.codex/${rolloutPath("here")}`, rollout("here", ["alpha"]));
  s.write(join(root, rolloutPath("there")), rollout("there", ["bravo"]));
  await s.open({ from: ["codex", `codex=${root}`] }).archive();
  await s.logbook.sweep({ archivesMs: DAY });
  assertEquals(archived(s).length, 2);
  Deno.removeSync(join(root, rolloutPath("there")));
  await s.logbook.sweep({ archivesMs: DAY });
  assertEquals([archived(s).length, await idsIn(s)], [1, ["here"]]);
});

const PARENT = rollout("parent", ["alpha", "bravo"]);
const FORK = rollout("fork", ["charlie"], { parent: "parent", cut: 3 });
const WHOLE = ["alpha", "bravo", "charlie"];

for (const folder of [".codex", "other"]) {
  test(`the archived parent of a live fork in ${folder} goes only after the fork`, async (s) => {
    const root = join(s.home, folder);
    const parent = s.write(join(root, rolloutPath("parent")), PARENT);
    const there = s.open({ from: [`codex=${root}`] });
    await there.archive();
    const fork = s.write(join(root, rolloutPath("fork")), FORK);
    Deno.removeSync(parent);

    const empty = dirname(s.write("empty/file", ""));
    for (const logbook of [s.logbook, there, s.open({ from: [`codex=${empty}`] })]) {
      await logbook.sweep({ archivesMs: DAY });
      const session = await logbook.session("parent");
      await assertRejects(() => session.remove({ force: true }), ConflictError, "fork");
      assertEquals(await pathOf(await there.session("fork")), WHOLE);
    }
    Deno.removeSync(fork);
    await s.logbook.sweep({ archivesMs: DAY });
    assertEquals(archived(s), []);
  });
}

test("a pinned fork in the archive keeps its parent and its grandparent", async (s) => {
  const leaf = rollout("leaf", ["delta"], { parent: "fork", cut: 5 });
  const texts = { parent: PARENT, fork: FORK, leaf, other: rollout("other", ["echo"]) };
  for (const id in texts) s.write(`.codex/${rolloutPath(id)}`, texts[id]);
  await (await s.logbook.session("leaf")).set({ pinned: true });
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".codex"), { recursive: true });
  await s.logbook.sweep({ archivesMs: DAY });
  assertEquals(await idsIn(s), ["fork", "leaf", "parent"]);
  assertEquals(await pathOf(await s.logbook.session("leaf")), [...WHOLE, "delta"]);
});

test("a parent's copy may go if the fork has all it needs in the original", async (s) => {
  const path = s.write(`.codex/${rolloutPath("parent")}`, PARENT);
  backdate(path, 1);
  await s.logbook.archive();
  s.write(`.codex/${rolloutPath("fork")}`, FORK);
  const remove = async () => (await s.logbook.session("parent")).remove({ force: true });
  s.write(path, PARENT.slice(0, PARENT.indexOf("\n") + 1));
  await assertRejects(remove, ConflictError, "fork");
  s.write(path, PARENT);
  await remove();
  assertEquals(archived(s), []);
});

test("a fork finds the parent that cron archived without the shell's variables", async (s) => {
  const root = join(s.home, "other");
  const parent = s.write(join(root, rolloutPath("parent")), PARENT);
  s.write(join(root, rolloutPath("fork")), FORK);
  await s.open({ from: [`codex=${root}`] }).archive();
  Deno.removeSync(parent);
  const shell = s.open({ env: { ...s.env, CODEX_HOME: root } });
  assertEquals(await pathOf(await shell.session("fork")), WHOLE);
  assertEquals((await shell.list()).map(({ origin }) => origin), ["local", "local"]);
});

test("a fork in another root finds the parent that an earlier release archived", async (s) => {
  const root = join(s.home, "other");
  s.write(join(s.dir, "archive/codex", `${rolloutPath("parent")}.gz`), gzipSync(PARENT));
  s.write(join(root, rolloutPath("fork")), FORK);
  const there = s.open({ from: [`codex=${root}`] });
  await there.sweep({ archivesMs: DAY });
  assertEquals(await pathOf(await there.session("fork")), WHOLE);
  await there.archive();
  Deno.removeSync(root, { recursive: true });
  assertEquals(await pathOf(await s.logbook.session("fork")), WHOLE);
});

test("two roots with a file of one name each keep their own copy", async (s) => {
  const roots = ["a", "b"].map((name) => join(s.home, name));
  for (const root of roots) {
    const log = new ClaudeLog("one").user(root);
    Deno.utimeSync(s.write(log.path.replace(".claude", root), log.text), 1e9, 1e9);
  }
  const both = s.open({ from: roots.map((root) => `claude-code=${root}`) });
  assertEquals((await both.archive()).copied.map(({ kept }) => kept), [null, null]);
  assertEquals((await both.archive()).unchanged, 2);
  for (const root of roots) Deno.removeSync(root, { recursive: true });
  for (const root of roots) {
    assertEquals(await pathOf(await s.logbook.session(`${root}/one`)), [root]);
  }
  await (await s.logbook.session(`${roots[0]}/one`)).remove({ force: true });
  assertEquals((await s.logbook.list()).map(({ preview }) => preview), [roots[1]]);
});

test("a session that was found before it was archived is removed with every copy", async (s) => {
  const log = new ClaudeLog("one").user("alpha").reply("bravo");
  const path = s.write(log.path, log.text);
  const session = await s.logbook.session("one");
  for (const text of ["first", "second"]) {
    s.write(path.replace(".jsonl", "/tool-results/out.txt"), text);
    await s.logbook.archive();
  }
  assertEquals(archived(s).length, 3);
  Deno.removeSync(join(s.home, ".claude"), { recursive: true });
  await session.remove({ force: true });
  assertEquals(archived(s), []);
});

posixTest("the lines for cron warn of a folder that is gone, and do the rest", async (s) => {
  const root = join(s.home, "mounted");
  s.write(join(root, rolloutPath("away")), rollout("away", ["alpha"]));
  const moved = { env: { ...s.env, CODEX_HOME: root } };
  await s.open(moved).archive();
  const log = new ClaudeLog("one").user("hi");
  s.write(log.path, log.text);
  const setup = await s.ok(["setup", "cron"], { env: { CODEX_HOME: root } });
  const jobs = setup.split("\n").filter((line) => /^\d/.test(line));
  assertEquals(jobs.length, 2);
  Deno.removeSync(root, { recursive: true });
  for (const job of jobs) {
    const { code, stdout, stderr } = await s.shell(job.replace(/^(\S+ ){5}/, "")).finish();
    assertEquals([code, stdout], [0, ""], stderr);
    assertEquals(stderr.includes(root), job.includes(" archive "));
  }
  assert(archived(s)[0].endsWith("one.jsonl.gz"));
  await s.open(moved).sweep({ archivesMs: DAY });
  assertEquals(await idsIn(s), ["away", "one"]);
});

test("the copies of a named folder that is missing stay, since it may come back", async (s) => {
  const root = join(s.home, "mounted");
  s.write(join(root, rolloutPath("away")), rollout("away", ["alpha"]));
  await s.open({ from: [`codex=${root}`] }).archive();
  Deno.removeSync(root, { recursive: true });
  await s.open({ from: [`codex=${root}`], skipMissing: true }).sweep({ archivesMs: DAY });
  assertEquals(await idsIn(s), ["away"]);
});
