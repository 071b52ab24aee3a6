import { assertEquals, assertRejects } from "@std/assert";
import { InputError, NotFoundError } from "../../lib/mod.ts";
import { test } from "../support/scratch.ts";

const ids = (rows) => rows.map(({ id }) => id);

test("pages have no gap or repeat, also among sessions of one time", async (s) => {
  for (let at = 0; at < 11; at++) {
    const now = () => new Date(Date.UTC(2026, 0, 1 + at % 3));
    await s.open({ now, sync: false }).create({ id: `chat-${at}`, metadata: { at: `${at}` } });
  }
  const all = await s.logbook.list();
  assertEquals(all[0].metadata, { at: "2" });
  const paged = [];
  for (let page = 0; page < 4; page++) {
    paged.push(...await s.logbook.list({ limit: 4, after: paged.at(-1)?.id }));
  }
  assertEquals(paged, all);
  const printed = await s.ok(["session", "list", "--json", "--limit", "2", "--after", all[3].id]);
  assertEquals(JSON.parse(printed), all.slice(4, 6));

  // A row keeps its place when its session moves or goes. `chat-1` is not taken for `chat-10`.
  const at = ids(all).indexOf("chat-1");
  const session = await s.logbook.session("chat-1");
  await session.append({ role: "user", content: "Again" });
  assertEquals(await s.logbook.list({ after: all[at] }), all.slice(at + 1));
  await session.remove({ force: true });
  assertEquals(await s.logbook.list({ after: all[at] }), all.slice(at + 1));
  await assertRejects(() => s.logbook.list({ after: "chat-1" }), NotFoundError, "start again");
  await assertRejects(() => s.logbook.list({ after: null }), InputError);
});

test("an id that two scopes have needs its origin", async (s) => {
  for (const scope of ["ann", "bob"]) await s.open({ scope, sync: false }).create({ id: "chat" });
  const [first, second] = await s.logbook.list();
  await assertRejects(() => s.logbook.list({ after: "chat" }), InputError, "@ann/");
  assertEquals(await s.logbook.list({ after: `${first.origin}/chat` }), [second]);
});
