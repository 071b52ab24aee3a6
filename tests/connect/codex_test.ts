import { assertEquals, assertRejects } from "@std/assert";
import { agent, codexLog } from "../progress/agents.ts";
import { codexDaemon } from "../support/codex_daemon.ts";
import { posixTest, until } from "../support/scratch.ts";

const COMMAND = "item/commandExecution/requestApproval";
const QUESTIONS = "item/tool/requestUserInput";

function hook(s, codex, options = { background: true }, more = {}) {
  return s.open().hook({
    hook_event_name: "PermissionRequest",
    session_id: "one",
    transcript_path: codex.log.path,
    tool_name: "Bash",
    tool_input: { command: "what the hook was told" },
    ...more,
  }, options);
}

const offered = (s, count = 1) =>
  until(async () => {
    const items = (await s.open().inbox()).filter(({ id }) => id);
    return items.length === count ? items : undefined;
  });

const answer = async (s, { id }, text) => (await s.open().session("one")).answer(text, { id });

posixTest("each of Codex's parallel calls gets its own decision, and a reason first", async (s) => {
  await using codex = await codexDaemon(s);
  const request = { command: "/bin/bash -lc 'deploy it'", cwd: "/shop", environmentId: "local" };
  codex.request(0, COMMAND, request);
  // A hook that Codex waits for would hide the dialog.
  await hook(s, codex, {});
  assertEquals(codex.callsTo("initialize"), []);

  const hooks = [hook(s, codex), hook(s, codex)];
  const [first] = await offered(s);
  assertEquals(first.text, "permission: Bash deploy it");
  assertEquals(first.input, { command: request.command, cwd: "/shop" });
  codex.request(1, COMMAND, request);
  await answer(s, (await offered(s, 2)).find(({ id }) => id !== first.id), "not twice");
  await until(() => codex.responses.length);
  await answer(s, first, "allow");
  assertEquals(await Promise.all(hooks), [undefined, undefined]);
  assertEquals(codex.responses, [{ id: 1, decision: "decline" }, { id: 0, decision: "accept" }]);
  const [{ params, afterResponses }] = codex.callsTo("thread/inject_items");
  const said = "The user denied this call (Bash deploy it): not twice";
  assertEquals([params.items[0].content[0].text, afterResponses], [said, 0]);
  assertEquals(await s.open().inbox(), []);
});

posixTest("Codex gets no decision once its dialog, daemon or terminal has gone", async (s) => {
  await using codex = await codexDaemon(s);
  const ends = [codex.resolve, codex.hangUp, () => codex.terminal.kill()];
  for (const [id, end] of ends.entries()) {
    codex.request(id, COMMAND, { command: "deploy it" });
    const waiting = hook(s, codex);
    const [item] = await offered(s);
    await end(id);
    await assertRejects(() => answer(s, item, "allow"));
    await waiting;
    codex.resolve(id);
  }
  // Joining a thread that the daemon has not loaded would load it.
  codex.thread.status.type = "notLoaded";
  await hook(s, codex);
  assertEquals([codex.responses, codex.callsTo("thread/resume").length], [[], ends.length]);
});

posixTest("the dialog of a Codex subagent is in the inbox, and left to the terminal", async (s) => {
  await using codex = await codexDaemon(s);
  const source = { subagent: { thread_spawn: { parent_thread_id: "one" } } };
  const { path } = codexLog(s, "kid", { source });
  await agent(s, "codex app-server --listen unix://", { holds: path });
  codex.threads.push({ ...codex.thread, id: "kid", parentThreadId: "one" });
  await hook(s, codex, { background: true }, { agent_id: "kid" });
  assertEquals((await s.open().inbox()).map(({ session, id, text }) => [session, id, text]), [
    ["kid", null, "permission: Bash what the hook was told"],
  ]);
  assertEquals(codex.callsTo("thread/resume"), []);
});

