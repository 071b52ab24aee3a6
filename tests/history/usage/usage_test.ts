import { calcPrice } from "@pydantic/genai-prices";
import { assert, assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { InputError } from "../../../lib/mod.ts";
import { ClaudeLog, reply, savedVariants, user } from "../../support/builders.ts";
import { type Scratch, test } from "../../support/scratch.ts";

const outputs = ({ rows }) => Object.fromEntries(rows.map(({ key, output }) => [key, output]));

async function spend(s: Scratch, ...replies: object[]) {
  const session = await s.logbook.create();
  await session.record(replies.map((fields) => reply("x", fields)));
  return session;
}

test("a reply counts once, at its final value, for the session that made it", async (s) => {
  const grown = (output_tokens: number) => ({
    id: "msg",
    usage: { input_tokens: 10, output_tokens },
  });
  const first = new ClaudeLog("z-first", "/shop", 1e12).user("hi").reply("a", grown(1)).reply(
    "b",
    grown(40),
  );
  const copy = new ClaudeLog("a-copy", "/shop", 2e12).user("hi").reply("a", grown(1)).reply("new");
  for (const log of [first, copy]) s.write(log.path, log.text);
  assertEquals(outputs(await s.logbook.usage({ by: "session" })), { "a-copy": 5, "z-first": 40 });

  Deno.removeSync(join(s.home, first.path));
  assertEquals(outputs(await s.open().usage({ by: "session" })), { "a-copy": 6 });
});

test("counts that another program rewrote as text still count", async (s) => {
  const log = new ClaudeLog("one").reply("a", {
    usage: { input_tokens: "10", output_tokens: "7" },
  });
  s.write(log.path, log.text);
  assertEquals(outputs(await s.logbook.usage({ by: "session" })), { one: 7 });
});

test("every branch counts, and compaction and cloning change nothing", async (s) => {
  const session = await spend(s, { usage: { output: 1 } });
  await session.fork(null);
  await session.record([reply("y", { usage: { output: 2 } }), user("more")]);
  await session.compact(() => "summary");
  await session.clone();
  assertEquals((await s.logbook.usage()).total.output, 3);
});

test("one zone cuts the days, for grouping and filters alike", async (s) => {
  // In New York, March 8th has 23 hours.
  const times = [
    "2026-03-08T04:59:59Z",
    "2026-03-08T05:00:00Z",
    "2026-03-09T03:59:59Z",
    "2026-03-09T04:00:00Z",
  ];
  await spend(s, ...times.map((time, at) => ({ time, usage: { output: 10 ** at } })));
  const tz = "America/New_York";
  assertEquals(outputs(await s.logbook.usage({ tz })), {
    "2026-03-07": 1,
    "2026-03-08": 110,
    "2026-03-09": 1000,
  });
  assertEquals(outputs(await s.logbook.usage({ tz, since: "2026-03-08", until: "2026-03-08" })), {
    "2026-03-08": 110,
  });
  assertEquals(outputs(await s.logbook.usage({ tz: "Asia/Kathmandu", by: "month" })), {
    "2026-03": 1111,
  });
  for (
    const bad of [{ tz: "Mars/Olympus" }, { since: "2026-02-31" }, { since: "7" }, { by: "year" }, {
      since: "1d",
      until: "2d",
    }]
  ) {
    await assertRejects(() => s.logbook.usage(bad), InputError);
  }
});

test("cost is the log's own, else the library's, and unknown is not free", async (s) => {
  const usage = { input: 100_000, output: 10_000, cache_read: 50_000, cache_write: 20_000 };
  await spend(s, { model: "claude-haiku-4-5", usage }, {
    model: "logged",
    usage: { ...usage, cost_usd: 7 },
  }, { model: "home-made", usage });
  const { rows, total, unpriced } = await s.logbook.usage({ by: "model" });
  assertEquals(
    rows.map(({ cost_usd }) => cost_usd),
    [0.1 + 0.05 + 0.005 + 0.025, null, 7].map((cost) => cost && +cost.toFixed(9)),
  );
  assertEquals([total.cost_usd, unpriced], [7.18, ["home-made"]]);
});

test("a long prompt is priced at its own tier, beside short ones", async (s) => {
  const model = "claude-sonnet-4-5";
  await spend(s, ...[150_000, 150_000, 300_000].map((input) => ({ model, usage: { input } })));
  assertEquals((await s.logbook.usage()).total.cost_usd, 2.7);
});

test("prices.json adds and overrides prices however it was saved, and a bad one is named", async (s) => {
  await spend(
    s,
    ...["Home-Made", "claude-haiku-4-5"].map((model) => ({
      model,
      usage: { input: 1e6, output: 1e6 },
    })),
  );
  assertEquals((await s.logbook.usage()).total.cost_usd, 6);
  const prices = {
    "home-made": { input: 1, output: 2 },
    "claude-haiku-4-5": { input: 10, output: 20 },
  };
  const path = join(s.dir, "prices.json");
  for (
    const [name, bytes] of Object.entries(savedVariants(`${JSON.stringify(prices, null, 2)}\n`))
  ) {
    s.write(path, bytes);
    assertEquals((await s.open().usage()).total.cost_usd, 33, name);
  }
  for (
    const [text, cause] of [['{"m": {"input": "3", "output": 1}}', "m.input"], [
      '{"m": {"input": 1, "output": 1, "cache": 1}}',
      "cache",
    ], ["{", "JSON"]]
  ) {
    s.write(path, text);
    assert(
      (await assertRejects(() => s.logbook.usage(), InputError, path)).message.includes(cause),
    );
  }
});

test("prices that change with the date or the hour are the price library's", async (s) => {
  const times = [
    "2025-06-01T00:10:00Z",
    "2026-03-12T12:00:00Z",
    "2026-03-13T00:00:00Z",
    "2026-11-01T20:00:00Z",
  ];
  for (const model of ["claude-sonnet-4-6", "deepseek-chat", "o3"]) {
    for (const time of times) {
      await spend(s, { model, time, usage: { input: 300_000, output: 1000 } });
      const known = calcPrice({ input_tokens: 300_000, output_tokens: 1000 }, model, {
        timestamp: new Date(time),
      });
      const { rows } = await s.open().usage({ by: "model", since: time, until: time });
      assertEquals(rows.find(({ key }) => key === model).cost_usd, +known.total_price.toFixed(9));
    }
  }
});
