import { assert, assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { ConflictError } from "../../lib/mod.ts";
import { pathOf, textsOf } from "../support/builders.ts";
import { CopilotLog } from "../support/copilot_log.ts";
import { backdate, DAY, expected, filesIn, type Scratch, test } from "../support/scratch.ts";

const PARENT = "7599a9f2-99aa-439e-b5b6-88cc11f3fc6b";
const SUBAGENT = "e152db9d-67eb-41f4-947e-f5df844f2147";
const PHASES = { idle: "open", interrupted: "open", error: "failed", working: "running" };
const BIG = { selectedModel: "big", context: { cwd: "/shop" } };

const idsIn = async (s: Scratch) => (await s.open().list()).map(({ id }) => id).sort();
const rolesOf = (nodes) => nodes.map(({ role }) => role);

async function tokensBy(logbook, by: string) {
  const { rows } = await logbook.usage({ by });
  return Object.fromEntries(rows.map(({ key, input, output }) => [key, [input, output]]));
}

function sample(s: Scratch) {
  const root = s.sample("copilot");
  // Some process here may have the id that the locks name.
  for (const path of filesIn(root)) if (path.endsWith(".lock")) Deno.removeSync(path);
  return root;
}

function open(s: Scratch, log: CopilotLog) {
  s.write(log.path, log.text);
  return s.open().session(log.id);
}

test("copilot: the sample is read as expected.json says", async (s) => {
  sample(s);
  const { sessions } = expected("copilot");
  assertEquals(await idsIn(s), sessions.map(({ id }) => id).sort());
  const { rows } = await s.logbook.usage({ by: "session" });
  const status = await s.logbook.status({ all: true });
  for (const truth of sessions) {
    const session = await s.logbook.session(truth.id);
    const [info, tree] = [await session.info(), await session.tree()];
    const inherited = truth.forkedFrom && await (await s.logbook.session(truth.forkedFrom)).tree();
    const own = tree.slice(inherited?.length ?? 0);
    const row = rows.find(({ key }) => key.endsWith(truth.id));
    const { input = 0, output = 0, cache_read = 0, cache_write = 0 } = row ?? {};
    assertEquals({
      facts: [info.cwd, info.model, info.phase, info.parent, truth.title && info.name, info.path],
      resume: info.resume,
      prompts: textsOf(own.filter(({ role }) => role === "user")),
      calls: own.flatMap(({ content }) => content).filter(({ type }) => type === "tool_use")
        .map(({ id, name }) => ({ id, name })),
      compactions: own.filter(({ compacted_count }) => compacted_count > 0).length,
      tokens: { input, output, cacheRead: cache_read, cacheWrite: cache_write },
      outputOfNodes: info.stats.output,
    }, {
      facts: [
        truth.cwd,
        truth.model,
        PHASES[truth.phase],
        truth.parent ?? null,
        truth.title,
        join(s.home, truth.files[0]),
      ],
      resume: truth.parent ? null : `copilot --resume=${truth.id}`,
      prompts: truth.prompts,
      calls: truth.toolCalls,
      compactions: truth.compactions ?? 0,
      tokens: truth.tokens,
      outputOfNodes: truth.tokens.output,
    }, truth.scenario);
  }
  const sum = (numbers) => numbers.reduce((a, b) => a + b);
  assertEquals(sum(status.map(({ turn }) => turn)), sum(sessions.map((one) => one.prompts.length)));
  const hits = await s.logbook.search("There is one JavaScript file", { role: "assistant" });
  assertEquals(hits.map(({ session }) => session), [SUBAGENT]);
  const { problems, ...report } = await s.logbook.check();
  assertEquals([problems, s.warnings], [[], []]);
  assertEquals(JSON.stringify(report).match(/(user|assistant)\.message|usage_record/), null);
});

test("copilot: a request's tokens go to the reply after it, and count before that comes", async (s) => {
  const log = new CopilotLog("a").user("one").request(10, 1).reply("first").user("two")
    .request(20, 2, { modelProvider: "ollama" });
  await open(s, log);
  assertEquals(await tokensBy(s.open(), "model"), { big: [30, 3] });
  const session = await open(s, log.reply("second"));
  assertEquals(await tokensBy(s.open(), "model"), { big: [30, 3] });
  assertEquals((await session.tree()).map(({ usage }) => usage?.input ?? 0), [0, 10, 0, 20]);
  assert(JSON.stringify(await session.events()).includes('"provider":"ollama"'));
});

const old = (outputTokens: number) => ["ok", { outputTokens }] as const;
const firstRun = () =>
  new CopilotLog("a", BIG).user("go").reply(...old(5)).shutdown({ big: [1, 100, 5] }).resume()
    .user("more");

const RUNS = {
  "that carry over a resume": [
    firstRun().reply(...old(7)).shutdown({ big: [2, 300, 12] }),
    300,
    12,
  ],
  "that restart, and pass the old ones": [
    firstRun().reply(...old(3)).reply(...old(4)).shutdown({ big: [2, 300, 7] }),
    400,
    12,
  ],
  "that are repeated by a run with no reply": [firstRun().shutdown({ big: [1, 100, 5] }), 100, 5],
  "of a run that is still open": [firstRun().reply(...old(7)), 100, 12],
  "that lack a killed run": [
    firstRun().reply(...old(7)).resume().reply(...old(9)).shutdown({ big: [2, 300, 14] }),
    300,
    21,
  ],
  "from before and after an upgrade": [
    firstRun().request(50, 7).reply(...old(7)).shutdown({ big: [2, 150, 12] }),
    150,
    12,
  ],
  "that repeat a killed run's requests": [
    firstRun().request(50, 7).reply("ok").resume().shutdown({ big: [2, 150, 12] }),
    150,
    12,
  ],
  "from before and after a downgrade": [
    firstRun().request(50, 7).reply("ok").shutdown({ big: [2, 150, 12] }).resume()
      .reply(...old(1)).shutdown({ big: [3, 170, 13] }),
    170,
    13,
  ],
} as const;

for (const [name, [log, input, output]] of Object.entries(RUNS)) {
  test(`copilot: totals ${name} count once`, async (s) => {
    await open(s, log);
    assertEquals(await tokensBy(s.logbook, "model"), { big: [input, output] });
  });
}

test("copilot: a run's total is not priced as one long prompt", async (s) => {
  const log = new CopilotLog("a").user("go").shutdown({ "gemini-2.5-pro": [20, 1_000_003, 0] });
  await open(s, log);
  const { input, cost_usd } = (await s.logbook.usage()).total;
  assertEquals([input, cost_usd.toFixed(2)], [1_000_003, "1.25"]);
});

test("copilot: a subagent with no id is known by its call", async (s) => {
  const inner = { parentToolCallId: "t1" };
  const log = new CopilotLog("a", BIG).user("go").call("t1", "task", {}, { outputTokens: 5 })
    .add("subagent.started", { toolCallId: "t1", agentDisplayName: "Explorer" })
    .add("tool.execution_start", { toolCallId: "t2", toolName: "grep", ...inner })
    .result("t2", "hit", inner).reply("found", { outputTokens: 3, ...inner })
    .add("subagent.completed", { toolCallId: "t1" }).result("t1").reply(...old(1))
    .shutdown({ big: [2, 100, 6], small: [2, 40, 3] });
  const session = await open(s, log);
  assertEquals(await pathOf(session), ["go", "tool_use", "tool_result", "ok"]);
  assertEquals(await pathOf(await s.open().session("t1")), ["tool_use", "tool_result", "found"]);
  const [{ name, status }] = (await session.info()).subagents;
  assertEquals([name, status], ["Explorer", "completed"]);
  assertEquals(await tokensBy(s.logbook, "model"), { big: [100, 6], small: [40, 3] });
});

test("copilot: a subagent is read wherever it lies in a long log, and damage is told once", async (s) => {
  const [inner, padding] = [{ agentId: "scout" }, { padding: "x".repeat(300_000) }];
  const log = new CopilotLog("a").user("go").add("hook.start", padding).add("hook.end", padding)
    .user("look", { source: "agent-a" }, inner).reply("seen", {}, inner)
    .add("hook.start", padding).add("hook.end", padding);
  await open(s, log);
  assertEquals(await idsIn(s), ["a", "scout"]);
  log.user("again", { source: "agent-a" }, inner).add("hook.start", padding).shutdown({});
  s.write(log.path, `${log.text}not JSON\n`);
  const scout = await s.open().session("scout");
  assertEquals(await pathOf(scout), ["look", "seen", "again"]);
  assertEquals((await scout.info()).phase, "open");
  assertEquals((await s.open().check()).problems.length, 1);
});

test("copilot: a fork repeats neither its parent's totals nor its subagents", async (s) => {
  const parent = new CopilotLog("a", BIG).user("go").reply("seen", {}, { agentId: "scout" })
    .reply(...old(5)).shutdown({ big: [2, 100, 8] });
  const timestamp = "2026-03-02T10:00:00.000Z";
  const fork = new CopilotLog("b", { ...BIG, startTime: timestamp });
  fork.lines = [{ ...fork.lines[0], timestamp }, ...parent.lines.slice(1)];
  fork.user("other", {}, { timestamp }).reply(...old(1), { timestamp })
    .shutdown({ big: [3, 130, 9] }).lines.at(-1).timestamp = timestamp;
  await open(s, parent);
  assertEquals(await pathOf(await open(s, fork)), ["go", "ok", "other", "ok"]);
  assertEquals(await idsIn(s), ["a", "b", "scout"]);
  assertEquals(Object.values(await tokensBy(s.logbook, "session")).sort(), [[100, 8], [30, 1]]);
});

test("copilot: an early log is one file, with wrappers in its prompts and replies in pieces", async (s) => {
  const log = new CopilotLog("flat", {})
    .add("session.info", {
      infoType: "folder_trust",
      message: "Folder /my shop has been added to trusted folders.",
    })
    .user("Fix <reminder>this</reminder>\n\n<current_datetime>now</current_datetime>")
    .reply("Looking").call("t1", "view", {}).call("t2", "bash", {}).result("t1").result("t2")
    .reply("Fixed");
  s.write(".copilot/session-state/flat.jsonl", log.text);
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".copilot"), { recursive: true });
  const session = await s.logbook.session("flat");
  const tree = await session.tree();
  assertEquals(tree.map(({ content }) => content.length), [1, 3, 1, 1, 1]);
  assertEquals(textsOf(tree)[0], "Fix <reminder>this</reminder>");
  assertEquals((await session.info()).cwd, "/my shop");
});

