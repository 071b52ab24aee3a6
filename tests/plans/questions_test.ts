import { assert, assertEquals, assertRejects } from "@std/assert";
import { ConflictError, InputError, NotFoundError, TimeoutError } from "../../lib/mod.ts";
import { ClaudeLog } from "../support/builders.ts";
import { filesIn, test } from "../support/scratch.ts";

test("a planning session's status follows its questions", async (s) => {
  const session = await s.logbook.startPlanning("Add coupons", { config: "planning.yml" });
  const standing = async () => {
    const { status, waiting_for } = await session.planning();
    return [status, waiting_for, (await s.logbook.status())[0].phase];
  };
  assertEquals(await standing(), ["active", null, "open"]);
  assertEquals([await session.ask("Which kind?"), await session.ask("Which currency?")], [
    "q1",
    "q2",
  ]);
  await assertRejects(() => session.answer("Percent"), InputError, "name one");
  await session.answer("Percent", { id: "q1" });
  assertEquals(await standing(), ["waiting_for_input", "q2", "waiting"]);
  await session.answer("");
  assertEquals([await session.findAnswer("q2"), await session.findAnswer("q3")], ["", undefined]);
  assertEquals([await session.iterate(), await session.iterate()], [1, 2]);
  await session.setPlanningStatus("completed");
  assertEquals(await standing(), ["completed", null, "closed"]);

  const { prompt, config, iterations, artifacts_dir, conversation } = await session.planning();
  assertEquals([prompt, config, iterations], ["Add coupons", "planning.yml", 2]);
  assert(Deno.statSync(artifacts_dir).isDirectory);
  assertEquals(conversation.map(({ type, id }) => `${type} ${id}`), [
    "user_prompt q1",
    "user_prompt q2",
    "user_response q1",
    "user_response q2",
  ]);
});

test("an open question outlasts timeouts, restarts and the end of its session", async (s) => {
  const session = await s.logbook.create();
  await session.ask("Which?", { id: "kind" });
  await assertRejects(() => session.waitForAnswer("kind", { timeoutMs: 30 }), TimeoutError);
  await session.end("failed");
  const restarted = await s.open().session(session.id);
  assertEquals(await restarted.ask("Which?", { id: "kind" }), "kind");
  assertEquals((await s.logbook.inbox()).map(({ command }) => command), [
    `logbook answer ${session.id} --id kind`,
  ]);
  await assertRejects(() => restarted.ask("Another?", { id: "kind" }), ConflictError);

  const waiting = restarted.waitForAnswer("kind");
  await session.answer("This");
  assertEquals(await waiting, "This");
});

test("resume takes up a question only until its answer has been had", async (s) => {
  const session = await s.logbook.create();
  await session.answer("Yes", { id: await session.ask("Go on?") });
  assertEquals(await session.ask("Go on?", { resume: true }), "q1");
  await session.acknowledge("q1");
  assertEquals(await session.ask("Go on?", { resume: true }), "q2");
});

test("an answer needs a question, and only the first of two counts", async (s) => {
  const session = await s.logbook.create();
  await assertRejects(() => session.answer("To what?"), NotFoundError);
  await assertRejects(() => session.waitForAnswer("q1"), NotFoundError);
  await assertRejects(() => session.ask("  "), InputError);
  await session.ask("Which?");
  const race = await Promise.allSettled(
    ["a", "b"].map(async (text) => (await s.open().session(session.id)).answer(text)),
  );
  assertEquals(race.map((one) => one.reason?.name), [undefined, "ConflictError"]);
  assertEquals(await session.findAnswer("q1"), "a");
});

test("another tool's session takes questions in a companion log, and shows as one", async (s) => {
  const log = new ClaudeLog("theirs").user("go").reply("done");
  const path = s.write(log.path, log.text);
  const session = await s.logbook.session("theirs");
  await session.ask("Which?");
  assertEquals((await s.logbook.status()).map(({ source, phase }) => [source, phase]), [[
    "claude-code",
    "waiting",
  ]]);
  assertEquals((await s.open({ from: ["claude-code"] }).inbox()).length, 1);
  await session.answer("This");
  assertEquals([(await s.logbook.status())[0].phase, (await s.logbook.list())[0].path], [
    "open",
    path,
  ]);
  assertEquals([filesIn(`${s.home}/.claude`), Deno.readTextFileSync(path)], [[path], log.text]);
});

test("a prompt in another tool's dialog is shown for a day, and cannot be answered here", async (s) => {
  const asks = new ClaudeLog("asks").user("go").call("t", "AskUserQuestion", {
    questions: [{ question: "Which?" }],
  });
  const plans = new ClaudeLog("plans").user("go").call("t", "ExitPlanMode", { plan: "# Coupons" });
  for (const log of [asks, plans]) s.write(log.path, log.text);
  const items = (await s.logbook.inbox()).map(({ kind, text, command }) =>
    `${kind}, ${text}, ${command}`
  );
  assertEquals(items.sort(), [
    "prompt, Which?, claude --resume asks",
    "prompt, plan: Coupons, claude --resume plans",
  ]);
  assertEquals(await s.daysAgo(-1).inbox(), []);

  const [asking, planning] = [await s.logbook.session("asks"), await s.logbook.session("plans")];
  await assertRejects(() => asking.answer("This"), ConflictError, "logbook open asks");
  await assertRejects(() => planning.plan.approve(), ConflictError, "logbook open plans");
  await asking.dismiss();
  assertEquals((await s.logbook.inbox()).map(({ session }) => session), ["plans"]);
});
