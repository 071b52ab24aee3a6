/** The real program at its limits of size and of waiting. */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { reply, textsOf, user } from "../../support/builders.ts";
import { posixTest, test } from "../../support/scratch.ts";

test("a session 100,000 messages deep shows, lists, draws, clones and compacts", async (s) => {
  const session = await s.logbook.create({ id: "deep" });
  await session.record(
    Array.from({ length: 100_000 }, (_, at) => (at % 2 ? user : reply)(`${at}`)),
  );
  assertEquals((await s.json(["session", "list"]))[0].message_count, 100_000);
  assertEquals((await s.ok(["session", "tree", "deep"])).split("\n").length, 100_000);
  assertEquals(
    (await s.json(["session", "show", await s.ok(["session", "clone", "deep"])])).length,
    100_000,
  );
  await s.ok(["session", "compact", "deep", "--summary", "all of it"]);
  const [summary, ...rest] = await s.json(["session", "show", "deep"]);
  assertEquals([summary.compacted_count, textsOf(rest)], [99_999, ["99999"]]);
  assert((await s.ok(["transcript", "export", "deep"])).includes("\n50000\n"));
});

posixTest(
  "input past a limit is refused by name under a memory cap, even if it never ends",
  async (s) => {
    await s.ok(["plan", "write", "one", "the plan"]);
    const endless = "yes | tr -d '\\n'";
    const cases = [
      [`${endless} | logbook plan write one`, "10 MiB"],
      ["logbook plan write one --file /dev/zero", "10 MiB"],
      [`${endless} | logbook session append one --role user`, "64 MiB"],
      [`${endless} | logbook session record one`, "64 MiB"],
      [
        `head -c 20000000 /dev/zero | tr '\\0' '\\1' | logbook session append one --role user`,
        "64 MiB",
      ],
      ["logbook session record one < deep", "256 deep"],
      ["logbook session record one < deeper", "256 deep"],
    ];
    const nested = (depth: number) =>
      `{"type":"message","role":"user","content":[{"type":"x","x":${"[".repeat(depth)}${
        "]".repeat(depth)
      }}]}\n`;
    s.write("project/deep", nested(300));
    s.write("project/deeper", nested(20_000_000));
    for (const [line, limit] of cases) {
      const { code, stderr } = await s.shell(`ulimit -d 1000000; ${line}`).finish();
      assertEquals(code, 2, `${line}: ${stderr.slice(0, 200)}`);
      assertStringIncludes(stderr, limit);
    }
    assertEquals(await s.ok(["plan", "show", "one"]), "the plan");
    assertEquals(await s.json(["session", "show", "one"]), []);
  },
);

test("a lock that is never freed ends in a timeout, and readers do not need it", async (s) => {
  await s.logbook.create({ id: "one" });
  using lock = Deno.openSync(`${s.dir}/locks/one.lock`, { write: true });
  await lock.lock(true);
  assertEquals(await s.json(["session", "show", "one"]), []);
  const { code, stderr } = await s.run(["session", "append", "one", "--role", "user", "x"]);
  assertEquals(code, 5);
  assertStringIncludes(stderr, "10 s");
});
