/** A plan's file stays while its session is in use, and its text for as long as the log does. */
import { assertEquals, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { reply } from "../../support/builders.ts";
import { backdate, filesIn, type Scratch, test } from "../../support/scratch.ts";
import { claudeLog } from "./aged.ts";

async function approvedLongAgo(s: Scratch, id: string): Promise<string> {
  const plan = await s.daysAgo(31).plan(id);
  await plan.write("1. Round once.");
  await plan.ready();
  const { path } = await plan.approve();
  for (const file of filesIn(s.dir)) backdate(file, 31);
  return path;
}

async function call(s: Scratch, tool: string, session: string) {
  const { tools } = await s.open().toolset();
  return await tools.find(({ name }) => name === tool).call({}, { session });
}

test("the old plan of a session that is active today stays", async (s) => {
  const path = await approvedLongAgo(s, "one");
  await (await s.logbook.session("one")).append(reply("still at it"));
  assertEquals([(await s.logbook.sweep()).removed, existsSync(path)], [[], true]);
});

test("so does that of another tool's session, even one that --from leaves out", async (s) => {
  claudeLog(s, "theirs", 32);
  const { path } = await (await s.daysAgo(31).plan("theirs")).write("plan");
  const byHand = s.write(join(path, "../by-hand.md"), "plan");
  for (const file of filesIn(s.dir)) backdate(file, 31);
  for (const id of ["theirs", "by-hand"]) claudeLog(s, id, 0);
  await s.logbook.sweep();
  assertEquals([existsSync(path), existsSync(byHand)], [true, true]);
  await s.open({ from: ["codex"] }).sweep();
  assertEquals([existsSync(path), existsSync(byHand)], [true, true]);
  await s.daysAgo(-31).sweep();
  assertEquals([existsSync(path), existsSync(byHand)], [false, false]);
});

test("an agent that comes back gets the plan whose file was swept", async (s) => {
  const path = await approvedLongAgo(s, "one");
  await s.logbook.sweep();
  assertEquals(existsSync(path), false);
  assertEquals((await call(s, "read_session_plan", "one")).text, "1. Round once.");
  await call(s, "exit_plan_mode", "one");
  const { content, state } = await (await s.logbook.plan("one")).read();
  assertEquals([content, state], ["1. Round once.", "approved"]);
});

test("an agent is told that a person has deleted its plan", async (s) => {
  Deno.removeSync(await approvedLongAgo(s, "one"));
  assertStringIncludes((await call(s, "read_session_plan", "one")).text, "was deleted");
});
