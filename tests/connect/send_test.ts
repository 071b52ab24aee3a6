import { assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { claudeClaim } from "../progress/agents.ts";
import { ClaudeLog, textsOf } from "../support/builders.ts";
import { type Scratch, test, until } from "../support/scratch.ts";

function idleClaude(s: Scratch) {
  const claude = s.startIdle();
  const log = new ClaudeLog("one", s.cwd).user("Go").reply("Done", { stop_reason: "end_turn" });
  s.write(log.path, log.text);
  claudeClaim(s, claude, "one", { status: "idle" });
  const terminal = { CLAUDE_CODE_SESSION_ATTENDED: "1", CLAUDE_CODE_ENTRYPOINT: "cli" };
  const listen = (env = {}) =>
    s.open({ env: { ...s.env, ...terminal, CLAUDE_PID: `${claude.pid}`, ...env } })
      .hook({ hook_event_name: "SessionStart", session_id: "one" }, { nextPrompt: true });
  const live = join(s.logbook.dir, "live");
  Deno.mkdirSync(live, { recursive: true });
  return { claude, log, listen, waiters: () => Deno.readDirSync(live).toArray().length };
}

test("a prompt goes once, as typed, to the newest hook, or is refused", async (s) => {
  const { claude, listen, waiters } = idleClaude(s);
  const session = await s.logbook.session("one");
  await assertRejects(() => session.send("Early"), Error, "no hook waits");
  // Without a terminal, Claude Code would wait for the hook.
  assertEquals(await listen({ CLAUDE_CODE_ENTRYPOINT: "sdk-cli" }), undefined);

  const older = listen();
  await until(waiters);
  const newer = listen();
  assertEquals(await older, undefined);
  await assertRejects(() => session.send("Keyed", { key: "k" }), Error, "with a key");
  const inside = await s.open({ env: { ...s.env, CLAUDECODE: "1" } }).session("one");
  assertEquals((await assertRejects(() => inside.send("Yes, go ahead"))).code, "inside_agent");
  const text = ' -x "é" $(y)\n\tz ';
  const both = await Promise.allSettled([session.send(text), session.send(text)]);
  assertEquals(both.map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
  assertEquals([await newer, waiters()], [{ prompt: text }, 0]);

  await claude.kill();
  assertEquals((await assertRejects(() => session.send("Late"))).code, "read_only");
});

test("a prompt that went by the hook reads as the person's, and begins a turn", async (s) => {
  const { log } = idleClaude(s);
  const wrapped = "<task-notification>\n<summary>Prompt from logbook</summary>\n" +
    "</task-notification>\n<system-reminder>\nSent with logbook: Add\ntax\n</system-reminder>";
  s.write(log.path, log.user(wrapped, { origin: { kind: "task-notification" } }).text);
  const last = (await (await s.logbook.session("one")).nodes()).at(-1);
  assertEquals([last.role, textsOf([last])], ["user", ["Add\ntax"]]);
  assertEquals((await s.logbook.status({ all: true }))[0].turn, 2);
});
