import { assert, assertEquals, assertRejects, assertThrows } from "@std/assert";
import { basename, join } from "@std/path";
import {
  defaultPlanDir,
  InputError,
  InvalidIdError,
  planFilePath,
  PlanNotFoundError,
  readPlanFile,
  sweepPlanFiles,
  writePlanFile,
} from "../../lib/mod.ts";
import { backdate, DAY, modeOf, posixTest, test } from "../support/scratch.ts";

test("a plan file is its content, verbatim, at a path that only a valid id gives", async (s) => {
  const dir = defaultPlanDir(s.env);
  assertEquals(planFilePath(dir, "a..b"), join(s.dir, "session_plans", "a..b.md"));
  assertThrows(() => planFilePath(dir, "../x"), InvalidIdError, 'invalid session ID: "../x"');
  const missing = await assertRejects(
    () => readPlanFile(dir, "a"),
    PlanNotFoundError,
    "session plan not found",
  );
  assertEquals(missing.path, planFilePath(dir, "a"));

  for (const content of ["\ufeff# Plan\r\nno newline", ""]) {
    const path = await writePlanFile(dir, "a", content);
    assertEquals(await readPlanFile(dir, "a"), { content, path });
  }
  Deno.mkdirSync(planFilePath(dir, "folder"));
  assert(!(await assertRejects(() => readPlanFile(dir, "folder")) instanceof PlanNotFoundError));
});

posixTest("a symlink is replaced, not followed", async (s) => {
  const target = s.write("secret", "untouched");
  Deno.symlinkSync(target, planFilePath(s.cwd, "a"));
  const path = await writePlanFile(s.cwd, "a", "plan");
  assertEquals([Deno.readTextFileSync(target), Deno.lstatSync(path).isFile, modeOf(path)], [
    "untouched",
    true,
    0o600,
  ]);
});

test("sweepPlanFiles() takes only .md files that are strictly older than the limit", (s) => {
  for (const name of ["old.md", "old.MD", "old.txt", "sub.md/old.md"]) {
    backdate(s.write(join(s.cwd, name), ""), 31);
  }
  const edge = s.write(join(s.cwd, "edge.md"), "");
  Deno.utimeSync(edge, 2e9, 2e9);
  const { removed, errors } = sweepPlanFiles(s.cwd, new Date(2e12 + 30 * DAY), 30 * DAY);
  assertEquals([removed.map((path) => basename(path)), errors], [["old.md"], []]);
  assertEquals(sweepPlanFiles(join(s.cwd, "missing"), new Date(), DAY), {
    removed: [],
    errors: [],
  });
  assertThrows(() => sweepPlanFiles(s.cwd, new Date(), 0), InputError);
});
