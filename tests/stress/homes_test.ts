/** Copies of other machines' home directories, named in `config.json`. */
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { fs } from "../../lib/base/platform/mod.ts";
import { ConflictError, InputError } from "../../lib/mod.ts";
import { ClaudeLog, pathOf, reply } from "../support/builders.ts";
import { configure, machines, stateOf } from "../support/homes.ts";
import { backdate, DAY, filesIn, posixTest, SAMPLES, test } from "../support/scratch.ts";
import { wrapping } from "../support/wrapped_fs.ts";

async function nightlyIn(logbook, word: string, output = 10) {
  const session = await logbook.create({ id: "nightly", name: word });
  await session.append(reply(`built ${word}`, { usage: { input: 1, output } }));
  await session.plan.write(`plan of ${word}`);
  await session.ask(`Ship ${word}?`);
  return session;
}

const originsOf = (rows) => [...new Set(rows.map(({ origin }) => origin))].sort();
const outputOf = async (logbook) => (await logbook.usage()).total.output;
const said = async (logbook, name: string) => pathOf(await logbook.session(name, "read"));

test("every reading call adds the homes, and origins picks some", async (s) => {
  const [ci, box] = machines(s, "ci", "box");
  await nightlyIn(s.logbook, "here", 1);
  await nightlyIn(ci.logbook, "on ci", 20);
  await nightlyIn(box.logbook, "on box", 300);
  const cases = [
    [{}, ["box", "ci", "local"], 321],
    [{ origins: ["ci"] }, ["ci"], 20],
    [{ origins: ["local", "box"] }, ["box", "local"], 301],
    [{ origins: ["local"] }, ["local"], 1],
    [{ from: ["logbook"] }, ["local"], 1],
    [{ from: ["logbook"], origins: ["ci"] }, ["ci"], 20],
  ];
  for (const isArchived of [false, true]) {
    if (isArchived) await s.open().archive();
    for (const [options, origins, output] of cases) {
      const some = s.open(options);
      const lists = [some.status(), some.list(), some.inbox(), some.search("built"), some.tail()];
      for (const rows of await Promise.all(lists)) assertEquals(originsOf(rows), origins);
      assertEquals(originsOf([...await some.usageRows()]), origins);
      assertEquals([await outputOf(some), (await some.usage()).partial], [output, []]);
    }
  }
  assertEquals(s.warnings, []);
  assertEquals(await said(s.open(), "ci/nightly"), ["built on ci"]);
  assertEquals(await said(s.open({ origins: ["box"] }), "nightly"), ["built on box"]);
  assertEquals(await said(s.open(), "nightly"), ["built here"]);
});

test("every tool's logs read as they do on their own machine, and nothing there changes", async (s) => {
  for (const kind of Object.keys(SAMPLES).filter((kind) => kind !== "ralph")) s.sample(kind);
  const facts = async (logbook) => ({
    sessions: (await logbook.list()).map(({ id, message_count }) => [id, message_count]).sort(),
    total: (await logbook.usage()).total,
  });
  const there = await facts(s.open({ cache: false }));
  assert(there.sessions.length > 10);
  const home = s.copy(s.home, join(s.root, "ci"));
  configure(s, { origins: { ci: { home } } });
  const before = stateOf(home);

  assertEquals(await facts(s.open()), there, "a copy of this home counts once");
  assertEquals(originsOf(await s.open().list()), ["local"]);
  Deno.removeSync(s.home, { recursive: true });
  const logbook = s.open();
  assertEquals(await facts(logbook), there);
  for (const { id, source, origin } of await logbook.status({ all: true })) {
    const session = await logbook.session(`${origin}/${source}:${id}`, "read");
    assertEquals((await session.info()).origin, "ci");
    assert([...await session.export()].length > 0);
  }
  await logbook.check();
  assertEquals((await logbook.archive()).errors, []);
  await logbook.sweep({ sessionsMs: 1, plansMs: 1 });
  assertEquals(stateOf(home), before);

  Deno.removeSync(home, { recursive: true });
  assertEquals(await facts(s.open()), there, "the archive has it all");
});

