/** What lies beside a session goes when it does, and no sooner. */
import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { basename, join } from "@std/path";
import {
  backdate,
  DAY,
  filesIn,
  jsonLines,
  SAMPLES,
  type Scratch,
  test,
} from "../../support/scratch.ts";
import { claudeLog, holding, idsIn, ownSessions } from "./aged.ts";
import { rollout, rolloutPath } from "./codex_logs.ts";

const archived = (s: Scratch) =>
  filesIn(join(s.dir, "archive")).map((path) => basename(path, ".gz")).sort();

const WAYS = {
  sweep: (s: Scratch) => s.logbook.sweep({ archivesMs: 90 * DAY }),
  rm: async (s: Scratch) => (await s.logbook.session("old")).remove({ force: true }),
};

for (const [way, remove] of Object.entries(WAYS)) {
  test(`${way} takes Claude Code's plans in every version, and a hook's report`, async (s) => {
    claudeLog(s, "old", 100, { slug: "red-fox" });
    claudeLog(s, "new", 1, { slug: "blue-owl" });
    for (const name of ["red-fox-agent-a1b2c3d", "blue-owl"]) {
      s.write(`.claude/plans/${name}.md`, "x");
    }
    for (const text of ["first plan", "second"]) {
      s.write(".claude/plans/red-fox.md", text);
      await s.logbook.archive();
    }
    Deno.removeSync(join(s.home, ".claude"), { recursive: true });
    const report = s.write(join(s.dir, "live/old@claude-code.json"), '{"since":"2020-01-01"}');
    await remove(s);
    assertEquals([archived(s), existsSync(report)], [["blue-owl.md", "new.jsonl"], false]);
  });

  test(`${way} leaves a plan that a fork still uses`, async (s) => {
    const old = claudeLog(s, "old", 100, { slug: "red-fox" });
    const plan = s.write(".claude/plans/red-fox.md", "plan");
    backdate(plan, 100);
    await s.logbook.archive();
    claudeLog(s, "fork", 1, { slug: "red-fox" });
    for (const path of [old, plan]) Deno.removeSync(path);
    await remove(s);
    assertEquals(archived(s), ["red-fox.md"]);
  });
}

test("files that outlived their session go by their own age, once their originals are gone", async (s) => {
  const names = ["plans/old.md", "tasks/gone/1.json", "projects/-shop/gone/tool-results/out.txt"];
  const paths = names.map((name) => s.write(`.claude/${name}`, "{}"));
  for (const path of [...paths, s.write(".claude/plans/there.md", "x")]) backdate(path, 100);
  paths.push(s.write(".claude/plans/young.md", "x"));
  claudeLog(s, "live", 1);
  paths.push(s.write(".claude/tasks/live/2.json", "{}"));
  backdate(paths.at(-1), 100);
  await s.logbook.archive();
  for (const path of paths) Deno.removeSync(path);
  const named = (await s.logbook.sweep({ archivesMs: 90 * DAY, dryRun: true })).removed;
  assertEquals((await s.logbook.sweep({ archivesMs: 90 * DAY })).removed, named);
  assertEquals(archived(s), ["2.json", "live.jsonl", "there.md", "young.md"]);
});

test("a list of titles stays for as long as any session does", async (s) => {
  s.write(`.codex/${rolloutPath("one")}`, rollout("one", ["alpha"]));
  backdate(
    s.write(".codex/session_index.jsonl", jsonLines({ id: "one", thread_name: "Tea" })),
    100,
  );
  await (await s.logbook.session("one")).set({ pinned: true });
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".codex"), { recursive: true });
  await s.logbook.sweep({ archivesMs: DAY });
  assertEquals((await s.logbook.list()).map(({ name }) => name), ["Tea"]);
});

for (const kind of Object.keys(SAMPLES) as (keyof typeof SAMPLES)[]) {
  test(`${kind}: no file outlasts the archive's last session, and none goes before`, async (s) => {
    const files = filesIn(s.sample(kind));
    await s.logbook.archive();
    for (const path of files) Deno.removeSync(path);
    const before = archived(s);
    const later = s.daysAgo(-4000);
    await later.sweep({ archivesMs: 9000 * DAY });
    assertEquals(archived(s), before);
    await later.sweep({ archivesMs: DAY });
    // Some samples are damaged on purpose, or wait for a person.
    for (const id of await idsIn(s)) {
      await later.session(id).then((session) => session.remove({ force: true })).catch(() => {});
    }
    await later.sweep({ archivesMs: DAY });
    const unreadable = kind === "rune" ? ["truncated.json"] : [];
    assertEquals(archived(s), unreadable);
  });
}

test("a process that uses no cache still takes a removed session's text out of it", async (s) => {
  await ownSessions(s, 1, { one: {} });
  await s.open().list();
  assert(holding(s, "said by one").length > 1);
  await (await s.open({ cache: false }).session("one")).remove();
  assertEquals(holding(s, "said by one"), []);
});
