import { assertEquals, assertThrows } from "@std/assert";
import { foldProgress, InputError, parseKinds } from "../../lib/mod.ts";
import { call, reply, result, user } from "../support/builders.ts";
import { test } from "../support/scratch.ts";

const turn = (state: string, error?: string) => ({ type: "turn", state, error });

test("the phase and the turn follow messages, or turn events where there are any", async (s) => {
  const cases = [
    [[], "open", 0],
    [[user("a")], "running", 1],
    [[user("a"), call("t"), result("t")], "running", 1],
    [[user("a"), reply("b"), user("c"), reply("d")], "open", 2],
    [[user("a"), { type: "message", role: "error", content: "overloaded" }], "failed", 1],
    [[turn("started"), user("a"), reply("b")], "running", 1],
    [[user("a"), turn("started"), turn("finished"), user("b")], "open", 1],
    [[turn("started"), turn("finished"), turn("started"), turn("finished", "boom")], "failed", 2],
  ];
  for (const [events, phase, number] of cases) {
    const session = await s.logbook.create();
    await session.record(events);
    const [row] = await s.logbook.status({ names: [session.id] });
    assertEquals([row.phase, row.turn], [phase, number], JSON.stringify(events));
  }
});

test("foldProgress() is pure, and is the fold behind status and tail", async (s) => {
  const session = await s.logbook.create();
  await session.record([
    user("\n  Fix   it\nplease"),
    call("t", "Bash", { command: "ls", description: "List files" }),
    { type: "gate", gate: "push", decision: "deny", reason: "main" },
    { type: "merge", state: "merged" },
    { type: "error", message: "é".repeat(150) },
    reply("日".repeat(40)),
  ]);
  let progress;
  const lines = [];
  for (const event of await session.events()) {
    const before = structuredClone([progress, event]);
    const step = foldProgress(progress, event);
    assertEquals([progress, event], before);
    progress = step.progress;
    lines.push(...step.lines.map(({ kind, text }) => `${kind} ${text}`));
  }
  assertEquals(lines, [
    "turn session started",
    "turn message: Fix it",
    "tool Bash List files",
    "gate push deny: main",
    "merge pull request merged",
    `error ${"é".repeat(100)}…`,
    `turn ${"日".repeat(40)}`,
  ]);
  assertEquals((await s.logbook.tail()).map(({ kind, text }) => `${kind} ${text}`), lines);
  const [row] = await s.logbook.status();
  assertEquals([row.last_note, row.tool_calls], [`${"日".repeat(33)}…`, 1]);
  assertEquals([progress.last_note, progress.tool_calls], [row.last_note, 1]);
});

test("follow() goes on from a cursor, waits for a line feed, and notices a replaced log", async (s) => {
  const session = await s.logbook.create();
  const textsAfter = async (cursor) => (await session.follow(cursor)).lines.map(({ text }) => text);
  const start = Deno.readTextFileSync(session.path);
  await session.append(user("a", { time: "2030-01-01T00:00:00Z" }));
  const { cursor } = JSON.parse(JSON.stringify(await session.follow()));
  assertEquals(cursor.offset, Deno.statSync(session.path).size);

  await session.append(user("b"));
  const whole = Deno.readTextFileSync(session.path);
  s.write(session.path, whole.slice(0, -1));
  assertEquals(await textsAfter(cursor), []);
  s.add(session.path, "\n");
  assertEquals([await textsAfter(cursor), await textsAfter(cursor)], [["message: b"], [
    "message: b",
  ]]);

  s.write(session.path, start);
  await session.append(user("a new beginning", { time: "2031-01-01T00:00:00Z" }));
  assertEquals(await textsAfter(cursor), ["message: a new beginning"]);
});

Deno.test("parseKinds() trims, ignores blanks and names what it does not know", () => {
  assertEquals(parseKinds(" tool,, Gate "), ["tool", "gate"]);
  assertEquals(parseKinds(" , "), ["turn", "tool", "gate", "merge", "error"]);
  assertThrows(() => parseKinds("tool,x"), InputError, 'unknown kind "x"; want one of turn, tool');
});
