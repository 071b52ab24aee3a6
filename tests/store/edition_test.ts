import { assert, assertEquals } from "@std/assert";
import { copySync } from "@std/fs";
import { join } from "@std/path";
import { EDITION } from "../../lib/store/cache/edition.ts";
import { pathOf, reply, user } from "../support/builders.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { filesIn, test } from "../support/scratch.ts";
import { bytesReadOf } from "../support/wrapped_fs.ts";

test("a change to any file of a clone makes a new edition", async (s) => {
  for (const name of ["lib", "deno.json"]) copySync(join(ROOT, name), join(s.cwd, name));
  const script = s.write(
    "project/print.js",
    `console.log(String((await import("./lib/store/cache/edition.ts")).EDITION));`,
  );
  const edition = async () => Number((await s.run([], {}, denoRun(script))).stdout);
  const first = await edition();
  assert(first > 0);
  assertEquals(await edition(), first);
  s.add("project/lib/progress/summary.ts", "// changed\n");
  assert(await edition() !== first);
});

test("what another edition left in the cache is not used", async (s) => {
  const session = await s.logbook.create();
  await session.record([user("x".repeat(400_000)), reply("b"), user("c")]);
  await session.compact(() => "summary");
  for (const read of [() => s.open().status(), () => pathOf(session)]) {
    await read();
    assert(await bytesReadOf(session.path, read) < 100_000);
    for (const path of filesIn(`${s.dir}/cache`)) {
      const bytes = Deno.readFileSync(path);
      new Float64Array(bytes.buffer, 0, 1)[0] = EDITION - 1;
      s.write(path, bytes);
    }
    assert(await bytesReadOf(session.path, read) > 400_000);
  }
});
