import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { resolve } from "@std/path";
import { InputError } from "../../../lib/mod.ts";
import { call, ClaudeLog, reply, result, seeded, user } from "../../support/builders.ts";
import { test } from "../../support/scratch.ts";

const sessionsOf = (hits) => hits.map(({ session }) => session);
const found = (hits) => hits.map(({ snippet, match }) => snippet.slice(...match));

test("words are found in any order and case, anywhere in one message", async (s) => {
  const log = new ClaudeLog("one").user("-".repeat(20_000)).user("only the cart")
    .reply("The TOTAL is wrong", { id: "m" }).call("t", "Bash", { x: "cat cart.js" }, { id: "m" })
    .result("t", "only the total");
  s.write(log.path, log.text);
  const hits = await s.logbook.search(" cart  total ", { words: true });
  assertEquals(hits.map(({ node, cwd }) => [node, cwd]), [["one-line-2", "/shop"]]);
  assertEquals(found(hits), ["TOTAL"]);
  assertEquals(await s.logbook.search("cart quokka", { words: true }), []);
  await assertRejects(() => s.logbook.search(" ", { words: true }), InputError);
  await assertRejects(() => s.logbook.search("a", { words: true, regex: true }), InputError);
});

test("a clone's copy is the original's hit, and the same words said twice are two", async (s) => {
  const first = await s.daysAgo(9).create({ id: "first" });
  await first.record([user("go on"), reply("ok"), user("go on")]);
  await (await s.daysAgo(12).create({ id: "other" })).append(user("go on"));
  const clone = await (await s.logbook.session("first")).clone({ id: "clone" });
  await clone.clone({ id: "again" });
  const search = async (options = {}) => sessionsOf(await s.logbook.search("go on", options));
  assertEquals(await search(), ["first", "first", "other"]);
  assertEquals(await search({ limit: 1 }), ["first"]);
  assertEquals(await search({ since: "1d" }), []);
  await first.remove({ force: true });
  assertEquals(await search(), ["clone", "clone", "other"]);
});

test("a fork's copy is the original's hit, whichever id sorts first", async (s) => {
  const original = new ClaudeLog("z-original").user("add a coupon").reply("done");
  s.write(original.path, original.text);
  for (const [id, mark] of [["a-marked", { requestSessionId: "z-original" }], ["b-bare", {}]]) {
    const fork = new ClaudeLog(id);
    fork.lines.push(...original.lines.map((line) => ({ ...line, sessionId: id, ...mark })));
    s.write(fork.path, fork.user("go on").text);
  }
  assertEquals(sessionsOf(await s.logbook.search("coupon")), ["z-original"]);
});

test("a limit gives the start of the whole answer, and grouping only reorders it", async (s) => {
  const random = seeded(3);
  const start = Date.now() - 100_000;
  for (let at = 0; at < 12; at++) {
    const log = new ClaudeLog(`session-${at}`);
    for (let line = 0; line < 6; line++) {
      const timestamp = new Date(start + 1000 * random(30)).toISOString();
      log.user(`word ${random(4)}`, random(8) > 0 ? { timestamp } : { timestamp: undefined });
    }
    s.write(log.path, log.text);
    if (at % 5 === 0) await (await s.logbook.session(log.id)).clone();
  }
  const all = await s.logbook.search("word");
  assertEquals(all.length, 72);
  const times = all.map(({ time }) => time ?? "");
  assertEquals(times, times.toSorted().reverse());
  for (const limit of [1, 2, 7, 20, 71, undefined]) {
    const hits = all.slice(0, limit);
    assertEquals(await s.logbook.search("word", { limit }), hits);
    const groups = await Array.fromAsync(s.logbook.lazySearch("word", { limit, bySession: true }));
    assertEquals(groups, [...Map.groupBy(hits, ({ session }) => session).values()]);
  }
});

test("the newest hits come before older sessions are read", async (s) => {
  const old = new ClaudeLog("old", "/shop", Date.now() - 900_000).user("coupon");
  s.write(old.path, `${old.text}damaged\n`);
  await (await s.logbook.create({ id: "new" })).append(user("coupon"));
  assertEquals(sessionsOf(await s.logbook.search("coupon", { limit: 1 })), ["new"]);
  const batches = s.logbook.lazySearch("coupon");
  assertEquals(sessionsOf((await batches.next()).value), ["new"]);
  assertEquals(s.warnings.splice(0), []);
  assertEquals(sessionsOf((await Array.fromAsync(batches)).flat()), ["old"]);
  assertEquals(s.warnings.splice(0).length, 1);
});

