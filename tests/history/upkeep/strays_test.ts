/** What logbook did not put in the store is named by `check`, and is not removed unasked. */
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname, join } from "@std/path";
import { fs } from "../../../lib/base/platform/mod.ts";
import { LogbookSessionStore } from "../../../lib/connect/adapters/claude_agent_sdk.ts";
import { ConflictError } from "../../../lib/mod.ts";
import { ClaudeLog } from "../../support/builders.ts";
import { backdate, DAY, filesIn, type Scratch, test } from "../../support/scratch.ts";
import { wrapping } from "../../support/wrapped_fs.ts";
import { claudeLog, idsIn, ownSessions } from "./aged.ts";

const MARKS = [
  ".sync-conflict-20260301-090000-ABCDEFG",
  " (Ann's conflicted copy 2026-03-01)",
  " (conflicted copy 2026-03-01 090000)",
  " 2",
  "-DESKTOP-AB12CD3",
];

const problems = async (s: Scratch, ids?: string[]) =>
  (await s.open().check(ids)).problems.map(({ path }) => path).sort();

function copyOf(s: Scratch, path: string, mark: string): string {
  const copy = s.write(path.replace(/\.\w+$/, `${mark}$&`), Deno.readFileSync(path));
  backdate(copy, 100);
  return copy;
}

for (const mark of MARKS) {
  test(`a conflict copy marked "${mark}" is named, and goes only by force`, async (s) => {
    const { lead, helper } = await ownSessions(s, 100, { lead: {}, helper: { parent: "lead" } });
    const copy = copyOf(s, helper.path, mark);
    assertEquals([await problems(s), await problems(s, ["helper"])], [[copy], [copy]]);
    assertEquals(await problems(s, ["lead"]), []);
    await s.logbook.sweep({ sessionsMs: DAY });
    for (const session of [lead, helper]) {
      await assertRejects(() => session.remove(), ConflictError, copy);
    }
    assert(existsSync(copy));
    await lead.remove({ force: true });
    assertEquals(await idsIn(s), []);
  });

  test(`copies of a plan, a folder and an archived log marked "${mark}" stay`, async (s) => {
    const { one } = await ownSessions(s, 100, { one: {} });
    const folder = s.copy(dirname(one.path), dirname(one.path) + mark);
    backdate(join(folder, "events.jsonl"), 100);
    const plan = copyOf(s, (await one.plan.write("plan")).path, mark);
    const original = claudeLog(s, "theirs", 100);
    const [{ copy }] = (await s.logbook.archive()).copied;
    Deno.removeSync(original);
    const strays = [folder, plan, copyOf(s, copy, mark)].sort();
    assertEquals(await problems(s), strays);
    await s.daysAgo(-100).sweep({ sessionsMs: DAY, archivesMs: DAY });
    assertEquals([existsSync(one.path), existsSync(copy)], [false, false]);
    assertEquals(strays.filter((path) => existsSync(path)), strays);
  });
}

test("the Claude Agent SDK's delete refuses a mirror that has a conflict copy", async (s) => {
  const store = new LogbookSessionStore(s.options());
  const key = { projectKey: "my shop", sessionId: "one" };
  await store.append(key, new ClaudeLog("one").user("hi").lines);
  await store.append({ ...key, subpath: "subagents/a.b" }, [{ type: "user" }]);
  assertEquals(await problems(s), []);
  const copy = copyOf(s, (await s.logbook.session("one")).path, " 2");
  assertEquals(await problems(s), [copy]);
  await assertRejects(() => store.delete(key), ConflictError, copy);
});

test("artifacts, clones and what a file manager leaves are no strays", async (s) => {
  const { one } = await ownSessions(s, 1, { one: {} });
  await one.clone({ id: "one-2" });
  for (const name of ["artifacts/notes (old).md", ".DS_Store", "../.DS_Store"]) {
    s.write(join(dirname(one.path), name), "x");
  }
  s.write(join(s.dir, "session_plans/merge-conflict.md"), "by hand");
  assertEquals(await problems(s), []);
  await one.remove();
  assertEquals(await idsIn(s), ["one-2"]);
});

test("check names why no lock can be taken, and creates no store", async (s) => {
  assertEquals(await s.ok(["check"]), "Checked 0 sessions: 0 problems.");
  const refuse = () => Promise.reject(new Error("No locks available"));
  using _ = wrapping(fs, ["openLock"], (open) => (path) => ({ ...open(path), lock: refuse }));
  const { problems } = await s.logbook.check();
  assertEquals(problems.map(({ path }) => path), [s.dir]);
  assertStringIncludes(problems[0].message, "No locks available");
  assertEquals([existsSync(s.dir), filesIn(s.root)], [false, []]);
});
