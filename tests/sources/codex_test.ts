import { assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { pathOf } from "../support/builders.ts";
import { backdate, FIXTURES, jsonLines, test } from "../support/scratch.ts";

const PARENT = "019e0000-0000-7000-8000-00000000000a";
const CHILD = "019e0001-0000-7000-8000-00000000000b";

const misread = (s, name: string) => s.copy(join(FIXTURES, "misread", `codex-${name}`), ".");
const event = (type: string, more = {}) => ({ type: "event_msg", payload: { type, ...more } });
const item = (type: string, more = {}) => ({ type: "response_item", payload: { type, ...more } });
const said = (role: string, text: string, ...parts) =>
  item("message", { role, content: [{ type: "input_text", text }, ...parts] });
const prompt = (message: string) => event("user_message", { message });
const header = (id: string, more = {}) => ({ type: "session_meta", payload: { id, ...more } });
const counts = (input_tokens: number, output_tokens: number) => ({ input_tokens, output_tokens });
const total = (total_token_usage, last_token_usage?) =>
  event("token_count", { info: { total_token_usage, last_token_usage } });

/** Writes a thread whose records are `gap` ms apart. */
function thread(s, records, { id = "one", gap = 1000, meta = {} } = {}) {
  const lines = [header(id, meta), ...records].map((record, at) => ({
    timestamp: new Date(Date.UTC(2026, 5, 1) + at * gap).toISOString(),
    ...record,
  }));
  s.write(`.codex/sessions/rollout-${id}.jsonl`, jsonLines(...lines));
  return s.open({ cache: false }).session(id);
}

async function rolesAndTexts(session) {
  return (await session.nodes()).map(({ role, content }) =>
    `${role}: ${content.map((block) => block.text ?? block.type).join("|")}`
  );
}

async function tokens(s) {
  const { rows } = await s.open({ cache: false }).usage({ by: "session" });
  return Object.fromEntries(rows.map(({ key, input, output }) => [key, [input, output]]));
}

async function eventsOf(session, type: string) {
  return (await session.events()).filter((event) => event.type === type);
}

test("codex: a remote compaction keeps the prompts, and says that it is encrypted", async (s) => {
  misread(s, "remote-compaction");
  const [first, second, summary, ...rest] = await pathOf(
    await s.logbook.session("aaaaaaaa", "read"),
  );
  assertEquals([first, second, rest], ["Add coupons", "Keep the tax rule", ["Going on"]]);
  assertMatch(summary, /encrypted/);
});

test("codex: each compaction keeps only the prompts that it names", async (s) => {
  const compacted = (message: string, ...kept: string[]) => ({
    type: "compacted",
    payload: { message, replacement_history: kept.map((text) => said("user", text).payload) },
  });
  const context = "<environment_context>x</environment_context>";
  const session = await thread(s, [
    ...["a", "b"].map(prompt),
    compacted("first", "a", "b", "first"),
    prompt("c"),
    compacted("second", "b", context, "c", "second"),
  ]);
  assertEquals(await pathOf(session), ["b", "c", "second"]);
});

test("codex: images, tool searches and failed commands", async (s) => {
  misread(s, "tools");
  const blocks = (await (await s.logbook.session("aaaaaaaa", "read")).nodes()).flatMap((n) =>
    n.content
  );
  assertEquals(blocks[1], { type: "image", mime_type: "image/png", data: "AAAA" });
  const results = blocks.filter(({ type }) => type === "tool_result");
  assertEquals(results.map((r) => [r.tool_use_id, r.is_error]), [
    ["s1", false],
    ["c1", true],
    ["c2", true],
  ]);
  assertMatch(results[0].content, /needlefound/);
});

test("codex: a failure is known in each spelling, and not from what a command printed", async (s) => {
  const outputs = [
    ["Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n", true],
    ["Exit code: -1\nOutput:\n", true],
    ["apply_patch verification failed: no such file", true],
    [[{ type: "input_text", text: "Script failed\nOutput:\n" }], true],
    [{ content: "no", success: false }, true],
    ["an event tells", true],
    ["Exit code: 0\nOutput:\nExit code: 1", false],
    [JSON.stringify({ output: '"metadata":{"exit_code":1}', metadata: { exit_code: 0 } }), false],
  ];
  const session = await thread(s, [
    event("mcp_tool_call_end", { call_id: "c5", result: { Err: "gone" } }),
    ...outputs.map(([output], at) => item("function_call_output", { call_id: `c${at}`, output })),
  ]);
  assertEquals(
    (await session.nodes()).map(({ content }) => content[0].is_error),
    outputs.map(([, failed]) => failed),
  );
});

test("codex: an editor's context is not the person's words", async (s) => {
  misread(s, "ide-title");
  assertEquals((await s.logbook.list())[0].preview, "Fix the cart total");
  const files = "# Files mentioned by the user:\n\n## a.pdf: /a.pdf";
  const browser = '<in-app-browser-context source="ui">x</in-app-browser-context>';
  const session = await thread(s, [
    prompt("<environment_context>x</environment_context>"),
    prompt(`\n${files}\n\n## My request for Codex:\nRead it`),
    prompt(`${browser}\n\n## My request:\nClick it`),
    prompt("<task>Mine</task>"),
  ]);
  assertEquals(await rolesAndTexts(session), [
    "user: Read it",
    `system: ${files}`,
    "user: Click it",
    `system: ${browser}`,
    "user: <task>Mine</task>",
  ]);
});

test("codex: words come once, from an item, an event or both in any order", async (s) => {
  const image = { type: "input_image", image_url: "data:image/png;base64,AAAA" };
  const shell = "<user_shell_command>ls</user_shell_command>";
  const session = await thread(s, [
    said("user", "<some_new_wrapper>x</some_new_wrapper>"),
    said("user", "both", image),
    event("user_message", { message: "both", local_images: ["a.png"] }),
    event("agent_reasoning", { text: "only an event" }),
    event("agent_message", { message: "event first" }),
    said("assistant", "event first"),
    said("user", "only an item"),
    said("assistant", "item first"),
    event("agent_message", { message: "item first" }),
    said("user", shell),
    prompt("again"),
    prompt("again"),
    said("user", "again"),
    event("agent_message", { message: "cut short" }),
    event("turn_aborted"),
  ]);
  assertEquals(await rolesAndTexts(session), [
    "user: both|image",
    "assistant: only an event|event first",
    "user: only an item",
    "assistant: item first",
    `system: ${shell}`,
    "user: again",
    "user: again",
    "assistant: cut short",
  ]);
});

test("codex: a subagent's copy of its parent is not its own", async (s) => {
  misread(s, "spawn-replay");
  const child = (await s.logbook.list()).find(({ id }) => id === CHILD);
  assertEquals([child.preview, child.message_count], ["Look at the tests", 2]);
  assertEquals((await s.logbook.status({ names: [CHILD] }))[0].parent, PARENT);
  assertEquals(await tokens(s), { [PARENT]: [1000, 10], [CHILD]: [500, 5] });
});

test("codex: a copy is found with no pause after it, and with no header or no parent", async (s) => {
  const meta = { source: { subagent: { thread_spawn: { parent_thread_id: PARENT } } } };
  const past = [prompt("Fix"), said("assistant", "Done"), total(counts(100, 1))];
  const own = [prompt("Test"), total(counts(100, 1)), total(counts(150, 3))];
  const check = async (records, expected) => {
    const child = await thread(s, records, { id: CHILD, gap: 1, meta });
    assertEquals([await pathOf(child), (await tokens(s))[CHILD]], [["Test"], expected]);
  };
  const started = event("task_started", { turn_id: "019e0002-0000-7000-8000-00000000000c" });
  await check([header(PARENT), ...past, started, ...own], [50, 2]);
  await thread(s, past, { id: PARENT });
  await check([...past, ...own], [50, 2]);
  await check([prompt("Test"), total(counts(7, 1))], [7, 1]);
});

test("codex: a subagent whose task is encrypted is titled by its name", async (s) => {
  const content = [{ type: "input_text", text: "Task: " }, { type: "encrypted_content" }];
  const task = item("agent_message", { recipient: "/lead/audit", content });
  const session = await thread(s, [task], { meta: { parent_thread_id: PARENT } });
  assertEquals(await rolesAndTexts(session), ["system: Task: [encrypted]"]);
  assertEquals((await s.logbook.status({ names: ["one"] }))[0].title, "/lead/audit");
});

test("codex: a review counts once, with its own file or without", async (s) => {
  misread(s, "review-twice");
  assertEquals(await tokens(s), { [PARENT]: [1000, 10], [CHILD]: [500, 50] });
  assertEquals(await pathOf(await s.logbook.session(PARENT)), [
    "Fix the cart",
    "Done.",
    "Review the changes against main.",
    "No findings.",
  ]);
  Deno.removeSync((await s.logbook.list()).find(({ id }) => id === CHILD).path);
  assertEquals(await tokens(s), { [PARENT]: [1500, 60] });
});

test("codex: a review's findings show once, with a reply or without", async (s) => {
  const exited = event("exited_review_mode", { review_output: { overall_explanation: "Fine." } });
  const reply = [said("assistant", "Fine."), event("agent_message", { message: "Fine." })];
  for (const after of [reply, []]) {
    const session = await thread(s, [exited, ...after, event("task_complete")]);
    assertEquals(await pathOf(session), ["Fine."]);
  }
});

test("codex: counts in each spelling", async (s) => {
  const first = counts(100, 10);
  const spellings = [
    [total(first), total(first), total(counts(300, 30))],
    [total(first), total(counts(250, 25)), total(counts(50, 5))],
    [event("token_count", first), event("token_count", counts(200, 20))],
    [
      total(first, first),
      total({ ...first, cache_write_input_tokens: 0 }, first),
      total(counts(300, 30), counts(200, 20)),
    ],
  ];
  for (const records of spellings) {
    await thread(s, records);
    assertEquals(await tokens(s), { one: [300, 30] });
  }
});

test("codex: a reply names its provider and tier", async (s) => {
  misread(s, "priority");
  const [{ model, provider, tier }] = await eventsOf(
    await s.logbook.session("aaaaaaaa", "read"),
    "usage",
  );
  assertEquals([model, provider, tier], ["gpt-5.4", "openai", "priority"]);
  const settings = (service_tier) =>
    event("thread_settings_applied", { thread_settings: { service_tier } });
  const changes = [
    settings("fast"),
    settings("default"),
    { type: "turn_context", payload: { service_tier: "flex" } },
    settings(null),
  ];
  const session = await thread(s, changes.flatMap((c, at) => [c, total(counts(at + 1, 1))]));
  assertEquals(
    (await eventsOf(session, "usage")).map(({ tier }) => tier),
    ["priority", undefined, "flex", undefined],
  );
});

test("codex: limits in each spelling, when they change", async (s) => {
  const week = { used_percent: 3, window_minutes: 10_080, resets_at: 1_780_275_600 };
  const session = await thread(
    s,
    [
      { primary_used_percent: 1, primary_window_minutes: 299 },
      { primary: { used_percent: 2, window_minutes: 300, resets_in_seconds: 58 } },
      { limit_id: "codex", primary: null, secondary: week },
      { limit_id: "codex", secondary: { ...week, resets_at: "2026-06-01T01:00:00Z" } },
      { limit_id: "one_model", primary: { used_percent: 99 } },
      { primary: null, secondary: null },
    ].map((rate_limits) => event("token_count", { info: null, rate_limits })),
  );
  assertEquals((await eventsOf(session, "limits")).map(({ windows }) => windows), [
    [{ minutes: 300, used_percent: 1, resets_at: null }],
    [{ minutes: 300, used_percent: 2, resets_at: "2026-06-01T00:01:00.000Z" }],
    [{ minutes: 10_080, used_percent: 3, resets_at: "2026-06-01T01:00:00.000Z" }],
  ]);
});

test("codex: a patch is in the directory of its own turn, and a skill's link is no title", async (s) => {
  const input = "*** Begin Patch\n*** Add File: a.js\n+a\n*** End Patch";
  const session = await thread(s, [
    { type: "turn_context", payload: { cwd: "/second" } },
    said("user", "[$review](/skills/review/SKILL.md) the cart"),
    item("custom_tool_call", { name: "apply_patch", call_id: "c", input }),
    item("custom_tool_call_output", { call_id: "c", output: "Success." }),
  ], { meta: { cwd: "/first" } });
  const { files_changed, preview } = await session.info();
  assertEquals([files_changed, preview], [["/second/a.js"], "$review the cart"]);
});

test("codex: a fork is read anew when the parent that tells what it copied has changed", async (s) => {
  const first = [prompt("Fix"), total(counts(100, 1))];
  const second = [prompt("Test"), total(counts(300, 2))];
  const own = [prompt("Ship"), total(counts(350, 3))];
  const meta = { forked_from_id: PARENT };
  await thread(s, [...first, ...second, ...own], { id: CHILD, gap: 1, meta });
  backdate(join(s.home, `.codex/sessions/rollout-${CHILD}.jsonl`), 0.01);
  const turnsOfFork = async () => (await s.open().status({ names: [CHILD] }))[0].turn;
  assertEquals(await turnsOfFork(), 3);
  await thread(s, first, { id: PARENT });
  assertEquals(await turnsOfFork(), 2);
  await thread(s, [...first, ...second], { id: PARENT });
  assertEquals(await turnsOfFork(), 1);
});
