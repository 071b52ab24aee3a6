import { assert, assertAlmostEquals, assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { InputError } from "../../../lib/mod.ts";
import { ClaudeLog, reply, user } from "../../support/builders.ts";
import { FIXTURES, jsonLines, type Scratch, test } from "../../support/scratch.ts";

const outputs = ({ rows }) => Object.fromEntries(rows.map(({ key, output }) => [key, output]));

/** Replies at these times, with 1, 10, 100… tokens of output, for a dollar each. */
async function spendAt(s: Scratch, ...times: string[]) {
  const session = await s.logbook.create();
  await session.record(
    times.map((time, at) => reply("x", { time, usage: { output: 10 ** at, cost_usd: 1 } })),
  );
}

test("a week begins on Monday, in the zone", async (s) => {
  await spendAt(s, "2025-12-28T22:59:00Z", "2025-12-28T23:00:00Z", "2026-01-04T12:00:00Z");
  assertEquals(outputs(await s.logbook.usage({ by: "week", tz: "Europe/Paris" })), {
    "2025-12-22": 1,
    "2025-12-29": 110,
  });
});

test("a block is five hours from the hour of a first reply, whatever the filter", async (s) => {
  const at = (clock) => `2026-03-02T${clock}:00.000Z`;
  await spendAt(s, ...["17:30", "09:40", "13:59", "16:30"].map(at));
  const usage = (now, more = {}) =>
    s.open({ now: () => new Date(at(now)) }).usage({ by: "block", ...more });
  const report = await usage("18:30");
  assertEquals(outputs(report), { [at("09:00")]: 110, [at("16:00")]: 1001 });
  assertEquals(report.open_block, {
    start: at("16:00"),
    end: at("21:00"),
    tokens_per_minute: 8,
    usd_per_hour: 1,
    projected_tokens: 2252,
    projected_usd: 4.5,
    estimated: false,
  });
  const late = await usage("21:00", { since: at("12:00") });
  assertEquals([outputs(late), late.open_block], [
    { [at("09:00")]: 100, [at("16:00")]: 1001 },
    null,
  ]);
});

test("two groupings give rows with keys, and sessions have titles", async (s) => {
  s.write("shop/.git/HEAD", "ref: refs/heads/main\n");
  const repo = join(s.home, "shop");
  for (const [id, cwd, model] of [["a", "src", "m1"], ["b", "", "m1"], ["c", "", "m2"]]) {
    const session = await s.logbook.create({ id, cwd: join(repo, cwd) });
    await session.record([user(`Task ${id}`), reply("x", { model, usage: { output: 1 } })]);
  }
  const { rows } = await s.json(["usage", "--by", "repo,Model"]);
  assertEquals(rows.map(({ keys, output }) => [...keys, output]), [[repo, "m1", 2], [
    repo,
    "m2",
    1,
  ]]);
  const bySession = await s.logbook.usage({ by: ["origin", "session"] });
  assertEquals(bySession.rows.map(({ key, title }) => [key, title])[0], ["local,a", "Task a"]);
  const table = await s.ok(["usage", "--by", "session"]);
  assert(/^b +Task b +0 +1 /m.test(table));
  const first = table.split("\n")[1].split(" ")[0];
  assert(table.includes(`To see why: logbook usage --session ${first} --by turn`));
  for (const by of ["day,day", "day,model,repo", "day,", []]) {
    await assertRejects(() => s.logbook.usage({ by }), InputError);
  }
});

test("Codex's latest limits show by block, until they are renewed", async (s) => {
  const now = Date.now();
  const window = (window_minutes, used_percent, hours) => ({
    window_minutes,
    used_percent,
    resets_at: Math.round(now / 1000) + hours * 3600,
  });
  for (const [id, ago, used] of [["aa", 1, 40], ["bb", 60, 20]]) {
    const timestamp = new Date(now - ago * 60_000).toISOString();
    const rate_limits = { primary: window(300, used, 2), secondary: window(10080, 7, 50) };
    s.write(
      `.codex/sessions/2026/06/01/rollout-2026-06-01T10-00-00-${id}.jsonl`,
      jsonLines(
        { timestamp, type: "session_meta", payload: { id } },
        { timestamp, type: "event_msg", payload: { type: "token_count", info: null, rate_limits } },
      ),
    );
  }
  const used = async (logbook) =>
    (await logbook.usage({ by: "block" })).limits.map(({ used_percent }) => used_percent);
  assertEquals([await used(s.logbook), await used(s.daysAgo(-1))], [[40, 7], [7]]);
});

test("rows add up to the totals, and each has an id of its own", async (s) => {
  for (const kind of ["claude-code", "codex", "pi", "csf", "rune"]) s.sample(kind);
  await spendAt(s, "2026-03-02T10:00:00Z", "2026-03-02T10:00:00Z");
  await spendAt(s, "2026-03-02T10:00:00Z");
  const rows = (await s.ok(["usage", "--rows"])).split("\n").map((line) => JSON.parse(line));
  assertEquals(
    Object.keys(rows[0]).join(" "),
    "reply time origin source session repo model input output cache_read cache_write cost_usd estimated_usd",
  );
  assertEquals(new Set(rows.map(({ reply }) => reply)).size, rows.length);
  for (const [name, total] of Object.entries((await s.logbook.usage()).total)) {
    assert(total > 0, name);
    assertAlmostEquals(rows.reduce((sum, row) => sum + row[name], 0), total, 1e-8);
  }
  assertEquals(
    [...await s.logbook.usageRows({ since: "2026-03-02", until: "2026-03-02" })].length,
    3,
  );
});

test("a reply keeps its id in a fork, in a copy of the store, and in later releases", async (s) => {
  const ids = async (from) =>
    [...await s.open({ from: [from] }).usageRows()].map((row) => row.reply);
  for (const id of ["parent", "fork"]) {
    const log = new ClaudeLog(id).user(id).reply("a", { id: "msg_1" });
    s.write(join(id, log.path), log.text);
    assertEquals(await ids(`claude-code=${join(s.home, id, ".claude")}`), [
      "1435f030038fe71dc6a375ff1b28",
    ]);
  }
  const copy = s.copy(join(FIXTURES, "store-v1"), "elsewhere");
  s.copy(join(FIXTURES, "store-v1"), s.dir);
  assertEquals(await ids(`logbook=${copy}`), await ids("logbook"));
  assertEquals((await ids("logbook"))[0], "01beeb2fc15fae0f3054474af20b");
});