posixTest("Codex's edits, MCP calls and questions are offered only if shown whole", async (s) => {
  await using codex = await codexDaemon(s);
  const EDIT = "item/fileChange/requestApproval";
  const added = { path: "/n", kind: { type: "add" }, diff: "*** Delete File: x\n" };
  const kind = { type: "update", move_path: "/b" };
  const moved = { path: "/a", kind, diff: "@@ -1 +1 @@\n-x\n+y\n\n\nMoved to: /b" };
  codex.items.push({ id: "edit", changes: [added, moved] });
  codex.items.push({ id: "odd", changes: [{ ...added, path: "/n\n+x" }] });
  codex.request(10, EDIT, { itemId: "unknown" });
  codex.request(11, EDIT, { itemId: "odd" });
  codex.request(12, EDIT, { itemId: "edit", grantRoot: "/" });
  codex.request(13, COMMAND, { kind: "writeStdin", command: "y" });
  codex.request(14, QUESTIONS, { questions: [{ id: "p", question: "Password?", isSecret: true }] });
  const relay = async (...replies: string[]) => {
    const waiting = hook(s, codex);
    const items = await offered(s, replies.length);
    for (const [at, reply] of replies.entries()) await answer(s, items[at], reply);
    await waiting;
    return items[0];
  };

  codex.request(0, EDIT, { itemId: "edit" });
  assertEquals((await relay("allow")).input.patch.split("\n").slice(1, -1), [
    ...["*** Add File: /n", "+*** Delete File: x"],
    ...["*** Update File: /a", "*** Move to: /b", "@@ -1 +1 @@", "-x", "+y"],
  ]);

  const _meta = { codex_approval_kind: "mcp_tool_call", tool_name: "pay", tool_params: { sum: 5 } };
  codex.request(1, "mcpServer/elicitation/request", { serverName: "bank", _meta });
  codex.refused.add("thread/inject_items");
  const { tool, input } = await relay("too much");
  assertEquals([tool, input], ["mcp__bank__pay", { sum: 5 }]);

  const colour = { id: "c", question: "Colour?", options: [{ label: "Red" }] };
  codex.request(2, QUESTIONS, { questions: [colour, { id: "s", question: "Size?" }] });
  assertEquals((await relay("Red", "huge")).choices, ["Red"]);
  assertEquals(codex.responses, [
    { id: 0, decision: "accept" },
    { id: 1, action: "decline", content: null },
    { id: 2, answers: { c: { answers: ["Red"] }, s: { answers: ["huge"] } } },
  ]);
});

posixTest(
  "a prompt starts a turn of an idle Codex that has a terminal, and no other",
  async (s) => {
    await using codex = await codexDaemon(s);
    const send = async (text: string) => (await s.open().session("one")).send(text);
    const isRefused = (cause: string) => assertRejects(() => send("no"), Error, cause);
    await isRefused("in the middle of a turn");
    codex.log.event("item_completed", { item: { type: "Plan", text: "# Add tax" } });
    codex.log.event("task_complete");
    codex.thread.status.type = "idle";
    await isRefused("at a dialog");
    codex.log.prompt();
    codex.log.event("task_complete");

    // A frame writes its length in one of three ways.
    const texts = ["-", "--é\n".repeat(100), "😀".repeat(20_000)];
    for (const text of texts) await send(text);
    codex.threads.push({ ...codex.thread, id: "after /new", preview: texts[2] });
    await isRefused("its terminal may have left it");
    codex.threads.pop();
    const started = texts.map((text) => ({ threadId: "one", input: [{ type: "text", text }] }));
    assertEquals(codex.callsTo("turn/start").map(({ params }) => params), started);

    codex.refused.add("turn/start");
    await isRefused("Codex refused it (not today)");
    s.write("bin/codex", "#!/bin/sh\nexit 1\n");
    await isRefused("daemon does not answer");
    await codex.terminal.kill();
    await isRefused("no codex is known to have it");
  },
);
