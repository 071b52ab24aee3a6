import { assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { user } from "../support/builders.ts";
import { test, until } from "../support/scratch.ts";

const PAY = { id: "call:1", tool: "pay", input: { to: "Ann", cents: 500 } };
const codeOf = async (call: Promise<unknown>) => (await assertRejects(() => call)).code;

test("a permission waits in the inbox with no process, and is asked once", async (s) => {
  const session = await s.logbook.create({ id: "shop" });
  await session.append(user("Pay Ann"));
  assertEquals(await codeOf(session.askPermission(PAY, { timeoutMs: 0 })), "timed_out");
  const decision = (await s.open().session("shop")).askPermission(PAY);
  const [item, ...others] = await s.logbook.inbox();
  assertEquals([item.id, item.tool, item.input, item.choices, others], [
    "call:1",
    "pay",
    PAY.input,
    ["allow", "deny"],
    [],
  ]);
  assertEquals((await session.info()).phase, "waiting");

  assertEquals(await codeOf(session.answer("allow")), "ambiguous_question");
  const inside = await s.run(["answer", "shop", "allow", "--id", PAY.id], {
    env: { AI_AGENT: "x" },
  });
  assertEquals(inside.code, 4);
  await s.ok(["answer", "shop", "Too much", "--id", PAY.id]);
  assertEquals(await decision, { allowed: false, reason: "Too much" });
  assertEquals(await session.askPermission(PAY), await decision);
  assertEquals((await session.info()).phase, "running");
});

test("a decision is not taken for another call with the same id", async (s) => {
  const session = await s.logbook.create();
  const decision = session.askPermission(PAY);
  await until(async () => (await s.logbook.inbox())[0]);
  await session.answer("allow", { id: PAY.id });
  assertEquals(await decision, { allowed: true, reason: null });
  const more = { ...PAY, input: { ...PAY.input, cents: 50_000 } };
  assertEquals(await codeOf(session.askPermission(more)), "id_in_use");
  for (const bad of [{ id: "" }, { tool: undefined }, { input: () => {} }, { tol: "pay" }]) {
    assertEquals(await codeOf(session.askPermission({ ...PAY, id: "b", ...bad })), "invalid_input");
  }
});

test("wait_for_user neither tells of a permission nor waits for one", async (s) => {
  const session = await s.logbook.create();
  const { tools } = await s.logbook.toolset({ waitMs: 0 });
  const wait = async () =>
    (await tools.find(({ name }) => name === "wait_for_user").call({}, { session: session.id }))
      .text;
  assertEquals(await codeOf(session.askPermission(PAY, { timeoutMs: 0 })), "timed_out");
  assertStringIncludes(await wait(), "nothing to wait for");

  await session.answer("allow", { id: PAY.id });
  await session.plan.write("# Pay everyone");
  await session.plan.ready();
  assertStringIncludes(await wait(), "still waiting");
  await session.plan.reject();
  assertEquals(await wait(), "Plan rejected.");
});
