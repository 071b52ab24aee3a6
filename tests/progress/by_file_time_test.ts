import { assertEquals } from "@std/assert";
import { ClaudeLog, seeded } from "../support/builders.ts";
import { DAY, test } from "../support/scratch.ts";

function written(s, log: ClaudeLog, time: number, more = ""): void {
  Deno.utimeSync(s.write(log.path, log.text + more), new Date(time), new Date(time));
}

const logOf = (id: string, days: number) =>
  new ClaudeLog(id, "/shop", Date.now() - days * DAY).user("coupon").call("t", "Bash", {});

async function newest({ logbook }): Promise<string[]> {
  const [[hit], [row], [line]] = [
    await logbook.search("coupon", { limit: 1 }),
    await logbook.list({ limit: 1 }),
    await logbook.tail({ count: 1 }),
  ];
  return [hit.session, row.id, line.session];
}

test("a limit gives the start of the whole answer, whenever the files were written", async (s) => {
  const random = seeded(7);
  for (let at = 0; at < 20; at++) {
    const log = logOf(`session-${at}`, 30 + random(30));
    const last = log.start + random(20) * DAY;
    log.user(random(3) > 0 ? "coupon again" : "bye", { timestamp: new Date(last).toISOString() });
    written(s, log, last + [0, -0.9, 9][random(3)] * DAY);
    if (at % 9 === 0) await (await s.daysAgo(25).session(log.id)).clone();
  }
  const { logbook } = s;
  const hits = await logbook.search("coupon");
  const rows = await logbook.list();
  const lines = await logbook.tail({ count: Infinity });
  for (const limit of [1, 4, 11, 100]) {
    assertEquals(await logbook.search("coupon", { limit }), hits.slice(0, limit));
    assertEquals(await logbook.list({ limit }), rows.slice(0, limit));
    assertEquals(await logbook.list({ limit, after: rows[2] }), rows.slice(3, 3 + limit));
    assertEquals(await logbook.tail({ count: limit }), lines.slice(-limit));
  }
});

test("old logs are not read once a limit is sure", async (s) => {
  written(s, logOf("new", 1), Date.now() - DAY);
  written(s, logOf("old", 9), Date.now() - 9 * DAY, "damaged\n");
  assertEquals(await newest(s), ["new", "new", "new"]);
  assertEquals(s.warnings, []);
});

test("file times that cannot be true hide nothing", async (s) => {
  written(s, logOf("older", 9), Date.now() - 20 * DAY);
  written(s, logOf("newer", 5), Date.now() - 30 * DAY);
  assertEquals(await newest(s), ["newer", "newer", "newer"]);
  written(s, logOf("true", 3), Date.now() - 3 * DAY);
  written(s, logOf("unzipped", 1), Date.UTC(1980));
  assertEquals(await newest(s), ["unzipped", "unzipped", "unzipped"]);
});

test("a file with no true time still counts for a session's cost and subagents", async (s) => {
  const original = new ClaudeLog("original").user("go").reply("done");
  written(s, original, Date.UTC(1980));
  const copy = new ClaudeLog("the-copy");
  copy.lines.push(...original.lines);
  written(s, copy, Date.now());
  const agent = new ClaudeLog("agent-1").user("look", { sessionId: "the-copy", isSidechain: true });
  written(s, agent, Date.UTC(1980));

  const { cost_usd, subagents } = await (await s.logbook.session("the-copy")).info();
  assertEquals([cost_usd, subagents.map(({ task_id }) => task_id)], [null, ["agent-1"]]);
});
