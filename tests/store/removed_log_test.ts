import { assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname } from "@std/path";
import { fs } from "../../lib/base/platform/mod.ts";
import { test } from "../support/scratch.ts";
import { wrapping } from "../support/wrapped_fs.ts";

test("a log that is removed just before it is opened is gone, not unreadable", async (s) => {
  const { path } = await s.logbook.create({ id: "removed" });
  await s.logbook.create({ id: "kept" });
  using _ = wrapping(fs, ["open"], (open) => (opened) => {
    if (opened === path && existsSync(path)) Deno.removeSync(dirname(path), { recursive: true });
    return open(opened);
  });
  assertEquals((await s.open().list()).map(({ id }) => id), ["kept"]);
  assertEquals(s.warnings, []);
});
