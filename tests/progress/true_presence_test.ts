/** What is said of an agent stays true when the clock, the path or the system is unusual. */
import { assertEquals, assertRejects } from "@std/assert";
import { dirname, join } from "@std/path";
import { call, ClaudeLog, user } from "../support/builders.ts";
import { script } from "../support/far.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { backdate, DAY, jsonLines, posixTest, test, until } from "../support/scratch.ts";
import { agent, claudeClaim, codexLog, now, piLog, state, stateOf } from "./agents.ts";

const linuxTest = (name, body) => test(name, body, Deno.build.os !== "linux");
const later = (s, ms) => s.open({ now: () => new Date(Date.now() + ms) });

/** Runs logbook after some code that changes what it sees. */
async function runAfter(s, prelude: string, args: string[], env = {}) {
  const main = JSON.stringify(join(ROOT, "lib", "cli", "main.ts"));
  const path = s.write(
    "prelude.js",
    `${prelude}; Deno.exit(await (await import(${main})).main(Deno.args));`,
  );
  return await s.run([...args, "--json"], { env }, denoRun(path));
}

linuxTest("a step of the clock neither kills an owner nor lets a second one in", async (s) => {
  await (await s.logbook.create({ id: "job", own: true })).append(user("go"));
  // This claim names no ticks.
  const copilot = await agent(s, "copilot");
  s.write(
    ".copilot/session-state/one/events.jsonl",
    jsonLines({ type: "user.message", id: "a", timestamp: now(), data: { content: "go" } }),
  );
  s.write(`.copilot/session-state/one/inuse.${copilot.pid}.lock`, "");
  assertEquals((await stateOf(s, "one")).alive, true);

  const stepped = "const { now } = Date; Date.now = () => now() + 30_000";
  const rows = JSON.parse((await runAfter(s, stepped, ["status"])).stdout);
  assertEquals(rows.map(({ phase, alive }) => [phase, alive]), [["running", true], [
    "running",
    true,
  ]]);
  assertEquals((await runAfter(s, stepped, ["session", "new", "--id", "job", "--resume"])).code, 4);
});

linuxTest("a process of an earlier boot is not the one with its id and ticks now", async (s) => {
  const session = await s.logbook.create({ id: "job", own: true });
  await session.append(user("go"));
  s.write(
    session.path,
    Deno.readTextFileSync(session.path).replace(/"boot":"\w+"/, '"boot":"other"'),
  );
  assertEquals(await stateOf(s, "job"), state("lost", false));
});

linuxTest(
  "an agent is found under a path with a space, with no ps and with no /proc",
  async (s) => {
    const cwd = dirname(s.write("café/README", ""));
    const program = s.write("Application Support/fnm/codex", "");
    const { path } = codexLog(s, "one");
    const codex = await agent(s, program, { holds: path });
    const pi = await agent(s, "pi", { cwd });
    piLog(s, "two", now(), cwd);
    const pidsIn = ({ stdout }) => JSON.parse(stdout).map(({ id, pid }) => [id, pid]).sort();
    const expected = [["one", codex.pid], ["two", pi.pid]];
    assertEquals(pidsIn(await s.run(["status", "--json"], { env: { PATH: s.home } })), expected);

    // Like the real one, this lsof escapes what is not ASCII unless the locale is UTF-8.
    const lsof = script(
      s,
      "bin/lsof",
      `for pid in $(echo "$7" | tr , ' '); do
      printf 'p%s\\nfcwd\\nn%s\\nf3\\naw\\nn%s\\n' $pid "$(readlink /proc/$pid/cwd)" "$(readlink /proc/$pid/fd/3)"
    done | case "$LC_ALL" in *UTF-8) cat ;; *) tr -c '\\n -~' '?' ;; esac`,
    );
    const withoutProc = `const { openSync } = Deno;
    Deno.openSync = (path, ...rest) => openSync(path.replace(/^\\/proc/, "/none"), ...rest)`;
    const env = { PATH: `${dirname(lsof)}:${s.env.PATH}` };
    assertEquals(pidsIn(await runAfter(s, withoutProc, ["status"], env)), expected);
  },
);

posixTest(
  "an agent that lives is counted for as long as it works, whatever the cache",
  async (s) => {
    await agent(s, "pi");
    piLog(s, "one");
    for (const days of [26 / 24, 26 / 24, 9]) {
      const logbook = later(s, days * DAY);
      assertEquals(await logbook.counts(), { waiting: 0, running: 1 });
      assertEquals((await logbook.status()).map(({ phase }) => phase), ["running"]);
    }
  },
);

posixTest(
  "only a dialog that no process confirms lapses, and a dismissed one is not counted",
  async (s) => {
    const asking = (id, cwd) => {
      const log = new ClaudeLog(id, cwd, Date.now()).user("go")
        .call("c", "AskUserQuestion", { questions: [{ question: "Which?" }] });
      s.write(log.path, log.text);
    };
    asking("live", s.cwd);
    asking("boxed", "/in/a/container");
    claudeClaim(s, await agent(s, "claude"), "live", { status: "waiting" });
    const seenBy = async (logbook) => [
      (await logbook.inbox()).map(({ session }) => session).sort(),
      (await logbook.counts()).waiting,
    ];
    assertEquals(await seenBy(s.open()), [["boxed", "live"], 2]);
    assertEquals(await seenBy(later(s, 3 * DAY)), [["live"], 1]);
    await (await s.logbook.session("live")).dismiss();
    assertEquals(await seenBy(s.open()), [["boxed"], 1]);
  },
);

