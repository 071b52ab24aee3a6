/** What logs from real use hold that is easy to misread, and other spellings of the same. */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { decode } from "../../lib/sources/claude_code/decode.ts";
import { begin } from "../../lib/sources/claude_code/state.ts";
import { ClaudeLog, pathOf, textsOf } from "../support/builders.ts";
import { FIXTURES, jsonLines, test } from "../support/scratch.ts";

async function misread(s, name: string) {
  s.copy(join(FIXTURES, "misread", `cc-${name}`), ".");
  return await s.logbook.session("11111111");
}

async function written(s, log: ClaudeLog) {
  s.write(log.path, log.text);
  return await s.logbook.session(log.id);
}

async function rowOf(s) {
  const [{ title, turn, phase }] = await s.logbook.status({ all: true });
  return [title, turn, phase];
}

async function tokensBy(s, by: string) {
  const { rows } = await s.logbook.usage({ by });
  return Object.fromEntries(rows.map(({ key, input, output }) => [key, [input, output]]));
}

const saidBy = (nodes, wanted: string) => textsOf(nodes.filter(({ role }) => role === wanted));
const text = (text: string) => ({ type: "text", text });

test("claude-code: a prompt that is only in the queue follows the result", async (s) => {
  assertEquals(await pathOf(await misread(s, "queued-prompt")), [
    "Fix the cart total",
    "tool_use",
    "tool_result",
    "also cover refunds",
    "Fixed, with a second check added.",
  ]);
});

/** Words stand for lines: `+a` enqueues "a", `user:a` is its line, `remove:a` names it. */
function queueLog(script: string): ClaudeLog {
  const log = new ClaudeLog("a").user("go").call("t1", "Bash", {});
  const queue = (fields) => log.line({ type: "queue-operation", uuid: undefined, ...fields });
  for (const word of script.split(" ")) {
    const [verb, content, reason] = word.replace("+", "enqueue:").split(":");
    const after = { parentUuid: log.lines.findLast(({ uuid }) => uuid).uuid };
    const attachment = { type: "queued_command", commandMode: "prompt", prompt: content };
    if (verb === "result") log.result("t1", "done", {}, after);
    else if (verb === "reply") log.reply("ok", {}, after);
    else if (verb === "user") log.user(content, after);
    else if (verb === "attach") log.line({ type: "attachment", attachment, ...after });
    else if (verb === "end") log.line({ type: "system", subtype: "turn_duration", ...after });
    else if (verb === "notice") queue({ operation: "enqueue", content: "<task-notification>" });
    else queue({ operation: verb, content, reason });
  }
  return log;
}

for (
  const [script, prompts] of [
    ["+a remove result", "a"],
    ["+a result remove", "a"],
    ["+a result reply remove end", "a"],
    ["+a +b remove remove result reply", "a b"],
    ["+a +a remove remove result reply", "a a"],
    ["+a remove result attach:a reply", "a"],
    ["+a result attach:a remove:a reply", "a"],
    ["+a remove result reply user:a", "a a"],
    ["+a result reply dequeue user:a reply", "a"],
    ["+a +b result reply dequeue dequeue user:a\nb reply user:c", "a\nb c"],
    ["+a dequeue result +a dequeue reply user:a reply user:b", "a b"],
    ["+a popAll:a +b remove result reply", "b"],
    ["+a +b popOne remove remove result reply", "a"],
    ["+a remove:a:pulled_back result reply", ""],
    ["notice +a remove result reply", "a"],
    ["notice +/review remove result reply dequeue user:/review", "/review"],
  ]
) {
  test(`claude-code: the queue ${JSON.stringify(script)}, read as it grows`, async (s) => {
    const log = queueLog(script);
    for (const line of log.lines) {
      s.add(log.path, jsonLines(line));
      await s.logbook.status();
    }
    const session = await s.logbook.session("a");
    const wanted = ["go", ...prompts.split(" ").filter(Boolean)];
    assertEquals(saidBy(await session.tree(), "user"), wanted);
    assertEquals(saidBy(await session.nodes(), "user"), wanted);
    assertEquals((await pathOf(session))[2], "tool_result");
    assertEquals([(await rowOf(s))[1], s.warnings], [wanted.length, []]);
  });
}

test("claude-code: a queued prompt that was never sent is in the tree only", async (s) => {
  const session = await written(s, queueLog("+a user:b"));
  assertEquals(saidBy(await session.tree(), "user"), ["go", "a", "b"]);
  assertEquals(saidBy(await session.nodes(), "user"), ["go", "b"]);
});

test("claude-code: words that come with a result are the person's", async (s) => {
  const result = { type: "tool_result", tool_use_id: "t1", content: "done" };
  const log = new ClaudeLog("a").user("go").call("t1", "Bash", {})
    .user([result, text("and paginate")]).reply("ok");
  assertEquals(saidBy(await (await written(s, log)).nodes(), "user"), ["go", "and paginate"]);
});

