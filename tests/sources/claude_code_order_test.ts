/** Lines that are written out of order, beside a reply or again are no rewind. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog, pathOf } from "../support/builders.ts";
import { FIXTURES, test } from "../support/scratch.ts";

for (const name of ["cc-hook-before-reply", "cc-hook-beside-reply"]) {
  test(`claude-code: ${name} keeps the reply on the path`, async (s) => {
    s.copy(join(FIXTURES, "misread", name), ".");
    assertEquals(await pathOf(await s.logbook.session("11111111")), [
      "Fix the cart total",
      "tool_use",
      "tool_result",
      "Fixed.",
      "Now the tax",
      "Tax done.",
    ]);
    assertEquals([(await s.logbook.check()).problems, s.warnings], [[], []]);
  });
}

const LINKS = {
  s: { type: "system", subtype: "stop_hook_summary" },
  h: { type: "attachment", attachment: { type: "hook_success", hookEvent: "Stop" } },
  p: { type: "progress" },
  x: { type: "attachment" },
};

/** Each word is `id<parent`. The id's letter says what it is: a prompt, a reply or a link. */
function logOf(script: string): ClaudeLog {
  const log = new ClaudeLog("a");
  for (const word of script.split(" ")) {
    const [uuid, parentUuid = null] = word.split("<");
    if (uuid[0] === "u") log.user(uuid, { uuid, parentUuid });
    else if (uuid[0] === "a") log.reply(uuid, {}, { uuid, parentUuid });
    else log.line({ ...LINKS[uuid[0]], uuid, parentUuid });
  }
  return log;
}

for (
  const [what, script, path] of [
    ["links before their reply", "u1 a0<u1 x2<x1 x1<a1 a1<a0 u2<x2 a2<u2", "u1 a0 a1 u2 a2"],
    ["a link beside a reply", "u1 a0<u1 a1<a0 x1<a0 u2<x1 a2<u2", "u1 a0 a1 u2 a2"],
    ["a link beside several replies", "u1 a0<u1 a1<a0 p1<u1 u2<p1 a2<u2", "u1 a0 a1 u2 a2"],
    ["a prompt beside a reply", "u1 a0<u1 a1<a0 u2<a0 a2<u2", "u1 a0 a1 u2 a2"],
    ["a reply beside a reply", "u1 a0<u1 a1<a0 a2<u1", "u1 a0 a1 a2"],
    ["replies in reverse", "u1 a1<a0 a0<u1 u2<a1 a2<u2", "u1 a1 a0 u2 a2"],
    ["a reply after the next prompt", "u1 a0<u1 u2<a0 a1<a0 a2<u2", "u1 a0 u2 a1 a2"],
    ["a reply before its prompt", "a1<u1 u1", "a1 u1"],
    ["a hook that is a turn late", "u1 a1<u1 u2<a1 a2<u2 s1<a1 u3<s1 a3<u3", "u1 a1 u2 a2 u3 a3"],
    ["a hook's late output", "u1 a1<u1 u2<a1 a2<u2 h1<a1 u3<h1 a3<u3", "u1 a1 u2 a2 u3 a3"],
    ["a reply under a late link", "u1 a1<u1 u2<a1 x1<a1 a2<x1", "u1 a1 u2 a2"],
    ["a link written again", "u1 p1<u1 a1<p1 p1<u1 u2<p1 a2<u2", "u1 a1 u2 a2"],
    ["a reply written again", "u1 a0<u1 a1<a0 a0<u1 u2<a0 a2<u2", "u1 a0 a1 u2 a2"],
    ["a rewind", "u1 a1<u1 u2<a1 a2<u2 u3<a1 a3<u3", "u1 a1 u3 a3"],
    ["a rewind through links", "u1 a1<u1 u2<a1 a2<u2 x1<a1 p1<x1 u3<p1 a3<u3", "u1 a1 u3 a3"],
    ["a rewind to an early link", "u1 s1<a1 a1<u1 u2<s1 a2<u2 u3<s1 a3<u3", "u1 a1 u3 a3"],
    ["a rewind that is undone", "u1 a1<u1 u2<a1 a2<u2 u3<a1 u4<a2 a4<u4", "u1 a1 u2 a2 u4 a4"],
  ]
) {
  test(`claude-code: the path with ${what}`, async (s) => {
    const log = logOf(script);
    s.write(log.path, log.text);
    assertEquals((await pathOf(await s.logbook.session("a"))).join(" "), path);
    const [{ phase }] = await s.logbook.status({ all: true });
    assertEquals([phase, (await s.logbook.check()).problems], ["open", []]);
  });
}

test("check: reports a branch that no rewind explains, as when two processes share a log", async (s) => {
  const log = logOf("u1 a1<u1 u2<a1 u3<a1 a3<u3 a2<u2");
  const path = s.write(log.path, log.text);
  assertEquals(await pathOf(await s.logbook.session("a")), ["u1", "a1", "u2", "a2"]);
  const message = 'message "a2" leaves 2 texts off the path, and no rewind or compaction ' +
    'explains it; `session tree` has them, from "u3" on';
  assertEquals((await s.logbook.check()).problems, [{ path, message }]);
  assertEquals((await s.run(["check"])).code, 1);
});

for (const [lines, isKept] of [[1000, true], [5000, false]] as const) {
  test(`claude-code: a link ${lines} lines from its parent loses no reply in silence`, async (s) => {
    const progress = Array.from({ length: lines }, (_, at) => `p${at}<a1`).join(" ");
    const log = logOf(`u1 a0<u1 a1<a0 ${progress} x1<a0 u2<x1`);
    s.write(log.path, log.text);
    const path = await pathOf(await s.logbook.session("a"));
    const { problems } = await s.logbook.check();
    assertEquals([path.includes("a1"), problems.length], [isKept, isKept ? 0 : 1]);
  });
}
