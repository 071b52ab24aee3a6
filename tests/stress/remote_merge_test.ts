import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { DAY } from "../../lib/base/time.ts";
import { ConflictError, InputError, NotFoundError, PlanNotFoundError } from "../../lib/mod.ts";
import { reply, textsOf, user } from "../support/builders.ts";
import { fakeSsh, farMachine } from "../support/far.ts";
import { configure, machines } from "../support/homes.ts";
import { FIXTURES, SAMPLES, type Scratch, test, until } from "../support/scratch.ts";

function withDevbox(s: Scratch) {
  const calls = fakeSsh(s);
  const far = farMachine(s, "devbox");
  const origins = { devbox: { ssh: "me@devbox", command: far.command, timeout: "2m" } };
  configure(s, { origins });
  return { far, calls, origins, logbook: s.open() };
}

const namesOf = (rows) => rows.map((row) => `${row.origin}/${row.session ?? row.id}`);
const spent = (input: number) => reply("done", { model: "gpt-5", usage: { input, output: 1 } });

test("the reading calls merge another machine's sessions with these", async (s) => {
  const { far, logbook } = withDevbox(s);
  const there = await far.logbook.create({ id: "there", agent: "builder" });
  await there.record([user("fix the cart"), spent(100)]);
  await there.ask("Which currency?");
  await (await logbook.create({ id: "here" })).record([user("empty the cart"), spent(10)]);

  assertEquals(namesOf(await logbook.status()), ["devbox/there", "local/here"]);
  assertEquals(namesOf(await logbook.status({ names: ["builder"] })), ["devbox/there"]);
  assertEquals(await logbook.counts(), { waiting: 1, running: 0 });
  assertEquals(namesOf(await logbook.list()), ["local/here", "devbox/there"]);
  assertEquals(namesOf(await logbook.list({ limit: 1, after: "here" })), ["devbox/there"]);
  assertEquals(await logbook.list({ after: "devbox/there" }), []);
  assertEquals(namesOf(await s.open({ scope: "ann" }).list()), []);
  assertEquals(namesOf(await logbook.search("cart")), ["local/here", "devbox/there"]);
  assertEquals([...new Set(namesOf(await logbook.tail()))], ["devbox/there", "local/here"]);
  const [item] = await logbook.inbox();
  assertEquals(item.command, "logbook answer devbox/there --id q1");
  const { rows, partial } = await logbook.usage({ by: "origin" });
  assertEquals(rows.map(({ key, input }) => [key, input]), [["devbox", 100], ["local", 10]]);
  assertEquals(partial, []);
  await assertRejects(() => logbook.status({ names: ["nobody"] }), NotFoundError, "nobody");
  assertEquals(namesOf(await s.open({ origins: ["devbox"] }).status()), ["devbox/there"]);
  assertEquals(await s.open({ origins: ["devbox"], from: ["codex"] }).status(), []);
  assertEquals(s.warnings, []);
});

test("every tool's sessions read over ssh as they do on their own machine", async (s) => {
  const { far, logbook } = withDevbox(s);
  for (const [kind, path] of Object.entries(SAMPLES)) {
    const usual = path.slice(kind.length + 1);
    if (usual.startsWith(".")) s.copy(join(FIXTURES, path), join(far.home, usual));
  }
  const plain = (value) =>
    JSON.parse(JSON.stringify(value, (key, it) => /^(origin|resume)$/.test(key) ? undefined : it));
  const sorted = (items) =>
    [...items].map((item) => JSON.stringify(Object.entries(plain(item)).sort())).sort();
  const lists = [
    (book) => book.status({ all: true }),
    (book) => book.list(),
    (book) => book.tail({ count: Infinity }),
    (book) => book.search("the"),
    (book) => book.recall("the test file", { limit: Infinity }),
    (book) => book.usageRows(),
    async (book) => (await book.usage({ by: "session,repo" })).rows,
  ];
  for (const list of lists) {
    assertEquals(sorted(await list(logbook)), sorted(await list(far.logbook)));
  }

  const sessions = await far.logbook.list();
  assert(sessions.length > 10);
  for (const { source, id } of sessions) {
    const own = await far.logbook.session(`${source}:${id}`);
    const [nodes, info] = [await own.nodes(), await own.info()];
    const reached = await logbook.reach(`devbox/${source}:${id}`);
    assertEquals(plain([await reached.nodes(), await reached.info()]), plain([nodes, info]));
  }
});

