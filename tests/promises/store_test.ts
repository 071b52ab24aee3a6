/** What a release stored opens, whole, in every later one. Never edit these stores: add one. */
import { assertEquals, assertObjectMatch } from "@std/assert";
import { join } from "@std/path";
import { pathOf, user } from "../support/builders.ts";
import { FIXTURES, test } from "../support/scratch.ts";
import { expectedOfStore } from "./pinned.ts";

async function contentsOf(logbook) {
  const sessions = {};
  for (const { id, source } of await logbook.list()) {
    const session = await logbook.session(id);
    const { path: _, ...info } = await session.info();
    const { path: __, artifacts_dir: ___, ...planning } = await session.planning();
    const history = await session.plan.history().catch(() => []);
    const plans = await Promise.all(
      history.map(async (one) => ({
        ...one,
        content: (await session.plan.read(one.revision)).content,
      })),
    );
    sessions[`${source}:${id}`] = { info, tree: await session.tree(), planning, plans };
  }
  return {
    sessions,
    inbox: await logbook.inbox(),
    tail: await logbook.tail({ count: Infinity }),
    usage: await logbook.usage({ by: "session" }),
  };
}

test("a store of format 1 opens whole, and takes new writes", async (s) => {
  s.copy(join(FIXTURES, "store-v1"), s.dir);
  assertObjectMatch(await contentsOf(s.logbook), expectedOfStore("store-v1"));
  assertEquals([(await s.logbook.check()).problems, s.warnings], [[], []]);

  const session = await s.logbook.session("cart-fix");
  await session.take();
  await session.append(user("today"));
  assertEquals(await pathOf(session), [
    "The total is fixed.",
    "Check the tax",
    "Then ship it",
    "today",
  ]);
  assertEquals((await (await s.logbook.plan("coupons")).approve()).content, "# Two\n");
});
