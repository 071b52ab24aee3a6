/** What begins and ends a turn, and prompts that only the queue tells of. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog, pathOf } from "../support/builders.ts";
import { rejection } from "../support/rare_records.ts";
import { FIXTURES, test } from "../support/scratch.ts";

const STOP = "STOP what you are doing and wait for the user to tell you how to proceed.";
const REFUSED = `The user doesn't want to proceed with this tool use. ${STOP}`;
const ERROR = { is_error: true };

async function rowOf(s) {
  const [{ turn, phase }] = await s.logbook.status({ all: true });
  return [turn, phase];
}

const queue = (log, operation, content?) =>
  log.line({ type: "queue-operation", uuid: undefined, operation, content });
const dequeued = (log, text) => queue(queue(log, "enqueue", text), "dequeue");
const after = (log) => ({ parentUuid: log.lines.findLast(({ uuid }) => uuid).uuid });
const end = (log) => log.line({ type: "system", subtype: "stop_hook_summary", ...after(log) });

test("claude-code: a refusal with no comment ends the turn", async (s) => {
  s.copy(join(FIXTURES, "misread", "cc-refused-ends-turn"), ".");
  assertEquals(await rowOf(s), [1, "open"]);
});

for (
  const [what, finish, phase] of [
    ["a refused call", (log) => log.result("t1", REFUSED, ERROR), "open"],
    [
      "a refusal in blocks",
      (log) => log.result("t1", [{ type: "text", text: REFUSED }], ERROR),
      "open",
    ],
    [
      "a cancelled call",
      (log) =>
        log.result("t1", `The user doesn't want to take this action right now. ${STOP}`, ERROR),
      "open",
    ],
    [
      "an interrupted call",
      (log) => log.result("t1", "[Request interrupted by user for tool use]", ERROR),
      "open",
    ],
    [
      "a refusal and another result",
      (log) => log.result("t1", REFUSED, ERROR).result("t2"),
      "open",
    ],
    ["a late result", (log) => log.user("[Request interrupted by user]").result("t1"), "open"],
    [
      "a hook that stops the agent",
      (log) => log.result("t1").line({ attachment: { type: "hook_stopped_continuation" } }),
      "open",
    ],
    ["filler", (log) => log.reply("No response requested.", { model: "<synthetic>" }), "open"],
    [
      "an empty reply",
      (log) => log.result("t1").reply("", { content: [], stop_reason: "end_turn" }),
      "open",
    ],
    ["a refusal with a comment", (log) => log.result("t1", rejection(STOP), ERROR), "running"],
    ["a failed call", (log) => log.result("t1", "Exit code 1", ERROR), "running"],
    ["a file that quotes a refusal", (log) => log.result("t1", REFUSED), "running"],
    [
      "a refusal that the model works on from",
      (log) => log.result("t1", REFUSED, ERROR).call("t2", "Bash", {}).result("t2"),
      "running",
    ],
  ] as const
) {
  test(`claude-code: after ${what}, a session is ${phase}`, async (s) => {
    // In a log this long, the bodies of most results are left unread.
    const log = finish(new ClaudeLog("a").user("x".repeat(20_000)).call("t1", "Bash", {}));
    s.write(log.path, log.text);
    assertEquals(await rowOf(s), [1, phase]);
  });
}

test("claude-code: an unknown command gives no turn and no title", async (s) => {
  s.copy(join(FIXTURES, "misread", "cc-unknown-command"), ".");
  const [{ title, turn, phase }] = await s.logbook.status({ all: true });
  assertEquals([title || "", turn, phase], ["", 0, "open"]);
});

for (
  const [text, turns] of [
    ["Unknown command: /tidy", 0],
    ["Unknown skill: tidy. Did you mean tidy-up?", 0],
    ["Unknown slash command: tidy", 0],
    ["Commands are in the form `/command [args]`", 0],
    ["Unknown command: that is what the shell says. Why?", 1],
  ] as const
) {
  test(`claude-code: ${JSON.stringify(text)} begins ${turns} turns`, async (s) => {
    const log = new ClaudeLog("a").user(text);
    s.write(log.path, log.text);
    assertEquals(await rowOf(s), [turns, turns ? "running" : "open"]);
  });
}

test("claude-code: a prompt that left the queue with no line of its own is kept", async (s) => {
  s.copy(join(FIXTURES, "misread", "cc-prompt-never-echoed"), ".");
  assertEquals(await pathOf(await s.logbook.session("11111111")), [
    "Fix the cart total",
    "Fixed.",
    "also cover refunds",
    "Now the tax",
    "Tax done.",
  ]);
});

for (
  const [what, finish, path] of [
    ["the end of its own turn", (log) => end(end(log)), "go ok lost"],
    [
      "a command, and then its line",
      (log) =>
        queue(log.user("<command-name>/cost</command-name>", after(log)), "dequeue")
          .user("lost", after(log)).reply("c"),
      "go ok /cost lost c",
    ],
    ["a typed one", (log) => log.user("b", after(log)).reply("c"), "go ok lost b c"],
    ["a reply", (log) => log.reply("done", {}, after(log)), "go ok lost done"],
    [
      "the next one",
      (log) => dequeued(log, "b").user("b", after(log)).reply("c"),
      "go ok lost b c",
    ],
    ["its line after all", (log) => end(end(log)).user("lost").reply("c"), "go ok lost c"],
  ] as const
) {
  test(`claude-code: a dequeued prompt is there once, if followed by ${what}`, async (s) => {
    const log = finish(dequeued(new ClaudeLog("a").user("go").reply("ok"), "lost"));
    s.write(log.path, log.text);
    assertEquals((await pathOf(await s.logbook.session("a"))).join(" "), path);
    assertEquals((await rowOf(s))[1], "open");
  });
}

test("claude-code: an unknown command from the queue never becomes a turn", async (s) => {
  const log = dequeued(new ClaudeLog("a").user("go").reply("ok"), "/tidy");
  log.user("Unknown command: /tidy", after(log)).user("next").reply("done");
  s.write(log.path, log.text);
  assertEquals(await rowOf(s), [2, "open"]);
});

test("claude-code: a hook's line after a dequeue does not cost the prompt its image", async (s) => {
  const image = { type: "image", source: { media_type: "image/png", data: "AAAA" } };
  const log = end(dequeued(new ClaudeLog("a").user("go").reply("ok"), "look"));
  s.write(log.path, log.user([{ type: "text", text: "look" }, image]).text);
  const nodes = await (await s.logbook.session("a")).tree();
  assertEquals(nodes.slice(2).map(({ content }) => content.length), [2]);
});
