import { assertEquals, assertStringIncludes } from "@std/assert";
import { pathOf, reply, savedVariants, user } from "../support/builders.ts";
import { encode, jsonLines, posixTest, test, until } from "../support/scratch.ts";

test("session record stores events as they arrive, and stops at a bad one", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  const recorder = s.start(["session", "record", "one"]);
  await recorder.send(jsonLines(user("early")));
  await until(async () => (await session.nodes()).length === 1);
  const { code, stderr } = await recorder.finish(
    jsonLines(reply("late"), reply("bad", { usage: { input: -1 } }), user("never")),
  );
  assertEquals([code, await pathOf(session)], [2, ["early", "late"]]);
  for (const part of ["line 3", "usage.input", "2 events stored"]) {
    assertStringIncludes(stderr, part);
  }
});

test("session record reads a file however it was saved or spelled", async (s) => {
  const clean = jsonLines(
    user("café 🚀", { time: "2026-03-01T09:30:00Z" }),
    reply("two", { time: "2026-03-01T09:30:00Z" }),
  );
  const times = [
    "2026-03-01 09:30:00",
    "2026/03/01 09:30",
    "2026-03-01T10:30:00+0100",
    "2026-03-01t09:30:00,000z",
  ];
  const variants = {
    ...savedVariants(clean),
    capitals: clean.replace('"user"', '"USER"').replace('"message"', '"Message"'),
    ...Object.fromEntries(
      times.map((time) => [time, clean.replaceAll("2026-03-01T09:30:00Z", time)]),
    ),
    seconds: clean.replaceAll('"2026-03-01T09:30:00Z"', "1772357400"),
  };
  await Promise.all(
    Object.entries(variants).map(async ([name, stdin]) => {
      const session = await s.logbook.create();
      await s.ok(["session", "record", session.id], { stdin });
      assertEquals(
        (await session.nodes()).map((
          { role, content, created },
        ) => [role, content[0].text, created]),
        [["user", "café 🚀", "2026-03-01T09:30:00.000Z"], [
          "assistant",
          "two",
          "2026-03-01T09:30:00.000Z",
        ]],
        name,
      );
    }),
  );
  const { id } = await s.logbook.create();
  const doubtful = await s.run(["session", "record", id], {
    stdin: clean.replace("2026-03-01T09:30:00Z", "01/03/2026"),
  });
  assertStringIncludes(doubtful.stderr, 'line 1: field "time"');
});

test("plan write reads a file however it was saved, or names the cause", async (s) => {
  const clean = "# Café\n1. 🚀\n";
  const { "blank lines": _, "no final newline": __, ...variants } = savedVariants(clean);
  await Promise.all(
    Object.values(variants).map(async (bytes, at) => {
      await s.ok(["plan", "write", `file-${at}`, "--file", s.write(`plan-${at}.md`, bytes)]);
      await s.ok(["plan", "write", `stdin-${at}`], { stdin: bytes });
      for (const id of [`file-${at}`, `stdin-${at}`]) {
        assertEquals((await s.run(["plan", "show", id])).stdout, clean);
      }
    }),
  );
  for (const stdin of [Uint8Array.of(67, 97, 102, 0xe9), encode("P\0l\0a\0n\0")]) {
    const { code, stderr } = await s.run(["plan", "write", "other"], { stdin });
    assertEquals(code, 2);
    assertStringIncludes(stderr, "save it as UTF-8");
  }
});

posixTest("a real write that is cut short fails loudly, and the next one works", async (s) => {
  await s.ok(["plan", "write", "one", "the plan"]);
  s.write("project/large", "x".repeat(3_000_000));
  for (const line of ["plan write one", "session append one --role user"]) {
    const { code, stdout, stderr } = await s.shell(
      `trap '' XFSZ; ulimit -f 2000; logbook ${line} < large`,
    ).finish();
    assertEquals([code, stdout], [1, ""]);
    assertStringIncludes(stderr, "check the space");
  }
  await s.ok(["session", "append", "one", "--role", "user", "next"]);
  assertEquals(
    [await s.ok(["plan", "show", "one"]), await pathOf(await s.logbook.session("one"))],
    ["the plan", ["next"]],
  );
});
