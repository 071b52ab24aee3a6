import {
  assert,
  assertEquals,
  assertRejects,
  assertStringIncludes,
  assertThrows,
} from "@std/assert";
import { LogbookSession } from "../../../lib/connect/adapters/openai_agents.ts";
import { ConflictError, InputError } from "../../../lib/mod.ts";
import { pathOf, result, seeded, user } from "../../support/builders.ts";
import { test } from "../../support/scratch.ts";

const open = (s, id = "shop") => new LogbookSession({ id }, s.options());
const said = (content) => ({ role: "user", content });
const status = "completed";
const PNG = "data:image/png;base64,iVBORw0KGgo=";
const providerData = { cache: { keep: true } };
const called = (callId, output) => [
  { type: "function_call", callId, name: "look", arguments: '{ "at": 1e3 }', namespace: "eyes" },
  { type: "function_call_result", callId, name: "look", status, output },
];

const ITEMS = [
  { role: "system", content: "Be brief" },
  said(""),
  said([
    { type: "input_text", text: "only-once", promptCacheBreakpoint: { mode: "explicit" } },
    { type: "input_image", image: PNG, detail: "low" },
    { type: "input_image", image: { id: "file-1" } },
    { type: "input_file", file: { url: "https://example.com/a.pdf" }, filename: "a.pdf" },
    { type: "audio", audio: "UklGRg==", transcript: null },
  ]),
  { type: "reasoning", id: "rs_1", content: [], providerData: { encryptedContent: "c2VhbGVk" } },
  { type: "reasoning", content: [{ type: "input_text", text: "Hm", providerData }] },
  { type: "reasoning", content: [], rawContent: [{ type: "reasoning_text", text: "Raw" }] },
  ...called("c1", "plain"),
  ...called("c2", { type: "text", text: "a part" }),
  ...called("c3", [{ type: "input_text", text: "parts" }, { type: "input_image", image: PNG }]),
  ...called("c4", { type: "image", image: { data: Uint8Array.of(1, 2), mediaType: "image/png" } }),
  { type: "computer_call", callId: "c5", status, actions: [{ type: "screenshot" }] },
  {
    type: "computer_call_result",
    callId: "c5",
    output: { type: "computer_screenshot", data: PNG },
  },
  { type: "shell_call", callId: "c6", action: { commands: ["ls"] } },
  {
    type: "shell_call_output",
    callId: "c6",
    output: [{ stdout: "a", stderr: "", outcome: { type: "exit", exitCode: 0 } }],
  },
  { type: "apply_patch_call", callId: "c7", status, operation: { type: "delete_file", path: "a" } },
  { type: "apply_patch_call_output", callId: "c7", status: "failed" },
  { type: "program", callId: "c8", code: "1 + 1", fingerprint: "f" },
  { type: "program_output", callId: "c8", status, output: "2" },
  { type: "hosted_tool_call", name: "web_search_call", status, providerData },
  { type: "tool_search_call", arguments: { query: "x" } },
  { type: "compaction", encrypted_content: "c2hvcnQ=" },
  { type: "unknown", providerData },
  { type: "message", role: "assistant", status, content: [] },
  {
    type: "message",
    id: "msg_1",
    role: "assistant",
    status,
    phase: "final_answer",
    content: [
      { type: "output_text", text: "Here", providerData },
      { type: "refusal", refusal: "No more" },
      { type: "image", image: "iVBORw0KGgo=" },
    ],
  },
];

test("every kind of item comes back equal, is stored once, and is understood", async (s) => {
  await open(s).addItems(ITEMS);
  assertEquals(await open(s).getItems(), ITEMS);
  const session = await s.logbook.session("shop");
  const log = Deno.readTextFileSync(session.path);
  assert(!log.includes('"whole"'));
  assertEquals(log.split("only-once").length, 2);
  assertEquals((await s.logbook.status())[0].tool_calls, 8);
  const blocks = (await session.as("anthropic").request()).messages.flatMap((one) => one.content);
  const count = (type) => blocks.filter((block) => block.type === type).length;
  assertEquals(["tool_use", "tool_result", "image", "document"].map(count), [8, 8, 1, 1]);
  for (const item of ITEMS.toReversed()) assertEquals(await open(s).popItem(), item);
  assertEquals((await session.tree()).length, ITEMS.length);
});

test("random work agrees with a list", async (s) => {
  const random = seeded(7);
  let list = [];
  for (let step = 0; step < 120; step++) {
    const session = open(s);
    const items = Array.from({ length: random(4) }, () => ITEMS[random(ITEMS.length)]);
    const [kind, cut] = [random(12), random(list.length + 1)];
    if (kind < 5) {
      await session.addItems(items);
      list.push(...items);
    } else if (kind < 8) assertEquals(await session.popItem(), list.pop());
    else if (kind < 10) {
      const expectedSuffix = list.splice(cut, Infinity, ...items);
      const transaction = { type: "replace_suffix", expectedSuffix, replacement: items };
      const apply = () => session.applyHistoryTransaction({ operationId: `${step}`, transaction });
      await Promise.all([apply(), apply()]);
    } else if (kind === 10) await session.replaceHistoryWithCompaction(list = items);
    else await session.clearSession().then(() => list = []);
    assertEquals(await session.getItems(), list);
    assertEquals(await session.getItems(cut), cut > 0 ? list.slice(-cut) : []);
  }
  assertEquals((await s.logbook.check()).problems, []);
});

