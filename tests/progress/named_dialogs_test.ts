/** The dialogs and processes that the hooks of Gemini CLI and Qwen Code tell of. */
import { assertEquals } from "@std/assert";
import { shellWord } from "../../lib/base/text.ts";
import { PROGRAM } from "../support/program.ts";
import { jsonLines, posixTest, sleep, until } from "../support/scratch.ts";
import { agent, now, state, stateOf } from "./agents.ts";

function geminiLog(s, id) {
  const path = s.write(`.gemini/tmp/shop/chats/session-2026-01-01T00-00-${id}.jsonl`, "");
  const add = (record) => s.add(path, jsonLines(record));
  const say = (type, more = {}) =>
    add({ id: crypto.randomUUID(), timestamp: now(), type, content: "Go", ...more });
  add({ sessionId: id, projectHash: "shop", startTime: now() });
  say("user");
  const payload = (hook_event_name, more = {}) => (
    {
      hook_event_name,
      session_id: id,
      transcript_path: path,
      cwd: s.cwd,
      timestamp: now(),
      ...more,
    }
  );
  return { add, say, payload };
}

/** A process with Gemini's name, which runs each line that it is sent. */
function startGemini(s) {
  const loop = 'while read -r line; do eval "$line"; echo done; done';
  const child = s.start(["-c", 'exec -a gemini bash -c "$0"', loop], {}, ["bash"]);
  const run = async (line) => {
    const before = child.stdout;
    await child.send(`${line}\n`);
    await until(() => child.stdout !== before);
    assertEquals(child.stdout, `${before}done\n`);
  };
  const logbook = PROGRAM.map((word) => shellWord(word)).join(" ");
  const hook = (payload) => run(`${logbook} hook <<< ${shellWord(JSON.stringify(payload))} 2>&1`);
  return { pid: child.pid, hook };
}

posixTest(
  "Gemini CLI's hooks name its process, its dialog and the call that ends it",
  async (s) => {
    const { pid, hook } = startGemini(s);
    const one = geminiLog(s, "one");
    const details = { type: "edit", filePath: `${s.cwd}/a.ts` };
    await hook(one.payload("Notification", { notification_type: "ToolPermission", details }));
    const waiting = state("waiting", true, { pid, needs: `permission: edit ${s.cwd}/a.ts` });
    assertEquals(await stateOf(s, "one"), waiting);
    const wrote = (file_path) =>
      s.logbook.hook(one.payload("AfterTool", { tool_name: "replace", tool_input: { file_path } }));
    await wrote("other.ts");
    assertEquals(await stateOf(s, "one"), waiting);
    await wrote("a.ts");
    assertEquals(await stateOf(s, "one"), state("running", true, { pid }));
    one.say("gemini", { model: "gemini-2.5-pro" });
    assertEquals(await stateOf(s, "one"), state("open", true, { pid }));

    await sleep(20);
    const two = geminiLog(s, "two");
    two.add({ $set: { sessionId: "two" } });
    assertEquals(await stateOf(s, "one"), state("open", true));
    await hook(two.payload("BeforeAgent"));
    two.say("gemini", { model: "gemini-2.5-pro" });
    assertEquals([(await stateOf(s, "one")).pid, (await stateOf(s, "two")).pid], [null, pid]);
  },
);

posixTest("Qwen Code waits at a dialog until a call starts or the log has a message", async (s) => {
  const { pid } = await agent(s, "qwen");
  const chat = ".qwen/projects/shop/chats/one";
  const claim = {
    pid,
    session_id: "one",
    hostname: Deno.hostname(),
    started_at: Date.now() / 1000,
  };
  s.write(`${chat}.runtime.json`, JSON.stringify(claim));
  const path = s.write(`${chat}.jsonl`, "");
  const add = (type, more) =>
    s.add(
      path,
      jsonLines({ uuid: crypto.randomUUID(), timestamp: now(), cwd: s.cwd, type, ...more }),
    );
  const message = { parts: [{ text: "Go" }] };
  add("user", { message });
  const call = { tool_name: "run_shell_command", tool_input: { command: "deploy" } };
  const hook = (hook_event_name, more = {}) =>
    s.logbook.hook(
      {
        hook_event_name,
        session_id: "one",
        transcript_path: path,
        timestamp: now(),
        ...call,
        ...more,
      },
    );
  const waiting = state("waiting", true, { pid, needs: "permission: run_shell_command deploy" });

  // The dialog shows only once the hook has ended, so that must not wait.
  assertEquals(await hook("PermissionRequest"), undefined);
  await sleep(5);
  await hook("PreToolUse", { timestamp: "2026-01-01T00:00:00Z" });
  await hook("PreToolUse", { agent_id: "helper" });
  add("system", { subtype: "ui_telemetry" });
  assertEquals(await stateOf(s, "one"), waiting);
  assertEquals((await s.open().inbox())[0].choices, []);
  await hook("PreToolUse");
  assertEquals(await stateOf(s, "one"), state("running", true, { pid }));

  await hook("PermissionRequest");
  await hook("PermissionRequest", { tool_name: "edit", tool_input: { file_path: "a.ts" } });
  assertEquals((await stateOf(s, "one")).needs, `${waiting.needs}; permission: edit a.ts`);
  await sleep(5);
  add("user", { message });
  assertEquals(await stateOf(s, "one"), state("running", true, { pid }));
});
