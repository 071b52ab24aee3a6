import { assertEquals, assertRejects } from "@std/assert";
import { ConflictError, InputError, NotFoundError } from "../../lib/mod.ts";
import { ClaudeLog, reply } from "../support/builders.ts";
import { test } from "../support/scratch.ts";

const childIds = async (session) => (await session.info()).subagents.map(({ task_id }) => task_id);

test("a child's usage is among its parent's subagents, once", async (s) => {
  const parent = await s.logbook.create();
  const options = { id: "kid", name: "Tests", parent: parent.id.slice(0, 8), resume: true };
  await s.logbook.create(options);
  const child = await s.logbook.create(options);
  await child.append(reply("Done", { usage: { input: 70, output: 7 } }));
  assertEquals((await child.info()).parent, parent.id);
  assertEquals((await parent.events()).map(({ type }) => type), ["session", "child"]);

  const tasks = [{ task_id: "kid", agent_type: "tester" }, { task_id: "t2", input_tokens: 5 }];
  await parent.record([{ type: "subagents", tasks }]);
  const { stats, subagents: [kid] } = await parent.info();
  assertEquals([stats.input, stats.subagent_count, stats.subagent_input], [0, 2, 75]);
  assertEquals([kid.name, kid.agent_type, kid.output_tokens], ["Tests", "tester", 7]);
});

test("a child that is moved, freed or removed leaves its parent", async (s) => {
  const [a, b] = [await s.logbook.create(), await s.logbook.create()];
  const child = await s.logbook.create({ parent: a.id });
  const clone = await child.clone({ parent: a.id });
  assertEquals((await (await child.clone()).info()).parent, null);
  await child.set({ parent: b.id });
  assertEquals([await childIds(a), await childIds(b)], [[clone.id], [child.id]]);
  await child.set({ parent: "" });
  await clone.remove();
  assertEquals([await childIds(a), await childIds(b), s.warnings], [[], [], []]);
});

test("another tool's session can be a parent or a child", async (s) => {
  const log = new ClaudeLog("theirs").user("Go");
  s.write(log.path, log.text);
  const [top, theirs] = [await s.logbook.create(), await s.logbook.session("theirs")];
  const child = await s.logbook.create({ parent: "claude-code:theirs" });
  await theirs.set({ parent: top.id, metadata: { team: "a" } });
  assertEquals([await childIds(top), await childIds(theirs)], [["theirs"], [child.id]]);
  assertEquals((await theirs.info()).metadata, { team: "a" });
});

test("a refused parent or child changes nothing", async (s) => {
  const session = await s.logbook.create({ id: "only" });
  await assertRejects(() => s.logbook.create({ parent: "nobody" }), NotFoundError, "parent");
  await assertRejects(() => session.set({ parent: "nobody" }), NotFoundError);
  await assertRejects(() => session.set({ parent: "only" }), InputError, "own parent");
  await assertRejects(() => s.logbook.create({ id: "ONLY", parent: "only" }), ConflictError);
  assertEquals([(await s.logbook.list()).length, (await session.events()).length], [1, 1]);
});

test("metadata is merged, cleared, matched and checked", async (s) => {
  const odd = JSON.parse('{"__proto__":"x","format":"9"}');
  const session = await s.logbook.create({ id: "a", metadata: { user: "u1", old: "1", ...odd } });
  await s.logbook.create({ id: "b" });
  await session.set({ metadata: { team: "t", old: "" } });
  assertEquals(
    Object.entries((await s.open().session("a").then((a) => a.info())).metadata),
    [["user", "u1"], ["__proto__", "x"], ["format", "9"], ["team", "t"]],
  );
  const found = async (metadata) => (await s.logbook.list({ metadata })).map(({ id }) => id);
  assertEquals(await found({ user: "u1", team: "t" }), ["a"]);
  assertEquals(await found({ user: "u1", team: "other" }), []);
  assertEquals(await found({ user: "", constructor: "" }), ["b"]);
  for (const metadata of [{ n: 1 }, { "": "x" }, { "a=b": "x" }, ["x"], new Map(), "x"]) {
    await assertRejects(() => s.logbook.create({ metadata }), InputError, "metadata");
  }
});
