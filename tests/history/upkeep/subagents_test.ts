/** A session and its subagents stay or go together. */
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { LogbookSessionStore } from "../../../lib/connect/adapters/claude_agent_sdk.ts";
import { ConflictError } from "../../../lib/mod.ts";
import { ClaudeLog, user } from "../../support/builders.ts";
import { backdate, DAY, filesIn, SAMPLES, type Scratch, test } from "../../support/scratch.ts";
import { claudeLog, holding, idsIn, ownSessions } from "./aged.ts";

const FAMILY = { lead: {}, helper: { parent: "lead" }, deep: { parent: "helper" }, other: {} };
const kept = (s: Scratch) => filesIn(s.dir).filter((path) => !/[\\/](cache|locks)[\\/]/.test(path));
const subagentLog = (s: Scratch, id: string, parent: string, days: number) =>
  claudeLog(s, id, days, { sessionId: parent, isSidechain: true });

test("session rm takes subagents at any depth, but none that has another parent now", async (s) => {
  const { deep, moved } = await ownSessions(s, 1, { ...FAMILY, moved: { parent: "lead" } });
  await deep.plan.write("planned by deep");
  await moved.set({ parent: "other" });
  await s.open().status();
  await s.ok(["session", "rm", "lead"]);
  assertEquals(await idsIn(s), ["moved", "other"]);
  assertEquals([holding(s, "by helper"), holding(s, "by deep")], [[], []]);
});

const PROTECTIONS = {
  pinned: (session) => session.set({ pinned: true }),
  running: (session) => session.append(user("go on")),
  waiting: (session) => session.ask("Which?"),
};

for (const [reason, protect] of Object.entries(PROTECTIONS)) {
  test(`a subagent that is ${reason} needs force, and the refusal removes nothing`, async (s) => {
    const { lead, helper } = await ownSessions(s, 0, FAMILY);
    await protect(helper);
    const before = kept(s);
    const error = await assertRejects(() => lead.remove(), ConflictError);
    assertStringIncludes(error.message, `its subagent "helper" is ${reason}`);
    assertEquals([error.code, kept(s)], ["protected", before]);
    await lead.remove({ force: true });
    assertEquals(await idsIn(s), ["other"]);
  });
}

test("parents that go round in a circle are removed, and swept", async (s) => {
  const made = await ownSessions(s, 100, { a: {}, b: { parent: "a" }, c: {}, d: { parent: "c" } });
  await made.a.set({ parent: "b" });
  await made.c.set({ parent: "d" });
  await made.a.remove();
  assertEquals(await idsIn(s), ["c", "d"]);
  await s.daysAgo(-100).sweep({ sessionsMs: 90 * DAY });
  assertEquals(await idsIn(s), []);
});

test("subagents go across sources, with what logbook keeps for them", async (s) => {
  const { lead } = await ownSessions(s, 1, { lead: {} });
  claudeLog(s, "theirs", 1);
  subagentLog(s, "agent-a1", "theirs", 1);
  await (await s.logbook.session("theirs")).set({ parent: "lead" });
  await (await s.logbook.session("agent-a1")).plan.write("planned by agent-a1");
  await ownSessions(s, 1, { last: { parent: "agent-a1" } });
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".claude"), { recursive: true });
  await assertRejects(() => lead.remove(), ConflictError, '"theirs" is archived');
  await (await s.open({ from: ["logbook"] }).session("lead")).remove({ force: true });
  assertEquals(kept(s), []);
});

for (const kind of Object.keys(SAMPLES) as (keyof typeof SAMPLES)[]) {
  test(`${kind}: removing the archived sessions leaves none of their subagents`, async (s) => {
    const files = filesIn(s.sample(kind));
    await s.logbook.archive();
    for (const path of files) Deno.removeSync(path);
    const logbook = s.open();
    const roots = [];
    const ids = await idsIn(s);
    for (const id of ids) {
      const session = await logbook.session(id, "whole");
      if (!ids.includes((await session.info()).parent)) roots.push(session);
    }
    // A fork has to go before the session that holds its start.
    for (let round = 0; round < 3; round++) {
      for (const session of roots.splice(0)) {
        await session.remove({ force: true }).catch((error) => {
          assertEquals(error.code, "still_needed");
          roots.push(session);
        });
      }
    }
    assertEquals(await idsIn(s), []);
  });
}