test("a session that is on two machines counts once, as its later copy", async (s) => {
  const { far, logbook } = withDevbox(s);
  s.sample("claude-code");
  const session = await logbook.create({ id: "moved" });
  await session.record([user("begin"), spent(100)]);
  await session.ask("Go on?");
  const alone = s.open({ origins: ["local"] });
  const [before, count] = [await alone.usage(), (await alone.list()).length];
  s.copy(join(s.home, ".claude"), join(far.home, ".claude"));
  s.copy(join(s.dir, "sessions"), join(far.logbook.dir, "sessions"));
  const moved = await far.logbook.session("moved");
  await moved.answer("Yes");
  await moved.record([spent(7)]);

  assertEquals((await logbook.usage()).total.input, before.total.input + 7);
  const ids = [...await logbook.usageRows()].map(({ reply }) => reply);
  assertEquals(ids.length, new Set(ids).size);
  assertEquals((await logbook.list()).length, count);
  assertEquals(namesOf(await logbook.status({ names: ["moved"] })), ["devbox/moved"]);
  assertEquals((await logbook.inbox()).filter(({ session }) => session === "moved"), []);
  assertEquals((await logbook.search("begin")).filter((hit) => hit.session === "moved").length, 1);
  const recalled = (await logbook.recall("begin")).filter((hit) => hit.session === "moved");
  assertEquals(namesOf(recalled), ["devbox/moved"]);
});

test("recall scores and respells as if all the sessions were on one machine", async (s) => {
  const { far, logbook } = withDevbox(s);
  const whole = s.open({ dir: join(s.home, "whole") });
  const say = async (book, id, text) => {
    for (const one of [book, whole]) await (await one.create({ id })).append(user(text));
  };
  await say(far.logbook, "there", "Round the total of the charts");
  await say(logbook, "here", "Round the corners of the carts");
  await say(logbook, "other", "Nothing to do with it");
  const scores = async (book, words) =>
    (await book.recall(words)).map(({ session, score }) => [session, score]);
  for (const words of ["round totals", "carts", "chatrs"]) {
    assertEquals(await scores(logbook, words), await scores(whole, words));
  }
  assertEquals(namesOf(await logbook.recall("round totals", { limit: 1 })), ["devbox/there"]);
  assertEquals(s.warnings, []);
});

test("a question that a copy out of view has answered waits in no list", async (s) => {
  const { far, logbook } = withDevbox(s);
  const daysAgo = (days: number) => () => new Date(Date.now() - days * DAY);
  await (await s.open({ now: daysAgo(3) }).create({ id: "moved" })).ask("Go on?");
  s.copy(join(s.dir, "sessions"), join(far.logbook.dir, "sessions"));
  const there = s.open({ dir: far.logbook.dir, now: daysAgo(2) });
  await (await there.session("moved")).answer("Yes");

  assertEquals(await logbook.status(), []);
  for await (const rows of logbook.watch()) {
    assertEquals(rows, []);
    break;
  }
});

test("a better copy elsewhere hides no other session that has the same id", async (s) => {
  const { far, origins } = withDevbox(s);
  const [ci] = machines(s, "ci");
  configure(s, { origins: { ...origins, ci: { home: ci.home } } });
  await (await ci.logbook.create({ id: "fix" })).record([user("another task")]);
  await (await s.logbook.create({ id: "fix" })).record([user("begin")]);
  s.copy(join(s.dir, "sessions"), join(far.logbook.dir, "sessions"));
  await (await far.logbook.session("fix")).record([spent(7)]);
  assertEquals(namesOf(await s.open().list()), ["devbox/fix", "ci/fix"]);
});

test("a log with an unusual file name does not cost its machine", async (s) => {
  const { far, logbook } = withDevbox(s);
  const line = { type: "user", uuid: "u", message: { role: "user", content: "hello" } };
  s.write(join(far.home, ".claude/projects/cart/3f2a (1).jsonl"), `${JSON.stringify(line)}\n`);
  assertEquals(namesOf(await logbook.list()), ["devbox/3f2a (1)"]);
  assertEquals(s.warnings, []);
});

test("a search by session keeps each session's hits together", async (s) => {
  const { far, logbook } = withDevbox(s);
  const say = async (dir: string, id: string, days: number) => {
    const then = s.open({ dir, now: () => new Date(Date.now() - days * DAY) });
    const session = await then.session(id).catch(() => then.create({ id }));
    await session.record([user(`cart ${days}`)]);
  };
  await say(far.logbook.dir, "there", 3);
  await say(s.dir, "here", 2);
  await say(far.logbook.dir, "there", 1);
  const hits = await logbook.search("cart", { bySession: true });
  assertEquals(hits.map(({ snippet }) => snippet), ["cart 1", "cart 3", "cart 2"]);
});

test("sessions that only share an id stay apart", async (s) => {
  const { far, logbook } = withDevbox(s);
  for (const [book, input] of [[far.logbook, 100], [logbook, 10]]) {
    await (await book.create({ id: "fix" })).record([user(`task ${input}`), spent(input)]);
  }
  assertEquals(namesOf(await logbook.status()), ["local/fix", "devbox/fix"]);
  const { rows } = await logbook.usage({ by: "session" });
  assertEquals(rows.map(({ key, input }) => [key, input]), [["devbox/fix", 100], [
    "local/fix",
    10,
  ]]);
  assertEquals(textsOf(await (await logbook.reach("fix")).nodes())[0], "task 10");
  assertEquals(textsOf(await (await logbook.reach("devbox/fix")).nodes())[0], "task 100");
});

