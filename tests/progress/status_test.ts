import { assert, assertEquals, assertRejects } from "@std/assert";
import { existsSync } from "@std/fs";
import { basename, join } from "@std/path";
import { NotFoundError } from "../../lib/mod.ts";
import { ClaudeLog, reply, user } from "../support/builders.ts";
import { DAY, posixTest, test } from "../support/scratch.ts";

test("status() puts people first, and hides what is old unless asked", async (s) => {
  await (await s.daysAgo(9).create({ id: "asks" })).ask("Which?");
  await (await s.daysAgo(9).create({ id: "old", agent: "scout" })).append(user("hm"));
  await (await s.daysAgo(0.1).create({ id: "quiet" })).append(user("go"));
  await (await s.logbook.create({ id: "busy", assignment: "T-1" })).append(user("go"));

  const rows = await s.logbook.status();
  assertEquals(rows.map(({ id, phase, stale, assignment }) => [id, phase, stale, assignment]), [
    ["asks", "waiting", false, "asks"],
    ["busy", "running", false, "T-1"],
    ["quiet", "running", true, "quiet"],
  ]);
  assertEquals((await s.logbook.status({ all: true })).length, 4);
  assertEquals((await s.logbook.status({ names: ["scout", "bu"] })).map(({ id }) => id), [
    "busy",
    "old",
  ]);
  await assertRejects(() => s.logbook.status({ names: ["nobody"] }), NotFoundError);
});

test("a process's own word counts while it lives, and a reused pid is not it", async (s) => {
  const log = new ClaudeLog("live", "/shop", Date.now() - 3 * DAY).user("go");
  s.write(log.path, log.text);
  const claim = async (state: object) => {
    const fields = {
      pid: Deno.pid,
      sessionId: "live",
      startedAt: Date.now(),
      statusUpdatedAt: Date.now(),
      ...state,
    };
    s.write(".claude/sessions/1.json", JSON.stringify(fields));
    const [{ phase, stale }] = await s.logbook.status({ all: true });
    return [
      phase,
      stale,
      (await s.logbook.status()).length,
      (await s.logbook.inbox()).map(({ text }) => text),
    ];
  };
  assertEquals(await claim({ status: "busy" }), ["running", false, 1, []]);
  assertEquals(await claim({ status: "idle" }), ["open", false, 0, []]);
  assertEquals(await claim({ status: "waiting", waitingFor: "permission prompt" }), [
    "waiting",
    false,
    1,
    ["permission prompt"],
  ]);
  assertEquals(await claim({ status: "busy", startedAt: Date.now() - 3 * DAY }), [
    "lost",
    false,
    0,
    [],
  ]);
  assertEquals(await claim({ status: "busy", pid: 2 ** 30 }), ["lost", false, 0, []]);
  if (Deno.build.os !== "linux") return;
  const ticks = Number(Deno.readTextFileSync("/proc/self/stat").split(") ")[1].split(" ")[19]);
  assertEquals((await claim({ status: "busy", procStart: `${ticks}` }))[0], "running");
  assertEquals((await claim({ status: "busy", procStart: `${ticks + 6000}` }))[0], "lost");
});

posixTest("git counts commits and changes, obeys no stored text, and fails to 0", async (s) => {
  const setup =
    "git init -q -b main && git config user.name a && git config user.email a@example.com && " +
    "git commit -q --allow-empty -m 1 && git checkout -q -b work && git commit -q --allow-empty -m 2 && " +
    "touch a b && git config core.fsmonitor 'touch ../ran'";
  assertEquals((await s.shell(setup).finish()).code, 0);
  await s.logbook.create({ id: "good", base: "main" });
  await s.logbook.create({ id: "no-base", base: "nowhere" });
  await s.logbook.create({ id: "no-repo", cwd: s.root, base: "main" });
  s.write(
    ".local/state/csf/harness/option/run.json",
    JSON.stringify({ worktree: s.cwd, base_branch: "--output=../ran" }),
  );

  const rows = await s.open({ env: { ...s.env, GIT_DIR: "/nowhere" } }).status({ all: true });
  assertEquals(
    Object.fromEntries(rows.map((row) => [row.id, [row.commits_ahead, row.changed_files]])),
    { good: [1, 2], "no-base": [0, 2], "no-repo": [0, 0], option: [0, 2] },
  );
  assert(!existsSync(join(s.home, "ran")));
});

posixTest(
  "git runs once for each worktree shown, takes no lock, and cannot hang a status",
  async (s) => {
    const calls = join(s.home, "calls");
    s.write("bin/git", `#!/bin/sh\necho "$GIT_OPTIONAL_LOCKS $4" >> ${calls}\nexec sleep 600\n`, {
      mode: 0o755,
    });
    for (const id of ["a", "b"]) await s.logbook.create({ id });
    await s.daysAgo(9).create({ cwd: s.home });
    const rows = await s.open({ env: { ...s.env, PATH: `${s.home}/bin:${s.env.PATH}` } }).status();
    assertEquals([rows.length, Deno.readTextFileSync(calls)], [2, `0 ${s.cwd}\n`]);
  },
);

