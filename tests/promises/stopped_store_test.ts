/** `store-stopped` has a `stopped` event, and a process with its start in ticks. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { FIXTURES, test } from "../support/scratch.ts";

test("a stored stop still shows as canceled", async (s) => {
  s.copy(join(FIXTURES, "store-stopped"), s.dir);
  const [{ id, phase, title, needs }] = await s.logbook.status({ all: true });
  assertEquals(
    [id, phase, title, needs, s.warnings],
    ["migrate", "canceled", "Migrate the orders table", null, []],
  );
});
