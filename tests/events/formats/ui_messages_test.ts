/** The format `ai-sdk-ui`. The real SDK runs it in `tests/sdk`. */
import { assert, assertEquals, assertObjectMatch, assertRejects } from "@std/assert";
import * as fc from "fast-check";
import { InputError } from "../../../lib/mod.ts";
import { jsonLines, test } from "../../support/scratch.ts";
import { assertAccepted } from "./providers.ts";
import { FORMATS, png } from "./samples.ts";

const STEP = { type: "step-start" };
const text = (text) => ({ type: "text", text });
const user = (id, said = id) => ({ id, role: "user", parts: [text(said)] });
const reply = (id, ...parts) => ({ id, role: "assistant", parts: [STEP, ...parts] });
const call = (toolCallId, state, rest = {}) => (
  { type: "tool-pay", toolCallId, state, input: { to: toolCallId }, ...rest }
);
const step = (inputTokens) => (
  { response: { modelId: "gpt-5" }, usage: { inputTokens, outputTokens: 1 } }
);
const ASKS = reply("a", call("c", "approval-requested", { approval: { id: "p" } }));
const approval = { id: "p", approved: true };
const ALLOWED = reply("a", call("c", "approval-responded", { approval }));
const PAID = reply("a", call("c", "output-available", { approval, output: 1 }), STEP, text("Paid"));

const EVERY_KIND = [
  { id: "s", role: "system", parts: [text("Be brief")] },
  {
    id: "q",
    role: "user",
    metadata: { at: new Date(0) },
    parts: [
      text("the prompt"),
      { type: "file", mediaType: "image/png", url: `data:image/png;base64,${png()}` },
      { type: "file", mediaType: "application/pdf", url: "https://example.com/a", filename: "a" },
    ],
  },
  {
    id: "a",
    role: "assistant",
    metadata: { votes: 1 },
    parts: [
      { type: "data-status", id: "d", data: { done: true } },
      STEP,
      {
        type: "reasoning",
        text: "the thought",
        providerMetadata: { anthropic: { signature: "s" } },
      },
      call("one", "output-available", { output: { said: "the result" }, title: "Pay" }),
      {
        ...call("two", "output-error", { errorText: "the error" }),
        type: "dynamic-tool",
        toolName: "x",
      },
      call("three", "output-denied", { approval: { id: "p", approved: false, reason: "No" } }),
      { type: "steering-message", id: "m", parts: [text("the aside")] },
      STEP,
      call("web", "output-available", { output: [], providerExecuted: true }),
      { type: "source-url", sourceId: "1", url: "https://example.com" },
      { ...text("the answer"), state: "done" },
      call("half", "input-streaming"),
    ],
  },
];

async function start(s) {
  const session = await s.logbook.create({ id: "chat" });
  const chat = session.as("ai-sdk-ui");
  const messages = async () => (await chat.request()).messages;
  const log = async () => Deno.readTextFileSync((await session.info()).path);
  return { session, chat, messages, log };
}

test("UI messages come back equal, are stored once, and every view sees their steps", async (s) => {
  const { session, chat, messages, log } = await start(s);
  await chat.append([...EVERY_KIND.slice(0, 2), {
    message: EVERY_KIND[2],
    steps: [step(5), step(7)],
  }]);
  const before = await log();
  await chat.append(EVERY_KIND);
  assertEquals([await messages(), await log()], [EVERY_KIND, before]);
  assertEquals((await (await session.clone()).as("ai-sdk-ui").request()).messages, EVERY_KIND);

  const markdown = [...await session.export({ format: "md" })].join("");
  for (const said of ["prompt", "result", "error", "aside", "answer"].map((one) => `the ${one}`)) {
    assertEquals(before.split(said).length, 2, said);
    assert(markdown.includes(said), said);
    assert((await s.logbook.search(said)).some((hit) => hit.session === "chat"), said);
  }
  const status = (await s.logbook.status()).find(({ id }) => id === "chat");
  assertObjectMatch(status, { phase: "open", tool_calls: 3, last_note: "the answer" });
  assertObjectMatch((await s.logbook.usage({ by: "model" })).rows[0], { key: "gpt-5", input: 12 });
  assertEquals((await session.info()).open_calls, []);
  for (const format of FORMATS) await assertAccepted(session, format);
});

test("an edit and a new reply branch, and a list from an old branch goes back to it", async (s) => {
  const { session, chat, messages } = await start(s);
  const first = [user("q1"), reply("a1", text("One")), user("q2"), reply("a2", text("Two"))];
  const lists = [first, [first[0], reply("again", text("Uno"))], [user("q1", "Edited")], first];
  for (const list of lists) {
    await chat.append(list);
    assertEquals(await messages(), list);
  }
  assertEquals((await session.tree()).length, 6);
});

test("a reply that goes on adds only what is new, and never goes back", async (s) => {
  const { session, chat, messages } = await start(s);
  await chat.append([user("q"), { message: ASKS, steps: [step(5)] }]);
  assertEquals([(await session.info()).phase, (await session.next()).calls], ["waiting", []]);
  await chat.append({ ...ASKS, metadata: { seen: true } });
  assertEquals((await s.logbook.inbox()).length, 1);
  await chat.append(ALLOWED);
  assertEquals(await s.logbook.inbox(), []);
  await chat.append({ message: PAID, steps: [step(7)] });
  await chat.append([user("q"), ALLOWED]);
  assertEquals(await messages(), [user("q"), PAID]);
  assertObjectMatch((await s.logbook.status())[0], { phase: "open", tool_calls: 1 });
  assertEquals((await session.nodes()).flatMap(({ usage }) => usage?.input ?? []), [5, 7]);
});