test("claude-code: approving a plan and clearing the context keeps the planning", async (s) => {
  const session = await misread(s, "plan-clear-context");
  const { state, revision } = await (await s.logbook.plan(session.id)).read();
  assertEquals([state, revision], ["approved", 1]);
  assertStringIncludes(await s.ok(["transcript", "export", "1111"]), "Plan a coupon");
});

test("claude-code: a log that begins with a plan to implement goes by that plan", async (s) => {
  await written(s, new ClaudeLog("a").user("Implement the following plan:\n\n# Coupons\n\n1. Add"));
  const { state, content } = await (await s.logbook.plan("a")).read();
  assertEquals([state, content, (await rowOf(s))[0]], [
    "approved",
    "# Coupons\n\n1. Add",
    "Coupons",
  ]);
});

test("claude-code: a plan that is not in its call is read from its file", async (s) => {
  const { id } = await misread(s, "plan-in-file");
  assertEquals((await (await s.logbook.plan(id)).read()).content, "1. Round once.\n");

  s.write(".claude/private.md", "not a plan");
  await written(
    s,
    new ClaudeLog("a").user("go", { slug: "../private" }).call("t", "ExitPlanMode", {}),
  );
  assertEquals((await (await s.logbook.plan("a")).read()).content, "");
});

test("claude-code: a shell line off an old caveat is no rewind", async (s) => {
  assertEquals(await pathOf(await misread(s, "shell-after-caveat")), [
    "Fix the cart total",
    "Fixed.",
    "!make test",
    "ok",
  ]);
});

test("claude-code: a new root is a rewind only if it is a prompt", async (s) => {
  const root = { parentUuid: null };
  const log = new ClaudeLog("a").user("one").reply("1")
    .user("Caveat: commands follow", { isMeta: true, ...root }).user("two").reply("2", {}, root)
    .line({ type: "attachment", ...root }).user("three");
  assertEquals(await pathOf(await written(s, log)), ["one", "1", "two", "2", "three"]);
  assertEquals(await pathOf(await written(s, log.user("anew", root))), ["anew"]);
});

test("claude-code: a subagent in its parent's log is a branch beside the path", async (s) => {
  const log = new ClaudeLog("a").user("go").call("t1", "Task", {})
    .user("look", { isSidechain: true, parentUuid: null }).reply("seen", {}, { isSidechain: true })
    .result("t1", "done", {}, { parentUuid: "a-line-1" }).reply("ok");
  const session = await written(s, log);
  assertEquals(await pathOf(session), ["go", "tool_use", "tool_result", "ok"]);
  assert(textsOf(await session.tree()).includes("seen"));
  assertEquals(await rowOf(s), ["go", 1, "open"]);
});

test("claude-code: lines that are written again count once", async (s) => {
  const { replies, input, output } = (await (await misread(s, "branch-repeats")).info()).stats;
  assertEquals([replies, input, output, await rowOf(s)], [3, 300, 30, ["First", 3, "open"]]);
  assertStringIncludes(await s.ok(["transcript", "export", "1111"]), "300 in, 30 out");
});

test("claude-code: a repeat is known after a cached reading, and under a new time", async (s) => {
  const log = new ClaudeLog("a").user("one").reply("1").user("two").reply("2");
  const session = await written(s, log);
  await rowOf(s);
  const timestamp = new Date().toISOString();
  s.add(log.path, jsonLines(...log.lines.slice(0, 3).map((line) => ({ ...line, timestamp }))));
  assertEquals(await rowOf(s), ["one", 2, "open"]);
  assertEquals([await pathOf(session), s.warnings], [["one", "1", "two", "2"], []]);
});

test("claude-code: an advisor's tokens count once, and are not the context", async (s) => {
  const session = await misread(s, "advisor-usage");
  const { path, context_tokens } = await session.info();
  const last = JSON.parse(Deno.readTextFileSync(path).trim().split("\n").at(-1));
  s.add(path, jsonLines({ ...last, uuid: "a2", parentUuid: "a1" }));
  assertEquals(await tokensBy(s, "model"), {
    "claude-opus-4-7": [150_000, 8000],
    "claude-sonnet-4-6": [20, 500],
  });
  const { rows } = await s.logbook.usage({ by: "model" });
  assertEquals(rows.find(({ key }) => key === "claude-opus-4-7").cost_usd, 0.95);
  assertEquals([context_tokens, (await session.info()).stats.input], [520, 20]);
});

