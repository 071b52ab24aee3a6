/** The archive's own form of opencode's sessions opens in every later release. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { textsOf } from "../support/builders.ts";
import { FIXTURES, test } from "../support/scratch.ts";

test("archived sessions of opencode 1.x and 2.x open whole", async (s) => {
  s.copy(join(FIXTURES, "store-opencode"), s.dir);
  const prompts = (nodes) => textsOf(nodes.filter(({ role }) => role === "user"));
  const [first, second] = [
    await s.logbook.session("ses_d52ec681c", "read"),
    await s.logbook.session("ses_d52d86259", "read"),
  ];
  assertEquals(prompts(await first.tree()), ["Count the JavaScript files in this project"]);
  assertEquals(prompts(await second.nodes()), ["Summarise the README"]);
  assertEquals(prompts(await second.tree()), [
    "Summarise the README",
    "Watch the server log for a bit",
  ]);
  assertEquals([(await s.logbook.usage()).total.output, s.warnings], [692 + 1241, []]);
});
