/** What recall leaves out, and what it does not keep. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog, reply, user } from "../support/builders.ts";
import { DAY, decode, filesIn, test } from "../support/scratch.ts";

test("the words of a session that is removed or swept leave the cache", async (s) => {
  const isCached = (word: string) =>
    filesIn(join(s.dir, "cache")).some((path) => decode(Deno.readFileSync(path)).includes(word));
  const removed = await s.logbook.create();
  await removed.record([user("Go"), reply("The quokka is kept."), reply("Done.")]);
  const log = new ClaudeLog("gone").user("Go").user("The wombat is kept.");
  const path = s.write(log.path, log.text);
  assertEquals((await s.open().recall("quokka wombat")).length, 2);
  assert(isCached("quokka") && isCached("wombat"));

  await removed.remove();
  assertEquals([isCached("quokka"), isCached("wombat")], [false, true]);
  Deno.removeSync(path);
  await s.open().sweep({ sessionsMs: DAY });
  assertEquals([isCached("wombat"), await s.open().recall("quokka wombat")], [false, []]);
});

test("recall keeps to a time, and gives a family of sessions one row", async (s) => {
  await (await s.daysAgo(30).create({ id: "old" })).append(user("Round the totals once"));
  await (await s.logbook.create({ id: "new" })).append(user("Round the totals twice"));
  for (const id of ["a", "b"]) {
    await (await s.logbook.create({ id, parent: "new" })).append(user("Check the rounding"));
  }
  const found = async (options) =>
    (await s.logbook.recall("rounding totals", options)).map(({ session }) => session).sort();
  assertEquals(await found({}), ["new", "old"]);
  assertEquals(await found({ since: "1w" }), ["new"]);
});

test("search takes several roles", async (s) => {
  const session = await s.logbook.create();
  await session.record([{ ...user("tax"), role: "system" }, user("tax?"), reply("tax!")]);
  const hits = await s.json(["search", "tax", "--role", "user", "--role", "system"]);
  assertEquals(hits.map(({ role }) => role).sort(), ["system", "user"]);
});
