/** In its own format a message comes back equal, is stored once, and is understood by every view. */
import { assert, assertEquals, assertObjectMatch, assertStringIncludes } from "@std/assert";
import { jsonLines, test } from "../../support/scratch.ts";
import { FORMATS, MESSAGES, messagesOf } from "./samples.ts";
import { STEPS } from "./steps.ts";

const PROMPT = { role: "user", content: "Fix the cart" };
const CALLS = [
  { id: "call_1", name: "read", input: { path: 'café "menu".js' } },
  { id: "call_2", name: "bash", input: { command: "ls" } },
];
const MODEL = "claude-sonnet-4-5";

const logOf = async (session) => Deno.readTextFileSync((await session.info()).path);

for (const format of FORMATS) {
  const { reply, results, response } = STEPS[format];

  test(`${format}: every kind of message comes back equal, and is stored once`, async (s) => {
    const session = await s.logbook.create({ id: "all" });
    await session.as(format).append(MESSAGES[format]);

    assertEquals(await messagesOf(await s.open().session("all"), format), MESSAGES[format]);
    assertEquals(await messagesOf(await session.clone(), format), MESSAGES[format]);
    const log = await logOf(session);
    assertEquals(log.split("\n").filter((line) => line.includes('"whole"')), []);
    const marks = log.match(/MARK\d{4}/g)!;
    assertEquals(marks, [...new Set(marks)]);
    assertEquals([(await s.logbook.check()).problems, s.warnings], [[], []]);

    // A message from elsewhere takes the path through the code that pairs calls.
    await session.fork(null);
    await session.append({ role: "user", content: "Before" });
    await session.as(format).append(MESSAGES[format]);
    assertEquals((await messagesOf(session, format)).slice(1), MESSAGES[format]);
  });

  test(`${format}: the commands take and give the same JSON`, async (s) => {
    const isJson = (message) => !/Uint8Array|ArrayBuffer|Buffer|URL/.test(Deno.inspect(message));
    const messages = JSON.parse(JSON.stringify(MESSAGES[format].filter(isJson)));
    await s.logbook.create({ id: "all" });
    await s.ok(["session", "record", "all", "--format", format], { stdin: jsonLines(...messages) });
    const request = JSON.parse(await s.ok(["session", "show", "all", "--format", format]));
    assertEquals(request, { [format === "openai-responses" ? "input" : "messages"]: messages });
  });

  test(`${format}: every view understands a turn with tools`, async (s) => {
    const session = await s.logbook.create({ id: "cart" });
    const native = session.as(format);
    const status = async () => (await s.logbook.status())[0];
    const sent = [PROMPT, ...reply("Let me look.", CALLS), ...results(CALLS, "total = 0")];
    await native.append(PROMPT);
    await native.append(response(reply("Let me look.", CALLS), MODEL, "tools"));
    assertObjectMatch(await status(), { phase: "running", turn: 1, tool_calls: 2, model: MODEL });

    await session.send("And the tax");
    assertEquals(await session.take(), undefined);
    await native.append(results(CALLS, "total = 0"));
    await native.append(response(reply("It is fixed.", []), MODEL, "done"));
    assertObjectMatch(await status(), { phase: "open", turn: 1, last_note: "It is fixed." });
    assertEquals(await messagesOf(session, format), [...sent, ...reply("It is fixed.", [])]);

    const tools = await s.logbook.tail({ kinds: ["tool"] });
    assertEquals(tools.map(({ text }) => text), ['read café "menu".js', "bash ls"]);
    for (const [text, role] of [['café "menu"', "assistant"], ["total = 0", "tool_result"]]) {
      assertEquals((await s.logbook.search(text))[0]?.role, role, text);
    }
    assertEquals(await s.logbook.search("c2ln"), []);
    for (const kind of ["md", "html"]) {
      const page = [...await session.export({ format: kind })].join("");
      for (const text of ["Let me look.", "café", "total = 0"]) assertStringIncludes(page, text);
      assert(!page.includes("c2ln"));
    }
    const { total } = await s.logbook.usage();
    assertObjectMatch(total, { input: 20, output: 10, cache_read: 200, cache_write: 40 });
    const replies = (await session.events()).filter(({ role }) => role === "assistant");
    assertEquals(replies.map(({ stop_reason }) => stop_reason), ["tools", "done"]);
    assertEquals(replies[0].usage.cache_write_1h, format.startsWith("openai") ? undefined : 8);

    assertEquals((await session.take()).text, "And the tax");
    assertEquals((await messagesOf(session, format)).at(-1), { ...PROMPT, content: "And the tax" });
  });

  test(`${format}: a repeat with the same key stores nothing`, async (s) => {
    const session = await s.logbook.create();
    const step = [...reply("Let me look.", CALLS), ...results(CALLS, "ok")];
    const id = await session.as(format).append(step, { key: "step" });
    assertEquals(await session.as(format).append(step, { key: "step" }), id);
    assertEquals([await messagesOf(session, format), s.warnings], [step, []]);
  });
}

