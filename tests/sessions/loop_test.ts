/** What an agent's loop relies on: `prompt`, `next`, and requests that a provider accepts. */
import { assert, assertEquals, assertMatch, assertObjectMatch, assertRejects } from "@std/assert";
import { InputError, NotFoundError } from "../../lib/mod.ts";
import { assertAccepted } from "../events/formats/providers.ts";
import { messagesOf } from "../events/formats/samples.ts";
import { STEPS } from "../events/formats/steps.ts";
import { EFFORT, seeded } from "../support/builders.ts";
import { test } from "../support/scratch.ts";

const user = (content: string) => ({ role: "user", content });
const [A, B] = ["a", "b"].map((id) => ({ id, name: "delete", input: { dir: id } }));
const CUT = {
  anthropic: "max_tokens",
  "openai-chat": "length",
  "openai-responses": "incomplete",
  "ai-sdk": "length",
};
const fresh = (s) => s.open({ sync: false }).create();
const sent = async (session, format: string) => JSON.stringify(await messagesOf(session, format));
const idsToRun = async (session) => {
  const { calls } = await session.next();
  assertEquals(calls, (await session.info()).open_calls);
  return calls.map(({ id }) => id);
};

for (const [format, { reply, results, response }] of Object.entries(STEPS)) {
  test(`${format}: a call that the conversation went past fails, until its result comes`, async (s) => {
    const session = await fresh(s);
    const chat = session.as(format);
    const start = [user("Go"), ...reply("Yes.", [A, B]), ...results([A], "done a")];
    await chat.append(start);
    assertEquals([await messagesOf(session, format), await idsToRun(session)], [start, ["b"]]);

    await chat.append(user("Stop"));
    await assertAccepted(session, format);
    assertMatch(await sent(session, format), /No result was recorded.*Stop/);
    assertObjectMatch(await session.next(), { action: "call_model", calls: [] });

    await chat.append(results([B], "done b"));
    await assertAccepted(session, format);
    assertMatch(await sent(session, format), /^(?!.*No result).*done b.*Stop/);
  });

  test(`${format}: a reply in words gives up the calls before it`, async (s) => {
    const session = await fresh(s);
    await session.as(format).append([user("Go"), ...reply("Yes.", [A]), ...reply("No.", [])]);
    await assertAccepted(session, format);
    assertObjectMatch(await session.next(), { action: "done", text: "No." });
  });

  test(`${format}: a compaction parts no call from a result`, async (s) => {
    const session = await fresh(s);
    const chat = session.as(format);
    await chat.append([user("Go"), ...reply("Yes.", [A]), user("Stop")]);
    await session.compact(async (_, { request }) => {
      await assertAccepted({ as: () => ({ request: () => request(format) }) }, format);
      return "Summary";
    });
    await chat.append(results([A], "late"));
    await assertAccepted(session, format);
  });

  test(`${format}: a call that was cut short is never offered`, async (s) => {
    const session = await fresh(s);
    const chat = session.as(format);
    await session.prompt("Go");
    await chat.append(response(reply("Yes.", [A, B]), "m", CUT[format]));
    assertEquals([await idsToRun(session), await idsToRun(await session.clone())], [["a"], ["a"]]);
    assertEquals((await session.nodes())[1].stop_reason, CUT[format]);
    await session.append({ role: "tool_result", content: "done a" });
    assertEquals((await session.next()).action, "call_model");
    for (const other of Object.keys(STEPS)) {
      await assertAccepted(session, other);
      assertMatch(await sent(session, other), /done a.*cut short/);
    }

    await chat.append(response(reply("Again.", [{ ...B, id: "c" }]), "m", CUT[format]));
    assertObjectMatch(await session.next(), { action: "done", stop_reason: CUT[format] });
    assertEquals((await session.info()).phase, "open");
    await session.send("Write less");
    assertEquals((await session.take())?.text, "Write less");
    await assertAccepted(session, format);
  });

  test(`${format}: whatever a loop is broken off by, its next request is accepted`, async (s) => {
    const below = seeded(7);
    for (let round = 0; round < EFFORT; round++) {
      const session = await fresh(s);
      const chat = session.as(format);
      const nodes = [await chat.append(user("Go"))];
      const unanswered: (typeof A)[] = [];
      for (let step = 0; step < 40; step++) {
        const { action, calls } = await session.next();
        const choice = below(8);
        if (choice === 0 || action === "done") await session.prompt(`Prompt ${step}`);
        else if (choice === 1) await session.compact(() => "Summary");
        else if (choice === 2) {
          await session.fork(nodes[below(nodes.length)]);
          unanswered.length = 0;
        } else if (choice === 3 && unanswered.length > 0 && calls.length === 0) {
          await chat.append(results([unanswered.shift()!], "late"));
        } else if (action === "run_tools") {
          const at = unanswered.findIndex(({ id }) => id === calls[0].id);
          if (at >= 0) unanswered.splice(at, 1);
          await session.append({
            role: "tool_result",
            content: [{ type: "tool_result", tool_use_id: calls[0].id, content: "ok" }],
          });
        } else {
          await assertAccepted(session, format, `round ${round}, step ${step}`);
          const made = [A, B].slice(below(3)).map((call) => ({ ...call, id: call.id + step }));
          const reason = below(3) === 0 ? CUT[format] : "stop";
          nodes.push(await chat.append(response(reply("Yes.", made), "m", reason)));
          unanswered.push(...made);
        }
      }
    }
  });

  test(`${format}: a key in a message names its write, and is not sent`, async (s) => {
    const session = await fresh(s);
    const chat = session.as(format);
    const answer = { ...response(reply("Yes.", []), "m", "stop"), key: "answer" };
    for (const _ of [1, 2]) {
      await chat.append({ ...user("One"), key: "one" });
      await chat.append([{ ...user("Two"), key: "two" }, answer]);
    }
    assertEquals(await messagesOf(session, format), [
      user("One"),
      user("Two"),
      ...reply("Yes.", []),
    ]);
    await assertRejects(() => chat.append([answer], { key: "all" }), InputError, "choose one");
  });
}

