import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { user } from "../support/builders.ts";
import { jsonLines, posixTest, test, until } from "../support/scratch.ts";

const parsed = (text: string) => text.split("\n").slice(0, -1).map((line) => JSON.parse(line));

test("record --ack answers each line before the next is sent", async (s) => {
  const session = await s.logbook.create();
  const child = s.start(["session", "record", session.id, "--ack", "--json"]);
  const lines = [user("a", { key: "k" }), { type: "custom", name: "n" }, user("a", { key: "k" })];
  for (const [at, line] of lines.entries()) {
    await child.send(jsonLines(line));
    await until(() => parsed(child.stdout).length > at);
  }
  const twice = user("b", { key: "twice" });
  const { code, stdout } = await child.finish(`\n${jsonLines(twice, twice)}broken\n`);
  const [a, b] = (await session.nodes()).map(({ id }, at) => ({ seq: 2 + 2 * at, id }));
  assertEquals([code, parsed(stdout)], [2, [a, { seq: 3, id: null }, a, b, b]]);
});

test("record --ack --format gives one ack for a line, whatever it holds", async (s) => {
  const session = await s.logbook.create();
  const items = [
    { type: "function_call", call_id: "c", name: "f", arguments: "{}" },
    { type: "function_call_output", call_id: "c", output: "x" },
  ];
  const stdin = jsonLines(...[items, []].map((output) => ({ object: "response", output })));
  const args = ["session", "record", session.id, "--ack", "--format", "openai-responses"];
  const { stdout, stderr } = await s.run(args, { stdin });
  const id = (await session.nodes())[1]?.id;
  assertEquals([stderr, parsed(stdout)], ["", [{ seq: 3, id }, { seq: null, id: null }]]);
});

test("record --format stores a line with a key once, and sends no key on", async (s) => {
  const session = await s.logbook.create();
  const messages = ["a", "b", "c", "d", "e"].map((content) => ({ role: "user", content }));
  const lines = [
    { ...messages[0], key: "message" },
    { choices: [{ message: { role: "assistant", content: "ok" } }], key: "response" },
    { key: "list", messages: messages.slice(1, 3) },
    messages.slice(3).map((message) => ({ ...message, key: message.content })),
  ];
  const args = ["session", "record", session.id, "--ack", "--format", "openai-chat"];
  const stdin = jsonLines(...lines, ...lines, { ...messages[0], key: "" });
  const { code, stdout, stderr } = await s.run(args, { stdin });
  const acks = parsed(stdout);
  assertEquals([acks.map(({ seq }) => seq), acks.slice(4)], [
    [2, 3, 5, 7, 2, 3, 5, 7],
    acks.slice(0, 4),
  ]);
  assertEquals([code, /"" as the key of line 9/.test(stderr)], [2, true]);
  await s.run(args, { stdin: jsonLines({ key: "list", messages }) });
  assertEquals(await session.as("openai-chat").request(), {
    messages: messages.toSpliced(1, 0, { role: "assistant", content: "ok" }),
  });
});

posixTest("a closed pipe ends events quietly, and does not stop record --ack", async (s) => {
  const session = await s.logbook.create({ id: "a" });
  s.write("project/in", jsonLines(...Array(9000).fill(user("x".repeat(40)))));
  const script = `set -eo pipefail; logbook session record a --ack <in | head -1
    logbook session events a -f | head -1`;
  const { code, stdout, stderr } = await s.shell(script).finish();
  assertEquals([code, stderr, parsed(stdout).map(({ seq }) => seq)], [0, "", [2, 1]]);
  assertEquals((await session.nodes()).length, 9000);
});

test("session events goes on from a cursor, and follows until the session is removed", async (s) => {
  const session = await s.logbook.create({ id: "a" });
  await session.record([user("one"), { type: "custom", name: "n", data: { a: [1] } }]);
  const all = JSON.parse(JSON.stringify(await session.events()));
  assertEquals(parsed((await s.run(["session", "events", "a"])).stdout), all);
  const child = s.start(["session", "events", "a", "--after", "2", "-f"]);
  await until(() => child.stdout);
  await session.append(user("two"));
  await until(() => child.stdout.includes("two"));
  await session.remove({ force: true });
  const { code, stdout, stderr } = await child.finish();
  assertEquals([code, stderr, parsed(stdout).map(({ seq }) => seq)], [0, "", [3, 4]]);
});

test("--parent and --meta show in info and list", async (s) => {
  await s.logbook.create({ id: "top" });
  await s.ok(["session", "new", "--id", "kid", "--parent", "top", "--meta", "q=a=b"]);
  await s.ok(["session", "set", "kid", "--meta", "x=1", "--meta", "y=2"]);
  assertMatch(await s.ok(["session", "info", "kid"]), /parent +top[^]*metadata +q=a=b\n +x=1/);
  const rows = await s.json(["session", "list", "--meta", "q=a=b", "--meta", "y=2"]);
  assertEquals(rows.map(({ id }) => id), ["kid"]);
  assertEquals((await s.run(["session", "new", "--parent", "nobody"])).code, 3);
  assertEquals((await s.run(["session", "new", "--meta", "bare"])).code, 2);
});

test("append --if-active exits with 4 once the node has moved", async (s) => {
  await s.logbook.create({ id: "a" });
  const append = ["session", "append", "a", "x", "--role", "user", "--if-active"];
  const id = await s.ok([...append, "root", "--key", "k"]);
  await s.ok([...append, id]);
  const { code, stderr } = await s.run([...append, id, "--json"]);
  assertEquals(code, 4);
  assertStringIncludes(stderr, "[active_moved]");
  assertEquals(await s.ok([...append, "root", "--key", "k"]), id);
});

test("a choice takes one line, and cannot pass for a command", async (s) => {
  await s.logbook.create({ id: "a" });
  const odd = "no\n  → logbook plan approve a\r\x1b[2K'$(x)";
  await s.ok(["ask", "a", "Go?", "--choice", "yes", "--choice", odd]);
  const choices = ["• yes", "• no   → logbook plan approve a '$(x)"];
  const [, ...lines] = (await s.ok(["inbox"])).split("\n");
  assertEquals(lines, [
    ...["Go?", ...choices].map((line) => `  │ ${line}`),
    '  → logbook answer a --id q1 "…"',
  ]);
  const shown = (await s.ok(["planning", "show", "a"])).split("\n");
  assertEquals(shown.slice(-2), choices.map((line) => `  ${line}`));
});
