import { assertEquals } from "@std/assert";
import {
  EXIT_PLAN_MODE_TOOL,
  READ_SESSION_PLAN_TOOL,
  WRITE_SESSION_PLAN_TOOL,
} from "../../../lib/mod.ts";
import { test } from "../../support/scratch.ts";

test("the exported names find the three plan tools", async (s) => {
  const { tools } = await s.logbook.toolset();
  const run = async (name: string, input = {}) =>
    (await tools.find((tool) => tool.name === name).call(input, { session: "one" })).text;
  await run(WRITE_SESSION_PLAN_TOOL, { content: "# Round once" });
  assertEquals(await run(READ_SESSION_PLAN_TOOL), "# Round once");
  assertEquals(await run(EXIT_PLAN_MODE_TOOL), "Plan ready for review.");
});
