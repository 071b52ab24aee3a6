import { assert, assertEquals, assertRejects, assertThrows } from "@std/assert";
import { join, relative } from "@std/path";
import { InputError, LogbookError, NotFoundError } from "../../lib/mod.ts";
import { LogbookSessionStore } from "../../lib/connect/adapters/claude_agent_sdk.ts";
import { backdate, DAY, decode, filesIn, type Scratch, test } from "../support/scratch.ts";

async function chat(s: Scratch, scope: string | null, text: string, id = "chat", options = {}) {
  const logbook = s.open({ sync: false, ...options, ...scope !== null && { scope } });
  const session = await logbook.create({ id });
  await session.append({ role: "user", content: text });
  return { logbook, session };
}

const filesWith = (s: Scratch, text: string) =>
  filesIn(s.root).filter((path) => decode(Deno.readFileSync(path)).includes(text));

test("any text is a scope of its own, also where case and accents are ignored", async (s) => {
  const long = "é".repeat(5000);
  const scopes = [
    "ann",
    "Ann",
    "%41nn",
    "ann.",
    "ann ",
    "a@b.org",
    "../x",
    "..",
    "/",
    "a\\b",
    "con",
  ]
    .concat("\u00e9", "e\u0301", "\ud800", "\ufffd", "a\nb", "local", `${long}1`, `${long}2`);
  for (const [at, scope] of scopes.entries()) await chat(s, scope, `text ${at}`);
  // The shortened origin of a long scope is not a way into it.
  const { origin } = await s.open({ scope: `${long}1` }).session("chat");
  assertEquals(await s.open({ scope: origin.slice(1) }).list(), []);

  for (const [at, scope] of scopes.entries()) {
    const [row, ...others] = await s.open({ scope }).list();
    assertEquals([row.preview, others], [`text ${at}`, []]);
    for (const origin of [row.origin, `@${scope}`]) {
      assertEquals((await (await s.logbook.session(`${origin}/chat`)).info()).path, row.path);
    }
  }
  const folders = filesIn(s.root).map((path) => relative(s.dir, path).split(/[\\/]/, 2).join("/"));
  for (const folder of folders) assert(/^scopes\/@[a-z0-9@%._-]*[^.]$/.test(folder), folder);
  assertEquals(new Set(folders).size, scopes.length);
});

test("a missing user id opens nothing, and only a scope can be removed", async (s) => {
  for (const scope of [undefined, "", null, 7]) {
    assertThrows(() => s.open({ scope }), InputError, "Cannot open the scope");
    assertThrows(() => new LogbookSessionStore(s.options({ scope })), InputError);
  }
  for (
    const more of [{ from: ["codex"] }, { from: [`logbook=${s.root}`] }, { origins: ["@bob"] }]
  ) {
    assertThrows(() => s.open({ scope: "ann", ...more }), InputError, "in a scope");
  }
  await assertRejects(() => s.logbook.remove(), InputError, "whole store");
});

test("a scope sees nothing of the store, of other scopes or of other tools", async (s) => {
  s.sample("claude-code");
  s.write(join(s.dir, "prices.json"), '{"m":{"input_cost_per_token":1,"output_cost_per_token":0}}');
  Deno.mkdirSync(join(s.cwd, ".agents"));
  const usage = { input: 2, output: 0, cache_read: 0, cache_write: 0 };
  for (const scope of [null, "bob", "ann"]) {
    const { session } = await chat(s, scope, `walrus of ${scope}`);
    await session.append({ role: "assistant", content: "Yes", model: "m", usage });
    await session.ask(`Question of ${scope}?`);
    await session.saveTranscript();
    if (scope !== "ann") await chat(s, scope, "walrus", "0123456789abcdef");
  }
  s.write(join(s.dir, "config.json"), "{ bad");
  const ann = s.open({ scope: "ann", env: { ...s.env, LOGBOOK_SESSION: "@bob/chat" } });
  const answers = [
    await ann.list(),
    await ann.status({ all: true }),
    await ann.inbox(),
    await ann.search("walrus"),
    await ann.recall("walrus"),
    await ann.transcripts(),
    [...await ann.usageRows()],
  ];
  assertEquals(answers.map(({ length }) => length), [1, 1, 1, 1, 1, 1, 1]);
  assertEquals((await ann.usage()).total.cost_usd, 2);
  assertEquals([(await ann.check()).sessions, (await ann.session(".", "read")).origin], [
    1,
    "@ann",
  ]);
  const rest = [await ann.tail(), await ann.sweep({ sessionsMs: DAY }), ann.sources()];
  assert(!/bob|of null|claude/.test(JSON.stringify([answers, rest])));

  const names = [
    "01234567",
    "local/0123456789abcdef",
    "@bob/chat",
    "@nobody/chat",
    `${s.dir}/chat`,
  ];
  for (const name of names) {
    await assertRejects(() => ann.session(name, "read"), LogbookError);
    await assertRejects(() => ann.create({ parent: name }), LogbookError);
  }
  await assertRejects(() => ann.plan("@bob/new"), NotFoundError);
  await assertRejects(() => ann.hook({}), InputError, "in a scope");
  assertEquals(s.warnings, []);
});