test("half a JSON text is not sent back as a call's arguments", async (s) => {
  const session = await fresh(s);
  const { reply, response } = STEPS["openai-chat"];
  const messages = reply("Yes.", [A]);
  messages[0].tool_calls[0].function.arguments = '{"dir": "sr';
  await session.as("openai-chat").append([user("Go"), response(messages, "m", "length")]);
  await assertAccepted(session, "openai-chat");
});

test("next() follows the last reply, also after a fork", async (s) => {
  const session = await fresh(s);
  assertEquals((await session.next()).action, "done");
  const prompt = await session.prompt("Go");
  const thinking = { type: "thinking", thinking: "Hm.", signature: "c2ln" };
  const text = { type: "text", text: "So" };
  const call = { type: "tool_use", ...A };
  for (
    const [content, reason, action] of [
      [[], "end_turn", "done"],
      [[thinking], "end_turn", "done"],
      [[thinking], "max_tokens", "done"],
      [[text], "max_tokens", "done"],
      [[text], "pause_turn", "call_model"],
      [[call, text], "refusal", "done"],
      [[call, text], "max_tokens", "run_tools"],
      [[call], "tool_use", "run_tools"],
    ]
  ) {
    await session.fork(prompt);
    assertEquals((await session.next()).action, "call_model");
    await session.prompt("Now");
    const reply = STEPS.anthropic.response([{ content }], "m", reason);
    const node = await session.as("anthropic").append(reply);
    const next = await session.next();
    assertObjectMatch(next, { action, stop_reason: reason, context_tokens: 135 });
    assertEquals((await session.info()).phase, action === "done" ? "open" : "running");
    await session.fork(node);
    assertEquals(await session.next(), next);
  }
  await session.append({ role: "error", content: "Overloaded" });
  assertObjectMatch(await session.next(), { action: "done", text: "Overloaded", calls: [] });
});

test("an empty reply ends the turn and is not sent, however it was appended", async (s) => {
  const session = await fresh(s);
  await session.prompt("Go");
  await session.as("openai-responses").append({
    object: "response",
    status: "completed",
    output: [],
  });
  assertEquals((await session.next()).action, "done");
  await session.as("anthropic").append([user("Go"), { role: "assistant", content: [] }]);
  assertEquals((await session.next()).action, "done");
  await session.prompt("Go");
  await assertAccepted(session, "anthropic");
});

test("next() counts the context as info() does, through a compaction and a checkpoint", async (s) => {
  const session = await fresh(s);
  const { reply, response } = STEPS.anthropic;
  const agrees = async () => {
    const { context_tokens, open_calls: calls } = await session.info();
    for (const each of [session, await s.open().session(session.id)]) {
      assertObjectMatch(await each.next(), { context_tokens, calls, action: "run_tools" });
    }
  };
  await session.prompt("long ".repeat(60_000));
  await session.append({ role: "assistant", content: "Yes" });
  await session.prompt("Go");
  const call = { ...A, input: { at: new Date(0) } };
  const node = await session.as("anthropic").append(response(reply("So", [call]), "m", "tool_use"));
  await agrees();
  assert(await session.compact(() => "Summary"));
  await agrees();
  await session.fork(node);
  await agrees();
});

test("prompt() repeats only a prompt whose work was broken off", async (s) => {
  const session = await fresh(s);
  const first = await session.prompt("continue");
  await session.send("Mind the tax");
  await session.take();
  assertEquals(await session.prompt("continue"), first);
  await session.append({ role: "assistant", content: "Done" });
  const second = await session.prompt("continue");
  await session.end("canceled");
  const third = await session.prompt("continue");
  assertEquals(new Set([first, second, third]).size, 3);

  // A new owner finds a turn that was finished, in a session that was never ended.
  await session.append({ role: "assistant", content: "Done" });
  const again = await s.logbook.create({ id: session.id, resume: true, own: true });
  assertEquals(await again.prompt("continue"), third);
  assert(await again.prompt("continue") !== third);
  await assertRejects(() => session.prompt(" "), InputError, "blank");
});

test("request({ at }) is the request as it was, before a later compaction or fork", async (s) => {
  const session = await s.logbook.create({ id: "cart" });
  const chat = session.as("anthropic");
  const { reply, results } = STEPS.anthropic;
  const were = new Map();
  for (const step of [user("Go"), reply("Yes.", [A]), results([A], "ok"), user("More")]) {
    were.set(await chat.append(step), await chat.request());
  }
  were.set(await session.compact(() => "Summary"), await chat.request());
  were.set(await chat.append(reply("Done.", [])), await chat.request());
  await session.fork(null);
  for (const [at, request] of were) assertEquals(await chat.request({ at }), request);
  await assertRejects(() => chat.request({ at: "nothing" }), NotFoundError);

  const [at, request] = [...were][3];
  const args = ["session", "show", "cart", "--format", "anthropic", "--at", at.slice(0, 8)];
  assertEquals(JSON.parse(await s.ok(args)), request);
});
