import { assertEquals, assertRejects } from "@std/assert";
import { fs } from "../../lib/base/platform/mod.ts";
import { ConflictError, InputError } from "../../lib/mod.ts";
import { ClaudeLog } from "../support/builders.ts";
import { claim } from "../support/fake_tools.ts";
import { backdate, jsonLines, type Scratch, test } from "../support/scratch.ts";
import { wrapping } from "../support/wrapped_fs.ts";

function monitor(s: Scratch, options = {}, logbook = s.open()) {
  const snapshots = logbook.monitor({ signal: AbortSignal.timeout(60_000), ...options });
  const alerts: string[] = [];
  return {
    alerts,
    async until(check = (_snapshot) => true) {
      while (true) {
        const { value } = await snapshots.next();
        alerts.push(...value.alerts.map(({ event, id }) => `${id} ${event}`));
        if (check(value)) return value;
      }
    },
    [Symbol.asyncDispose]: () => snapshots.return(undefined),
  };
}

test("monitor() tells of each change once, and not of what was so already", async (s) => {
  await (await s.logbook.create({ id: "earlier" })).ask("Still there?");
  const work = await s.logbook.create({ id: "work" });
  await using watch = monitor(s);
  const phaseIs = (phase: string) =>
    watch.until(({ rows }) => rows.find(({ id }) => id === "work").phase === phase);
  await watch.until();

  await work.append({ role: "user", content: "Go" });
  await phaseIs("running");
  await work.ask("Which?");
  await phaseIs("waiting");
  await work.answer("That");
  await phaseIs("running");
  await work.append({ role: "assistant", content: "Done" });
  await phaseIs("open");
  // A whole turn between two looks.
  await work.append({ role: "user", content: "Again" });
  await work.append({ role: "assistant", content: "Done again" });
  await watch.until(({ alerts }) => alerts.length > 0);
  await work.end("failed");
  await phaseIs("failed");
  assertEquals(watch.alerts, ["work waiting", "work finished", "work finished", "work failed"]);
});

test("a subagent's end raises no alert, and its parent's does", async (s) => {
  const parent = await s.logbook.create({ id: "parent" });
  const child = await s.logbook.create({ id: "child", parent: "parent" });
  for (const session of [parent, child]) await session.append({ role: "user", content: "Go" });
  await using watch = monitor(s, { all: true });
  await watch.until();
  for (const session of [child, parent]) {
    await session.append({ role: "assistant", content: "Done" });
    await watch.until(({ rows }) => rows.find(({ id }) => id === session.id).phase === "open");
  }
  assertEquals(watch.alerts, ["parent finished"]);
});

test("an agent that a person stops is canceled with no alert, until it works again", async (s) => {
  const log = new ClaudeLog("one", s.cwd).user("go");
  s.write(log.path, log.text);
  claim(s, "one", s.startIdle().pid, { status: "busy" });
  await using watch = monitor(s);
  await watch.until();
  await (await s.logbook.session("one")).stop();
  await watch.until(({ rows }) => rows[0].phase === "canceled" && rows[0].alive === false);
  assertEquals(watch.alerts, []);
  s.write(log.path, log.user("again").text);
  await watch.until(({ rows }) => rows[0].phase === "lost");
});

test("a live session's change shows at the next tick, though it raises no file event", async (s) => {
  const session = await s.logbook.create({ id: "one", own: true });
  await session.append({ role: "user", content: "Go" });
  using _ = wrapping(fs, ["watch"], () => () => () => {});
  // With the clock stopped, no periodic reading comes to help.
  using __ = wrapping(performance, ["now"], () => () => 0);
  await using watch = monitor(s);
  await watch.until();
  for (const [role, phase] of [["assistant", "open"], ["user", "running"]]) {
    await session.append({ role, content: "More" });
    await watch.until(({ rows }) => rows[0].phase === phase);
  }
  assertEquals(watch.alerts, ["one finished"]);
});

/** A live Claude Code, and a way to rewrite its pid file. */
function claudeCode(s: Scratch) {
  const log = new ClaudeLog("one", s.cwd).user("go");
  s.write(log.path, log.text);
  const claim = { pid: Deno.pid, sessionId: "one", startedAt: Date.now() };
  return (state) =>
    s.write(`.claude/sessions/${Deno.pid}.json`, JSON.stringify({ ...claim, ...state }));
}

test("an alert waits a moment for the hook to say what Claude Code's dialog asks", async (s) => {
  const claim = claudeCode(s);
  let time = Date.now();
  claim({ status: "busy" });
  await using watch = monitor(s, {}, s.open({ now: () => new Date(time) }));
  await watch.until();
  const openDialog = async () => {
    claim({ status: "waiting", waitingFor: "permission prompt", statusUpdatedAt: time });
    const { alerts } = await watch.until(({ rows }) => rows[0].needs === "permission prompt");
    assertEquals(alerts, []);
  };
  const nextAlert = async () => (await watch.until(({ alerts }) => alerts.length > 0)).alerts[0];

  await openDialog();
  const asked = { session_id: "one", tool_name: "Bash", tool_input: { command: "rm -r dist" } };
  const hook = s.logbook.hook({ hook_event_name: "PermissionRequest", ...asked });
  assertEquals((await nextAlert()).needs, "permission: Bash rm -r dist");
  claim({ status: "busy" });
  await hook;

  // With no word from a hook, the alert still comes.
  time += 60_000;
  await openDialog();
  time += 1000;
  assertEquals((await nextAlert()).needs, "permission prompt");
  assertEquals(watch.alerts, ["one waiting", "one waiting"]);
});