test("the recall tools keep to their scope, and outside one see no scope", async (s) => {
  for (const scope of [null, "ann", "bob"]) await chat(s, scope, `walrus of ${scope}`);
  const views = {
    ann: await s.open({ scope: "ann", cwd: s.root }).toolset(),
    null: await s.logbook.toolset({ recall: true, allProjects: true }),
  };
  for (const [owner, { tools }] of Object.entries(views)) {
    const call = (tool: string, input: unknown) =>
      tools.find(({ name }) => name === tool).call(input, { session: "chat" });
    const found = await call("search_sessions", { query: "walrus" });
    const read = await call("read_session", { session: "chat" });
    assertEquals(found.text.match(/walrus of \w+/g).at(-1), `walrus of ${owner}`);
    assertEquals(new Set((found.text + read.text).match(/walrus of \w+/g)).size, 1);
    assert((await call("read_session", { session: "@bob/chat" })).isError);
  }
});

test("the whole store shows scopes under their origins, and keeps their ids apart", async (s) => {
  const { session } = await chat(s, "ann", "walrus");
  await session.ask("Which size?");
  await (await chat(s, "bob", "walrus")).session.plan.write("# Plan");
  await assertRejects(() => s.logbook.session("chat", "read"), NotFoundError);
  await assertRejects(() => s.logbook.session(".", "read"), NotFoundError);
  await assertRejects(() => s.logbook.create({ parent: "@ann/chat" }), InputError, "another scope");
  const own = await s.logbook.create({ id: "chat", resume: true });
  assertEquals(await own.messages(), []);
  await own.append({ role: "user", content: "walrus" });

  const origins = (rows) => rows.map(({ origin }) => origin).sort();
  const { logbook } = s;
  for (
    const rows of [
      logbook.list(),
      logbook.status(),
      logbook.search("walrus"),
      logbook.recall("walrus"),
    ]
  ) {
    assertEquals(origins(await rows), ["@ann", "@bob", "local"]);
  }
  assertEquals(origins(await s.open({ origins: ["@ann"] }).list()), ["@ann"]);
  assertEquals(origins(await s.open({ origins: ["local"] }).list()), ["local"]);
  await assertRejects(() => s.open({ origins: ["@cy"] }).list(), InputError, "no scope");

  const [{ command, reply_on }] = await logbook.inbox();
  assertEquals([command, reply_on], ["logbook answer @ann/chat --id q1", null]);
  await s.ok(["answer", "@ann/chat", "Large"]);
  assertEquals(await s.open({ scope: "ann" }).inbox(), []);
  await (await logbook.session("@bob/chat")).remove({ force: true });
  assertEquals([origins(await logbook.list()), s.warnings], [["@ann", "local"], []]);
});

test("removing a scope leaves none of its text, and an old reader brings none back", async (s) => {
  await chat(s, "bob", "narwhal");
  const { logbook: ann, session } = await chat(s, "ann", "walrus");
  await session.plan.write("# walrus");
  await session.saveTranscript();
  await new LogbookSessionStore(s.options({ scope: "ann" })).append(
    { projectKey: "p", sessionId: "sdk" },
    [{ type: "user", uuid: "u", message: { role: "user", content: "walrus" } }],
  );
  const readAll = async () => {
    for (const one of [s.logbook, ann]) await Promise.all([one.status(), one.recall("walrus")]);
  };
  await readAll();
  assertEquals((await s.logbook.list()).map(({ origin }) => origin).sort(), [
    "@ann",
    "@ann",
    "@bob",
  ]);
  await s.open({ scope: "ann" }).remove();
  await s.open({ scope: "ann" }).remove();
  await readAll();
  assertEquals([...Deno.readDirSync(join(s.dir, "scopes"))].map(({ name }) => name), ["@bob"]);
  for (let at = 0; at < 12; at++) await chat(s, "ann", "again", `new-${at}`);
  await readAll();
  assertEquals([filesWith(s, "walrus"), (await s.logbook.list()).length], [[], 13]);
});

test("sweep, its size and check cover the scopes", async (s) => {
  for (const [scope, days] of [["ann", 9], [null, 5], ["bob", 3]] as const) {
    const now = () => new Date(Date.now() - days * DAY);
    const { session } = await chat(s, scope, `${scope} `.repeat(3000), "chat", { now });
    await session.end();
    backdate((await session.info()).path, days);
  }
  const { removed } = await s.logbook.sweep({ maxBytes: 30_000 });
  assertEquals(removed.map(({ path }) => path), [join(s.dir, "scopes/@ann/sessions/chat")]);
  assertEquals(filesWith(s, "ann ann"), []);
  const path = s.add(join(s.dir, "scopes/@bob/sessions/chat/events.jsonl"), "bad\n{}\n");
  const { sessions, problems } = await s.logbook.check();
  assertEquals([sessions, problems[0].path], [2, path]);
});
