/** `store-scopes` has a scope whose name is spelled out, and one whose name is shortened. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { FIXTURES, test } from "../support/scratch.ts";

test("stored scopes still open by their names", async (s) => {
  s.copy(join(FIXTURES, "store-scopes"), s.dir);
  for (const scope of ["Ann@example.com", "tenant ".repeat(30)]) {
    const rows = await s.open({ scope }).list();
    assertEquals(rows.map(({ preview }) => preview), [`Hello from ${scope.slice(0, 3)}`]);
  }
  assertEquals([(await s.logbook.list()).length, s.warnings], [2, []]);
});
