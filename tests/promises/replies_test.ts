/** People keep the rows of `usage --rows`, and a reply whose id changed would count twice. */
import { join } from "@std/path";
import { FIXTURES, SAMPLES, test } from "../support/scratch.ts";
import { assertKept } from "./pinned.ts";

test("the id of every reply in each tool's samples is kept", async (s) => {
  for (const kind of Object.keys(SAMPLES)) s.sample(kind);
  s.copy(join(FIXTURES, "store-v1"), s.dir);
  const opencode2 = s.copy(join(FIXTURES, "opencode2", ".local", "share", "opencode"), "second");
  const rows = [
    ...await s.logbook.usageRows(),
    ...await s.open({ from: [`opencode=${opencode2}`] }).usageRows(),
  ];
  assertKept("replies", () => rows.map(({ source, reply }) => `${source}: ${reply}`));
});
