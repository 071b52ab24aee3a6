/** `store-permissions` has questions with `tool` and `input`. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { FIXTURES, test } from "../support/scratch.ts";

test("stored permissions keep their decisions, and an open one still waits", async (s) => {
  s.copy(join(FIXTURES, "store-permissions"), s.dir);
  const session = await s.logbook.session("shop");
  const decision = await session.askPermission({ id: "Ann", tool: "pay", input: { to: "Ann" } });
  const waiting = (await s.logbook.inbox()).map(({ tool, input }) => [tool, input]);
  assertEquals([decision.allowed, waiting, s.warnings], [true, [["pay", { to: "Ben" }]], []]);
});
