/** What other systems do to a store: Windows, and disks that are shared. */
import { assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { fs } from "../../lib/base/platform/mod.ts";
import { Logbook } from "../../lib/logbook.ts";
import { Store } from "../../lib/store/store.ts";
import { ClaudeLog, pathOf, user } from "../support/builders.ts";
import { posixTest, test } from "../support/scratch.ts";

test("a rename that a reader blocks is tried again, and the old plan is never deleted first", async (s) => {
  const { path } = await (await s.logbook.plan("one")).write("old");
  let refusals = 3;
  const rename = (from: string, to: string) => {
    assertEquals(Deno.readTextFileSync(path), "old");
    if (refusals-- > 0) throw new Deno.errors.PermissionDenied("Access is denied");
    fs.disk.rename(from, to);
  };
  const plan = await new Logbook(new Store(s.options({ cache: false }), { ...fs.disk, rename }))
    .plan("one");
  refusals = Infinity;
  await assertRejects(() => plan.write("new"), Error, "Access is denied");
  refusals = 3;
  await plan.write("new");
  assertEquals(Deno.readTextFileSync(path), "new");
});

test("a lock that cannot be taken is reported, and nothing is written without it", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  Deno.removeSync(join(s.dir, "locks", "one.lock"));
  Deno.mkdirSync(join(s.dir, "locks", "one.lock"));
  await assertRejects(() => session.append(user("x")), Error, "file system has locks");
  assertEquals(await pathOf(session), []);
});

test("follow() sees a change of which no watch event tells", async (s) => {
  const log = new ClaudeLog("one").user("first");
  const hidden = s.write("elsewhere/log", log.text);
  // A write through another name raises no event in the folder that is watched.
  Deno.removeSync(s.write(log.path, ""));
  Deno.linkSync(hidden, join(s.home, log.path));
  const batches = s.logbook.follow();
  await batches.next();
  s.write(hidden, log.user("second").text);
  assertEquals((await batches.next()).value.map(({ text }) => text), ["message: second"]);
  await batches.return(undefined);
});

posixTest(
  "a project is matched by its recorded and resolved directory, not by a folder's name",
  async (s) => {
    const cwds = { dashed: join(s.home, "a/b-c"), nested: join(s.home, "a/b/c") };
    for (const [id, cwd] of Object.entries(cwds)) {
      const log = new ClaudeLog(id, cwd).user("hi");
      Deno.mkdirSync(cwd, { recursive: true });
      s.write(log.path, log.text);
    }
    Deno.symlinkSync(cwds.nested, join(s.home, "link"));
    const idsIn = async (cwd: string) => (await s.logbook.list({ cwd })).map(({ id }) => id);
    assertEquals([await idsIn(`${cwds.dashed}/`), await idsIn("../link"), await idsIn("../a")], [
      ["dashed"],
      ["nested"],
      [],
    ]);
  },
);