test("copilot: only what a person typed is a prompt, and reasoning is shown once", async (s) => {
  const log = new CopilotLog("a").user("a skill", { source: "skill-pdf" })
    .user("carry on", { isAutopilotContinuation: true })
    .user("<system_reminder>\nrules\n</system_reminder>")
    .add("tool.user_requested", { toolCallId: "u", arguments: { command: "ls" } })
    .add("tool.execution_start", { toolCallId: "u" }).result("u", "a.ts", { isUserRequested: true })
    .user("typed").add("assistant.reasoning", { content: "Hm" })
    .reply("said", { reasoningText: "Hm" });
  const tree = await (await open(s, log)).tree();
  assertEquals(rolesOf(tree), [...Array(5).fill("system"), "user", "assistant"]);
  assertEquals(textsOf(tree).slice(3, 6), ["!ls", "a.ts", "typed"]);
  assertEquals(tree.at(-1).content.map(({ text }) => text), ["Hm", "said"]);
});

test("copilot: what was said during a compaction stays in the context", async (s) => {
  const log = new CopilotLog("a").user("one").reply("two").add("session.compaction_start")
    .user("three").add("session.compaction_complete", { success: true, summaryContent: "so far" });
  assertEquals(await pathOf(await open(s, log)), ["so far", "three"]);
});