test("any reply comes back equal after each part that it gains", async (s) => {
  const odd = [
    text(""),
    { type: "step-start", extra: 1 },
    { type: "tool-approval-request", approvalId: "x" },
    call("one", "output-error", { input: undefined, rawInput: "{", errorText: "Bad" }),
    call("one", "output-available"),
    call("one", "of-a-later-version"),
  ];
  const parts = fc.array(fc.constantFrom(...EVERY_KIND[2].parts, ...odd), { maxLength: 6 });
  const growsEqual = fc.asyncProperty(parts, async (all) => {
    const chat = (await s.open({ sync: false }).create()).as("ai-sdk-ui");
    for (let count = 0; count <= all.length; count++) {
      const message = { id: "a", role: "assistant", parts: all.slice(0, count) };
      const node = await chat.append(message);
      assertEquals((await chat.request()).messages, [JSON.parse(JSON.stringify(message))]);
      assertEquals(await chat.append(message), node);
    }
  });
  await fc.assert(growsEqual, { seed: 1, numRuns: 25 });
});

test("a key in a message names its write, and is no part of the message", async (s) => {
  const { session, chat, messages } = await start(s);
  const ids = [];
  // As a script does that runs again, with new ids for its messages.
  for (const run of [1, 2]) {
    ids.push(await chat.append({ ...user(`q${run}`), key: "one" }));
    await chat.append([
      { message: reply(`a${run}`, text("Hi")), steps: [], key: "two" },
      { ...user(`more${run}`), key: "three" },
    ]);
    const stdin = jsonLines({ ...user(`line${run}`), key: "four" });
    await s.ok(["session", "record", "chat", "--format", "ai-sdk-ui"], { stdin });
  }
  assertEquals(ids[1], ids[0]);
  assertEquals(await messages(), [
    user("q1"),
    reply("a1", text("Hi")),
    user("more1"),
    user("line1"),
  ]);

  await session.send("Later", { key: "sent" });
  await assertRejects(() => chat.append([{ ...user("x"), key: "sent" }]), Error, "another kind");
  await assertRejects(() => chat.append({ ...user("x"), key: "" }), InputError, "key");
  const taken = await chat.receive({ messages: [{ ...user("browser"), key: "five" }] });
  assertEquals([taken.messages.at(-1), await session.has("five")], [user("browser"), false]);
});

test("a decision in the inbox comes before the browser's, in both formats", async (s) => {
  const { session, chat } = await start(s);
  await chat.append([user("q"), ASKS]);
  await session.answer("Too much", { id: (await s.logbook.inbox())[0].id });
  const { messages } = await chat.receive({ messages: [ALLOWED] });
  assertEquals(messages[1].parts[1].approval, { id: "p", approved: false, reason: "Too much" });
  const { content } = (await session.as("ai-sdk").request()).messages.at(-1);
  assertObjectMatch(content[0], { approvalId: "p", approved: false, reason: "Too much" });
});

test("a browser gives the results of its own tools only", async (s) => {
  const { chat } = await start(s);
  await chat.append([user("q"), reply("a", call("c", "input-available"))]);
  const body = { messages: [reply("a", call("c", "output-available", { output: "Here" }))] };
  await assertRejects(() => chat.receive(body), Error, "name it in clientTools");
  assertEquals((await chat.receive(body, { clientTools: ["pay"] })).messages[1], body.messages[0]);
});

test("a list with compacted messages, or with those of another format, adds only its end", async (s) => {
  const { session, chat, messages } = await start(s);
  await session.append({ role: "user", content: "Plain" });
  await session.append({ role: "assistant", content: "Also plain" });
  const list = [...await messages(), user("q"), PAID, user("q2")];
  await chat.append(list);
  await session.compact(() => "Summary");
  await chat.append([...list, reply("a2", text("Two"))]);
  await chat.append([...await messages(), user("q3")]);
  assertEquals((await messages()).map(({ parts }) => parts.at(-1).text), [
    "Summary",
    "q2",
    "Two",
    "q3",
  ]);
  assert((await session.tree()).every(({ id }, at, all) => (all[at + 1]?.parent ?? id) === id));
});

test("signed reasoning is left out after a summary, and its reply still goes on in place", async (s) => {
  const { session, chat, messages } = await start(s);
  const thought = {
    type: "reasoning",
    text: "Hm",
    providerMetadata: { claude: { signature: "s" } },
  };
  const asks = { ...ASKS, parts: ASKS.parts.toSpliced(1, 0, thought) };
  await chat.append([user("q1"), reply("a1", text("One")), user("q2"), asks]);
  await session.compact(() => "Summary");
  assertEquals((await chat.receive({ messages: [ALLOWED] })).messages.at(-1), ALLOWED);
  await chat.append(PAID);
  assertEquals((await messages()).slice(1), [user("q2"), PAID]);
  assertEquals((await s.logbook.status())[0].tool_calls, 1);
});

test("the command records and shows UI messages, and names what is wrong with one", async (s) => {
  const { chat } = await start(s);
  const format = ["chat", "--format", "ai-sdk-ui"];
  await s.ok(["session", "record", ...format], { stdin: jsonLines(user("q"), ASKS, PAID) });
  assertEquals(JSON.parse(await s.ok(["session", "show", ...format])).messages, [user("q"), PAID]);
  await assertRejects(() => chat.append(user("")), InputError, "generateMessageId");
  await assertRejects(() => chat.append({ role: "user", content: "Hi" }), InputError, "parts");
});
