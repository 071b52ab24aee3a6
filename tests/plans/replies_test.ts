import { assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { ClaudeLog } from "../support/builders.ts";
import { type Scratch, test, until } from "../support/scratch.ts";

const PLAN = "# Coupons\n";
const option = (label: string, description = label) => ({ label, description });
const QUESTIONS = [
  { question: "Which store?", options: [option("pg", "Postgres"), option("files")] },
  { question: "Which extras?", options: [option("tax"), option("tips")], multiSelect: true },
];
const INPUTS = { ExitPlanMode: { plan: PLAN }, AskUserQuestion: { questions: QUESTIONS } };

/** A Claude Code session with a dialog open, and its hook waiting. */
async function inDialog(s: Scratch, tool_name: keyof typeof INPUTS, logbook = s.logbook) {
  const tool_input = INPUTS[tool_name];
  const log = new ClaudeLog("claude", s.cwd).user("Go").call("t", tool_name, tool_input);
  const about = { session_id: log.id, transcript_path: s.write(log.path, log.text), tool_name };
  const decided = logbook.hook({ ...about, hook_event_name: "PermissionRequest", tool_input });
  await until(async () => (await s.logbook.inbox()).some(({ kind }) => kind !== "prompt"));
  return {
    session: await s.logbook.session("claude"),
    decision: decided.then((reply) => reply?.hookSpecificOutput.decision),
    after: async (tool_response) =>
      (await logbook.hook({ ...about, hook_event_name: "PostToolUse", tool_response }))
        ?.hookSpecificOutput,
    close(toolUseResult, block = {}) {
      const timestamp = new Date(Date.now() + 1).toISOString();
      s.write(log.path, log.result("t", "", block, { toolUseResult, timestamp }).text);
    },
  };
}

async function refusal(reply: Promise<unknown>): Promise<string> {
  const error = await assertRejects(() => reply);
  assertEquals(error.code, "reply_elsewhere");
  assertStringIncludes(error.message, "in claude-code itself");
  return error.message;
}

const gates = async (s: Scratch) =>
  (await s.logbook.tail({ kinds: ["gate"] })).map(({ text }) => text).sort();

test("an approval's comment reaches Claude once, and tail has each step once", async (s) => {
  const { session, decision, after, close } = await inDialog(s, "ExitPlanMode");
  await session.plan.approve({ comment: "Behind a flag" });
  assertEquals((await decision).behavior, "allow");
  assertEquals(await after({ plan: PLAN }), {
    hookEventName: "PostToolUse",
    additionalContext: "The user approved the plan with this comment: Behind a flag",
  });
  assertEquals(await after({ plan: PLAN }), undefined);
  close({ plan: PLAN });
  assertEquals(await gates(s), [
    "comment on the plan: Behind a flag",
    "plan approved",
    "plan ready for review",
    "plan revision 1: Coupons",
  ]);
});

for (const way of ["file", "write"]) {
  test(`a plan that is changed (${way}) and approved is the one that Claude gets`, async (s) => {
    const { session: { plan }, decision } = await inDialog(s, "ExitPlanMode");
    if (way === "file") s.write(await plan.path(), "# Smaller\n");
    else await plan.write("# Smaller\n");
    await plan.ready();
    assertEquals((await s.logbook.inbox()).map(({ text }) => text), ["Smaller"]);
    await plan.approve({ revision: 2 });
    assertEquals(await decision, { behavior: "allow", updatedInput: { plan: "# Smaller\n" } });
  });
}

test("a plan whose dialog is closed takes no verdict, even if edited and marked ready", async (s) => {
  const { session: { plan }, decision, close } = await inDialog(s, "ExitPlanMode");
  await plan.write("# Smaller\n");
  close({}, { is_error: true });
  assertEquals(await decision, undefined);
  assertStringIncludes(await refusal(plan.approve()), "its dialog is closed");
  s.write(await plan.path(), "# Smallest\n");
  await refusal(plan.approve({ revision: (await plan.ready()).revision }));
  assertEquals(await s.logbook.inbox(), []);

  await plan.write("# Another\n");
  assertEquals((await plan.approve({ revision: (await plan.ready()).revision })).state, "approved");
});

test("the hook ends with Claude Code, whose dialog then takes no reply", async (s) => {
  const claude = s.startIdle();
  const startedAt = Date.now();
  s.write(
    ".claude/sessions/1.json",
    JSON.stringify({ pid: claude.pid, sessionId: "claude", startedAt }),
  );
  const logbook = s.open({ env: { ...s.env, CLAUDE_PID: `${claude.pid}` } });
  const { session, decision } = await inDialog(s, "ExitPlanMode", logbook);
  await claude.kill();
  assertStringIncludes(await refusal(session.plan.approve()), "the agent has exited");
  assertEquals([await decision, await s.logbook.inbox()], [undefined, []]);
});

test("Claude's questions are answered one by one, and go back together", async (s) => {
  const { session, decision, after, close } = await inDialog(s, "AskUserQuestion");
  assertEquals((await s.logbook.inbox()).map(({ id, text, choices }) => [id, text, choices]), [
    ["q1", "Which store?\npg: Postgres", ["pg", "files"]],
    ["q2", "Which extras? (one or more, with commas between)", ["tax", "tips"]],
  ]);
  await session.answer("tax, tips", { id: "q2" });
  await session.answer("Ask Kim");
  const answers = { "Which store?": "Ask Kim", "Which extras?": "tax, tips" };
  const updatedInput = { questions: QUESTIONS, answers };
  assertEquals(await decision, { behavior: "allow", updatedInput });
  await after(updatedInput);
  close(updatedInput);
  assertEquals(await gates(s), [
    "answer: Ask Kim tax, tips",
    "question: Which store? Which extras?",
  ]);
});

test("answers in Claude's own dialog count over those that were half given here", async (s) => {
  const { session, decision, after } = await inDialog(s, "AskUserQuestion");
  await session.answer("pg", { id: "q1" });
  await after({
    questions: QUESTIONS,
    answers: { "Which store?": "files", "Which extras?": "tax" },
  });
  await decision;
  assertEquals([await session.findAnswer("q1"), await session.findAnswer("q2")], ["files", "tax"]);
  await assertRejects(() => session.answer("tips", { id: "q2" }), Error, "answered already");
});

test("questions that were waved away in the dialog leave the inbox, and others stay", async (s) => {
  const { session, decision, close } = await inDialog(s, "AskUserQuestion");
  await session.ask("Unrelated?");
  close({}, { is_error: true });
  await assertRejects(() => session.answer("pg", { id: "q1" }), Error, "in claude-code itself");
  assertEquals(await decision, undefined);
  assertEquals((await s.logbook.inbox()).map(({ text }) => text), ["Unrelated?"]);
});
