/** `store-accept-edits` has a verdict with `accept_edits`. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { FIXTURES, test } from "../support/scratch.ts";

test("a stored approval that accepted edits still shows as approved", async (s) => {
  s.copy(join(FIXTURES, "store-accept-edits"), s.dir);
  const { state, content } = await (await s.logbook.plan("13f402ea", "read")).read();
  assertEquals([state, content, s.warnings], ["approved", "# Plan\n\n1. Do it.\n", []]);
});
