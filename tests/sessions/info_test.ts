import { assert, assertEquals } from "@std/assert";
import { call, ClaudeLog, EFFORT, reply, result, seeded, user } from "../support/builders.ts";
import { filesIn, test } from "../support/scratch.ts";

// Enough for a checkpoint to be saved.
const LONG = "word ".repeat(60_000);

async function infoOf(s, id: string) {
  const info = await (await s.open().session(id)).info();
  assertEquals(info, await (await s.open({ cache: false }).session(id)).info());
  return info;
}

test("info() goes on from its checkpoint as a log grows", async (s) => {
  const log = new ClaudeLog("one").user(LONG).call("t", "Write", {
    file_path: "/shop/a",
    content: "a",
  });
  s.write(log.path, log.text);
  await infoOf(s, "one");
  assert(filesIn(s.root).some((path) => /work\.[0-9a-f]+$/.test(path)));
  const open = [{ id: "t", name: "Write", input: { file_path: "/shop/a", content: "a" } }];
  assertEquals((await infoOf(s, "one")).open_calls, open);

  const { length } = log.text;
  s.add(log.path, log.result("t").reply("done").user("12345678").text.slice(length));
  const { open_calls, files_changed, stats, context_tokens } = await infoOf(s, "one");
  assertEquals([open_calls, files_changed, stats.input, context_tokens], [[], ["/shop/a"], 20, 21]);
});

test("info() has the input of an answered call that a rewind opens again", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  await session.record([user(LONG), call("t", "Bash", { n: 1 }), result("t"), reply("done")]);
  assertEquals((await infoOf(s, "one")).open_calls, []);
  await session.fork((await session.tree())[1].id);
  assertEquals((await infoOf(s, "one")).open_calls, [{ id: "t", name: "Bash", input: { n: 1 } }]);
});

test("info() reads only what is new while a conversation goes straight on", async (s) => {
  const log = new ClaudeLog("one").user(LONG).reply("first").user(LONG).reply("second");
  s.write(log.path, log.text);
  await infoOf(s, "one");
  const checkpoints = () => filesIn(s.root).filter((path) => /work\.[0-9a-f]+$/.test(path));
  checkpoints().forEach((path) => Deno.removeSync(path));

  const { length } = log.text;
  s.add(log.path, log.user("more").call("t", "Bash", { n: 1 }).text.slice(length));
  const { stats, open_calls } = await infoOf(s, "one");
  assertEquals([stats.replies, stats.input, open_calls.length], [3, 30, 1]);
  // A reading of the whole log would have saved one again.
  assertEquals(checkpoints(), []);
});

test("info() is the same with and without the cache, whatever a session does", async (s) => {
  const random = seeded(7);
  const session = await s.logbook.create({ id: "one" });
  const usage = () => random(3) ? { usage: { input: 1 + random(99), output: random(9) } } : {};
  const rewind = async () => {
    const nodes = await session.tree();
    await session.fork(nodes[random(nodes.length + 1)]?.id ?? null);
  };
  const steps = [
    () => session.record([user("word ".repeat(1 + random(9)))]),
    () => session.record([{ ...reply("done"), ...usage(), duration_ms: random(99) }]),
    () => session.record([{ ...call(`t${random(3)}`, "Bash", { n: random(9) }), ...usage() }]),
    () => session.record([result(`t${random(3)}`)]),
  ];
  const rareSteps = [rewind, () => session.compact(() => "summary", { keepTokens: random(30) })];
  for (let count = 0; count < 60 * EFFORT; count++) {
    await (random(8) ? steps[random(steps.length)] : rareSteps[random(2)])();
    if (random(3)) await infoOf(s, "one");
  }
});

for (const kind of ["claude-code", "codex", "pi"]) {
  test(`${kind}: info() is the same with and without the cache as a log grows`, async (s) => {
    s.sample(kind);
    const longest = (await s.logbook.list()).sort((a, b) => b.message_count - a.message_count);
    for (const { id, path } of longest.slice(0, 2 * EFFORT)) {
      const lines = Deno.readTextFileSync(path).split(/(?<=\n)/);
      s.write(path, "");
      for (let at = 0; at < lines.length; at += 5) {
        s.add(path, lines.slice(at, at + 5).join(""));
        await infoOf(s, id);
      }
    }
  });
}