posixTest(
  "an agent that resumes a turn which was cut short is idle until it is prompted",
  async (s) => {
    const path = piLog(s, "one", new Date(Date.now() - 60_000).toISOString());
    const { pid } = await agent(s, "pi --session one");
    assertEquals(await stateOf(s, "one"), state("open", true, { pid }));
    await s.logbook.hook({ agent: "pi", hook_event_name: "SessionStart", session_id: "one", pid });
    assertEquals(await stateOf(s, "one"), state("open", true, { pid }));
    const message = { role: "user", content: "again" };
    s.add(path, jsonLines({ type: "message", id: "b", parentId: "a", timestamp: now(), message }));
    assertEquals(await stateOf(s, "one"), state("running", true, { pid }));
  },
);

posixTest("pi is found if it resumes without the extension that it once had", async (s) => {
  const first = await agent(s, "pi");
  await s.logbook.hook({
    agent: "pi",
    hook_event_name: "SessionStart",
    session_id: "one",
    pid: first.pid,
  });
  await first.kill();
  const { pid } = await agent(s, "pi");
  piLog(s, "one");
  assertEquals(await stateOf(s, "one"), state("running", true, { pid, guessed: true }));
});

test("a builder's agent that resumes in a tool is running, and is waited for", async (s) => {
  await (await s.logbook.create({ id: "job" })).record([user("go"), call("c1")]);
  const session = await s.logbook.create({ id: "job", resume: true, own: true });
  assertEquals((await session.info()).phase, "running");
  await assertRejects(() => session.waitUntilIdle({ timeoutMs: 50 }), Error, "idle");
  await session.end("canceled");
  assertEquals((await (await s.logbook.create({ id: "job", resume: true })).info()).phase, "open");
});

test("a claim that is half written still holds", async (s) => {
  const claude = s.startIdle();
  const log = new ClaudeLog("one", s.cwd).user("go");
  s.write(log.path, log.text);
  const write = () => claudeClaim(s, claude, "one", { status: "busy" });
  const live = state("running", true, { pid: claude.pid });
  const path = write();
  s.write(path, '{"pid":');
  setTimeout(write, 1);
  assertEquals(await stateOf(s, "one"), live);
  backdate(s.write(path, ""), 1);
  assertEquals(await stateOf(s, "one"), live);
});

function qwenLog(s, id, root = ".qwen") {
  const message = { role: "user", parts: [{ text: "go" }] };
  const line = { uuid: "a", parentUuid: null, sessionId: id, timestamp: now(), cwd: s.cwd };
  return s.write(
    `${root}/projects/-shop/chats/${id}.jsonl`,
    jsonLines({ ...line, type: "user", message }),
  );
}

function qwenClaim(s, pid, session_id) {
  const claim = { pid, session_id, hostname: Deno.hostname(), started_at: Date.now() / 1000 };
  return s.write(`.qwen/projects/-shop/chats/${session_id}.runtime.json`, JSON.stringify(claim));
}

posixTest(
  "stopping Qwen Code ends the agent and not its launcher, with a claim or without",
  async (s) => {
    const inner = `exec -a "node --expose-gc /npm/qwen-code/cli.js" bash -c 'echo $$; read'`;
    const launcher = s.start(
      ["-c", `exec -a "node /bin/qwen" bash -c 'bash -c "$0"; :' "$0"`, inner],
      {},
      ["bash"],
    );
    const pid = Number(await until(() => launcher.stdout));
    qwenLog(s, "one");
    assertEquals(await stateOf(s, "one"), state("running", true, { pid, guessed: true }));
    qwenClaim(s, pid, "one");
    assertEquals(await stateOf(s, "one"), state("running", true, { pid }));
    assertEquals(await (await s.logbook.session("one")).stop(), pid);
  },
);

test("after /clear, Qwen Code's tools write to its new session", async (s) => {
  const first = qwenClaim(s, Deno.pid, "old");
  const server = s.start(["mcp"], { env: { QWEN_CODE_SESSION_ID: "old" } });
  const ask = async (id, method, params) => {
    await server.send(jsonLines({ jsonrpc: "2.0", id, method, params }));
    await until(() => server.stdout.includes(`"id":${id}`));
  };
  const write = (id, content) =>
    ask(id, "tools/call", { name: "write_session_plan", arguments: { content } });
  await ask(1, "initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "qwen", version: "1" },
  });
  await write(2, "first");
  Deno.removeSync(first);
  qwenClaim(s, Deno.pid, "new");
  await write(3, "second");
  const planOf = async (id) => (await (await s.logbook.plan(`qwen:${id}`)).read()).content;
  assertEquals([await planOf("old"), await planOf("new")], ["first", "second"]);
});

test("Qwen Code's logs are found where its setting moves them", async (s) => {
  const setting = (folder, runtimeOutputDir) =>
    s.write(
      `${folder}/settings.json`,
      `// Mine\n${JSON.stringify({ advanced: { runtimeOutputDir } })}`,
    );
  const ids = async () => (await s.open().list()).map(({ id }) => id).sort();
  for (const [id, root] of [["usual", ".qwen"], ["moved", "logs"], ["local", "project/out"]]) {
    qwenLog(s, id, root);
  }
  setting(".qwen", "~/logs");
  assertEquals(await ids(), ["moved", "usual"]);
  setting("project/.qwen", "out");
  assertEquals(await ids(), ["local", "moved", "usual"]);
});