test("a pattern that backtracks gets its answer, or else an error", async (s) => {
  const session = await s.logbook.create();
  await session.record([
    user(`${"a".repeat(60)}!`),
    call("t"),
    result("t", "🚀 aaa\u00a0b, so so"),
  ]);
  const search = async (pattern) => found(await s.logbook.search(pattern, { regex: true }));
  assertEquals(await search("(a+)+\\sb"), ["aaa\u00a0b"]);
  assertEquals(await search("(?<=, )(\\w+) \\1"), ["so so"]);
  await assertRejects(() => search("(a+)+(?=b)"), InputError, "backtracks");
});

test("each session's hits are printed together, under its title and place", async (s) => {
  const one = await s.daysAgo(3).create({ id: "one", name: "Fix \x1b[31mthe cart", cwd: "/shop" });
  await one.append(user("coupon 1"));
  await (await s.daysAgo(2).create({ id: "two" })).append(user("coupon 2"));
  await (await s.logbook.session("one")).append(user("coupon 3"));
  const { stdout } = await s.run(["search", "--words", "COUPON"]);
  assertEquals(stdout.match(/^logbook \w+|user coupon \d/gm), [
    "logbook one",
    "user coupon 3",
    "user coupon 1",
    "logbook two",
    "user coupon 2",
  ]);
  assertStringIncludes(stdout, `the cart\n  in ${resolve(s.cwd, "/shop")}\n`);
  assert(!stdout.includes("\x1b"));
});

test("an agent's search takes words, and masks titles, also one that is cut short", async (s) => {
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const session = await s.logbook.create();
  await session.record([user(`${"go ".repeat(17)}${token}`), reply("The total of the cart")]);
  const { tools } = await s.logbook.toolset({ recall: true });
  const tool = tools.find(({ name }) => name === "search_sessions");
  const text = JSON.stringify(await tool.call({ query: "cart total", words: true }));
  assertStringIncludes(text, "The total of the cart");
  assertStringIncludes(text, "go go …");
  assert(!text.includes("a1B2"));
});

test("a long-lived session's hits come before the sessions within its life are read", async (s) => {
  const start = Date.now() - 900_000;
  const long = new ClaudeLog("long", "/shop", start).user("coupon");
  s.write(long.path, long.user("coupon again", { timestamp: new Date().toISOString() }).text);
  const short = new ClaudeLog("short", "/shop", start + 60_000).user("coupon");
  s.write(short.path, `${short.text}damaged\n`);
  const batches = s.logbook.lazySearch("coupon", { bySession: true });
  assertEquals(sessionsOf((await batches.next()).value), ["long", "long"]);
  assertEquals(s.warnings.splice(0), []);
  assertEquals(sessionsOf((await Array.fromAsync(batches)).flat()), ["short"]);
  assertEquals(s.warnings.splice(0).length, 1);
});

test("grouping gives each copied message to the same session as the order of time", async (s) => {
  const random = seeded(5);
  const logs: ClaudeLog[] = [];
  let time = Date.now() - 900_000;
  for (let step = 0; step < 80; step++) {
    time += 1000;
    let log = logs[random(logs.length)];
    if (!log || random(5) === 0) {
      const original = random(3) > 0 ? log : undefined;
      const mark = random(2) > 0 ? { requestSessionId: original?.id } : {};
      log = new ClaudeLog(`session-${random(9)}-${step}`);
      log.lines.push(
        ...original?.lines.map((line) => ({ ...line, ...mark, sessionId: log.id })) ?? [],
      );
      logs.push(log);
    }
    const timestamp = new Date(time).toISOString();
    log.user(`word ${random(9)}`, { timestamp }).reply("ok", {}, { timestamp });
  }
  for (const log of logs) s.write(log.path, log.text);
  for (const { id } of logs.slice(0, 3)) {
    await (await (await s.logbook.session(id)).clone()).append(user("word"));
  }
  const hits = await s.logbook.search("word");
  assertEquals(hits.length, 83);
  const groups = await Array.fromAsync(s.logbook.lazySearch("word", { bySession: true }));
  assertEquals(groups, [...Map.groupBy(hits, ({ session }) => session).values()]);
});
