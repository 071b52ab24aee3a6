import { assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { shellWord } from "../../lib/base/text.ts";
import { shownCall } from "../../lib/cli/views/permission.ts";
import { claudeClaim } from "../progress/agents.ts";
import { ClaudeLog } from "../support/builders.ts";
import { fakeSsh, script } from "../support/far.ts";
import { PROGRAM } from "../support/program.ts";
import { posixTest, type Scratch, test, until } from "../support/scratch.ts";

const DENIED = { behavior: "deny", message: "The user denied this call." };

/** A live Claude Code at a dialog. `ask` runs its hook, and waits until the call is in the inbox. */
function atDialog(s: Scratch) {
  const claude = s.startIdle();
  const log = new ClaudeLog("one", s.cwd).user("Go");
  const transcript_path = s.write(log.path, log.text);
  const claim = (status) => claudeClaim(s, claude, "one", { status });
  claim("waiting");
  const known = new Set();
  const hook = (tool_input, logbook = s.logbook, options = {}) => {
    const asked = { session_id: "one", transcript_path, tool_name: "Bash", tool_input };
    return logbook.hook({ hook_event_name: "PermissionRequest", ...asked }, options)
      .then((output) => output?.hookSpecificOutput.decision);
  };
  const ask = async (command = "rm -r dist") => {
    const decision = hook({ command });
    let item;
    await until(async () =>
      item = (await s.logbook.inbox()).find(({ tool, id }) => tool && !known.has(id))
    );
    known.add(item.id);
    return { decision, item, id: item.id };
  };
  const answer = async (text, id, logbook = s.logbook) =>
    await (await logbook.reach("one")).answer(text, { id });
  return { claude, log, claim, hook, ask, answer };
}

const codeOf = async (reply: Promise<unknown>) => (await assertRejects(() => reply)).code;

test("only the word allow allows, and any other text is the reason for a denial", async (s) => {
  const { ask, answer } = atDialog(s);
  const because = (reason) => ({
    behavior: "deny",
    message: `The user denied this call: ${reason}`,
  });
  for (
    const [text, wanted] of [
      ["allow\n", { behavior: "allow" }],
      ["deny", DENIED],
      ["", DENIED],
      ["allow, but not dist", because("allow, but not dist")],
    ]
  ) {
    const { decision, item, id } = await ask();
    assertEquals([item.tool, item.input, item.choices, item.command], [
      "Bash",
      { command: "rm -r dist" },
      ["allow", "deny"],
      `logbook answer one --id ${id}`,
    ]);
    assertEquals(await codeOf(answer("allow", undefined)), "ambiguous_question");
    await answer(text, id);
    assertEquals(await decision, wanted);
  }
  assertEquals(Deno.readDirSync(join(s.logbook.dir, "live")).toArray().length, 1);
});

test("a decision never reaches the next dialog, nor a twin, and only the first counts", async (s) => {
  const { ask, answer, claim, log } = atDialog(s);
  const closed = await ask();
  claim("waiting"); // It was answered in the tool, and the same was asked again.
  assertEquals(await codeOf(answer("allow", closed.id)), "reply_elsewhere");
  assertEquals(await closed.decision, undefined);

  for (const id of ["a", "b", "c"]) log.call(id, "Bash", { command: "rm -r dist" });
  s.write(log.path, log.text);
  const [first, second, third] = [await ask(), await ask(), await ask()];
  const timestamp = new Date(Date.now() + 1).toISOString();
  s.write(log.path, log.result("a", "done", {}, { timestamp }).text);
  assertEquals(await first.decision, undefined);

  const replies = await Promise.allSettled(["allow", "deny"].map((text) => answer(text, third.id)));
  const winners = ["allow", "deny"].filter((_, at) => replies[at].status === "fulfilled");
  assertEquals(winners, [(await third.decision).behavior]);
  assertEquals((await s.logbook.inbox()).map(({ id }) => id), [second.id]);
  await (await s.logbook.session("one")).dismiss();
  assertEquals(await second.decision, undefined);
});

test("a stale or damaged reply, a timeout and a dead agent decide nothing", async (s) => {
  const { ask, hook, claude } = atDialog(s);
  assertEquals(await hook({ command: "ls" }, s.logbook, { timeoutMs: 1 }), undefined);
  const headless = s.open({ env: { ...s.env, CLAUDE_CODE_SESSION_ATTENDED: "0" } });
  assertEquals(await hook({ command: "ls" }, headless), undefined);

  const { decision, id } = await ask();
  const replies = [{ text: "allow", until: Date.now() - 1 }, { text: "allow" }, "allow"];
  for (const [at, reply] of replies.entries()) {
    s.write(join(s.logbook.dir, "live", `${id}.${at}.reply`), JSON.stringify(reply));
  }
  await claude.kill();
  assertEquals(await decision, undefined);
});

posixTest("an agent cannot decide, here or from another machine, where a person can", async (s) => {
  const { ask, answer } = atDialog(s);
  const { decision, id } = await ask();
  for (const name of ["CLAUDECODE", "CODEX_THREAD_ID", "LOGBOOK_SESSION"]) {
    const inside = s.open({ env: { ...s.env, [name]: "other" } });
    assertEquals(await codeOf(answer("allow", id, inside)), "inside_agent");
  }

  const other = await s.logbook.create({ id: "mine", own: true });
  const { code, stderr } = await s.run([
    "answer",
    "one",
    "allow",
    "--id",
    id,
    "--from",
    "claude-code",
  ]);
  assertEquals(code, 4);
  assertStringIncludes(stderr, 'under the agent of the session "mine"');
  await other.end();

  fakeSsh(s);
  const start = `HOME=${shellWord(s.home)} LOGBOOK_DIR=${shellWord(s.dir)} exec ${
    PROGRAM.map(shellWord).join(" ")
  } "$@"`;
  const origins = { box: { ssh: "box", command: script(s, "far", start), timeout: "2m" } };
  const desk = { ...s.env, HOME: join(s.root, "desk"), LOGBOOK_DIR: join(s.root, "desk") };
  s.write(join(desk.LOGBOOK_DIR, "config.json"), JSON.stringify({ origins }));
  const agentThere = s.open({ env: { ...desk, CLAUDECODE: "1" } });
  assertEquals(await codeOf(answer("allow", id, agentThere)), "inside_agent");
  const person = s.open({ env: desk });
  const [{ input, command }] = await person.inbox();
  assertEquals([input, command], [{ command: "rm -r dist" }, `logbook answer box/one --id ${id}`]);
  await answer("deny", id, person);
  assertEquals(await decision, DENIED);
});

test("a call is shown whole, with nothing invisible", () => {
  const shown = (name, input) => shownCall(name, input).lines.map(({ text }) => text);
  assertEquals(shown("Bash", { command: "ls\r\x1b[2K\u202erm\u00a0x\n\u{e0041}", timeout: 5 }), [
    "command:",
    "ls‹U+000D›‹U+001B›[2K‹U+202E›rm‹U+00A0›x",
    "‹U+E0041›",
    "timeout: 5",
  ]);
  const edit = {
    file_path: "/a.js",
    old_string: "x\ny",
    new_string: "x\ny\u200b",
    replace_all: true,
  };
  assertEquals(shown("Edit", edit), ["Edit /a.js", " x", "-y", "+y‹U+200B›", "replace_all: true"]);
  assertEquals(shown("Write", { file_path: "/a\n/../b", content: "x" })[2], "/../b");
});
