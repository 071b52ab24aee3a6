import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { ConflictError, NotFoundError, writePlanFile } from "../../lib/mod.ts";
import { pathOf, user } from "../support/builders.ts";
import { test } from "../support/scratch.ts";
import { ignoringCase } from "../support/wrapped_fs.ts";

test("plan write refuses the start of a chosen id, and names both", async (s) => {
  const { plan } = await s.logbook.create({ id: "ticket-1234" });
  await plan.write("theirs");
  const { code, stderr } = await s.run(["plan", "write", "ticket-123"], { stdin: "mine" });
  assertEquals([code, (await plan.read()).content], [4, "theirs"]);
  for (const part of ['"ticket-123"', '"ticket-1234"', "session new --id ticket-123`"]) {
    assertStringIncludes(stderr, part);
  }

  await s.logbook.create({ id: "ticket-1235" });
  await assertRejects(async () => (await s.logbook.plan("ticket-123")).write("x"), ConflictError);
  await s.logbook.create({ id: "ticket-123" });
  assertEquals((await (await s.logbook.plan("ticket-123")).write("mine")).session, "ticket-123");
});

test("the start of a chosen id names no session, unless it is asked for only to read", async (s) => {
  for (const [id, start] of [["user-1234", "user-123"], ["123456789", "12345678"]]) {
    const theirs = await s.logbook.create({ id });
    await theirs.plan.write("theirs");
    await theirs.plan.ready();
    const before = Deno.readTextFileSync(theirs.path);
    const calls = [
      () => s.logbook.session(start),
      () => s.logbook.reach(start),
      () => s.logbook.create({ parent: start }),
      async () => (await s.logbook.plan(start)).read(),
      async () => (await s.logbook.reachPlan(start)).approve(),
      async () => (await s.logbook.session(start, "read")).append(user("a")),
      async () => (await s.logbook.plan(start, "read")).approve(),
    ];
    for (const call of calls) {
      const { message } = await assertRejects(call, NotFoundError, undefined, `${call}`);
      assert(!message.includes(id), message);
    }
    assertEquals((await s.logbook.session(start, "read")).id, id);
    assertEquals(Deno.readTextFileSync(theirs.path), before);
  }
});

test("only a command that reads takes the start of a chosen id", async (s) => {
  s.write("project/.agents/notes.md", "");
  await (await s.logbook.create({ id: "user-1234" })).append(user("theirs"));
  const commands = ["session end", "session clone", "transcript save", "open --with pi --print"];
  for (const command of commands) {
    const { code, stderr } = await s.run([...command.split(" "), "user-123"]);
    assertEquals([code, stderr.includes("whole id")], [3, true], command);
  }
  assertStringIncludes(await s.ok(["session", "show", "user-1"]), "theirs");
  await s.ok(["session", "clone", "logbook:user-1234"]);
});

test("the start of a random id takes any write in silence", async (s) => {
  for (const id of ["0123456789abcdef", crypto.randomUUID()]) {
    await s.logbook.create({ id });
    await (await s.logbook.session(id.slice(0, 8))).append(user("a"));
    assertEquals((await (await s.logbook.plan(id.slice(0, 8))).write("plan")).session, id);
  }
  assertEquals(s.warnings, []);
});

test("remove() needs a whole id", async (s) => {
  for (const id of ["customer-1234", "0123456789abcdef"]) {
    await s.logbook.create({ id });
    const session = await s.logbook.session(id.slice(0, -2), "read");
    await assertRejects(() => session.remove({ force: true }), NotFoundError, "whole id");
    await (await s.logbook.session(id)).remove();
  }
  assertEquals(await s.logbook.list(), []);
});

test("on a disk that ignores case, no write goes to a session of another spelling", async (s) => {
  using _ = ignoringCase(s.root);
  const logbook = s.open();
  const session = await logbook.create({ id: "fix" });
  await session.plan.write("mine");
  const before = Deno.readTextFileSync(session.path);
  for (const id of ["FIX", "Fix"]) {
    await assertRejects(async () => (await logbook.plan(id)).write("other"), ConflictError, "fix");
    await assertRejects(() => logbook.create({ id }), ConflictError, "fix");
    await assertRejects(() => logbook.create({ id, resume: true }), ConflictError, "fix");
    await assertRejects(() => logbook.session(id), NotFoundError);
  }
  assertEquals(Deno.readTextFileSync(session.path), before);
  assertEquals((await (await logbook.plan("fix")).read()).content, "mine");
  await (await logbook.create({ id: "fix", resume: true })).append(user("a"));
  assertEquals(await pathOf(session), ["a"]);
});

test("nor does one replace a plan file of another spelling that has no session", async (s) => {
  using _ = ignoringCase(s.root);
  const folder = join(s.dir, "session_plans");
  const path = await writePlanFile(folder, "fix", "first");
  await writePlanFile(folder, "fix", "mine");
  await assertRejects(() => writePlanFile(folder, "FIX", "other"), ConflictError, "fix.md");
  await assertRejects(async () => (await s.open().plan("FIX")).write("other"), ConflictError);
  const session = await s.open().create({ id: "FIX" });
  assertEquals((await session.plan.write("other")).revision, 1);
  await session.remove();
  assertEquals(Deno.readTextFileSync(path), "mine");
});
