import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { InputError } from "../../lib/mod.ts";
import { ClaudeLog, pathOf, savedVariants, user } from "../support/builders.ts";
import { configure, machines } from "../support/homes.ts";
import { backdate, DAY, FIXTURES, test, until } from "../support/scratch.ts";

const BAD_FILES = [
  ['{"origins": ', "JSON"],
  ["[]", "object"],
  [{ origin: {} }, "origin is no known key"],
  [{ origins: [] }, "origins is not an object"],
];
const BAD_ORIGINS = [
  [{ origins: { ci: "/mnt" } }, "origins.ci is not an object"],
  [{ origins: { ci: {} } }, "origins.ci needs either ssh or home"],
  [{ origins: { ci: { home: "/mnt", ssh: "ci" } } }, "origins.ci needs either ssh or home"],
  [{ origins: { ci: { home: " " } } }, "origins.ci.home is"],
  [{ origins: { ci: { home: "/mnt", command: "x" } } }, "origins.ci.command is no known key"],
  [{ origins: { ci: { ssh: "-p 2222 ci" } } }, "origins.ci.ssh is"],
  [{ origins: { ci: { ssh: "ci", command: [] } } }, "origins.ci.command is"],
  [{ origins: { ci: { ssh: "ci", timeout: 5 } } }, "origins.ci.timeout is"],
  [{ origins: { local: { home: "/mnt" } } }, "origins.local has the name of this machine"],
  [{ origins: { "a/b": { home: "/mnt" } } }, "origins.a/b needs a name"],
];

test("a bad config.json is refused with its path, the key and the cause", async (s) => {
  for (const [config, cause] of BAD_FILES) {
    const path = configure(s, config);
    const { message } = await assertRejects(() => s.open().status(), InputError, cause);
    assertStringIncludes(message, path);
  }
  const logbook = s.open();
  const calls = [
    () => logbook.list(),
    () => logbook.inbox(),
    () => logbook.tail(),
    () => logbook.search("x"),
    () => logbook.usage(),
    () => logbook.check(),
    () => logbook.session("ci/nightly", "read"),
  ];
  for (const call of calls) await assertRejects(call, InputError, "config.json");
});

test("a bad origin costs only itself, and is named with its cause", async (s) => {
  const [good] = machines(s, "good");
  const log = new ClaudeLog("one").user("go").reply("done");
  good.write(log.path, log.text);
  for (const [{ origins }, cause] of BAD_ORIGINS) {
    const path = configure(s, { origins: { ...origins, good: { home: good.home } } });
    const { total, partial, skipped } = await s.open().usage();
    assertEquals([total.output, partial.length, skipped[0].path], [5, 1, path], cause);
    assertStringIncludes(skipped[0].message, cause);
    assertStringIncludes(s.warnings.at(-1).message, cause);
    assertStringIncludes((await s.open().check()).problems[0].message, cause);
  }
  configure(s, { origins: { ci: { home: 7 } } });
  await assertRejects(() => s.open({ origins: ["ci"] }).status(), InputError, "origins.ci.home");
});

test("whatever is wrong with config.json, this machine is archived and swept", async (s) => {
  for (const [at, [config, cause]] of [...BAD_FILES, BAD_ORIGINS[0]].entries()) {
    configure(s, config);
    const log = new ClaudeLog(`log-${at}`).user("go");
    const path = s.write(log.path, log.text);
    const { copied, errors } = await s.open().archive();
    assert(copied.some((copy) => copy.path === path), cause);
    assertEquals(errors.length, 1);
    assertStringIncludes(errors[0].message, cause);
    await s.daysAgo(9).create({ id: "old" });
    backdate(join(s.dir, "sessions", "old", "events.jsonl"), 9);
    assertEquals((await s.open().sweep({ sessionsMs: DAY })).removed.length, 1);
  }
});

test("a sweep spares the archive of an origin whose entry has gone bad", async (s) => {
  const [ci] = machines(s, "ci");
  const log = new ClaudeLog("one", "/shop", Date.now() - 9 * DAY).user("go");
  backdate(ci.write(log.path, log.text), 9);
  const [{ copy }] = (await s.open().archive()).copied;
  for (const config of [{ origins: { ci: { hom: ci.home } } }, "{"]) {
    configure(s, config);
    await s.open().sweep({ archivesMs: DAY });
    assert(existsSync(copy));
  }
});

test("config.json and prices.json may have comments and trailing commas, or be empty", async (s) => {
  const [ci] = machines(s, "ci");
  const log = new ClaudeLog("one").user("go").reply("done", { model: "mine" });
  ci.write(log.path, log.text);
  configure(s, `// Machines\n{"origins": {\n  "ci": {"home": "../ci",}, /* and more */\n},}`);
  s.write(join(s.dir, "prices.json"), `{"mine": {"input": 1e6, "output": 0,}, // by token\n}`);
  assertEquals((await s.open().usage()).total.cost_usd, 10);
  for (const text of ["", "\ufeff\r\n", `// {"origins": {}}`]) {
    configure(s, text);
    assertEquals([await s.open().list(), (await s.open().archive()).errors], [[], []]);
  }
  assertEquals(s.warnings, []);
});

test("a bad config.json holds up no agent", async (s) => {
  configure(s, "{");
  const logbook = s.open();
  await logbook.create({ id: "agent", own: true });
  const session = await logbook.session("agent");
  await session.append(user("hello"));
  await logbook.create({ parent: "agent" });
  const question = await session.ask("Ship?");
  await session.answer("yes");
  assertEquals(await session.waitForAnswer(question), "yes");
  await (await logbook.plan("new")).write("Step one");
  assertEquals(await pathOf(await logbook.session("agent", "read")), ["hello"]);
  assertEquals((await session.info()).id, "agent");
  await logbook.statusline({ session_id: "claude" });

  const hooks = join(FIXTURES, "claude-code-hooks");
  const payload = JSON.parse(
    Deno.readTextFileSync(join(hooks, "PermissionRequest.ExitPlanMode.json")),
  );
  const log = new ClaudeLog("claude", s.cwd).user("go").call(
    "t",
    "ExitPlanMode",
    payload.tool_input,
  );
  const transcript_path = s.write(log.path, log.text);
  const decision = logbook.hook({ ...payload, session_id: log.id, transcript_path, cwd: s.cwd });
  await until(async () => (await s.open({ from: ["claude-code"] }).inbox())[0]?.kind === "plan");
  await (await logbook.plan("claude")).reject({ comment: "Add a test" });
  assertEquals((await decision).hookSpecificOutput.decision.behavior, "deny");
});

test("an unknown origin is refused with the known ones", async (s) => {
  machines(s, "ci");
  await assertRejects(() => s.open({ origins: ["cj"] }).status(), InputError, "one of local, ci");
});

test("config.json is read however it was saved, and a home may be relative to the store", async (s) => {
  const [ci] = machines(s, "ci");
  await ci.logbook.create({ id: "nightly" });
  const text = JSON.stringify({ origins: { ci: { home: "../ci" } } }, null, 2);
  for (const [name, bytes] of Object.entries(savedVariants(text))) {
    s.write(join(s.dir, "config.json"), bytes);
    assertEquals((await s.open().list()).map(({ origin }) => origin), ["ci"], name);
  }
});
