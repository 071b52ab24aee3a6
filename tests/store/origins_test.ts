/** Sessions in several stores and roots, some of them with one id. */
import { assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { ConflictError, InputError } from "../../lib/mod.ts";
import { ClaudeLog, pathOf, reply } from "../support/builders.ts";
import { type Scratch, test } from "../support/scratch.ts";

async function nightlyIn(s: Scratch, dir: string, word: string, output: number) {
  const session = await s.open({ dir }).create({ id: "nightly", name: word });
  await session.append(reply(`built ${word}`, { usage: { input: 1, output } }));
  await session.plan.write(`plan of ${word}`);
  await session.ask(`Ship ${word}?`);
  return session;
}

async function twoStores(s: Scratch) {
  const other = join(s.home, "other store");
  const [here, there] = [
    await nightlyIn(s, s.dir, "here", 10),
    await nightlyIn(s, other, "there", 200),
  ];
  const from = ["logbook", `logbook=${other}`];
  return { other, here, there, from, both: s.open({ from }) };
}

const originsOf = (rows: { origin: string }[]) =>
  [...new Set(rows.map(({ origin }) => origin))].sort();

test("two stores that each hold a nightly show both and count both", async (s) => {
  const { other, from } = await twoStores(s);
  for (const cache of [true, true, false]) {
    const both = s.open({ from, cache });
    assertEquals((await both.usage()).total.output, 210);
    assertEquals((await both.usage({ by: "session" })).rows.map(({ key }) => key), [
      `${other}/nightly`,
      "local/nightly",
    ]);
    const lists = [both.status(), both.list(), both.inbox(), both.search("built"), both.tail()];
    for (const rows of await Promise.all(lists)) assertEquals(originsOf(rows), [other, "local"]);
  }
});

test("an origin before an id picks the session, and a bare id means the local one", async (s) => {
  const { other, both } = await twoStores(s);
  const said = async (name: string) => (await pathOf(await both.session(name, "read")))[0];
  for (const origin of [other, `${other}/`, "~/other store", "../other store"]) {
    assertEquals(await said(`${origin}/nightly`), "built there");
  }
  assertEquals(await said(`${other}/logbook:night`), "built there");
  assertEquals([await said("local/nightly"), s.warnings], ["built here", []]);
  assertEquals(await said("nightly"), "built here");
  assertStringIncludes(s.warnings[0].message, `${other}/nightly`);
  await assertRejects(() => said(`${s.home}/nowhere/nightly`), InputError);
});

test("an id that only two other stores have is ambiguous, and the error names both", async (s) => {
  const dirs = ["a", "b"].map((name) => join(s.home, name));
  for (const dir of dirs) await nightlyIn(s, dir, dir, 1);
  const both = s.open({ from: dirs.map((dir) => `logbook=${dir}`) });
  const { message } = await assertRejects(() => both.session("nightly"), InputError);
  for (const dir of dirs) assertStringIncludes(message, `${dir}/nightly`);
});

test("a copy of a store counts once, with what either side has added", async (s) => {
  await nightlyIn(s, s.dir, "here", 10);
  const copy = s.copy(s.dir, "backup");
  const both = s.open({ from: ["logbook", `logbook=${copy}`] });
  assertEquals([originsOf(await both.list()), (await both.usage()).total.output], [["local"], 10]);
  const copied = await s.open({ dir: copy }).session("nightly");
  await copied.append(reply("more", { usage: { input: 1, output: 5 } }));
  assertEquals([(await both.list()).length, (await both.usage()).total.output], [1, 15]);
});

test("an empty log in one store does not hide or borrow its namesake in another", async (s) => {
  const { other, here, both } = await twoStores(s);
  s.write(here.path, "");
  assertEquals((await both.inbox()).map(({ origin }) => origin), [other]);
});

test("another store's session has its own plan, and no write to it lands here", async (s) => {
  const { other, here, there, both } = await twoStores(s);
  const theirs = await both.session(`${other}/nightly`);
  assertEquals((await theirs.plan.read()).content, "plan of there");
  s.write(await there.plan.path(), "edited there");
  assertEquals((await theirs.plan.read()).content, "edited there");
  const logs = () => [here, there].map(({ path }) => Deno.readTextFileSync(path));
  const before = logs();
  const writes = [
    () => theirs.plan.write("mixed up"),
    () => theirs.plan.ready(),
    () => theirs.answer("yes"),
    () => theirs.append(reply("mixed up")),
    () => theirs.set({ pinned: true }),
    () => theirs.dismiss(),
    () => theirs.remove({ force: true }),
  ];
  for (const write of writes) await assertRejects(write, ConflictError, other);
  assertEquals([logs(), (await here.plan.read()).content], [before, "plan of here"]);
});

/** Runs every command that the inbox prints, but for those that reject a plan. */
async function runPrinted(s: Scratch, from: string[]): Promise<string> {
  const inbox = await s.ok(["inbox", ...from.flatMap((choice) => ["--from", choice])]);
  const commands = inbox.match(/(?<=→ .*)logbook .*/g).filter((line) => !line.includes("reject"));
  let printed = "";
  for (const command of commands) {
    const { code, stdout, stderr } = await s.typed(command);
    assertEquals(code, 0, stderr);
    printed += stdout;
  }
  return printed;
}

test("the commands that the inbox prints reach another store's session", async (s) => {
  const { here, there, from, both } = await twoStores(s);
  await there.plan.ready();
  assertStringIncludes(await runPrinted(s, from), "plan of there");
  assertEquals(await both.inbox(), []);
  assertEquals([(await here.plan.read()).state, (await there.plan.read()).state], [
    "draft",
    "approved",
  ]);
});

test("the inbox's command shows the very session that prompts in another root", async (s) => {
  const root = join(s.home, "other");
  const questions = [{ question: "Ship there?" }];
  const asking = new ClaudeLog("agent-a").user("built there").call("c", "AskUserQuestion", {
    questions,
  });
  const path = ".claude/projects/-shop/main/subagents/agent-a.jsonl";
  s.write(path.replace(".claude", root), asking.text);
  s.write(path, new ClaudeLog("agent-a").user("built here").text);
  assertStringIncludes(await runPrinted(s, ["claude-code", `claude-code=${root}`]), "built there");
});

test("reading a store as another tool's leaves the cache's answers as they were", async (s) => {
  await nightlyIn(s, s.dir, "here", 10);
  for (const kind of ["pi", "claude-code", "codex", "csf", "rune", "ralph"]) {
    const wrong = s.open({ from: [`${kind}=${s.dir}`] });
    await Promise.all([wrong.status(), wrong.usage()]);
    assertEquals((await s.open().status()).map(({ phase }) => phase), ["waiting"], kind);
    assertEquals((await s.open().usage()).total.output, 10, kind);
  }
});
