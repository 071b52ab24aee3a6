/** In another format, any session gives a request that the provider would accept. */
import { assert, assertEquals, assertObjectMatch, assertStringIncludes } from "@std/assert";
import { call, ClaudeLog, EFFORT, reply, result, seeded, user } from "../../support/builders.ts";
import { jsonLines, SAMPLES, test } from "../../support/scratch.ts";
import { assertAccepted } from "./providers.ts";
import { FORMATS, MESSAGES, messagesOf, png } from "./samples.ts";
import { STEPS } from "./steps.ts";

for (const kind of Object.keys(SAMPLES)) {
  test(`every ${kind} sample gives a request in every format`, async (s) => {
    s.sample(kind);
    const sessions = await s.logbook.list();
    assert(sessions.length > 0);
    for (const { id, source } of sessions) {
      const session = await s.logbook.session(`${source}:${id}`);
      for (const format of FORMATS) await assertAccepted(session, format, id);
    }
  });
}

for (const own of FORMATS) {
  test(`every kind of ${own} message gives a request in the other formats`, async (s) => {
    const session = await s.logbook.create();
    await session.as(own).append(MESSAGES[own]);
    for (const format of FORMATS) if (format !== own) await assertAccepted(session, format);
  });
}

const IDS = ["a", "b", "a|b", "a_b", "functions.read:0", "x".repeat(70), "é"];
const INPUTS = [{ path: "a" }, {}, "text", "", null, undefined, [1], { big: 2n ** 70n }];

/** Messages in logbook's own terms, in any order that it would store. */
function anyMessage(below: (bound: number) => number) {
  const any = (list) => list[below(list.length)];
  const image = () => ({ type: "image", mime_type: "image/png", data: any([png(), "", "?"]) });
  const text = () => ({ type: "text", text: any(["Yes", "Trailing \n", " ", ""]) });
  const thinking = () => ({
    type: "thinking",
    text: "Hm",
    native: any([
      undefined,
      { format: "anthropic", fields: { signature: "c2ln" } },
      { format: "openai-responses", item: { encrypted_content: "c2ln" }, form: "summary" },
    ]),
  });
  const use = () => ({
    type: "tool_use",
    id: any(IDS),
    name: any(["read", "mcp.a b", "n".repeat(80)]),
    input: any(INPUTS),
  });
  const answer = () => ({
    type: "tool_result",
    tool_use_id: any(IDS),
    content: any(["done", "", [], [text(), image()], [image()]]),
    is_error: any([true, false]),
  });
  const [role, kinds] = any([
    ["user", [text, text, image, answer, use]],
    ["assistant", [text, thinking, use, use, image]],
    ["assistant", [text, thinking, use]],
    ["tool_result", [answer, answer, answer, text]],
    [any(["system", "error"]), [text, image]],
  ]);
  return { role, content: Array.from({ length: below(4) }, () => any(kinds)()) };
}

async function playAtRandom(session, below: (bound: number) => number) {
  const anyFormat = () => FORMATS[below(FORMATS.length)];
  for (let step = 0; step < 10; step++) {
    const choice = below(10);
    if (choice < 5) await session.append(anyMessage(below));
    else if (choice < 6) await session.compact(() => "So far, so good.");
    else if (choice < 7) await session.as(anyFormat()).append({ role: "user", content: "Go on" });
    else {
      const calls = ["x", "y"].slice(below(3)).map((name) => (
        { id: `${name}${step}`, name, input: { step } }
      ));
      const format = anyFormat();
      await session.as(format).append(STEPS[format].reply("I will.", calls));
      if (below(4) === 0) await session.append(anyMessage(below));
      if (calls.length === 0) continue;
      // A result may come in any format, twice, or never.
      const [first, ...rest] = calls;
      const other = FORMATS.filter((one) => one !== format)[below(3)];
      const isSplit = below(2) === 0;
      if (isSplit) await session.as(other).append(STEPS[other].results([first], "ok"));
      const left = isSplit && below(2) === 0 ? rest : calls;
      if (below(4) === 0) await session.append({ role: "user", content: "Stop" });
      else if (left.length > 0) await session.as(format).append(STEPS[format].results(left, "ok"));
    }
  }
}