posixTest("a count that git could not give is marked, and one outside git is not", async (s) => {
  s.write("bin/git", "#!/bin/sh\nexit 128\n", { mode: 0o755 });
  s.write("repo/.git/HEAD", "ref: refs/heads/main\n");
  await s.logbook.create({ id: "inside", cwd: join(s.home, "repo") });
  await s.logbook.create({ id: "based", cwd: join(s.home, "repo"), base: "main" });
  await s.logbook.create({ id: "outside" });
  const rows = await s.open({ env: { ...s.env, PATH: `${s.home}/bin:${s.env.PATH}` } }).status();
  assertEquals(Object.fromEntries(rows.map(({ id, uncounted }) => [id, uncounted])), {
    inside: ["commits_ahead", "changed_files"],
    based: ["commits_ahead", "changed_files"],
    outside: undefined,
  });
});

test("tail() merges by time and filters, however far back it has to look", async (s) => {
  const start = Date.now() + DAY;
  const at = (second: number) => ({ time: new Date(start + 1000 * second).toISOString() });
  const [a, b] = [await s.logbook.create({ agent: "a" }), await s.logbook.create({ agent: "b" })];
  await a.record([{ type: "error", message: "early", ...at(0) }]);
  await a.record(Array.from({ length: 300 }, (_, n) => reply(`${2 * n}`, at(2 * n + 1))));
  await b.record(Array.from({ length: 300 }, (_, n) => reply(`${2 * n + 1}`, at(2 * n + 2))));

  const texts = async (options: object) => (await s.logbook.tail(options)).map(({ text }) => text);
  const numbers = (from: number) => Array.from({ length: 600 - from }, (_, n) => `${from + n}`);
  assertEquals([await texts({}), await texts({ count: 200 }), await texts({ count: 0 })], [
    numbers(550),
    numbers(400),
    [],
  ]);
  assertEquals(await texts({ kinds: ["error"] }), ["early"]);
  assertEquals(await texts({ names: ["a"], count: 2 }), ["596", "598"]);
  assertEquals(await texts({ since: at(597.5).time }), numbers(597));
});

test("follow() gives each line once, from old sessions and new", async (s) => {
  const first = await s.logbook.create();
  const stop = new AbortController();
  const burst = Array.from({ length: 500 }, (_, n) => `${n}`);
  const seen = [];
  for await (const lines of s.open().follow({ signal: stop.signal })) {
    if (seen.length === 0) {
      await first.record(burst.map((text) => reply(text)));
      await (await s.logbook.create()).append(reply("last"));
    }
    seen.push(...lines.map(({ text }) => text));
    if (seen.includes("last")) stop.abort();
  }
  assertEquals(seen.filter((text) => text !== "session started").sort(), [...burst, "last"].sort());
  assertEquals(seen.length, 503);
});

test("watch() yields when a row changes, in a store that did not exist at first", async (s) => {
  const phases = [];
  for await (const rows of s.open().watch()) {
    phases.push(rows[0]?.phase);
    if (phases.length === 1) await s.logbook.create({ id: "a" });
    else if (phases.length === 2) await (await s.logbook.session("a")).ask("Well?");
    else break;
  }
  assertEquals(phases, [undefined, "open", "waiting"]);
});

test("follow() stays with the session that . meant at its start", async (s) => {
  const [older, newer] = [await s.daysAgo(1).create(), await s.logbook.create()];
  const batches = s.logbook.follow({ names: ["."], count: 0 });
  await batches.next();
  await newer.append(user("mine"));
  await s.daysAgo(-1).session(older.id).then((session) => session.append(user("not mine")));
  assertEquals((await batches.next()).value.map(({ text }) => text), ["message: mine"]);
  await batches.return(undefined);
});

test("status() and inbox() do not read a log that was last written days ago", async (s) => {
  const write = (id, daysAgo, fileDaysAgo) => {
    const log = new ClaudeLog(id, "/shop", Date.now() - daysAgo * DAY).user("go");
    const time = new Date(Date.now() - fileDaysAgo * DAY);
    s.write(log.path, `${log.text}not json\n`);
    Deno.utimeSync(join(s.home, log.path), time, time);
  };
  const read = () => s.warnings.splice(0).map(({ path }) => basename(path, ".jsonl")).sort();
  const shown = async (options) => (await s.logbook.status(options)).map(({ id }) => id);
  write("old", 9, 9);
  write("slow-clock", 0.9, 1.5);

  await s.logbook.inbox();
  assertEquals(read(), ["slow-clock"]);
  assertEquals(await shown(), ["slow-clock"]);
  assert(!read().includes("old"));
  assertEquals(await shown({ all: true }), ["slow-clock", "old"]);
  assert(read().includes("old"));

  const claim = { pid: Deno.pid, sessionId: "old", startedAt: Date.now(), status: "busy" };
  s.write(".claude/sessions/1.json", JSON.stringify(claim));
  assertEquals(await shown(), ["slow-clock", "old"]);
});
