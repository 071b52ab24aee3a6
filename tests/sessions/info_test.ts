import { assert, assertEquals } from "@std/assert";
import { call, ClaudeLog, reply, result, user } from "../support/builders.ts";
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
