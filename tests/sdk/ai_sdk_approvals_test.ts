/** Tool approvals in the format `ai-sdk`, with the real `generateText` and `streamText`. */
import { assert, assertEquals, assertObjectMatch, assertRejects } from "@std/assert";
import { generateText, type ModelMessage, streamText } from "ai";
import type { Session } from "../../lib/mod.ts";
import { type Scratch, test } from "../support/scratch.ts";
import { payingAgent } from "./paying_agent.ts";

const WAYS = ["generateText", "streamText", "the steps of streamText", "streamText, bare"] as const;

async function start(s: Scratch, way: typeof WAYS[number], prompt = "Pay Ann") {
  const seen = { paid: [] as string[], prompt: "", isDown: false };
  const agent = payingAgent(({ paid, prompt }) => {
    if (paid) return seen.paid.push(paid);
    seen.prompt = JSON.stringify(prompt);
    if (seen.isDown) throw new Error("The model is down");
  });
  const session = await s.logbook.create({ id: "shop" });
  const chat = session.as("ai-sdk");
  async function run(content?: string) {
    if (content) await chat.append({ role: "user", content });
    const request = await chat.request();
    const given = way === "streamText, bare" ? { messages: request.messages } : request;
    if (way === "generateText") return chat.append(await generateText({ ...agent, ...given }));
    const result = streamText({ ...agent, ...given, onError() {} });
    return way === "the steps of streamText"
      ? chat.append(await result.steps)
      : chat.append(result);
  }
  await run(prompt);
  return { session, run, seen, inbox: await s.logbook.inbox() };
}

async function respond(session: Session, approved: boolean, which = 0) {
  const blocks: Record<string, unknown>[] = (await session.nodes())[1].content;
  const approvalId = `${blocks.filter((block) => block.approvalId)[which].approvalId}`;
  const message: ModelMessage = {
    role: "tool",
    content: [{ type: "tool-approval-response", approvalId, approved, reason: "Her word" }],
  };
  await session.as("ai-sdk").append(message);
}

for (const way of WAYS) {
  for (const where of ["inbox", "message"]) {
    for (const allowed of [true, false]) {
      test(`${way}: a call ${allowed ? "allowed" : "denied"} by ${where} has one result`, async (s) => {
        const { session, run, seen, inbox } = await start(s, way);
        assertObjectMatch(inbox[0], { tool: "pay", input: { to: "Ann" } });
        assertEquals((await session.info()).phase, "waiting");
        if (where === "message") await respond(session, allowed);
        else await session.answer(allowed ? "allow" : "Her word", { id: inbox[0].id! });
        assertEquals(await s.logbook.inbox(), []);

        await run();
        await run("Thanks");
        assertEquals(seen.paid, allowed ? ["Ann"] : []);
        assert(seen.prompt.includes(allowed ? "receipt of Ann" : "Her word"), seen.prompt);
        assertEquals((await s.logbook.search("receipt of Ann")).length, allowed ? 1 : 0);
        assertObjectMatch((await s.logbook.status())[0], { phase: "open", tool_calls: 1 });
        assertEquals((await s.logbook.usage()).total.input, 30);
      });
    }
  }
}

for (const way of ["generateText", "streamText"] as const) {
  test(`${way}: a payment is not made again after the model failed`, async (s) => {
    const { session, run, seen, inbox } = await start(s, way);
    await session.answer("allow", { id: inbox[0].id! });
    seen.isDown = true;
    await assertRejects(() => run());
    seen.isDown = false;
    await run();
    assertEquals(seen.paid, ["Ann"]);
    assert(seen.prompt.includes("receipt of Ann"));
  });
}

test("no call runs until all of its reply are decided, and the first decision counts", async (s) => {
  const { session, run, seen, inbox } = await start(s, "generateText", "Pay Ann and Ben and Cy");
  await respond(session, true, 0);
  await session.answer("Not Ben", { id: inbox[1].id! });
  await assertRejects(() => run());
  assertEquals(seen.paid, []);
  await respond(session, true, 1);
  await respond(session, true, 2);
  await assertRejects(() => session.answer("deny", { id: inbox[2].id! }));
  await run();
  assertEquals(seen.paid, ["Ann", "Cy"]);
  assert(seen.prompt.includes("Not Ben"));
});

for (const move of ["prompt", "prompt after consent", "branch", "dismissal"]) {
  test(`a ${move} leaves the call unrun and the next request whole`, async (s) => {
    const { session, run, seen, inbox } = await start(s, "streamText");
    if (move === "prompt after consent") await session.answer("allow", { id: inbox[0].id! });
    if (move === "branch") await session.fork(null);
    if (move === "dismissal") await session.dismiss();
    await run(move === "dismissal" ? undefined : "Never mind");
    assertEquals([seen.paid, await s.logbook.inbox()], [[], []]);
    await assertRejects(() => session.answer("allow", { id: inbox[0].id! }));
    assertEquals((await session.info()).phase, "open");
  });
}
