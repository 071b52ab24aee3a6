import { assert, assertEquals, assertMatch, assertStringIncludes, assertThrows } from "@std/assert";
import { join } from "@std/path";
import { gzipSync } from "node:zlib";
import { Reader } from "../../lib/cli/screen/reader.ts";
import { call, ClaudeLog, reply, result, user } from "../support/builders.ts";
import { jsonLines, type Scratch, test } from "../support/scratch.ts";

const OUTPUT = "é ok\n".repeat(8000);

/** Thirty turns in over a MiB. Its first prompt is logged again, as a resumed session does. */
function longLog(): ClaudeLog {
  const log = new ClaudeLog("long");
  for (let n = 1; n <= 30; n++) {
    log.user(`Step ${n}`).call(`c${n}`, "Bash", { command: `make ${n}` })
      .result(`c${n}`, `${n} ${OUTPUT}`).reply(`Did ${n}`);
    if (n === 12) log.user("So far", { isCompactSummary: true });
  }
  log.lines.splice(81, 0, log.lines[0]);
  return log;
}

async function readingOf(s: Scratch, id: string, options = {}) {
  const { turns } = await (await s.open(options).session(id)).read();
  return turns.map((turn) => ({ ...turn, parts: turn.parts() }));
}

const hasSkeleton = (s: Scratch) =>
  [...Deno.readDirSync(join(s.dir, "cache"))].some(({ name }) => name.startsWith("skeleton."));

test("a long log reads the same cold, warm, grown, rewritten and compressed", async (s) => {
  const log = longLog();
  const check = async (count: number) => {
    // A compressed log has no places to go back to, so it is decoded whole.
    s.write("packed/projects/-shop/long.jsonl.gz", gzipSync(log.text, { level: 1 }));
    const whole = await readingOf(s, "long", { from: [`claude-code=${join(s.home, "packed")}`] });
    assertEquals(whole.length, count);
    assertEquals(whole[19].parts[1].output, `20 ${OUTPUT}`);
    assertEquals(await readingOf(s, "long"), whole);
  };
  s.write(log.path, log.text);
  await check(30);
  assert(hasSkeleton(s));
  await check(30);
  log.user("One more").reply("Done");
  s.add(log.path, jsonLines(...log.lines.slice(-2)));
  await check(31);
  log.lines.splice(-10);
  s.write(log.path, log.text);
  await check(28);
});

test("a warm reading decodes only the turns that are asked for, and checks them", async (s) => {
  const log = longLog();
  s.write(log.path, log.text);
  const session = await s.logbook.session("long");
  await session.read();
  const { turns } = await session.read();
  s.write(log.path, log.text.replace("Did 3", "Bad 3?").replace("Did 4", "Bad4"));
  assertEquals(turns[29].parts().at(-1).text, "Did 30");
  assertThrows(() => turns[2].parts(), Error, "rewritten, so open the session again");
});

test("a turn has one number in read, usage and the HTML outline", async (s) => {
  const session = await s.logbook.create({ id: "cart" });
  const paid = (text: string) => reply(text, { model: "gpt-5", usage: { output: 9 } });
  const [, first] = await session.record([user("One"), paid("A"), user("Left"), paid("B")]);
  await session.fork(first);
  await session.record([user("Three"), paid("C")]);
  assertEquals((await session.read()).turns.map(({ number }) => number), [1, 3]);
  const html = [...await session.export({ format: "html" })].join("");
  assertStringIncludes(html, '<li value="3"><a href="#turn-3" dir="auto">Three');

  const mark = (state: string) => ({ type: "turn", state });
  await session.record([user("Four"), mark("started"), paid("D"), user("Meanwhile"), paid("E")]);
  await session.record([mark("finished"), user("Five"), mark("started"), paid("F")]);
  const { turns } = await session.read();
  const prompts = turns.map(({ number, parts }) =>
    [number, ...parts().filter(({ role }) => role === "user").map(({ text }) => text)].join(" ")
  );
  assertEquals(prompts, ["1 One", "3 Three", "4 Four Meanwhile", "5 Five"]);
  const { rows } = await s.logbook.usage({ session: "cart", by: "turn" });
  const nodes = new Map(rows.map(({ turn }) => [turn.number, turn.node]));
  for (const { number, node } of turns) assertEquals(nodes.get(number), node);
});

test("read_session reads the branch that the reader does, and says if it was left", async (s) => {
  const session = await s.logbook.create({ id: "cart" });
  const [, first, left] = await session.record([user("One"), reply("A"), user("Two"), reply("B")]);
  await session.fork(first);
  await session.append(user("Three"));
  const { tools } = await s.logbook.toolset({ recall: true });
  const tool = tools.find(({ name }) => name === "read_session");
  const { text } = await tool.call({ session: "cart", node: left.slice(0, -1) }, { session: "me" });
  assertMatch(text, /^This is on a branch that the session has left[^]*Two[^]*\nB\s*$/);
});

test("a call's line has paths within the project, and a plan's title and outcome", async (s) => {
  const plan = (title: string) => ({ allowedPrompts: [], plan: `# ${title}\n\nSteps` });
  const log = new ClaudeLog("plan").user("Plan it")
    .call("a", "Read", { file_path: "/shop/src/cart.js" }).result("a")
    .call("b", "ExitPlanMode", plan("Round early")).result("b", "No", { is_error: true })
    .call("c", "ExitPlanMode", plan("Round once")).result("c");
  s.write(log.path, log.text);
  const session = await s.logbook.session("plan");
  const reader = new Reader(session, await session.read(), 80);
  // deno-lint-ignore no-control-regex
  const calls = reader.window(80, 20).join("\n").replace(/\x1b\[[\d;]*m/g, "").match(
    /(?<=▸ ).*\S/g,
  );
  assertEquals(calls, [
    "Read src/cart.js",
    "ExitPlanMode rejected Round early",
    "ExitPlanMode approved Round once",
  ]);
});

test("the reader catches up with a session, and keeps its place unless at the end", async (s) => {
  const session = await s.logbook.create({ id: "cart" });
  const [first] = await session.record([user("One"), call("a"), result("a"), user("Two")]);
  const reader = new Reader(session, await session.read(), 80);
  assertEquals(await reader.catchUp(), false);
  await session.append(user("Three"));
  assertEquals([await reader.catchUp(), reader.turn], [true, 0]);
  reader.move(Infinity);
  await session.append(user("Four"));
  assertEquals([await reader.catchUp(), reader.turn], [true, 3]);
  reader.move(-1);
  await session.fork(first);
  assertEquals([await reader.catchUp(), reader.turn], [true, 0]);
  assertStringIncludes(reader.window(80, 20).join("\n"), "One");
});
