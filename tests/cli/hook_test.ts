import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog } from "../support/builders.ts";
import { FIXTURES, type Scratch, test, until } from "../support/scratch.ts";

const PLAN = "# Coupons\n\n1. Add a coupon table.\n2. Apply the coupon in total().\n";

/** A Claude Code session that has its plan dialog open, and a way to call its hooks. */
function inDialog(s: Scratch) {
  const log = new ClaudeLog("claude", s.cwd).user("Plan it").call("t", "ExitPlanMode", {
    plan: PLAN,
  });
  const transcript_path = s.write(log.path, log.text);
  const hook = (name: string, ...flags: string[]) => {
    const payload = JSON.parse(
      Deno.readTextFileSync(join(FIXTURES, "claude-code-hooks", `${name}.json`)),
    );
    const child = s.start(["hook", ...flags]);
    return {
      child,
      done: child.finish(
        JSON.stringify({ ...payload, session_id: log.id, transcript_path, cwd: s.cwd }),
      ),
    };
  };
  const review = async () => {
    const waiting = hook("PermissionRequest.ExitPlanMode");
    await until(async () => (await s.logbook.inbox())[0]?.kind === "plan");
    return waiting;
  };
  return { log, hook, review };
}

const statesOf = async (s: Scratch) =>
  (await s.json(["plan", "history", "claude"])).map(({ state }) => state);

test("a plan is rejected and then approved from another terminal", async (s) => {
  const { review } = inDialog(s);
  const decisions = [];
  for (const verdict of [["reject", "claude", "Add a test"], ["approve", "claude"]]) {
    const { done } = await review();
    assertEquals((await s.logbook.inbox()).length, 1);
    await s.ok(["plan", ...verdict]);
    decisions.push(JSON.parse((await done).stdout).hookSpecificOutput.decision);
  }
  assertEquals(decisions[0], { behavior: "deny", message: "Add a test" });
  assertEquals([decisions[1].behavior, decisions[1].updatedInput.plan], ["allow", PLAN]);
  assertEquals(decisions[1].updatedPermissions, undefined);
  assertEquals(await statesOf(s), ["rejected", "approved"]);
});

test("a person, and no agent, can accept edits with an approval", async (s) => {
  const { done } = await inDialog(s).review();
  const approve = async (logbook, acceptEdits) =>
    (await logbook.plan("claude")).approve({ acceptEdits });
  const agent = s.open({ env: { ...s.env, CLAUDE_CODE_SESSION_ID: "claude" } });
  await assertRejects(() => approve(agent, true), Error, "only a person may");
  await assertRejects(() => approve(s.logbook, "false"), Error, "give true or false");
  await s.ok(["plan", "approve", "claude", "--accept-edits"]);
  assertEquals(JSON.parse((await done).stdout).hookSpecificOutput.decision.updatedPermissions, [
    { type: "setMode", mode: "acceptEdits", destination: "session" },
  ]);
});

test("Claude Code is given the text that was edited and approved", async (s) => {
  const { done } = await inDialog(s).review();
  await (await s.logbook.plan("claude")).approveEdited(`${PLAN}3. Test it.\n`, 1);
  const { behavior, updatedInput } = JSON.parse((await done).stdout).hookSpecificOutput.decision;
  assertEquals([behavior, updatedInput.plan], ["allow", `${PLAN}3. Test it.\n`]);
});

test("an approval in Claude Code's own dialog is recorded, and frees the hook", async (s) => {
  const { log, hook, review } = inDialog(s);
  const { done } = await review();
  s.write(log.path, log.result("t").text);
  await hook("PostToolUse.ExitPlanMode").done;
  assertEquals([(await done).stdout, await statesOf(s), await s.logbook.inbox()], [
    "",
    ["approved"],
    [],
  ]);
});

test("a rejection in the dialog, of which no hook is told, is read from the log", async (s) => {
  const { log, review } = inDialog(s);
  await (await review()).child.kill();
  const late = await s.run(["plan", "approve", "claude"]);
  assertEquals(late.code, 4);
  assertStringIncludes(late.stderr, "logbook open claude");

  const said = "The user doesn't want to proceed. To tell you how, the user said:\nSmaller";
  s.write(
    log.path,
    log.result("t", said, { is_error: true }, { timestamp: new Date().toISOString() }).text,
  );
  const { state, comment } = await s.json(["plan", "show", "claude"]);
  assertEquals([state, comment, await s.logbook.inbox()], ["rejected", "Smaller", []]);
  assertStringIncludes(
    (await s.run(["plan", "approve", "claude"])).stderr,
    "in claude-code itself",
  );
});

test("a question whose hook was killed can be answered only in Claude Code", async (s) => {
  const { log, hook } = inDialog(s);
  const claim = { pid: Deno.pid, sessionId: log.id, startedAt: Date.now() };
  s.write(`.claude/sessions/${Deno.pid}.json`, JSON.stringify(claim));
  const { child } = hook("PermissionRequest.AskUserQuestion");
  await until(async () => (await s.logbook.inbox())[0].kind === "question");
  await child.kill();
  const late = await s.run(["answer", "claude", "Fixed"]);
  assertEquals(late.code, 4);
  assertStringIncludes(late.stderr, "the hook has stopped waiting");
  assertEquals((await s.logbook.inbox()).map(({ kind }) => kind), ["prompt"]);
});

test("a fault in the hook neither blocks nor approves", async (s) => {
  const { hook } = inDialog(s);
  const faults = [
    s.run(["hook"], { stdin: "not json" }),
    s.run(["hook"], { stdin: '{"hook_event_name":"Stop","session_id":"../x"}' }),
    hook("PermissionRequest.ExitPlanMode", "--no-such-flag").done,
    hook("PermissionRequest.ExitPlanMode", "--dir", s.write("a-file", "")).done,
    hook("PermissionRequest.ExitPlanMode", "--timeout", "0").done,
    hook("PermissionRequest.AskUserQuestion", "--timeout", "0").done,
  ];
  for (const { code, stdout, stderr } of await Promise.all(faults)) {
    assert(code === 0 && stdout === "" && stderr !== "");
  }
  assertEquals(await hook("PreToolUse.Bash").done, { code: 0, stdout: "", stderr: "" });
});

test("SessionEnd saves a transcript if that is asked for and the project has .agents", async (s) => {
  const { hook } = inDialog(s);
  assertEquals((await hook("SessionEnd.other", "--transcripts").done).stderr, "");
  s.write("project/.agents/README", "");
  await hook("SessionEnd.other").done;
  assertEquals(await s.logbook.transcripts(), []);
  await hook("SessionEnd.other", "--transcripts").done;
  assertEquals((await s.logbook.transcripts()).map(({ preview }) => preview), ["Plan it"]);
});
