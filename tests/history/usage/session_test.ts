import { assertEquals, assertMatch, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { InputError } from "../../../lib/mod.ts";
import { ClaudeLog, reply, user } from "../../support/builders.ts";
import { fakeSsh, farMachine } from "../../support/far.ts";
import { configure } from "../../support/homes.ts";
import { type Scratch, test } from "../../support/scratch.ts";

const START = Date.parse("2026-03-01T09:00:00Z");
const cached = (read: number, write: number) => ({
  usage: { output_tokens: 1, cache_read_input_tokens: read, cache_creation_input_tokens: write },
});
const on = (gitBranch: string) => ({ gitBranch });

/** A session of two turns, its subagent, a later copy with one more reply, and a stranger. */
function fill(s: Scratch, home = s.home) {
  const cart = new ClaudeLog("cart", "/gone/shop", START)
    .user("Fix the total", on("main")).reply("a", cached(0, 100_000), on("main"))
    .reply("b", cached(100_000, 10), on("fix"))
    .user("Add tax", on("fix")).reply("c", cached(10, 100_000), on("fix"))
    .reply("d", cached(100_010, 0), on("HEAD"));
  const agent = new ClaudeLog("agent-1", "/gone/shop", START + 1)
    .user("Look", { sessionId: "cart" }).reply("e", cached(0, 500), on("main"));
  const copy = new ClaudeLog("copy", "/gone/shop", START + 60_000).user("Again");
  copy.line({ type: "assistant", message: cart.lines[1].message }).reply("f", cached(0, 7));
  const other = new ClaudeLog("other", "/gone/shop", START).user("Hi").reply("g", cached(0, 3));
  for (const log of [cart, copy, other]) s.write(join(home, log.path), log.text);
  s.write(join(home, ".claude/projects/-shop/cart/subagents/agent-1.jsonl"), agent.text);
}

const turnsIn = ({ rows }) =>
  rows.map(({ key, turn }) => [key, turn.prompt, turn.replies, turn.cache_rewrites]);
const TURNS = [["1", "Fix the total", 3, 0], ["2", "Add tax", 2, 1]];

test("a session's usage is its own row and its subagents', without what it copied", async (s) => {
  fill(s);
  const { rows } = await s.logbook.usage({ by: "session" });
  for (const [session, keys] of [["cart", ["agent-1", "cart"]], ["copy", ["copy"]]] as const) {
    const report = await s.logbook.usage({ session, by: "session" });
    assertEquals(report.rows, rows.filter(({ key }) => keys.includes(key)));
  }
});

test("turns add up to the session, and show the reply that rewrote the cache", async (s) => {
  fill(s);
  const report = await s.logbook.usage({ session: "cart", by: "turn" });
  assertEquals(turnsIn(report), TURNS);
  assertEquals(report.total, (await s.logbook.usage({ session: "cart" })).total);
  const table = await s.ok(["usage", "--session", "cart", "--by", "turn"]);
  assertMatch(table, /^ +2 .*Add tax .* 1 for \$0\.38 /m);
  assertMatch(table, /1 of 5 replies rewrote the prompt cache/);
  await assertRejects(() => s.logbook.usage({ by: "turn" }), InputError, "--session");
});

test("turns that were stored in the same instant keep their own replies", async (s) => {
  const session = await s.open({ now: () => new Date(START) }).create({ id: "own" });
  const costs = Array.from({ length: 11 }, (_, at) => at + 1);
  await session.record(
    costs.flatMap((cost_usd) => [user("Go"), reply("Ok", { usage: { output: 1, cost_usd } })]),
  );
  const { rows } = await s.logbook.usage({ session: "own", by: "turn" });
  assertEquals(rows.map(({ cost_usd }) => cost_usd), costs);
});

test("each reply counts for the branch that it was made on, which outlives its folder", async (s) => {
  fill(s);
  const { rows } = await s.logbook.usage({ session: "cart", by: "branch" });
  assertEquals(rows.map(({ key, output }) => [key, output]), [["fix", 2], ["main", 2], [
    "unknown",
    1,
  ]]);
  const { repo, branch } = await (await s.logbook.session("cart")).info();
  assertEquals([repo, branch], ["/gone/shop", "fix"]);
  assertEquals((await s.logbook.status({ names: ["cart"], all: true }))[0].branch, "fix");
});

for (const kind of ["codex", "qwen", "copilot", "cline"] as const) {
  test(`${kind}: replies have the branch that the log names`, async (s) => {
    s.sample(kind);
    const { rows } = await s.logbook.usage({ by: "branch" });
    assertEquals(rows.map(({ key }) => key).filter((key) => key !== "unknown"), ["main"]);
  });
}

test("turns, branches and digests are the same over ssh", async (s) => {
  fakeSsh(s);
  const far = farMachine(s, "far");
  fill(s, far.home);
  configure(s, { origins: { far: { ssh: "far", command: far.command } } });
  const ask = (logbook) =>
    Promise.all([
      logbook.usage({ session: "cart", by: "turn" }),
      logbook.usage({ session: "copy" }),
      logbook.usage({ by: "branch" }),
      logbook.list({ long: true, until: "2026-03-02" }).then((all) => all.map((one) => one.digest)),
    ]);
  const answers = await ask(s.open());
  assertEquals(turnsIn(answers[0]), TURNS);
  assertEquals(answers, await ask(far.logbook));
});