test("copilot: the phase follows questions, permissions, interrupts and exits", async (s) => {
  const log = new CopilotLog("a").user("go");
  const steps = [
    ["waiting", () => log.call("t1", "ask_user", { question: "Which?" })],
    ["running", () => log.result("t1", "User selected: This").call("t2", "bash", {})],
    ["waiting", () => log.add("permission.requested", { requestId: "p" })],
    ["running", () => log.add("permission.completed", { requestId: "p" })],
    ["waiting", () => log.add("permission.requested", { requestId: "q" })],
    ["open", () => log.add("abort").result("t2")],
    ["running", () => log.add("assistant.turn_start").call("t3", "task_complete", {})],
    ["open", () => log.result("t3").add("session.task_complete", { summary: "Done" })],
    ["open", () => log.user("again").shutdown({})],
    ["failed", () => log.user("again").add("session.error", { message: "400" }).shutdown({})],
  ] as const;
  for (const [phase, step] of steps) {
    assertEquals((await (await open(s, step())).info()).phase, phase, `${step}`);
  }
  assert((await s.open().tail({ count: 99 })).some(({ text }) => text === "answer: This"));
});

test("copilot: a lock tells whether the process lives", async (s) => {
  const log = new CopilotLog("a").user("go");
  const child = s.startIdle();
  s.write(`.copilot/session-state/a/inuse.${child.pid}.lock`, `${child.pid}`);
  assertEquals((await (await open(s, log)).info()).phase, "running");
  await child.kill();
  assertEquals((await (await open(s, log)).info()).phase, "lost");
});

