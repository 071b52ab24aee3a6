import { assertEquals, assertStringIncludes } from "@std/assert";
import { test } from "../../support/scratch.ts";

test("ask_user gives a call that runs again its answer, and asks afresh for a new call", async (s) => {
  const session = await s.logbook.create();
  const { tools } = await s.logbook.toolset({ waitMs: 0 });
  const input = { question: "Pay?" };
  const ask = async () =>
    (await tools.find(({ name }) => name === "ask_user").call(input, { session: session.id })).text;
  const call = {
    role: "assistant",
    content: [{ type: "tool_use", id: "a", name: "ask_user", input }],
  };

  await session.append(call);
  await ask();
  await session.answer("Yes");
  assertEquals([await ask(), await ask(), await s.logbook.inbox()], ["Yes", "Yes", []]);

  await session.append({
    role: "tool_result",
    content: [{ type: "tool_result", tool_use_id: "a", content: "Yes" }],
  });
  await session.append(call);
  assertStringIncludes(await ask(), "still waiting");
  assertEquals((await s.logbook.inbox()).length, 1);
});