test("whatever would change another machine's session is refused, with where to do it", async (s) => {
  const [ci] = machines(s, "ci");
  const theirs = await nightlyIn(ci.logbook, "on ci");
  await theirs.plan.ready();
  await theirs.send("queued");
  const log = new ClaudeLog("claude").user("go").call("t", "ExitPlanMode", { plan: "Do it" });
  ci.write(log.path, log.text);
  const before = stateOf(ci.home);
  const attempts = {
    reply_elsewhere: [
      (it) => it.answer("yes"),
      (it) => it.plan.approve(),
      (it) => it.plan.reject({ comment: "no" }),
    ],
    other_machine: [
      (it) => it.append(reply("more")),
      (it) => it.set({ name: "mine" }),
      (it) => it.plan.write("mine"),
      (it) => it.ask("Why?"),
      (it) => it.send("more"),
      (it) => it.take(),
      (it) => it.dismiss(),
      (it) => it.end(),
      (it) => it.stop(),
      (it) => it.saveTranscript(),
      (it) => it.howToOpen(),
      (it) => it.remove({ force: true }),
    ],
  };
  for (const id of ["nightly", "claude"]) {
    const session = await s.open().session(id);
    for (const [code, some] of Object.entries(attempts)) {
      for (const attempt of some) {
        const error = await assertRejects(
          () => attempt(session),
          ConflictError,
          "on ci",
          `${id} ${attempt}`,
        );
        assertEquals([error.code, error.subject], [code, "ci"]);
      }
    }
  }
  assertEquals(stateOf(ci.home), before);
  assertEquals(filesIn(s.dir).filter((path) => /sessions|session_plans/.test(path)), []);

  const clone = await (await s.open().session("nightly")).clone({ id: "mine" });
  await clone.append(reply("and more"));
  assertEquals(await pathOf(clone), ["built on ci", "and more"]);
});

test("a plan that was edited on the other machine is read there, and not recorded", async (s) => {
  const [ci] = machines(s, "ci");
  const theirs = await nightlyIn(ci.logbook, "on ci");
  ci.write(".local/share/logbook/session_plans/nightly.md", "edited");
  const before = stateOf(ci.home);
  assertEquals((await (await s.open().plan("ci/nightly", "read")).read()).content, "edited");
  assertEquals(stateOf(ci.home), before);
  assertEquals((await theirs.plan.read()).content, "edited");
});

test("an id that another machine uses is still free here", async (s) => {
  const [ci] = machines(s, "ci");
  await nightlyIn(ci.logbook, "on ci");
  const mine = await s.open().create({ id: "nightly", resume: true });
  await mine.append(reply("built here"));
  await (await s.open().session("nightly")).append(reply("again"));
  assertEquals([await pathOf(mine), s.warnings], [["built here", "again"], []]);
  await mine.remove({ force: true });
  for (const [name, precision] of [["nightly", "whole"], ["local/nightly", "write"]]) {
    await (await s.open().plan(name, precision)).write("mine");
    assertEquals(originsOf(await s.open().list()), ["ci", "local"]);
    await (await s.open().session("nightly")).remove({ force: true });
  }
});

posixTest("no process or repository of this machine is applied", async (s) => {
  const [ci] = machines(s, "ci");
  await s.shell("git init -qb trunk . && mkdir sub && touch sub/new").finish();
  const cwd = join(s.cwd, "sub");
  const agent = s.start(["-c", "read"], {}, ["bash"]);
  const log = new ClaudeLog("claude", cwd).user("go").call("t", "Bash", { command: "rm -r build" });
  ci.write(log.path, log.text);
  const claim = { pid: agent.pid, sessionId: "claude", status: "waiting", startedAt: Date.now() };
  ci.write(`.claude/sessions/${agent.pid}.json`, JSON.stringify(claim));
  await (await ci.logbook.create({ id: "owned", own: true, cwd })).ask("Ship?");

  for (const hasEnded of [false, true]) {
    if (hasEnded) await agent.kill();
    const rows = await s.open().status();
    assertEquals(rows.length, 2);
    for (const { phase, alive, pid, repo, branch, changed_files } of rows) {
      assertEquals([phase, alive, pid], ["waiting", null, null]);
      assertEquals([repo, branch, changed_files], [cwd, null, 0]);
    }
  }
  assertEquals(await s.open().status({ repo: s.cwd }), []);
  assertEquals([...await s.open().usageRows()].map(({ repo }) => repo), [cwd]);
});

test("a session in several places counts once, with the most that any has", async (s) => {
  const [a, b] = machines(s, "a", "b");
  const log = new ClaudeLog("one").user("go").reply("first");
  const short = log.text;
  // The fuller copy is the older file, as when a copy does not keep times.
  backdate(b.write(log.path, log.reply("second").text), 0.01);
  a.write(log.path, short);
  const fork = new ClaudeLog("fork");
  fork.lines.push(...log.lines.map((line) => ({ ...line, sessionId: "fork" })));
  a.write(fork.path, fork.reply("third").text);
  const origins = async () => (await s.open().list()).map(({ origin, id }) => `${origin}/${id}`);
  assertEquals([(await origins()).sort(), await outputOf(s.open())], [["a/fork", "b/one"], 15]);
  s.write(log.path, short);
  assertEquals([(await origins()).sort(), await outputOf(s.open())], [["a/fork", "local/one"], 15]);
  assertEquals(await said(s.open(), "one"), ["go", "first", "second"]);
});

test("a home that is this machine's own adds nothing, and takes nothing away", async (s) => {
  const dir = join(s.home, ".local/share/logbook");
  s.write(join(dir, "config.json"), '{"origins": {"laptop": {"home": "~"}}}');
  await nightlyIn(s.open({ dir }), "here");
  await (await s.open({ dir }).session("nightly")).answer("yes");
  assertEquals([originsOf(await s.open({ dir }).list()), s.warnings], [["local"], []]);
});