test("random sessions that mix formats give a request in every format", async (s) => {
  const logbook = s.open({ sync: false });
  for (let seed = 1; seed <= 40 * EFFORT; seed++) {
    const session = await logbook.create();
    await session.append({ role: "system", content: "Be brief" });
    await playAtRandom(session, seeded(seed * 7919));
    for (const format of FORMATS) await assertAccepted(session, format, `seed ${seed}`);
    await assertAccepted(await session.clone(), FORMATS[seed % 4], `a clone of seed ${seed}`);
  }
});

const resultsIn = async (session) =>
  (await messagesOf(session, "openai-chat")).filter(({ role }) => role === "tool");

test("each result goes to its own call, though ids are reused and results are late", async (s) => {
  const session = await s.logbook.create();
  const use = (name) => ({ type: "tool_use", id: "0", name, input: {} });
  await session.record([
    user("Go"),
    { type: "message", role: "assistant", content: [use("one"), use("two")] },
    result("0", "first"),
    result("0", "second"),
    call("0", "three"),
    call("lost", "four"),
    user("Hurry"),
    result("0", "third"),
    call("plain", "five"),
    { type: "message", role: "tool_result", content: "fifth" },
  ]);
  const calls = (await messagesOf(session, "openai-chat")).flatMap((one) => one.tool_calls ?? []);
  const results = await resultsIn(session);
  assertEquals(results.map(({ tool_call_id }) => tool_call_id), calls.map(({ id }) => id));
  assertEquals(results.map(({ content }) => content), [
    "first",
    "second",
    "third",
    "No result was recorded for this call.",
    "fifth",
  ]);
});

test("a call from elsewhere can be answered by its stored id or by the request's", async (s) => {
  const stored = `call|${"x".repeat(60)}`;
  for (const isStored of [true, false]) {
    const session = await s.logbook.create();
    await session.record([user("Go"), call(stored)]);
    const [{ tool_call_id: shown }] = await resultsIn(session);
    const { reply, results } = STEPS["openai-chat"];
    const later = [{ id: "later", name: "read", input: {} }];
    await session.as("openai-chat").append([
      ...results([{ id: isStored ? stored : shown }], "found"),
      ...reply("More.", later),
      ...results(later, "ok"),
    ]);
    assertObjectMatch((await resultsIn(session))[0], { tool_call_id: shown, content: "found" });
    await assertAccepted(session, "openai-chat");
  }
});

test("a call of the caller's own stays open until a message from elsewhere follows", async (s) => {
  const session = await s.logbook.create();
  await session.append({ role: "user", content: "Go" });
  const calls = [{ id: "a", name: "read", input: {} }];
  await session.as("openai-chat").append(STEPS["openai-chat"].reply("I will.", calls));
  assertEquals(await resultsIn(session), []);
  await session.append({ role: "user", content: "Never mind" });
  assertEquals((await resultsIn(session)).length, 1);
});

test("an approval is not taken for the result of its call", async (s) => {
  const { reply, results } = STEPS["ai-sdk"];
  const calls = [{ id: "a", name: "read", input: {} }];
  const approval = { type: "tool-approval-response", approvalId: "b", approved: true };
  const session = await s.logbook.create();
  await session.as("ai-sdk").append([
    ...reply("May I?", calls),
    { role: "tool", content: [approval] },
    ...results(calls, "found"),
  ]);
  assertEquals(await resultsIn(session), [{ role: "tool", tool_call_id: "a", content: "found" }]);
});

test("a summary is the user's, and follows the system prompt", async (s) => {
  const session = await s.logbook.create();
  await session.record([user("Rules", { role: "system" }), user("A"), reply("B"), user("C")]);
  await session.compact(() => "Summary");
  assertEquals(await session.as("anthropic").request(), {
    system: "Rules",
    messages: [{ role: "user", content: ["Summary", "C"].map((text) => ({ type: "text", text })) }],
  });
});

