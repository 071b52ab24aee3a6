/** Every way to ask for a session's cost, phase, title or turn count gives the same answer. */
import { assertEquals, assertMatch, fail } from "@std/assert";
import { dirname, join } from "@std/path";
import { type Logbook, type LogbookOptions, readTranscript } from "../lib/mod.ts";
import { call, EFFORT, reply, result, user } from "./support/builders.ts";
import { fakeSsh, farMachine } from "./support/far.ts";
import { configure } from "./support/homes.ts";
import { fillHome, type Truth } from "./support/mixed_home.ts";
import { type Scratch, test } from "./support/scratch.ts";

type Facts = { cost?: number; withSubagents?: number; phase?; title?; turns? };
/** Notes what a route says of a session. */
type Tell = (route: string, id: string, facts: Facts) => void;

const dollars = (...amounts: number[]) =>
  Number(amounts.reduce((sum, amount) => sum + (amount ?? 0), 0).toFixed(4));
const costIn = (usage) => dollars(usage?.cost_usd, usage?.estimated_usd);
const ofRow = ({ phase, title, turn }) => ({ phase, title, turns: turn });
const ofInfo = (info) => ({
  cost: costIn(info),
  phase: info.phase,
  title: info.name || info.preview,
  turns: info.stats.turns,
});

/** A session with no title is headed by its id. */
function ofMarkdown(id: string, text: string): Facts {
  const cost = Number(/\*\*Cost:\*\* ~?\$([\d.]+)/.exec(text)?.[1] ?? 0);
  return { cost, title: /^# (.*)/.exec(text)[1].replace(id, "") };
}

/** The lists, and the calls on one session for each of `ids`. */
async function askLibrary(s: Scratch, options: LogbookOptions, ids: string[], tell: Tell) {
  const open = () => s.open({ sync: false, ...options });
  const watching = Promise.all([false, true].map((all) => askMonitor(open(), all, tell)));
  for (const row of await open().status({ all: true })) tell("status", row.id, ofRow(row));
  const { rows } = await open().usage({ by: "session" });
  for (const { id, name, preview } of await open().list()) {
    tell("list", id, { title: name || preview });
    const row = rows.find(({ key }) => key === id);
    tell("usage", id, { cost: costIn(row), title: row?.title });
  }
  for (const { session, title } of await open().search("prompt")) {
    tell("search", session, { title });
  }

  for (const id of ids) {
    const session = await open().session(id);
    const info = await session.info();
    tell("info", id, ofInfo(info));
    for (const { task_id, name } of info.subagents) tell("subagents", task_id, { title: name });
    const exported = async (format) => [...await session.export({ format })].join("");
    tell("markdown", id, ofMarkdown(id, await exported("md")));
    const { total_cost_usd, extra } = JSON.parse(await exported("atif")).final_metrics;
    const { cost_usd, extra: more } = extra.other_branches ?? {};
    const cost = dollars(total_cost_usd, extra.estimated_usd, cost_usd, more?.estimated_usd);
    tell("atif", id, { cost });
    const path = await session.saveTranscript({ agentsDir: s.cwd });
    tell("transcript", id, { cost: costIn((await readTranscript(path)).usage) });
    if (session.source !== "claude-code" || id.startsWith("agent-")) continue;
    // Claude Code passes its own figure, which is wrong where sessions share replies.
    const line = await open().statusline({ session_id: id, cost: { total_cost_usd: 99 } });
    tell("statusline", id, { withSubagents: costIn(line) });
  }
  await watching;
}

/** Without `all` it leaves old sessions and subagents out, and must count as if it did not. */
async function askMonitor(logbook: Logbook, all: boolean, tell: Tell) {
  const signal = AbortSignal.timeout(60_000);
  for await (const { rows } of logbook.monitor({ usage: true, all, signal })) {
    if (!rows.some(({ usage }) => usage)) continue;
    for (const row of rows) {
      tell("monitor", row.id, { ...ofRow(row), withSubagents: costIn(row.usage) });
    }
    return;
  }
  fail("the monitor never gave a cost");
}

async function askCommands(s: Scratch, id: string, tell: Tell) {
  const [rows, usage, info, markdown, line] = await Promise.all([
    s.json(["status", "--all"]),
    s.json(["usage", "--by", "session"]),
    s.json(["session", "info", id]),
    s.ok(["transcript", "export", id]),
    s.json(["statusline"], { stdin: JSON.stringify({ session_id: id }) }),
  ]);
  for (const row of rows) tell("`status`", row.id, ofRow(row));
  for (const row of usage.rows) tell("`usage`", row.key, { cost: costIn(row), title: row.title });
  tell("`session info`", id, ofInfo(info));
  tell("`transcript export`", id, ofMarkdown(id, markdown));
  tell("`statusline`", id, { withSubagents: costIn(line) });
}

/** Holds each answer to what the home was made to have, or else to the first answer. */
function judge(truth: Truth) {
  const family = (id: string): string[] => [
    id,
    ...[...truth].filter(([, { parent }]) => parent === id).flatMap(([child]) => family(child)),
  ];
  const known = new Map<string, Facts>([...truth].map(([id, { cost }]) => [id, {
    cost: dollars(cost),
    withSubagents: dollars(...family(id).map((member) => truth.get(member).cost)),
  }]));
  const wrong = new Set<string>();
  const tellIn = (setting: string): Tell => (route, id, facts) => {
    for (const [name, value] of Object.entries(facts)) {
      const expected = known.get(id)[name] ??= value;
      if (value === undefined || value === expected) continue;
      wrong.add(`${setting}: ${route} gives ${id} the ${name} ${value}, not ${expected}`);
    }
  };
  return { wrong, tellIn };
}

for (let seed = 1; seed <= 2 * EFFORT; seed++) {
  test(`every call agrees, with no cache, a cold one and a warm one, in home ${seed}`, async (s) => {
    const truth = await fillHome(s, seed);
    const { wrong, tellIn } = judge(truth);
    await askLibrary(s, { cache: false }, [...truth.keys()], tellIn("no cache"));
    await askLibrary(s, {}, ["claude-fork", "codex-fork", "pi-fork"], tellIn("cold"));
    await askLibrary(s, {}, [...truth.keys()], tellIn("warm"));
    assertEquals([...wrong], []);
  });
}

test("commands and calls agree, with and without an empty origin", async (s) => {
  const { wrong, tellIn } = judge(await fillHome(s, 0));
  fakeSsh(s);
  const settings = {
    "no origin": {},
    "an empty home": { laptop: { home: dirname(s.write(join(s.root, "laptop", ".profile"), "")) } },
    "an empty machine": { far: { ssh: "far", command: farMachine(s, "far").command } },
  };
  for (const [setting, origins] of Object.entries(settings)) {
    configure(s, { origins });
    await askCommands(s, "claude-fork", tellIn(setting));
    await askLibrary(s, {}, ["claude-fork"], tellIn(setting));
  }
  assertEquals([...wrong], []);
});

test("`session info` tells turns from replies, and has the cost unless prices are broken", async (s) => {
  const session = await s.logbook.create({ id: "cart" });
  const usage = { output: 1, cost_usd: 0.5 };
  await session.record([
    user("Fix it"),
    { ...call("t"), usage },
    result("t"),
    reply("Ok", { usage }),
  ]);
  const table = await s.ok(["session", "info", "cart"]);
  for (const row of [/^turns +1$/m, /^replies +2$/m, /^cost +\$1\.00$/m]) assertMatch(table, row);
  s.write(join(s.dir, "prices.json"), "{");
  assertEquals([(await session.info()).cost_usd, s.warnings.length], [null, 1]);
});