test("an id is not shortened to what another session there begins with", async (s) => {
  const { far, logbook } = withDevbox(s);
  const ids = ["0199aaaa-1111-7000-8000-000000000000", "0199aaaa-2222-7000-8000-000000000000"];
  for (const id of ids) await far.logbook.create({ id });
  const [{ id }] = await logbook.list({ limit: 1 });
  const short = (await logbook.shortIds([id])).get(id);
  assert(short.length < id.length);
  assertEquals((await logbook.reach(short)).id, id);
});

test("replies are given there, and their text never meets a shell", async (s) => {
  const { far, calls, logbook } = withDevbox(s);
  const there = await far.logbook.create({ id: "there" });
  await there.ask("Which?");
  const readPlan = async () => (await logbook.reachPlan("there")).read();
  const missing = await assertRejects(readPlan, PlanNotFoundError, "On devbox: ");
  assertEquals(missing.path, (await assertRejects(() => there.plan.read())).path);
  await there.plan.write("# Plan\n");
  await there.plan.ready();
  const text = `it's "$(touch ${s.root}/ran)" \`id\`; é\nlogbook/1 {}`;

  await (await logbook.reach("there")).answer(text);
  assertEquals(await there.findAnswer("q1"), text);
  const plan = await logbook.reachPlan("there");
  assertEquals((await plan.read()).content, "# Plan\n");
  const edits = { acceptEdits: true };
  await assertRejects(() => plan.approve(edits), ConflictError, "no dialog that can accept edits");
  const agent = s.open({ env: { ...s.env, LOGBOOK_SESSION: "here" } });
  const asAgent = async () => (await agent.reachPlan("there")).approve(edits);
  await assertRejects(asAgent, ConflictError, "only a person may");
  await plan.reject({ comment: text });
  assertEquals((await there.plan.read()).comment, text);
  assert(calls().every((call) => call.endsWith(`-- me@devbox ${far.command} remote`)));

  await assertRejects(() => plan.approve(), ConflictError, "On devbox: ");
  await assertRejects(() => logbook.reach("devbox/nowhere"), NotFoundError, "On devbox: ");
  await assertRejects(() => logbook.session("devbox/there"), ConflictError, "do it on devbox");
  const reached = await logbook.reach("there");
  await assertRejects(() => reached.answer(7), InputError, 'field "text"');
  await assertRejects(() => reached.howToOpen({ cwd: "/a;b" }), Error, "its shell would read it");
});

test("an agent here answers questions there and no permission, whichever share an id", async (s) => {
  const { far } = withDevbox(s);
  const question = (id: string) => (session) => session.ask("Which?", { id });
  const permission = (id: string) => (session) =>
    assertRejects(() => session.askPermission({ id, tool: "pay" }, { timeoutMs: 0 }));
  const asked = { a: question("x"), b: permission("x"), c: permission("y"), d: question("y") };
  for (const [id, ask] of Object.entries(asked)) await ask(await far.logbook.create({ id }));

  const agent = s.open({ env: { ...s.env, AI_AGENT: "x" } });
  const allow = async (name: string, id: string) =>
    await (await agent.reach(`devbox/${name}`)).answer("allow", { id }).catch(({ code }) => code);
  assertEquals([await allow("b", "x"), await allow("d", "y")], ["inside_agent", "y"]);
});

test("machines that name each other do not loop", async (s) => {
  const { far, calls, origins, logbook } = withDevbox(s);
  s.write(join(far.logbook.dir, "config.json"), JSON.stringify({ origins }));
  await far.logbook.create({ id: "there" });
  assertEquals(namesOf(await logbook.status()), ["devbox/there"]);
  assertEquals(calls().length, 1);
});

test("what an agent or a job does never starts ssh", async (s) => {
  const { calls, logbook } = withDevbox(s);
  const session = await logbook.create({ id: "here" });
  await (await logbook.session("here")).append({ role: "user", content: "hello" });
  await (await logbook.plan("new")).write("# Plan");
  await session.ask("Which?");
  await (await logbook.reach("here")).answer("This");
  await logbook.statusline({ session_id: "abc" });
  await logbook.hook({ hook_event_name: "SessionStart", session_id: "abc", cwd: s.cwd });
  await logbook.sweep();
  await logbook.archive();
  await logbook.status({ cwd: "." });
  assertEquals(calls(), []);
});

test("the far side refuses a call that is not on its list", async (s) => {
  const requests = [
    { id: 1, call: "constructor", args: {} },
    { id: 2, call: "status", args: { later: true } },
  ];
  const stdin = requests.map((request) => `logbook/1 ${JSON.stringify(request)}\n`).join("");
  const output = await s.ok(["remote"], { stdin });
  assertEquals(output.match(/does not know the call/g).length, 2);
});

test("tail -f merges new lines, over one connection", async (s) => {
  const { far, calls } = withDevbox(s);
  const there = await far.logbook.create({ id: "there" });
  await there.record([user("first")]);
  const tail = s.start(["tail", "-f", "--json"]);
  await until(() => tail.stdout.includes('"origin":"devbox"'));
  await there.ask("Still there?");
  await until(() => tail.stdout.includes("Still there?"));
  assertEquals(calls().length, 1);
  assertStringIncludes(calls()[0], "BatchMode=yes");
});