test("reading creates nothing, and an id is never a prefix", async (s) => {
  await open(s, "shop-front-door").addItems([said("Hi")]);
  const session = open(s, "shop-front");
  await session.clearSession();
  assertEquals([await session.getItems(), await session.popItem()], [[], undefined]);
  assertEquals((await s.logbook.list()).length, 1);
  await session.addItems([said("Other")]);
  assertEquals(await open(s, "shop-front-door").getItems(), [said("Hi")]);
  assertEquals(await open(s, "shop-front-door").getItems(-1), []);
});

test("no two takers get the same item", async (s) => {
  const items = ["a", "b", "c", "d"].map(said);
  await open(s).addItems(items);
  const popped = await Promise.all([...items, "more"].map(() => open(s).popItem()));
  assertEquals(popped, [...items.toReversed(), undefined]);
});

test("other writers' messages are items too, and are taken back one item at a time", async (s) => {
  const session = await s.logbook.create({ id: "shop" });
  const use = { type: "tool_use", id: "c1", name: "ls", input: {} };
  const reply = { role: "assistant", content: [{ type: "text", text: "Looking" }, use] };
  await session.record([user("List"), { type: "message", ...reply }, result("c1")]);
  const items = await open(s).getItems();
  assertEquals(items, [
    { type: "message", role: "user", content: "List" },
    {
      type: "message",
      role: "assistant",
      status,
      content: [{ type: "output_text", text: "Looking" }],
    },
    { type: "function_call", callId: "c1", name: "ls", arguments: "{}", status },
    { type: "function_call_result", callId: "c1", name: "ls", status, output: "done" },
  ]);
  while (items.length > 0) {
    assertEquals(await open(s).popItem(), items.pop());
    assertEquals(await open(s).getItems(), items);
  }
});

test("a transaction that does not fit changes nothing, and a cut one is finished", async (s) => {
  await open(s).addItems([said("a"), said("b")]);
  const replace = (operationId, suffix, ...texts) =>
    open(s).applyHistoryTransaction({
      operationId,
      transaction: {
        type: "replace_suffix",
        expectedSuffix: [said(suffix)],
        replacement: texts.map(said),
      },
    });
  const session = await s.logbook.session("shop");
  await assertRejects(() => replace("one", "a", "c"), ConflictError, "no longer ends with");
  await replace("one", "b", "c", "d");
  await assertRejects(() => replace("one", "d", "e"), ConflictError, "choose a new id");
  assertEquals(await pathOf(session), ["a", "c", "d"]);

  const lines = Deno.readTextFileSync(session.path).split(/(?<=\n)/);
  const start = lines.findIndex((line) => line.includes("transaction"));
  for (let end = start; end < start + 4; end++) {
    s.write(session.path, lines.slice(0, end).join("") + lines[end].slice(0, 20));
    await replace("one", "b", "c", "d");
    assertEquals(await pathOf(session), ["a", "c", "d"]);
  }
});

test("calls with no reply of their own are counted, and none twice", async (s) => {
  const call = { inputTokens: 10, outputTokens: 1 };
  const context = { usage: { requestUsageEntries: [] } };
  await open(s).getItems(undefined, context);
  context.usage.requestUsageEntries.push(call, call, call);
  await open(s).addItems(called("c1", "done"), context);
  await open(s).addItems([ITEMS.at(-1)], context);
  assertEquals((await s.logbook.usage()).total.input, 30);
});

test("bad input names its cause, and nothing of its batch is stored", async (s) => {
  assertThrows(() => open(s, "../up"), InputError, "invalid session ID");
  assertThrows(() => new LogbookSession("shop", s.options()), InputError, "{ id, ");
  const wrong = { type: "function_call", call_id: "c1", name: "ls", arguments: "{}" };
  const error = await assertRejects(() => open(s).addItems([said("a"), wrong]), InputError);
  assert(/item 2.*callId/.test(error.message), error.message);
  await assertRejects(() => open(s).addItems(said("a")), InputError, "as a list");
  await assertRejects(() => open(s).applyHistoryTransaction({ operationId: "x" }), InputError);
  assertEquals(await s.logbook.list(), []);
});

test("a `native` of the wrong shape loses no words, and stops no reading", async (s) => {
  const format = "openai-agents";
  const natives = [
    { format },
    { format, form: 7, fields: "text" },
    { format, form: "list", fields: { type: "unheard_of" } },
    { format, form: "json", fields: [1] },
    { format, form: "part", fields: null },
  ];
  for (const [at, native] of natives.entries()) {
    const text = (text) => ({ type: "text", text, native });
    const messages = [
      { role: "user", content: [text("first"), text("second")] },
      { role: "assistant", content: [{ type: "thinking", text: "", native }] },
      { role: "assistant", content: [] },
      { role: "assistant", content: [{ type: "tool_use", id: "c", name: "look", input: {} }] },
      {
        role: "tool_result",
        content: [{ type: "tool_result", tool_use_id: "c", content: "seen" }],
      },
      { role: "tool_result", content: [{ type: "tool_result", tool_use_id: "c", content: [] }] },
    ];
    const session = await s.logbook.create({ id: `odd-${at}` });
    await session.record(messages.map((message) => ({ type: "message", ...message, native })));
    const items = JSON.stringify(await open(s, session.id).getItems());
    for (const word of ["first", "second", "seen"]) assertStringIncludes(items, word);
  }
});
