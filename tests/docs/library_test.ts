import { assertEquals, assertObjectMatch } from "@std/assert";
import { join } from "@std/path";
import { pathOf } from "../support/builders.ts";
import { examplesIn } from "../support/examples.ts";
import { denoRun } from "../support/program.ts";
import { test } from "../support/scratch.ts";

test("the library's page runs as one program, and prints what its comments say", async (s) => {
  const program = examplesIn("docs/library.md", "ts");
  const promised = [...program.matchAll(/\/\/ => (.*\n)/g)].map(([, line]) => line).join("");
  const script = s.write("project/example.ts", program);
  assertEquals(await s.run([], { env: { NO_COLOR: "1" } }, denoRun(script)), {
    code: 0,
    stdout: promised,
    stderr: "",
  });
});

test("the log on the page of the file format is a whole session", async (s) => {
  s.write(join(s.dir, "sessions/cart-fix/events.jsonl"), examplesIn("docs/format.md", "jsonl"));
  assertEquals(await pathOf(await s.logbook.session("cart-fix")), ["Fix the cart total"]);
  assertObjectMatch(await s.logbook.check(), { problems: [] });
});