test("copilot: workspace.yaml gives the title, and the directory if the log has none", async (s) => {
  await open(s, new CopilotLog("a", {}).user("go"));
  const rows = {
    "cwd: /one\nname: 'It''s: 1'\nuser_named: true": ["/one", "It's: 1"],
    "cwd: /two\nsummary: |-\n  Two\n  lines\n": ["/two", "Two lines"],
    "name: 2026": [null, "2026"],
    "name: [": [null, "go"],
  };
  for (const [yaml, truth] of Object.entries(rows)) {
    s.write(".copilot/session-state/a/workspace.yaml", yaml);
    const [{ cwd, title }] = await s.open().status({ all: true });
    assertEquals([cwd || null, title], truth);
    await s.logbook.archive();
  }
  assertEquals(filesIn(join(s.dir, "archive")).length, 2);
});

test("copilot: its variable names the caller's session", async (s) => {
  sample(s);
  const logbook = s.open({ env: { ...s.env, COPILOT_AGENT_SESSION_ID: PARENT } });
  assertEquals((await logbook.session(".")).id, PARENT);
});

const talk = () =>
  new CopilotLog("a").user("one").request(1, 1).reply("two").add("assistant.turn_end")
    .user("wrong").request(10, 10).reply("sorry");

for (const length of [1, 20_000]) {
  test(`copilot: the cache notices a rewind that is followed by ${length} bytes`, async (s) => {
    const log = talk().reply("seen", {}, { agentId: "scout" });
    const answers = async (logbook) => [
      await logbook.list(),
      await logbook.status({ all: true }),
      await logbook.tail({ count: 99 }),
      await tokensBy(logbook, "model"),
    ];
    await open(s, log);
    await answers(s.open());
    await open(s, log.rewind("wrong").user("x".repeat(length)).request(100, 100).reply("ok"));
    const cached = await answers(s.open());
    assertEquals(cached, await answers(s.open({ cache: false })));
    assertEquals([cached[0].length, cached[3], s.warnings], [1, { big: [101, 101] }, []]);
  });
}

test("copilot: what was archived before a rewind stays as a branch, with no warning", async (s) => {
  const log = talk();
  const assertReads = async (path: string[], abandoned: string[], tokens: number) => {
    for (const cache of [true, false]) {
      const logbook = s.open({ cache });
      const session = await logbook.session("a");
      assertEquals(await pathOf(session), path);
      assertEquals(textsOf(await session.tree()).sort(), [...path, ...abandoned].sort());
      assertEquals(await tokensBy(logbook, "model"), { big: [tokens, tokens] });
      assertEquals([(await logbook.check()).problems, s.warnings], [[], []]);
    }
  };
  let days = 1;
  const save = () => backdate(s.write(log.path, log.text), days /= 2);
  save();
  await s.logbook.archive();
  log.rewind("wrong");
  save();
  await assertReads(["one", "two"], ["wrong", "sorry"], 11);
  log.user("right").request(100, 100).reply("good");
  save();
  await s.logbook.archive();
  await assertReads(["one", "two", "right", "good"], ["wrong", "sorry"], 111);
  log.rewind("one").user("anew");
  save();
  await s.logbook.archive();
  const abandoned = ["one", "two", "right", "good", "wrong", "sorry"];
  await assertReads(["anew"], abandoned, 111);
  assertEquals((await s.open().status({ all: true }))[0].title, "anew");

  log.lines.pop();
  save();
  await s.open().list();
  assert(s.warnings.splice(0).some(({ message }) => message.includes("cut short")));
  Deno.removeSync(join(s.home, log.path));
  await assertReads(["anew"], abandoned, 111);
});

test("copilot: a subagent goes only with its parent, and a pin on either keeps both", async (s) => {
  const root = sample(s);
  await s.logbook.archive();
  Deno.removeSync(root, { recursive: true });
  const later = s.open({ now: () => new Date(Date.parse("2027-01-01") + 400 * DAY) });
  const remove = async (id: string) => (await later.session(id)).remove({ force: true });
  const pin = async (id: string, pinned: boolean) => (await s.open().session(id)).set({ pinned });
  await assertRejects(() => remove(SUBAGENT), ConflictError, PARENT);
  for (const id of [PARENT, SUBAGENT]) {
    await pin(id, true);
    assertEquals((await later.sweep({ archivesMs: DAY })).errors, []);
    assertEquals(await idsIn(s), [PARENT, SUBAGENT]);
    await pin(id, false);
  }
  // This removes only what logbook noted about it.
  await remove(SUBAGENT);
  assertEquals((await pathOf(await later.session(SUBAGENT))).length, 4);
  await remove(PARENT);
  assertEquals([await idsIn(s), filesIn(join(s.dir, "archive"))], [[], []]);
});