test("claude-code: a subagent's echoed reply counts once, for its own log if any", async (s) => {
  const { id } = await misread(s, "progress-usage");
  assertEquals((await tokensBy(s, "model"))["claude-haiku-4-5-20251001"], [5000, 50]);
  const usage = { input_tokens: 5000, output_tokens: 50 };
  await written(
    s,
    new ClaudeLog("agent-a1b2").user("Survey").reply("ok", { id: "msg_sub", usage }),
  );
  assertEquals(await tokensBy(s, "session"), { [id]: [100, 10], "agent-a1b2": [5000, 50] });
});

test("claude-code: a reply names its tier and cloud, and the client's totals are passed on", () => {
  const totals = { inputTokens: 1, outputTokens: 2, costUSD: 0.5 };
  const log = new ClaudeLog("a").reply("1", { usage: { speed: "fast", service_tier: "standard" } })
    .reply("2", { id: "msg_bdrk_1", usage: { speed: "standard", service_tier: "priority" } })
    .reply("3", { usage: { service_tier: "standard" } })
    .line({ type: "cost-state", modelUsage: { known: totals } })
    .line({ type: "cost-state", modelUsage: { guessed: totals }, hasUnknownModelCost: true });
  const { state } = begin("a", "");
  const events = [];
  for (const line of log.lines) decode(line, state, (event) => events.push(event));
  const of = (wanted) => events.filter(({ type }) => type === wanted);
  assertEquals(of("usage").map(({ tier, provider }) => [tier, provider]), [
    ["fast", undefined],
    ["priority", "amazon-bedrock"],
    [undefined, undefined],
  ]);
  assertEquals(of("reckoning").map(({ model, usage }) => [model, usage.output, usage.cost_usd]), [
    ["known", 2, 0.5],
  ]);
});

test("claude-code: a slash command for the model is a prompt", async (s) => {
  const session = await misread(s, "slash-prompt");
  assertEquals(saidBy(await session.nodes(), "user"), ["/review the coupon branch"]);
  assertEquals(await rowOf(s), ["/review the coupon branch", 1, "open"]);
});

test("claude-code: wrappers come off a person's words, and quoted tags stay", async (s) => {
  const reminder = "<system-reminder>Be brief.</system-reminder>";
  const log = new ClaudeLog("a").user(reminder).user("Base directory for this skill: /skills/a")
    .user("<command-name>/model</command-name><command-args>opus</command-args>")
    .user([text(reminder), text("one")]).user(`${reminder}\ntwo\n${reminder}`)
    .user("<ide_diagnostics>x</ide_diagnostics>three").user(`is ${reminder} a tag?`)
    .user([text("[Request interrupted by user]"), text("four")])
    .user("<command-name>/deploy</command-name>\n<command-args>to <prod></command-args>")
    .user("<bash-notification>done</bash-notification>").user("<div>five</div>");
  assertEquals(saidBy(await (await written(s, log)).nodes(), "user"), [
    "one",
    "two",
    "three",
    `is ${reminder} a tag?`,
    "four",
    "/deploy to <prod>",
    "<div>five</div>",
  ]);
});

test("claude-code: another agent's message is not the person's", async (s) => {
  const session = await misread(s, "teammate-role");
  assertEquals(saidBy(await session.nodes(), "system"), ["From lead:\nCheck the refund path."]);
  assertEquals(await rowOf(s), ["Check refunds", 0, "open"]);
  const [prompt] = new ClaudeLog("b").user("Now the tax", { parentUuid: "a1" }).lines;
  s.add((await session.info()).path, jsonLines(prompt));
  assertEquals(await rowOf(s), ["Now the tax", 1, "running"]);
});

test("claude-code: a session that was left is not running", async (s) => {
  await misread(s, "exit-still-running");
  assertEquals(await rowOf(s), ["Fix the cart total", 1, "open"]);
  const log = new ClaudeLog("a").user("go").call("t1", "Bash", {});
  await written(s, log.user("<command-name>/quit</command-name>"));
  assertEquals(await rowOf(s), ["go", 1, "open"]);
});

test("claude-code: the end of a turn does not hide that it failed", async (s) => {
  const log = new ClaudeLog("a").user("go").reply("overloaded", {}, { isApiErrorMessage: true });
  await written(s, log.line({ type: "system", subtype: "turn_duration" }));
  assertEquals(await rowOf(s), ["go", 1, "failed"]);
});

test("session list: the table leaves out warm-ups and empty logs unless asked", async (s) => {
  await misread(s, "list-noise");
  await written(s, new ClaudeLog("a", "/shop", 0).user("Real work"));
  const list = (...flags) => s.ok(["session", "list", ...flags]);
  const table = await list("--limit", "1");
  assert(table.includes("Real work") && !table.includes("Warmup"));
  assertEquals((await list("--all")).split("\n").length, 4);
  assertEquals(JSON.parse(await list("--json")).length, 3);
  assertEquals((await s.logbook.usage()).total.input, 100);
});
