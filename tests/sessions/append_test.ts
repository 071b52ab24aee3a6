import { assert, assertEquals, assertRejects } from "@std/assert";
import { dirname } from "@std/path";
import { ConflictError, InputError, InvalidIdError, NotFoundError } from "../../lib/mod.ts";
import { call, pathOf, reply, result, textsOf, user } from "../support/builders.ts";
import { filesIn, modeOf, posixTest, test } from "../support/scratch.ts";

test("append() stores a message with its usage and duration, for any later reader", async (s) => {
  const session = await s.logbook.create({ model: "m1", provider: "p1", effort: "high" });
  const first = await session.append(user("hello"));
  await session.append(
    reply("hi", { usage: { input: 3, output: 4, cache_read: 5 }, duration_ms: 70 }),
  );

  const again = await s.open().session(session.id);
  const [, node] = await again.nodes();
  assertEquals([node.parent, node.duration_ms], [first, 70]);
  assertEquals(node.usage, { input: 3, output: 4, cache_read: 5, cache_write: 0 });
  assertEquals((await again.messages())[0], {
    role: "user",
    content: [{ type: "text", text: "hello" }],
  });
  const { stats, model, provider, effort, cwd, path } = await again.info();
  assertEquals([stats.replies, stats.input, stats.duration_ms], [1, 3, 70]);
  assertEquals([model, provider, effort, cwd, path], ["m1", "p1", "high", s.cwd, session.path]);
});

test("append() keeps the order of calls that do not wait for each other", async (s) => {
  const session = await s.logbook.create();
  await Promise.all([
    session.record([call("t1")]),
    session.append(user("b")),
    session.append(user("c")),
  ]);
  assertEquals(await pathOf(session), ["tool_use", "b", "c"]);
});

test("append() takes its parent from the log, not from what a handle remembers", async (s) => {
  const one = await s.logbook.create();
  const two = await s.open().session(one.id);
  for (const [at, session] of [one, two, one, two].entries()) await session.append(user(`${at}`));
  assertEquals(await pathOf(one), ["0", "1", "2", "3"]);
});

test("a write whose key is in the log gives the first result and stores nothing", async (s) => {
  const session = await s.logbook.create();
  const [id, twin] = await session.record([
    user("once", { key: "k" }),
    user("twice", { key: "k" }),
  ]);
  assertEquals(twin, id);
  assertEquals(await (await s.open().session(session.id)).append(user("thrice", { key: "k" })), id);
  assertEquals(await pathOf(session), ["once"]);
});

test("record() stores nothing of a batch with a bad event, and names event and field", async (s) => {
  const session = await s.logbook.create();
  const deep = JSON.parse(`${"[".repeat(300)}${"]".repeat(300)}`);
  const bad = {
    'field "role"': { type: "message", role: "robot", content: "x" },
    'field "usage.input"': user("x", { usage: { input: -1 } }),
    'field "content.0.name"': {
      type: "message",
      role: "assistant",
      content: [{ type: "tool_use", id: "a" }],
    },
    'field "time"': user("x", { time: "2026-02-31T00:00:00Z" }),
    'field "type"': { type: "plan", text: "x" },
    "parent": user("x", { parent: "abc" }),
    "256 deep": call("t", "Bash", deep),
    "not a JSON object": null,
  };
  for (const [cause, event] of Object.entries(bad)) {
    const error = await assertRejects(
      () => session.record([user("good"), event]),
      InputError,
      cause,
    );
    assert(error.message.includes("event 2"));
  }
  await assertRejects(
    () => session.record([user("good"), user("x".repeat(65 << 20))]),
    InputError,
    "64 MiB",
  );
  assertEquals(await session.nodes(), []);
});