test("a clone of a Claude Code session keeps its image URLs, and sends no signature", async (s) => {
  const image = { type: "image", source: { type: "url", url: "https://example.com/a.png" } };
  const blocks = [
    { type: "thinking", thinking: "Hm", signature: "c2ln" },
    { type: "redacted_thinking", data: "aGlk" },
    { type: "text", text: "A cart." },
  ];
  const log = new ClaudeLog("shop").user([image]);
  for (const block of blocks) log.reply(block, { id: "msg_1" });
  s.write(log.path, log.text);
  const clone = await (await s.logbook.session("shop")).clone();
  assertEquals(await messagesOf(clone, "anthropic"), [
    { role: "user", content: [image] },
    { role: "assistant", content: "A cart." },
  ]);
});

test("a clone of a Codex session keeps its encrypted reasoning and argument strings", async (s) => {
  const id = "01a2abc4-4c00-76b3-9094-c1d2154d6806";
  const summary = ["One", "Two"].map((text) => ({ type: "summary_text", text }));
  const items = [
    { type: "reasoning", id: "rs_1", summary, encrypted_content: "c2ln" },
    { type: "function_call", call_id: "a", name: "shell", arguments: '{ "cmd": "ls" }' },
    { type: "function_call_output", call_id: "a", output: "cart.js" },
    { type: "custom_tool_call", call_id: "b", name: "apply_patch", input: "*** Begin" },
    { type: "custom_tool_call_output", call_id: "b", output: "ok" },
  ];
  const line = (type, payload) => ({ timestamp: "2026-03-01T09:00:00Z", type, payload });
  s.write(
    `.codex/sessions/2026/03/01/rollout-2026-03-01T09-00-00-${id}.jsonl`,
    jsonLines(
      line("session_meta", { id, cwd: "/shop" }),
      line("event_msg", { type: "user_message", message: "Go" }),
      ...items.map((item) => line("response_item", item)),
    ),
  );
  const clone = await (await s.logbook.session(id)).clone();
  assertEquals((await messagesOf(clone, "openai-responses")).slice(1), items);
  assertStringIncludes(JSON.stringify(await messagesOf(clone, "openai-chat")), '{ \\"cmd\\": ');
});

test("another format gets the text of search results, content documents and compactions", async (s) => {
  const texts = (text: string) => [{ type: "text", text }];
  const found = { type: "search_result", title: "Tax", source: "wiki", content: texts("It is 9%") };
  const document = { type: "document", source: { type: "content", content: texts("Round once") } };
  const session = await s.logbook.create();
  await session.as("anthropic").append([
    { role: "user", content: [found, document] },
    { role: "assistant", content: [{ type: "compaction", content: "So far" }] },
    { role: "assistant", content: [{ type: "tool_use", id: "a", name: "find", input: {} }] },
    {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: "a", content: [found, document] }],
    },
  ]);
  for (const format of FORMATS.filter((format) => format !== "anthropic")) {
    await assertAccepted(session, format);
    const sent = JSON.stringify(await session.as(format).request());
    const counts = ["Tax\\nwiki\\nIt is 9%", "Round once", "So far"]
      .map((text) => sent.split(text).length - 1);
    assertEquals(counts, [2, 2, 1], format);
  }
  const log = new ClaudeLog("shop").user([document]);
  s.write(log.path, log.text);
  assertEquals(await messagesOf(await s.logbook.session("shop"), "openai-chat"), [
    { role: "user", content: "Round once" },
  ]);
});

test("a built-in tool of the Responses API gets its own kind of output, whoever answers", async (s) => {
  const session = await s.logbook.create();
  const types = ["shell_call", "local_shell_call", "apply_patch_call", "computer_call"];
  const responses = session.as("openai-responses");
  await responses.append(types.map((type) => ({ type, call_id: type, action: {}, operation: {} })));
  const content = types.map((type) => ({ type: "tool_result", tool_use_id: type, content: "ok" }));
  await session.as("anthropic").append({ role: "user", content });
  const outputs = (await responses.request()).input.slice(types.length);
  assertEquals(outputs.map(({ type }) => type), types.map((type) => `${type}_output`));
  assertEquals(outputs[0].output[0].stdout, "ok");
});
