import { assertEquals, assertMatch } from "@std/assert";
import { ClaudeLog, reply, textsOf, user } from "../support/builders.ts";
import { denoRun } from "../support/program.ts";
import { test } from "../support/scratch.ts";

test("a conversation is built, branched, queued into, cloned and removed", async (s) => {
  const id = await s.ok(["session", "new", "--agent", "builder", "--effort", "high"]);
  const env = { LOGBOOK_SESSION: id };
  const append = (...words: string[]) =>
    s.ok(["session", "append", ".", "--role", ...words], { env, stdin: "from stdin\n" });
  const first = await append("user");
  const usage = [
    "--input",
    "10",
    "--output",
    "2",
    "--cost",
    "0.5",
    "--duration-ms",
    "30",
    "--key",
    "k",
  ];
  assertEquals(
    await append("assistant", "wrong", ...usage),
    await append("assistant", "wrong", ...usage),
  );
  assertEquals((await s.json(["session", "info", id])).stats.duration_ms, 30);
  await s.ok(["session", "fork", id.slice(0, 8), first.slice(0, 6)]);
  await append("assistant", "right");
  await s.ok(["session", "send", id, "and then"]);
  assertEquals(await s.ok(["session", "take", id]), "and then");

  assertMatch(
    await s.ok(["session", "tree", "."]),
    /^● \w{8} user from stdin\n├─○ \w{8} assistant wrong\n└─● \w{8} assistant right\n {2}▶ \w{8} user and then$/,
  );
  const clone = await s.ok(["session", "clone", id]);
  await s.ok(["session", "end", id]);
  await s.ok(["session", "rm", id]);
  assertEquals((await s.json(["session", "list", "--here"])).map(({ id }) => id), [clone]);
  assertEquals(textsOf(await s.json(["session", "show", clone])), [
    "from stdin",
    "right",
    "and then",
  ]);
});

test(
  "compact --with gives its command the messages, and a failure changes nothing",
  async (s) => {
    await (await s.logbook.create({ id: "one" })).record([user("a"), reply("b"), user("c")]);
    const shown = await s.json(["session", "show", "one"]);
    for (const command of ["echo half && exit 3", "exit 0", "no-such-command"]) {
      assertEquals((await s.run(["session", "compact", "one", "--with", command])).code, 1);
    }
    const summarizer = s.write(
      "my tools/summarize.js",
      `await Deno.writeFile("given", Deno.stdin.readable);
      console.log("in", Deno.env.get("LOGBOOK_INSTRUCTIONS"));`,
    );
    await s.ok([
      "session",
      "compact",
      "one",
      "--with",
      denoRun(summarizer).map((word) => `"${word}"`).join(" "),
      "--instructions",
      "brief",
    ]);
    assertEquals(JSON.parse(Deno.readTextFileSync(`${s.cwd}/given`)), shown.slice(0, 2));
    assertEquals(textsOf(await s.json(["session", "show", "one"])), ["in brief", "c"]);
  },
);

test("an empty session list says so, and says if --all would show more", async (s) => {
  const list = () => s.run(["session", "list"]);
  assertEquals(await list(), { code: 0, stdout: "", stderr: "No sessions found.\n" });
  const log = new ClaudeLog("agent-a1").user("Warmup");
  s.write(log.path, log.text);
  const stderr = "Found only subagents, warm-ups and empty logs (1 session), which --all lists.\n";
  assertEquals(await list(), { code: 0, stdout: "", stderr });
});