test("blocks are kept as they came, unknown ones too", async (s) => {
  const session = await s.logbook.create();
  const content = [
    { type: "thinking", text: "hm", signature: "abc" },
    { type: "image", mime_type: "image/png", data: "AAAA" },
    { type: "hologram", depth: { of: [1, 2] } },
    { type: "tool_result", tool_use_id: "t", content: [{ type: "text", text: "inner" }] },
  ];
  await session.append({ role: "assistant", content });
  assertEquals((await session.nodes())[0].content, content);
});

test("lines stay lines, and text stays well formed", async (s) => {
  const session = await s.logbook.create();
  await session.append(user("a\u2028b\u2029c\u0085d\r\ne \ud83d \\ud83d 🚀"));
  assertEquals(await pathOf(session), ["a\u2028b\u2029c\u0085d\r\ne \ufffd \\ud83d 🚀"]);
  assert(!/[\u2028\u2029\u0085\r]/.test(Deno.readTextFileSync(session.path)));

  // Each of these is cut by the reader's chunks somewhere inside a character.
  const long = ["", "a", "ab", "abc"].map((lead) => lead + "🚀".repeat(100_000));
  await session.record(long.map((text) => user(text)));
  assert((await pathOf(session)).slice(1).every((text, at) => text === long[at]));
});

test("fork() starts a branch, and refuses a node that is not this session's", async (s) => {
  const session = await s.logbook.create();
  const [a, b] = await session.record([user("a"), reply("b", { usage: { input: 7 } })]);
  await session.fork(a.slice(0, 8));
  await session.append(reply("c"));
  assertEquals(await pathOf(session), ["a", "c"]);
  assertEquals((await session.info()).stats.input, 0);
  assertEquals((await session.tree()).map(({ parent, active }) => [parent, active]), [
    [null, false],
    [a, false],
    [a, true],
  ]);

  await session.fork(null);
  assertEquals(await session.nodes(), []);
  await session.fork(b);
  assertEquals(await pathOf(session), ["a", "b"]);
  const other = await (await s.logbook.create()).append(user("x"));
  await assertRejects(() => session.fork(other), NotFoundError);
});

test("clone() copies the active path and nothing that would count twice", async (s) => {
  const session = await s.logbook.create({ name: "cart", model: "m", effort: "high" });
  const [a] = await session.record([user("a"), reply("left")]);
  await session.fork(a);
  await session.record([
    call("t"),
    result("t"),
    reply("right", { usage: { input: 5, cost_usd: 1 } }),
  ]);
  await session.plan.write("the plan");

  const clone = await session.clone();
  assertEquals(textsOf(await clone.tree()), ["a", "tool_use", "tool_result", "right"]);
  const { name, model, effort, stats } = await clone.info();
  assertEquals([name, model, effort, stats.replies], ["cart", "m", "", 0]);
  assertEquals((await s.logbook.usage()).total.input, 5);
  await assertRejects(() => clone.plan.read(), NotFoundError);
});

test("files read are newest first, without repeats, 50 at most", async (s) => {
  const session = await s.logbook.create();
  const paths = [...Array.from({ length: 60 }, (_, at) => `f${at}`), "f30", ""];
  await session.record(paths.map((path) => ({ type: "file_read", path })));
  const { files_read } = await session.info();
  assertEquals([files_read.length, files_read[0], files_read[1], files_read[49]], [
    50,
    "f30",
    "f59",
    "f10",
  ]);
});

test("the list of subagents is replaced whole, and summed", async (s) => {
  const session = await s.logbook.create();
  const tasks = [{ task_id: "a", input_tokens: 5, output_tokens: 1 }, {
    task_id: "b",
    status: "failed",
    input_tokens: 2,
  }];
  await session.record([{ type: "subagents", tasks: [{ task_id: "old" }] }, {
    type: "subagents",
    tasks,
  }]);
  const { subagents, stats } = await session.info();
  assertEquals(subagents, tasks);
  assertEquals([stats.subagent_count, stats.subagent_input, stats.subagent_output], [2, 7, 1]);
});