test("tokens that are cached for an hour cost more", async (s) => {
  const { reply, response } = STEPS.anthropic;
  const long = response(reply("Done.", []), MODEL, "end_turn");
  const short = { ...long, usage: { ...long.usage, cache_creation: null } };
  await (await s.logbook.create({ id: "long" })).as("anthropic").append(long);
  await (await s.logbook.create({ id: "short" })).as("anthropic").append(short);
  const { rows } = await s.logbook.usage({ by: "session" });
  const cost = (id) => rows.find(({ key }) => key.includes(id)).cost_usd;
  assert(cost("long") > cost("short"));
});

test("Anthropic's leading system messages are the request's system prompt", async (s) => {
  const native = (await s.logbook.create()).as("anthropic");
  const cached = { type: "text", text: "Rules", cache_control: { type: "ephemeral" } };
  await native.append({ role: "system", content: "Be brief" });
  assertEquals(await native.request(), { system: "Be brief", messages: [] });
  await native.append([{ role: "system", content: [cached] }, PROMPT]);
  assertEquals(await native.request(), {
    system: [{ type: "text", text: "Be brief" }, cached],
    messages: [PROMPT],
  });
});

test("a form that no codec foresees still comes back equal", async (s) => {
  const session = await s.logbook.create();
  const message = { role: "user", content: [{ type: "odd", native: { format: 1 } }] };
  await session.as("anthropic").append(message);
  assertEquals(await messagesOf(session, "anthropic"), [message]);
});

test("an empty response is paid for, and is in no request", async (s) => {
  const session = await s.logbook.create();
  await session.as("anthropic").append([
    PROMPT,
    STEPS.anthropic.response([{ content: [] }], MODEL, "end_turn"),
  ]);
  assertEquals(await messagesOf(session, "anthropic"), [PROMPT]);
  assertEquals((await s.logbook.usage()).total.output, 5);
});

test("a reply ends the turn unless more is to come", async (s) => {
  const { reply, response } = STEPS.anthropic;
  const refusal = { role: "assistant", content: [{ type: "refusal", refusal: "No." }] };
  const picture = { type: "file", data: "iVBORw0K", mediaType: "image/png" };
  for (
    const [format, message, phase] of [
      ["anthropic", response(reply("Searching.", []), MODEL, "pause_turn"), "running"],
      ["openai-responses", { type: "reasoning", id: "rs_1", summary: [] }, "running"],
      ["openai-responses", { role: "assistant", content: "So.", phase: "commentary" }, "running"],
      ["openai-responses", refusal, "open"],
      ["openai-chat", refusal, "open"],
      ["ai-sdk", { role: "assistant", content: [picture] }, "open"],
    ]
  ) {
    const session = await s.logbook.create();
    await session.as(format).append([PROMPT, message]);
    assertEquals((await session.info()).phase, phase, JSON.stringify(message));
  }
});

test("the results of OpenAI's own tools close their calls, and a screenshot is an image", async (s) => {
  const session = await s.logbook.create();
  const output = { type: "computer_screenshot", image_url: "data:image/png;base64,iVBORw0K" };
  await session.as("openai-responses").append([
    { type: "local_shell_call", call_id: "a", action: { command: ["ls"] } },
    { type: "local_shell_call_output", id: "a", output: "cart.js" },
    { type: "computer_call", call_id: "b", action: { type: "screenshot" } },
    { type: "computer_call_output", call_id: "b", output },
  ]);
  assertObjectMatch((await session.nodes())[3].content[0].content[0], { type: "image" });
  await session.send("Go on");
  assertEquals((await session.take())?.text, "Go on");
});

test("an AI SDK result whose steps repeat the earlier ones stores each message once", async (s) => {
  const { reply, results, response } = STEPS["ai-sdk"];
  const first = [...reply("Let me look.", CALLS), ...results(CALLS, "ok")];
  const all = [...first, ...reply("Done.", [])];
  const session = await s.logbook.create();
  await session.as("ai-sdk").append({
    steps: [response(first, MODEL, "tool-calls"), response(all, MODEL, "stop")],
  });
  assertEquals(await messagesOf(session, "ai-sdk"), all);
  assertEquals((await s.logbook.usage()).total.output, 10);
});

const RELEASE = Deno.env.get("LOGBOOK_RELEASE");

test("an earlier release reads native messages with the right tree", async (s) => {
  for (const format of FORMATS) {
    const session = await s.logbook.create({ id: format });
    await session.as(format).append(MESSAGES[format]);
    const { code, stdout, stderr } = await s.run(["session", "show", format, "--json"], {}, [
      RELEASE,
    ]);
    assertEquals([code, stderr], [0, ""]);
    const places = (nodes) => nodes.map(({ id, parent, role }) => [id, parent, role]);
    assertEquals(places(JSON.parse(stdout)), places(await session.nodes()));
    for (const args of [["session", "show", format], ["transcript", "export", format]]) {
      assertObjectMatch(await s.run(args, {}, [RELEASE]), { code: 0, stderr: "" });
    }
  }
  assertEquals((await s.run(["check"], {}, [RELEASE])).code, 0);
}, !RELEASE);
