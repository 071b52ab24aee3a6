/** A model writes a call's input, so it can be JSON that logbook could not store as it is. */
import { assertEquals } from "@std/assert";
import { jsonLines, test } from "../support/scratch.ts";

const step = (step_index: number, source: string, type: string, more) => (
  { step_index, source, type, created_at: "2026-06-01T10:00:00Z", ...more }
);
const LOGS = {
  ".cursor/projects/p/agent-transcripts/one/one.jsonl": jsonLines(
    { role: "user", message: { content: "Go" } },
    { role: "assistant", message: { content: [{ type: "tool_use", name: "a", input: "INPUT" }] } },
  ),
  ".gemini/antigravity/brain/one/.system_generated/logs/transcript_full.jsonl": jsonLines(
    step(0, "USER_EXPLICIT", "USER_INPUT", { content: "Go" }),
    step(1, "MODEL", "PLANNER_RESPONSE", { tool_calls: [{ name: "a", args: "INPUT" }] }),
  ),
};
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const VALUES = { "too large": "1e999", "too deep": nested(300), "far too deep": nested(50_000) };

for (const [path, text] of Object.entries(LOGS)) {
  for (const [fault, value] of Object.entries(VALUES)) {
    test(`${path.split("/")[0]}: a session with an input that is ${fault} is read and cloned`, async (s) => {
      s.write(path, text.replace('"INPUT"', `{"a":${value}}`));
      const session = await s.logbook.session("one");
      const messages = await session.messages();
      assertEquals(messages.slice(0, 2).map(({ role }) => role), ["user", "assistant"]);
      assertEquals(await (await session.clone()).messages(), messages);
    });
  }
}
