/** The paths that the runtime guards, with the permissions of a release. */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { ClaudeLog } from "../support/builders.ts";
import { IS_WINDOWS, posixTest, test } from "../support/scratch.ts";

const GUARDED = IS_WINDOWS ? "\\\\localhost\\logbook-test\\shop" : "/dev/shm/logbook-test/shop";

test("--file takes stdin by any of its names", async (s) => {
  for (const name of ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"]) {
    await s.ok(["plan", "write", "one", "--file", name], { stdin: `from ${name}` });
    assertEquals((await (await s.logbook.plan("one")).read()).content, `from ${name}`);
  }
});

posixTest("--file takes the output of a command", async (s) => {
  const { code, stderr } = await s.shell("logbook plan write one --file <(echo piped)").finish();
  assertEquals(code, 0, stderr);
  assertEquals((await (await s.logbook.plan("one")).read()).content, "piped\n");
});

test("a session that worked in a guarded folder is read like any other", async (s) => {
  const log = new ClaudeLog("one", GUARDED, Date.now()).user("go").reply("Done");
  s.write(".claude/projects/-shop/one.jsonl", log.text);
  for (const args of [["status"], ["session", "info", "one"], ["usage", "--by", "repo"]]) {
    const { code, stdout, stderr } = await s.run(args);
    assertEquals([code, stderr], [0, ""]);
    assertStringIncludes(stdout, "shop");
  }
});

// The offline binary and the npm package may open every path.
test("a guarded path is refused with a way forward that the user has", async (s) => {
  for (
    const args of [
      ["plan", "write", "one", "--file", GUARDED],
      ["session", "new", "--dir", GUARDED],
      ["status", "--from", `codex=${GUARDED}`],
    ]
  ) {
    const { code, stderr } = await s.run(args);
    assert(code !== 0 && !stderr.includes("--allow"), stderr);
    assertStringIncludes(stderr, "the npm package");
  }
}, Deno.env.has("LOGBOOK_BINARY"));
