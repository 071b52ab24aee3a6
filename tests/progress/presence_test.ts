import { assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { machineId } from "../../lib/progress/presence/machine.ts";
import { ClaudeLog } from "../support/builders.ts";
import { IS_WINDOWS, jsonLines, posixTest, sleep, test } from "../support/scratch.ts";
import { agent, claudeClaim, codexLog, now, piLog, state, stateOf } from "./agents.ts";

posixTest("a killed Claude Code stays lost when another has taken its pid file away", async (s) => {
  const [first, other] = [await agent(s, "claude"), await agent(s, "claude")];
  claudeClaim(s, other, "no-log-yet", { status: "idle" });
  const log = new ClaudeLog("one", s.cwd, Date.now()).user("go");
  s.write(log.path, log.text);
  const claim = claudeClaim(s, first, "one", { status: "busy" });
  assertEquals(await stateOf(s, "one"), state("running", true, { pid: first.pid }));

  await first.kill();
  assertEquals(await stateOf(s, "one"), state("lost", false));
  Deno.removeSync(claim);
  assertEquals(await stateOf(s, "one"), state("lost", false, { guessed: true }));
});

test("a permission dialog names its call, and your turn is not an exit", async (s) => {
  const claude = IS_WINDOWS ? s.startIdle() : await agent(s, "claude");
  const log = new ClaudeLog("one", s.cwd).user("go");
  s.write(log.path, log.text);
  claudeClaim(s, claude, "one", { status: "waiting", waitingFor: "permission prompt" });
  const tool_input = { command: "rm -r dist" };
  const asked = { session_id: "one", tool_name: "Bash", tool_input };
  const payload = { hook_event_name: "PermissionRequest", ...asked };
  assertEquals(await s.logbook.hook(payload, { timeoutMs: 0 }), undefined);
  const needs = "permission: Bash rm -r dist";
  assertEquals(await stateOf(s, "one"), state("waiting", true, { pid: claude.pid, needs }));

  const later = { status: "waiting", statusUpdatedAt: Date.now() + 5000 };
  claudeClaim(s, claude, "one", { ...later, waitingFor: "permission prompt" });
  assertEquals((await stateOf(s, "one")).needs, "permission prompt");

  s.write(log.path, log.reply("Done", { stop_reason: "end_turn" }).text);
  const claim = claudeClaim(s, claude, "one", { status: "idle" });
  assertEquals(await stateOf(s, "one"), state("open", true, { pid: claude.pid }));
  await claude.kill();
  Deno.removeSync(claim);
  assertEquals(await stateOf(s, "one"), state("open", IS_WINDOWS ? null : false));
});

posixTest("Codex waits at its plan and approval dialogs, until it goes on or dies", async (s) => {
  const { path, event, prompt } = codexLog(s, "one");
  const codex = await agent(s, "codex", { holds: path });
  const live = (phase, needs = null) => state(phase, true, { pid: codex.pid, needs });
  assertEquals(await stateOf(s, "one"), live("running"));
  event("item_completed", { item: { type: "Plan", text: "# Add tax" } });
  event("task_complete");
  assertEquals(await stateOf(s, "one"), live("waiting", "Implement this plan? Add tax"));
  prompt();
  event("task_complete");
  assertEquals(await stateOf(s, "one"), live("open"));

  prompt();
  const command = `deploy ${crypto.randomUUID()}`;
  const reply = await s.logbook.hook({
    hook_event_name: "PermissionRequest",
    session_id: "one",
    transcript_path: path,
    tool_name: "Bash",
    tool_input: { command },
  });
  assertEquals(reply, undefined);
  assertEquals((await s.open().inbox()).map(({ text }) => text), [`permission: Bash ${command}`]);
  const allowed = await agent(s, command);
  assertEquals(await stateOf(s, "one"), live("running"));
  await allowed.kill();
  await codex.kill();
  // A new Codex reads old logs as it starts.
  await agent(s, "codex", { holds: path, mode: "<" });
  assertEquals(await stateOf(s, "one"), state("lost", false));
  assertEquals(await s.open().inbox(), []);
});

posixTest(
  "Codex's daemon keeps a turn alive, but not a session whose terminal has quit",
  async (s) => {
    const terminal = await agent(s, "codex");
    const { path, event } = codexLog(s, "one");
    await agent(s, "codex app-server --listen unix://", { holds: path });
    assertEquals(await stateOf(s, "one"), state("running", true, { pid: terminal.pid }));
    await assertRejects(async () => (await s.open().session("one")).stop(), Error, "a daemon");
    await terminal.kill();
    assertEquals(await stateOf(s, "one"), state("running", true));
    event("item_completed", { item: { type: "Plan", text: "# Add tax" } });
    event("task_complete");
    assertEquals(await stateOf(s, "one"), state("open", false));
  },
);

posixTest(
  "a Codex at its approval dialog goes on waiting when another in the folder quits",
  async (s) => {
    await agent(s, "codex");
    const first = codexLog(s, "first");
    await s.logbook.hook({
      hook_event_name: "PermissionRequest",
      session_id: "first",
      transcript_path: first.path,
      tool_name: "Bash",
      tool_input: { command: "deploy it" },
    });
    await sleep(5);
    const second = codexLog(s, "second");
    second.event("task_complete");
    for (const { path } of [first, second]) {
      await agent(s, "codex app-server --listen unix://", { holds: path });
    }
    const needs = "permission: Bash deploy it";
    assertEquals(await stateOf(s, "first"), state("waiting", true, { needs, guessed: true }));
    assertEquals(await stateOf(s, "second"), state("open", null));
  },
);

posixTest("with more Codex sessions than terminals, it is unknown which is alive", async (s) => {
  const terminal = await agent(s, "codex");
  const daemonFor = ({ path }) => agent(s, "codex app-server --listen unix://", { holds: path });
  const first = codexLog(s, "first");
  first.event("item_completed", { item: { type: "Plan", text: "# Add tax" } });
  first.event("task_complete");
  await daemonFor(first);
  // This is a `/new` in that terminal, or the session of another terminal that has quit.
  const second = codexLog(s, "second");
  const holder = await daemonFor(second);
  const needs = "Implement this plan? Add tax";
  assertEquals(await stateOf(s, "second"), state("running", true, { guessed: true }));
  second.event("task_complete");
  assertEquals(await stateOf(s, "first"), state("waiting", null, { needs, guessed: true }));
  assertEquals(await stateOf(s, "second"), state("open", null));
  await assertRejects(async () => (await s.open().session("second")).howToOpen(), Error, "seems");

  await holder.kill();
  assertEquals(await stateOf(s, "first"), state("waiting", true, { needs, pid: terminal.pid }));
  assertEquals(await stateOf(s, "second"), state("open", false));
});

posixTest(
  "a verdict at Codex's own plan dialog is sent there, after any earlier plan",
  async (s) => {
    const { path, event } = codexLog(s, "one");
    await agent(s, "codex", { holds: path });
    const { plan } = await s.logbook.session("one");
    await plan.write("# Add fees");
    await plan.ready();
    await plan.approve();
    await assertRejects(() => plan.approve(), Error, "approved already");
    event("item_completed", { item: { type: "Plan", text: "# Add tax" } });
    event("task_complete");
    await assertRejects(() => plan.approve(), Error, "give it in codex itself");
    await plan.write("# A draft");
    await assertRejects(() => plan.approve(), Error, "give it in codex itself");
  },
);

posixTest(
  "a process in a session's directory is a guess, and revives no older session",
  async (s) => {
    piLog(s, "old", new Date(Date.now() - 60_000).toISOString());
    await agent(s, "pi", { cwd: s.home });
    const pi = await agent(s, "pi");
    piLog(s, "new");
    const guessed = true;
    assertEquals(await stateOf(s, "new"), state("running", true, { pid: pi.pid, guessed }));
    assertEquals(await stateOf(s, "old"), state("lost", false, { guessed }));
    // With two sessions that it could have, it is not named as either's.
    await sleep(5);
    piLog(s, "newer");
    assertEquals(await stateOf(s, "newer"), state("running", true, { guessed }));
    assertEquals((await (await s.open().session("new")).info()).phase, "lost");
    await pi.kill();
    assertEquals(await stateOf(s, "newer"), state("lost", false, { guessed }));
  },
);

test("pi's extension names its process and its dialog", async (s) => {
  const pi = s.startIdle();
  const { pid } = pi;
  const report = (hook_event_name, session_id, question?) =>
    s.logbook.hook({ agent: "pi", hook_event_name, session_id, pid, question });
  piLog(s, "one");
  await report("DialogStart", "one", "Allow rm?");
  assertEquals(await stateOf(s, "one"), state("waiting", true, { pid, needs: "Allow rm?" }));
  await report("DialogEnd", "one");
  assertEquals(await stateOf(s, "one"), state("running", true, { pid }));
  await report("SessionEnd", "one");
  await report("SessionStart", "two");
  assertEquals((await stateOf(s, "one")).alive, IS_WINDOWS ? null : false);
  piLog(s, "two");
  await pi.kill();
  assertEquals(await stateOf(s, "two"), state("lost", false));
});

test("a copy of a log, or one from a container, gets no verdict from this machine", async (s) => {
  const unknown = state("running", null, { guessed: true });
  piLog(s, "boxed", now(), "/in/a/container");
  assertEquals(await stateOf(s, "boxed"), unknown);

  const log = new ClaudeLog("one", s.cwd).user("go");
  s.write(log.path, log.text);
  claudeClaim(s, Deno, "one", { status: "idle" });
  await s.logbook.archive();
  Deno.renameSync(join(s.home, ".claude"), join(s.home, "copy"));
  assertEquals(await stateOf(s, "one"), unknown);
  const copy = s.open({ dir: join(s.root, "other"), from: ["claude-code=~/copy"] });
  assertEquals(await stateOf(s, "one", copy), unknown);
});

test("a changed host name frees no session, and another machine's is not judged", async (s) => {
  const sleeper = s.startIdle();
  const claimed = async (id, where) => {
    const session = await s.logbook.create({ id });
    const process = { pid: sleeper.pid, seen: now(), ...where };
    s.add(session.path, jsonLines({ seq: 2, time: now(), type: "process", active: null, process }));
    return (await stateOf(s, id)).alive;
  };
  assertEquals(await claimed("renamed", { host: "cafe-wifi", machine: machineId() }), true);
  await assertRejects(() => s.logbook.create({ id: "renamed", resume: true }), Error, "still runs");
  assertEquals(await claimed("twin", { host: Deno.hostname(), machine: "another" }), null);
  assertEquals(await claimed("released", { host: Deno.hostname() }), true);
  assertEquals(await claimed("released-afar", { host: "another" }), null);
}, !machineId());