test("a namesake in another folder keeps its subagent", async (s) => {
  const roots = ["a", "b"].map((name) => join(s.home, name));
  for (const [at, root] of roots.entries()) {
    const path = (id: string) => join(root, `projects/-shop/${id}.jsonl`);
    claudeLog(s, "one", at + 1, {}, path("one"));
    claudeLog(s, `agent-${at}`, at + 1, { sessionId: "one" }, path(`agent-${at}`));
  }
  await s.open({ from: roots.map((root) => `claude-code=${root}`) }).archive();
  for (const root of roots) Deno.removeSync(root, { recursive: true });
  await (await s.logbook.session(`${roots[0]}/one`)).remove({ force: true });
  assertEquals(await idsIn(s), ["agent-1", "one"]);
});

for (const policy of [{ sessionsMs: 90 * DAY }, { maxBytes: 2000 }]) {
  for (const pinned of ["lead", "deep"]) {
    test(`a sweep by ${Object.keys(policy)} keeps the family of a pinned ${pinned}`, async (s) => {
      const other = { name: "x".repeat(2000) };
      await ownSessions(s, 100, {
        ...FAMILY,
        [pinned]: { ...FAMILY[pinned], pinned: true },
        other,
      });
      const { kept } = await s.logbook.sweep(policy);
      assertEquals(await idsIn(s), ["deep", "helper", "lead"]);
      const { reason } = kept.find(({ path }) => path.endsWith("helper"));
      assertEquals(reason, `it stays with "${pinned}", which is pinned`);
    });
  }
}

test("an old subagent stays while its parent is in use, and then goes with it", async (s) => {
  const { lead } = await ownSessions(s, 100, FAMILY);
  await (await s.logbook.session(lead.id)).set({ name: "in use" });
  await s.logbook.sweep({ sessionsMs: 90 * DAY });
  assertEquals(await idsIn(s), ["deep", "helper", "lead"]);
  assertEquals((await s.daysAgo(-100).sweep({ sessionsMs: 90 * DAY })).errors, []);
  assertEquals(await idsIn(s), []);
});

test("the notes on another tool's subagent stay while its parent is in use", async (s) => {
  for (const [parent, days] of [["active", 0], ["idle", 100]] as const) {
    claudeLog(s, parent, days);
    subagentLog(s, `agent-${parent}`, parent, 100);
    await (await s.daysAgo(100).session(`agent-${parent}`)).set({ name: "named" });
    backdate(join(s.dir, `sessions/agent-${parent}@claude-code/events.jsonl`), 100);
  }
  await s.logbook.sweep({ sessionsMs: 90 * DAY });
  assertEquals(kept(s), [join(s.dir, "sessions/agent-active@claude-code/events.jsonl")]);
});

test("the archive keeps the subagent of a pinned session, and the parent of a pinned one", async (s) => {
  await ownSessions(s, 100, { lead: { pinned: true } });
  for (const id of ["theirs", "parent", "other"]) claudeLog(s, id, 100);
  subagentLog(s, "agent-a1", "parent", 100);
  await (await s.daysAgo(100).session("theirs")).set({ parent: "lead" });
  await (await s.daysAgo(100).session("agent-a1")).set({ pinned: true });
  for (const path of filesIn(join(s.dir, "sessions"))) backdate(path, 100);
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".claude"), { recursive: true });
  await s.logbook.sweep({ archivesMs: 90 * DAY });
  assertEquals(filesIn(join(s.dir, "archive")).length, 3);
  assertEquals(await idsIn(s), ["agent-a1", "lead", "parent", "theirs"]);
});

test("the Claude Agent SDK's delete spares a pinned subagent", async (s) => {
  const store = new LogbookSessionStore(s.options());
  const key = { projectKey: "-shop", sessionId: "one" };
  const log = new ClaudeLog("one").user("said by one");
  await store.append(key, log.lines);
  await store.append({ ...key, subpath: "subagents/agent-a1" }, log.lines);
  const local = s.write(log.path, log.text);
  await s.logbook.archive();
  Deno.removeSync(dirname(local), { recursive: true });
  await (await s.logbook.session("one")).plan.write("planned by one");
  const subagent = await s.logbook.session("agent-a1");
  await subagent.set({ pinned: true });

  const before = kept(s);
  for (const subpath of [undefined, "subagents/agent-a1"]) {
    const deletion = () => store.delete({ ...key, subpath });
    await assertRejects(deletion, ConflictError, '"agent-a1" is pinned');
  }
  await subagent.set({ pinned: false });
  await store.delete({ ...key, projectKey: "-other" });
  assert(await store.load(key));
  assertEquals(kept(s), before);
  await store.delete(key);
  assertEquals(await store.load(key), null);
});
