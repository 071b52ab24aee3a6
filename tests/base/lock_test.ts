import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { withLock } from "../../lib/base/disk/lock.ts";
import { fs } from "../../lib/base/platform/mod.ts";
import { posixTest } from "../support/scratch.ts";
import { wrapping } from "../support/wrapped_fs.ts";

posixTest("a waiter whose lock file was removed locks the file that is there now", async (s) => {
  const path = join(s.root, "one.lock");
  const remover = fs.openLock(path);
  await remover.lock();
  let opened;
  using _ = wrapping(fs, ["openLock"], (open) => (path) => opened = open(path));
  const work = withLock(fs.disk, path, () => [opened.inode(), fs.stat(path).inode]);
  Deno.removeSync(path);
  s.write(path, "");
  remover.close();
  const [held, current] = await work;
  assertEquals(held, current);
});