test("the archive keeps each night's session when artifacts take each other's place", async (s) => {
  const [ci] = machines(s, "ci");
  for (const [word, output] of [["monday", 1], ["tuesday", 20], ["wednesday", 300]]) {
    Deno.removeSync(ci.home, { recursive: true });
    Deno.mkdirSync(ci.home);
    await nightlyIn(ci.logbook, word, output);
    assertEquals((await s.open().archive()).errors, []);
  }
  assertEquals((await s.open().archive()).copied, []);
  assertEquals(await outputOf(s.open()), 321);
  assertEquals((await s.open().inbox()).map(({ text }) => text), ["Ship wednesday?"]);
  configure(s, {});
  await s.open().sweep({ sessionsMs: 1, plansMs: 1 });
  assertEquals([await outputOf(s.open()), await s.open().inbox()], [321, []]);
  assertEquals(await said(s.open(), "ci/nightly"), ["built wednesday"]);
  await assertRejects(() => s.open({ origins: ["local"] }).sweep({ sessionsMs: DAY }), InputError);
});

posixTest(
  "a folder that cannot be read in full is named, and the totals are partial",
  async (s) => {
    const faults = {
      missing: ({ home }) => Deno.removeSync(home),
      unmounted: () => {},
      file: ({ home }) => [Deno.removeSync(home), s.write(home, "")],
      blocked: ({ home }) => Deno.symlinkSync(".claude", join(home, ".claude")),
      unpackable: ({ write }) => write(".claude/projects/-shop/three.jsonl.gz", "no gzip"),
      arriving: ({ write }) => write(".claude/projects/-shop/.two.jsonl.Ab12Cd", "{"),
    };
    const [whole, ...faulty] = machines(s, "whole", ...Object.keys(faults));
    await nightlyIn(whole.logbook, "whole", 100);
    for (const machine of faulty) faults[machine.name](machine);
    for (const _ of ["cold", "cached"]) {
      s.warnings.length = 0;
      const { total, partial } = await s.open().usage();
      assertEquals([total.output, partial], [100, Object.keys(faults)]);
      for (const { home } of faulty) {
        assert(s.warnings.some(({ path }) => path.startsWith(home)), home);
      }
    }
    assertStringIncludes(s.warnings[0].message, "origin missing");
    assertEquals((await s.open({ origins: ["whole"] }).usage()).partial, []);
  },
);

test("a home that is closed to this user stops nothing, and costs no warning for each tool", async (s) => {
  const [ci] = machines(s, "ci");
  await nightlyIn(ci.logbook, "on ci");
  // Permissions would not hold for root.
  const closing = (method) => (path, ...rest) => {
    if (path.startsWith(ci.home)) throw new Deno.errors.PermissionDenied("Permission denied");
    return method(path, ...rest);
  };
  using _ = wrapping(fs, ["exists", "stat", "list", "open"], closing);
  assertEquals((await s.open().usage()).partial, ["ci"]);
  assertEquals(s.warnings.map(({ path }) => path), [ci.home, ci.home]);
  assertEquals((await s.open().archive()).errors.map(({ path }) => path), [ci.home]);
  await (await s.open().plan("new")).write("Step one");
});

test("a sweep spares the copies of a home that is not mounted", async (s) => {
  const [ci] = machines(s, "ci");
  const log = new ClaudeLog("old", "/shop", Date.parse("2020-01-01")).user("go").reply("done");
  const path = ci.write(log.path, log.text);
  backdate(path, 400);
  await s.open().archive();
  Deno.removeSync(join(ci.home, ".claude"), { recursive: true });
  await s.open().sweep({ archivesMs: 30 * DAY });
  assertEquals(await outputOf(s.open()), 5);
  ci.write(".claude/settings.json", "{}");
  await s.open().sweep({ archivesMs: 30 * DAY });
  assertEquals(await outputOf(s.open()), 0);
});

test("what waits here stays in the inbox, whatever a later copy in a home says", async (s) => {
  const [ci] = machines(s, "ci");
  const mine = await s.daysAgo(3).create({ id: "moved" });
  await mine.ask("Go on?");
  await mine.plan.write("Step one");
  await mine.plan.ready();
  for (const name of ["sessions", "session_plans"]) {
    s.copy(join(s.dir, name), join(ci.logbook.dir, name));
  }
  const theirs = await ci.logbook.session("moved");
  await theirs.answer("Theirs");
  await theirs.plan.approve();
  await theirs.append(reply("more", { usage: { output: 7 } }));

  const waiting = async () => (await s.open().inbox()).map(({ kind }) => kind);
  for (const _ of ["cold", "cached"]) {
    assertEquals(await waiting(), ["question", "plan"]);
    assertEquals([(await s.open().counts()).waiting, await outputOf(s.open())], [1, 7]);
  }
  const session = await s.open().session("moved");
  await session.answer("Mine");
  await session.plan.approve();
  assertEquals([await mine.waitForAnswer("q1"), await waiting()], ["Mine", []]);
});