test("create() refuses a bad id, and one in use in any letter case", async (s) => {
  for (const id of ["", "../x", "a/b", ".x", "a b", "a\n", "x".repeat(129)]) {
    await assertRejects(() => s.logbook.create({ id }), InvalidIdError, "invalid session ID");
  }
  const race = await Promise.allSettled(
    ["Cart", "cart", "Cart"].map((id) => s.open().create({ id })),
  );
  assertEquals(
    race.map((one) => one.status === "rejected" && one.reason instanceof ConflictError),
    [false, true, true],
  );
});

test("an ended session is reopened by a message, or by resume", async (s) => {
  const phase = async () => (await s.logbook.status())[0].phase;
  const session = await s.logbook.create({ id: "a" });
  await session.end("canceled");
  assertEquals(await phase(), "canceled");
  await session.append(user("again"));
  assertEquals(await phase(), "running");
  await session.end();
  await s.logbook.create({ id: "a", resume: true, name: "renamed" });
  assertEquals([await phase(), (await session.info()).name, await pathOf(session)], [
    "open",
    "renamed",
    ["again"],
  ]);
});

test("take() gives each queued message to one taker, oldest first", async (s) => {
  const session = await s.logbook.create();
  for (const text of ["a", "b", "c"]) await session.send(text, { key: `send ${text}` });
  await session.send("a again", { key: "send a" });
  assertEquals((await s.logbook.status())[0].queued, 3);

  assertEquals(await session.take({ key: "k" }), await session.take({ key: "k" }));
  const taken = await Promise.all(
    [1, 2, 3].map(async () => (await s.open().session(session.id)).take()),
  );
  assertEquals(taken.map((one) => one?.text), ["b", "c", undefined]);
  assertEquals([await pathOf(session), (await s.logbook.status())[0].queued], [["a", "b", "c"], 0]);
});

test("remove() spares what is protected unless forced, and a write after it is refused", async (s) => {
  const session = await s.logbook.create({ pinned: true });
  await session.plan.write("plan");
  await assertRejects(() => session.remove(), ConflictError, "pinned");
  await session.remove({ force: true });
  await assertRejects(() => session.append(user("late")), NotFoundError);
  assertEquals(filesIn(s.dir).filter((path) => !/cache|locks/.test(path)), []);
});

posixTest("files and folders are private from the start", async (s) => {
  const session = await s.logbook.create();
  await session.plan.write("plan");
  await s.logbook.status();
  for (const path of filesIn(s.dir)) {
    assertEquals([path, modeOf(path), modeOf(dirname(path))], [path, 0o600, 0o700]);
  }
  assertEquals(modeOf(s.dir), 0o700);
});

test("a key from another kind of write is a conflict, and never drops a message in silence", async (s) => {
  const session = await s.logbook.create();
  await session.send("waiting");
  const writes = {
    append: (key) => session.append(user("x", { key })),
    send: (key) => session.send("x", { key }),
    take: (key) => session.take({ key }),
    gate: (key) => session.record([{ type: "gate", gate: "g", decision: "allow", key }]),
  };
  for (const [key, first] of Object.entries(writes)) {
    assertEquals([await session.has(key), await first(key), await session.has(key)], [
      false,
      await first(key),
      true,
    ]);
    for (const other of Object.values(writes)) {
      if (other !== first) await assertRejects(() => other(key), ConflictError, "another kind");
    }
  }
});

test("remove() leaves nothing of a session in the cache, and never takes a namesake", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  await session.append(reply("a secret"));
  const backup = s.open({ from: [`logbook=${s.copy(s.dir, "backup")}`] });
  await assertRejects(
    async () => (await backup.session("one", "whole")).remove(),
    ConflictError,
    "another store",
  );
  await s.logbook.tail();
  await session.remove();
  assertEquals(filesIn(s.dir).filter((path) => Deno.readTextFileSync(path).includes("secret")), []);
});
