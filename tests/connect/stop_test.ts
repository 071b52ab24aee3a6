import { assertEquals, assertRejects } from "@std/assert";
import { LogbookError } from "../../lib/mod.ts";
import { ClaudeLog } from "../support/builders.ts";
import { claim, claudeSession } from "../support/fake_tools.ts";
import { DAY, IS_WINDOWS, type Scratch, test } from "../support/scratch.ts";

const [BY_SIGTERM, BY_SIGKILL] = IS_WINDOWS ? [1, 1] : [143, 137];

async function refusal(s: Scratch, id: string): Promise<string> {
  return (await assertRejects(async () => (await s.logbook.session(id)).stop(), LogbookError)).code;
}

test("stop() ends the session's process, which a subagent may not", async (s) => {
  const agent = s.startIdle();
  claudeSession(s, "tax");
  const child = new ClaudeLog("tax").user("Look", { isSidechain: true, agentId: "a1" });
  s.write(".claude/projects/-shop/tax/subagents/agent-a1.jsonl", child.text);
  claim(s, "tax", agent.pid);
  assertEquals(await refusal(s, "agent-a1"), "shared_process");
  assertEquals(await (await s.logbook.session("tax")).stop(), agent.pid);
  assertEquals((await agent.finish()).code, BY_SIGTERM);
  assertEquals(await refusal(s, "tax"), "process_not_found");
});

test("stop() spares a process that inherited the id, or runs other sessions", async (s) => {
  const bystander = s.startIdle();
  for (const id of ["old", "one", "two", "unknown"]) claudeSession(s, id);
  claim(s, "old", bystander.pid, { startedAt: Date.now() - DAY });
  assertEquals(await refusal(s, "old"), "process_not_found");
  assertEquals(await refusal(s, "unknown"), "process_not_found");
  claim(s, "one", bystander.pid, {}, 1);
  claim(s, "two", bystander.pid, {}, 2);
  assertEquals(await refusal(s, "one"), "shared_process");
  await s.logbook.create({ id: "mine", own: true });
  assertEquals(await refusal(s, "mine"), "shared_process");
  assertEquals((await bystander.kill()).code, BY_SIGKILL);
});
