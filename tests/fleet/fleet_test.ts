/** Runs the recipe in docs/fleet.md on real engines. */
import { assert, assertAlmostEquals, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog, reply } from "../support/builders.ts";
import { machines } from "../support/homes.ts";
import { DAY, FIXTURES, jsonLines, posixTest, SAMPLES, type Scratch } from "../support/scratch.ts";
import { clickhouse, duckdb, type Engine, recipe, shell } from "./engines.ts";

const COUNTS = ["input", "output", "cache_read", "cache_write", "cost_usd", "estimated_usd"];
const SUMS = COUNTS.map((name) => `sum(${name}) AS sum_${name}`).join(", ");

/** A session that began on the laptop, was copied to the devbox mid-reply, and forked in CI. */
async function threeHomes(s: Scratch) {
  const [laptop, devbox, ci] = machines(s, "laptop", "devbox", "ci");
  const usage = (output_tokens) => ({ id: "m2", usage: { input_tokens: 7, output_tokens } });
  const parent = new ClaudeLog("parent", "/shop", Date.now() - 3 * DAY).user("go").reply("one");
  devbox.write(parent.path, parent.reply("tw", usage(2)).text);
  laptop.write(parent.path, parent.reply("two", usage(900)).text);
  const fork = new ClaudeLog("fork");
  for (const { type, message } of parent.lines) fork.line({ type, message });
  ci.write(fork.path, fork.reply("three").reply("four", { model: "unheard-of" }).text);

  for (const [{ home }, kind] of [[laptop, "codex"], [ci, "codex"], [devbox, "claude-code"]]) {
    s.copy(join(FIXTURES, SAMPLES[kind]), join(home, SAMPLES[kind].split("/")[1]));
  }
  for (const { logbook, name } of [devbox, ci]) {
    const session = await logbook.create({ id: "nightly", cwd: `/${name}/"é"\t\\` });
    await session.append(reply(name, { usage: { input: 3, output: 4 } }));
  }
  return { laptop, devbox, ci, parent };
}

function exportRows(s: Scratch, { name, home }, script = recipe("On each machine")) {
  return shell(s, script, { env: { HOME: home, HOSTNAME: name, LOGBOOK_DIR: "" } });
}

async function assertAgrees(s: Scratch, engine: Engine): Promise<void> {
  const { total, rows } = await s.json(["usage", "--by", "day"]);
  const [sums] = await engine.query(`SELECT ${SUMS} FROM replies`);
  for (const name of COUNTS) {
    assertAlmostEquals(Number(sums[`sum_${name}`]), total[name], 1e-6, name);
  }
  const days = await engine.query(`SELECT ${engine.day} AS day, ${SUMS} FROM replies GROUP BY day`);
  assertEquals(
    days.map(({ day, sum_output }) => [day, Number(sum_output)]).sort(),
    rows.map(({ key, output }) => [key, output]).sort(),
  );
}

for (const start of [duckdb, clickhouse]) {
  posixTest(
    `${start.name} has the totals of logbook usage, however often rows are loaded`,
    async (s) => {
      const engine = await start(s);
      const { laptop, devbox, ci, parent } = await threeHomes(s);
      const firstTime = recipe("On each machine").replace(" --since 7d", "");
      // The fork and the unfinished reply come both before and after the original.
      for (const machine of [devbox, ci, laptop, ci, devbox]) {
        await shell(s, "rm -rf rows");
        await exportRows(s, machine, firstTime);
        await engine.load();
      }
      await assertAgrees(s, engine);

      laptop.write(parent.path, parent.reply("five").text);
      for (const machine of [laptop, devbox, ci]) await exportRows(s, machine);
      for (const _ of ["once", "twice"]) {
        await engine.load();
        await assertAgrees(s, engine);
      }
      const origins = (await engine.query(recipe("Asking"))).map(({ origin }) => origin);
      assertEquals([...new Set(origins)].sort(), ["ci", "devbox", "laptop"]);
      const repos = await engine.query("SELECT repo FROM replies WHERE session = 'nightly'");
      assert(repos.some(({ repo }) => repo === '/ci/"é"\t\\'));
    },
  );

  posixTest(`${start.name} takes a later price, and rows that lack a time`, async (s) => {
    const engine = await start(s);
    const names = { origin: "ci", source: "logbook", session: "a", repo: null, model: null };
    const counts = { input: 1, output: 2, cache_read: 0, cache_write: 0, estimated_usd: 0 };
    for (const cost_usd of [null, 1.5e-7]) {
      const rows = [null, "2026-01-01T09:00:00.123Z"]
        .map((time) => ({ reply: `${time}`, time, ...names, ...counts, cost_usd }));
      s.write(join(s.cwd, "rows", "ci.jsonl"), jsonLines(...rows));
      s.write(join(s.cwd, "rows", "idle.jsonl"), "");
      await engine.load();
    }
    assertEquals(
      await engine.query("SELECT cost_usd FROM replies"),
      Array(2).fill({ cost_usd: 1.5e-7 }),
    );
  });
}
