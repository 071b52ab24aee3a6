import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog } from "../../support/builders.ts";
import { backdate, test } from "../../support/scratch.ts";

const inSeconds = (seconds: number) => Math.round(Date.now() / 1000) + seconds;
const limits = (used_percentage: number) => ({
  five_hour: { used_percentage, resets_at: inSeconds(2 * 3600 + 15 * 60 + 50) },
  seven_day: { used_percentage: 41.2, resets_at: inSeconds(3 * 86_400 + 600) },
});

test("the status line has cost, context, limits and the other agents that wait", async (s) => {
  for (const id of ["mine", "other"]) {
    const questions = [{ question: "Which?", options: [] }];
    const log = new ClaudeLog(id).user("go").call("t", "AskUserQuestion", { questions });
    s.write(log.path, log.text);
  }
  await (await s.logbook.create()).ask("May I?");
  const stdin = JSON.stringify({
    session_id: "mine",
    cost: { total_cost_usd: 1.234 },
    context_window: { context_window_size: 200_000, used_percentage: 42 },
    rate_limits: limits(23.5),
  });
  const line = await s.ok(["statusline"], { stdin });
  assert(
    /^\$1\.23 · context 42% · 5h 24% \(2h 1\dm left\) · 7d 41% \(3d left\) · 2 waiting$/.test(line),
    line,
  );
  const table = await s.ok(["usage", "--by", "block"]);
  for (const part of ["The open block ends", "Burn rate: ", "claude-code limit: 5h 24% used"]) {
    assert(table.includes(part), table);
  }
});

test("what the input lacks is worked out, or left out", async (s) => {
  const usage = { input_tokens: 100_000, output_tokens: 0 };
  const log = new ClaudeLog("mine").user("go").reply("a", { model: "claude-opus-5-6", usage });
  s.write(log.path, log.text);
  const context_window = { context_window_size: 1e6, used_percentage: null, current_usage: usage };
  assertEquals(await s.logbook.statusline({ session_id: "mine", context_window }), {
    cost_usd: null,
    estimated_usd: 0.4,
    context_percent: 10,
    limits: [],
    waiting: 0,
  });
});

test("a fork costs what it spent, though Claude Code's figure has what it inherited", async (s) => {
  const spend = (log, id, output_tokens) =>
    log.user(id).reply(id, { id, usage: { output_tokens } });
  const original = spend(new ClaudeLog("original", s.cwd, Date.now() - 90_000), "a", 1e6);
  const fork = spend(spend(new ClaudeLog("fork", s.cwd), "a", 1e6), "b", 1e4);
  for (const log of [original, fork]) s.write(log.path, log.text);
  const costOf = async (session_id, total_cost_usd) =>
    (await s.logbook.statusline({ session_id, cost: { total_cost_usd } })).cost_usd;
  assertEquals([await costOf("original", 15.01), await costOf("fork", 15.16)], [15.01, 0.15]);
});

test("a session with no log costs what Claude Code says", async (s) => {
  const input = { session_id: "unlogged", cost: { total_cost_usd: 1.5 } };
  assertEquals((await s.logbook.statusline(input)).cost_usd, 1.5);
});

test("an idle session's old limits do not replace newer ones", async (s) => {
  const idle = s.write("idle.jsonl", "");
  backdate(idle, 0.05);
  await s.logbook.statusline({ rate_limits: limits(60) });
  await s.logbook.statusline({ rate_limits: limits(10), transcript_path: idle });
  const shown = async (logbook) => (await logbook.usage({ by: "block" })).limits[0]?.used_percent;
  assertEquals(await shown(s.logbook), 60);
  await s.logbook.statusline({ rate_limits: limits(61) });
  assertEquals([await shown(s.logbook), await shown(s.open({ from: ["codex"] }))], [61, undefined]);
});

test("bad input, damaged logs and a store that cannot be written make no noise", async (s) => {
  s.write(".claude/projects/-shop/mine.jsonl", "{broken\n{}\n");
  s.write(join(s.dir, "limits"), "a file");
  s.write(join(s.dir, "prices.json"), "{");
  const odd = { session_id: "mine", cost: [], rate_limits: { five_hour: { used_percentage: 5 } } };
  for (const [stdin, stdout] of [["{", "\n"], [JSON.stringify(odd), "5h 5%\n"]]) {
    assertEquals(await s.run(["statusline"], { stdin }), { code: 0, stdout, stderr: "" });
  }
});
