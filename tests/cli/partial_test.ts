/** A total never looks whole when something could not be read. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog } from "../support/builders.ts";
import { fakeSsh, farMachine } from "../support/far.ts";
import { configure } from "../support/homes.ts";
import { denoRun } from "../support/program.ts";
import { backdate, jsonLines, posixTest, type Scratch, test } from "../support/scratch.ts";

function writeLog(s: Scratch, id: string, more = "", home = s.home): string {
  const log = new ClaudeLog(id).user("go").reply("done");
  const path = s.write(join(home, log.path), log.text + more);
  backdate(path, 0.01);
  return path;
}

test("usage names each file and line that it had to skip, in the table and in JSON", async (s) => {
  writeLog(s, "whole");
  const damaged = writeLog(s, "damaged", `{"type":"assistant","mess\n`);
  const packed = s.write(".claude/projects/-shop/packed.jsonl.gz", "no gzip");
  const database = s.write(".local/share/opencode/opencode.db", "no database".repeat(100));
  for (const _ of ["cold", "cached"]) {
    const { total, partial, skipped } = await s.json(["usage"]);
    assertEquals([total.output, partial], [10, ["local"]]);
    assertEquals(
      skipped.map(({ origin, path, line }) => [origin, path, line]).sort(),
      [["local", damaged, 3], ["local", packed, null], ["local", database, null]],
    );
  }
  assertMatch(await s.ok(["usage"]), /Totals are partial: some tokens of local[^]*opencode\.db/);
  const { stdout, stderr } = await s.run(["usage", "--rows"]);
  assertEquals(stdout.trimEnd().split("\n").length, 2);
  assertStringIncludes(stderr, "Totals are partial");
  assertEquals((await s.logbook.usageRows()).partial, ["local"]);
});

test("a line that is still being written, or that the archive has, leaves a total whole", async (s) => {
  writeLog(s, "live", `{"type":"assistant","mess`);
  const emptied = writeLog(s, "emptied");
  await s.logbook.archive();
  s.write(emptied, "");
  const { total, partial, skipped } = await s.logbook.usage();
  assertEquals([total.output, partial, skipped], [10, [], []]);
});

test("replies whose tokens a tool logs only at its exit make a total partial until then", async (s) => {
  const line = (type: string, data: object) =>
    jsonLines({ type, data, id: crypto.randomUUID(), timestamp: new Date().toISOString() });
  const run = line("user.message", { content: "go" }) +
    line("assistant.message", { content: "done", outputTokens: 5 });
  const usage = { inputTokens: 100, outputTokens: 5 };
  const exit = line("session.shutdown", {
    modelMetrics: { "gpt-5": { requests: { count: 1 }, usage } },
  });
  const path = ".copilot/session-state/one/events.jsonl";
  const seen = [];
  for (const text of [line("session.start", { selectedModel: "gpt-5" }) + run, exit]) {
    s.add(path, text);
    const { total, partial } = await s.open().usage();
    seen.push([total.input, partial]);
  }
  assertEquals(seen, [[0, ["local"]], [100, []]]);
});

test("a root that is allowed to be missing makes a total partial", async (s) => {
  const root = join(s.root, "unmounted");
  const logbook = s.open({ from: [`codex=${root}`], skipMissing: true });
  assertEquals((await logbook.usage()).partial, [root]);
});

posixTest("what another machine had to skip is missing here too", async (s) => {
  const { home, command } = farMachine(s, "far");
  fakeSsh(s, { down: "exit 255" });
  configure(s, { origins: { far: { ssh: "far", command, timeout: "1m" }, down: { ssh: "down" } } });
  writeLog(s, "whole", "", home);
  const packed = s.write(join(home, ".claude/projects/-shop/packed.jsonl.gz"), "no gzip");
  const { total, partial, skipped } = await s.json(["usage"]);
  assertEquals([total.output, partial], [5, ["far", "down"]]);
  assertEquals(skipped.map(({ path }) => path), [packed, "down"]);
});

test("a folder whose name is not UTF-8 is named by usage, archive and check", async (s) => {
  writeLog(s, "whole");
  writeLog(s, "hidden", "", s.root);
  const rename = `mv '${s.root}/.claude/projects/-shop' ~/.claude/projects/$'caf\\xe9'`;
  assertEquals((await s.shell(rename).finish()).code, 0);
  const { total, partial, skipped: [{ path, message }] } = await s.json(["usage"]);
  assertEquals([total.output, partial], [5, ["local"]]);
  assert(path.startsWith(join(s.home, ".claude", "projects")), path);
  assertStringIncludes(message, "not UTF-8, so rename it");
  for (const command of ["archive", "check"]) {
    const { code, stdout, stderr } = await s.run([command]);
    assertEquals(code, 1);
    assertStringIncludes(stdout + stderr, "not UTF-8");
  }
}, Deno.build.os !== "linux");

test("a reading that cannot start fails, and is not taken for an empty one", async (s) => {
  const log = new ClaudeLog("large");
  for (let turn = 0; turn < 500; turn++) log.user("go").reply("cart ".repeat(200));
  s.write(log.path, log.text);
  // This is what Node does under `ulimit -v`.
  const script = s.write(
    "starved.js",
    `WebAssembly.Instance = function () { throw new RangeError("Out of memory"); };
    const { main } = await import(${JSON.stringify(import.meta.resolve("../../lib/cli/main.ts"))});
    Deno.exit(await main(Deno.args));`,
  );
  for (const command of [["usage"], ["search", "cart"], ["status", "--all"], ["tail"]]) {
    const { code, stdout, stderr } = await s.run(command, {}, denoRun(script));
    assertEquals([code, stdout], [1, ""], command[0]);
    assertMatch(stderr, /^logbook: Cannot start the reader of logs.*ulimit -v.*\n$/);
  }
});
