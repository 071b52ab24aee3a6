/** `store-ui-messages` has messages in `ai-sdk-ui`, and questions with `approval`. */
import { assertEquals, assertObjectMatch } from "@std/assert";
import { join } from "@std/path";
import { FIXTURES, test } from "../support/scratch.ts";

test("stored UI messages come back, and only the last approval waits", async (s) => {
  s.copy(join(FIXTURES, "store-ui-messages"), s.dir);
  const session = await s.logbook.session("shop");
  const inbox = await s.logbook.inbox();
  assertEquals(inbox.map(({ input }) => input), [{ to: "Ben" }]);
  await session.answer("allow", { id: inbox[0].id });
  const { messages } = await session.as("ai-sdk-ui").request();
  assertEquals([messages.map(({ id }) => id), s.warnings], [["q1", "a1", "q2", "a2"], []]);
  assertObjectMatch(messages[3], { metadata: { n: 1 } });
  assertEquals(messages[3].parts[2].approval, { id: "ask-Ben", approved: true });
});