test("a dialog that outlasts its answer by a moment gives no second alert", async (s) => {
  const claim = claudeCode(s);
  claim({ status: "waiting", waitingFor: "input needed", statusUpdatedAt: Date.now() - 60_000 });
  await using watch = monitor(s);
  await watch.until();
  const tool_input = { questions: [{ question: "Which?" }] };
  const asked = { session_id: "one", tool_name: "AskUserQuestion", tool_input };
  const hook = s.logbook.hook({ hook_event_name: "PermissionRequest", ...asked });
  await watch.until(({ rows }) => rows[0].waits_for[0].kind === "question");
  await (await s.logbook.session("one")).answer("That");
  await hook;
  const { alerts } = await watch.until(({ rows }) => rows[0].waits_for[0].kind === "prompt");
  assertEquals(alerts, []);
});

test("monitor() gives recent sessions first, and then usage with that of subagents", async (s) => {
  const header = { type: "session", version: 3, timestamp: "2020-01-01T00:00:00Z", cwd: "/old" };
  for (let count = 0; count <= 200; count++) {
    const path = `.pi/agent/sessions/--old--/2020-01-01T00-00-00-000Z_old-${count}.jsonl`;
    backdate(s.write(path, jsonLines({ ...header, id: `old-${count}` })), 1.5);
  }
  for (const options of [{ id: "parent" }, { id: "child", parent: "parent" }]) {
    const session = await s.logbook.create(options);
    await session.append({
      role: "assistant",
      content: options.id,
      usage: { output: 5, cost_usd: 1 },
    });
  }
  await using watch = monitor(s, { usage: true });
  const { partial, rows: [first] } = await watch.until();
  assertEquals([partial, first.name, first.usage], [true, "local/logbook:parent", null]);
  const { rows: [counted] } = await watch.until(({ rows }) => rows[0].usage);
  assertEquals([counted.usage.cost_usd, watch.alerts], [2, []]);
});

test("monitor() counts a reply that two sessions hold for the same one as usage()", async (s) => {
  // Each pair begins at the same moment, and the pairs are found in opposite orders.
  const start = Date.now() - 60_000;
  for (const [id, folder] of [["a1", "p"], ["a2", "q"], ["b1", "q"], ["b2", "p"]]) {
    const log = new ClaudeLog(id, "/shop", start).user("go").reply("shared", { id: id[0] })
      .user("more").reply("its own");
    s.write(`.claude/projects/${folder}/${id}.jsonl`, log.text);
  }
  await using watch = monitor(s, { usage: true });
  const { rows } = await watch.until(({ rows }) => rows[0].usage);
  const live = Object.fromEntries(rows.map(({ id, usage }) => [id, usage.output]));
  assertEquals(live, { a1: 10, a2: 5, b1: 10, b2: 5 });
  const report = await s.logbook.usage({ by: "session" });
  assertEquals(Object.fromEntries(report.rows.map(({ key, output }) => [key, output])), live);
});

test("a session's usage includes subagents that have been at rest for days", async (s) => {
  const spend = async (options) => {
    const session = await s.daysAgo(5).create(options);
    await session.append({ role: "assistant", content: "Ok", usage: { output: 5, cost_usd: 1 } });
  };
  await spend({ id: "parent" });
  await spend({ id: "child", parent: "parent" });
  await (await s.logbook.session("parent")).append({ role: "user", content: "Go on" });
  await s.logbook.status(); // The cache now knows that the child is at rest.
  await using watch = monitor(s, { usage: true });
  const { rows } = await watch.until(({ rows }) => rows[0].usage);
  assertEquals(rows.map(({ id, usage }) => [id, usage.cost_usd]), [["parent", 2]]);
});

test("an edited or annotated plan decides only the revision that it was made from", async (s) => {
  const { plan } = await s.logbook.create();
  for (const text of ["One\n", "Two\n"]) {
    await plan.write(text);
    await plan.ready();
  }
  await assertRejects(() => plan.approveEdited("Mine\n", 1), ConflictError, "revision 2, not 1");
  await assertRejects(
    () => plan.rejectAnnotated("One\nNo\n", 1),
    ConflictError,
    "revision 2, not 1",
  );
  await assertRejects(() => plan.rejectAnnotated("Two", 2), InputError, "no comments");
  await assertRejects(() => plan.approveEdited(" ", 2), InputError, "blank");
  assertEquals((await plan.read()).content, "Two\n");
  const { revision, state, content } = await plan.approveEdited("Mine\n", 2);
  assertEquals([revision, state, content], [3, "approved", "Mine\n"]);
});
