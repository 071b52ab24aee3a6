import { assertEquals, assertNotEquals, assertRejects } from "@std/assert";
import { InputError } from "../../lib/mod.ts";
import { test } from "../support/scratch.ts";

test("choices reach the inbox and the history, and any other answer is allowed", async (s) => {
  const session = await s.logbook.create();
  const id = await session.ask("Currency?", { choices: ["EUR", "USD", "EUR"] });
  await session.ask("Anything else?");
  assertEquals((await s.logbook.inbox()).map(({ choices }) => choices), [["EUR", "USD"], []]);
  await session.answer("Yen", { id });
  assertEquals(await session.findAnswer(id), "Yen");
  assertEquals((await session.planning()).conversation[0].choices, ["EUR", "USD"]);
  for (const choices of ["EUR", [" "], [1]]) {
    await assertRejects(() => session.ask("Bad?", { choices }), InputError, "choice");
  }
});

test("other choices make another question, unless the id is the same", async (s) => {
  const session = await s.logbook.create();
  const id = await session.ask("Which?", { choices: ["a"] });
  assertEquals(await session.ask("Which?", { choices: ["a"], resume: true }), id);
  assertNotEquals(await session.ask("Which?", { choices: ["b"], resume: true }), id);
  assertEquals(await session.ask("Which?", { choices: ["c"], id }), id);
  assertEquals(s.warnings.length, 1);
});

test("the ask_user tool takes choices", async (s) => {
  const { tools } = await s.logbook.toolset({ waitMs: 0 });
  const tool = tools.find(({ name }) => name === "ask_user");
  assertEquals(tool.inputSchema.required, ["question"]);
  await tool.call({ question: "Which?", choices: ["a", "b"] }, { session: "agent" });
  assertEquals((await s.logbook.inbox())[0].choices, ["a", "b"]);
});
