/** The plugins that `setup` writes, in stand-ins for opencode and pi. */
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { EventEmitter } from "node:events";
import { piLog, state, stateOf } from "../progress/agents.ts";
import { posixTest as test, until } from "../support/scratch.ts";

const TERMINAL = ["bun", "/src/cli/tui/worker.js"];

/** Its hooks run in this process, which is much quicker. `ending` can replace how one ends. */
async function loadPlugin(s, tool, argv = [], commandLine = tool) {
  const [, { path }] = await s.logbook.writeSetup(tool);
  const host = { pid: s.startIdle().pid, running: new Set(), ending: undefined };
  const spawn = (_, args) => {
    const stop = new AbortController();
    const nextPrompt = args.includes("--next-prompt");
    const stream = () =>
      Object.assign(new EventEmitter(), {
        setEncoding: function () {
          return this;
        },
      });
    const child = Object.assign(new EventEmitter(), {
      stdout: stream(),
      stderr: stream(),
      stdin: stream(),
    });
    child.stdin.end = async (text) => {
      const payload = JSON.parse(text);
      host.running.add(Object.assign(child, { payload }));
      const { code, stdout = "", stderr = "" } = host.ending?.(payload) ??
        await s.logbook.hook(payload, { nextPrompt, signal: stop.signal }).then(
          (reply) =>
            reply?.prompt
              ? { code: 2, stderr: reply.prompt }
              : { code: 0, stdout: JSON.stringify(reply) },
          () => ({ code: null }),
        );
      await 0;
      child.stdout.emit("data", stdout);
      child.stderr.emit("data", stderr);
      child.emit("close", code);
      host.running.delete(child);
    };
    return Object.assign(child, { unref() {}, kill: () => stop.abort() });
  };
  const ps = (_, __, done) => done(null, `${commandLine}\n`);
  const text = Deno.readTextFileSync(path).replace(/^import .*/gm, "").replace(
    "export default",
    "return",
  );
  const plugin = new Function("spawn", "execFile", "process", text)(spawn, ps, {
    pid: host.pid,
    argv,
  });
  const sessionsIn = (event) =>
    [...host.running].map(({ payload }) => payload)
      .filter(({ hook_event_name }) => hook_event_name === event).map(({ session_id }) =>
        session_id
      );
  return Object.assign(host, {
    plugin,
    listening: () => sessionsIn("NextPrompt"),
    async quiet() {
      await new Promise((done) => setTimeout(done));
      await until(() => host.running.size === host.listening().length, 5);
    },
    /** It is refused until the hook has begun to wait. */
    send: (id, text) =>
      until(async () => (await s.logbook.session(id)).send(text).then(() => true, () => false)),
    async [Symbol.asyncDispose]() {
      await until(() => [...host.running].map((child) => child.kill()).length === 0, 5);
    },
  });
}

async function opencode(s, argv = TERMINAL) {
  for (const id of ["one", "two", "child"]) {
    const time = { created: Date.now(), updated: Date.now() };
    const session = { id, directory: s.cwd, time, parentID: id === "child" ? "one" : undefined };
    s.write(`.local/share/opencode/storage/session/p/${id}.json`, JSON.stringify(session));
  }
  const host = await loadPlugin(s, "opencode", argv);
  const [replies, prompts] = [[], []];
  const client = {
    _client: { post: ({ url, body }) => (replies.push({ url, ...body }), {}) },
    session: { promptAsync: ({ path, body }) => (prompts.push({ ...path, ...body }), {}) },
  };
  const hooks = await host.plugin.server({ client });
  const emit = (type, properties) => hooks.event({ event: { type, properties } });
  const status = (sessionID, type) => emit("session.status", { sessionID, status: { type } });
  await emit("session.created", { info: { id: "child", parentID: "one" } });
  await status("one", "busy");
  const call = (callID, tool, args) =>
    hooks["tool.execute.before"]({ tool, sessionID: "one", callID }, { args });
  const asked = (id, more) =>
    emit("permission.asked", {
      id,
      sessionID: "one",
      permission: "bash",
      tool: { callID: id },
      ...more,
    });
  const known = new Set();
  const ask = async (id, more = {}) => {
    await asked(id, more);
    const item = await until(
      async () => (await s.logbook.inbox()).find((item) => item.tool && !known.has(item.id)),
      5,
    );
    known.add(item.id);
    return item;
  };
  const answer = async ({ id }, text) =>
    await (await s.logbook.session("one")).answer(text, { id });
  return Object.assign(host, { replies, prompts, emit, status, call, asked, ask, answer });
}

const LS = { command: "ls" };

test("opencode gets a decision for the request that was shown, unless it was answered there", async (s) => {
  await using host = await opencode(s);
  const items = [];
  for (const id of ["a", "b", "c", "d"]) {
    await host.call(id, "bash", LS);
    items.push(await host.ask(id));
  }
  assertEquals([items[0].text, items[0].tool, items[0].input], ["permission: bash ls", "bash", LS]);
  await host.emit("permission.replied", { sessionID: "one", requestID: "a" });
  await until(async () => (await s.logbook.inbox()).length === 3);
  await assertRejects(() => host.answer(items[0], "allow"));
  await host.answer(items[2], "allow");
  await host.answer(items[1], "not twice");
  await until(() => host.replies.length === 2);
  assertEquals(host.replies, [
    { url: "/permission/c/reply", reply: "once" },
    {
      url: "/permission/b/reply",
      reply: "reject",
      message: "The user denied this call: not twice",
    },
  ]);

  // opencode rejects the last one too and ends the turn, so the reason needs a turn of its own.
  await host.status("one", "idle");
  assertStringIncludes(host.prompts[0].parts[0].text, "not twice");
  await until(async () => (await s.logbook.inbox()).length === 0);
});

test("what opencode asks beyond a call is shown, and a call that is in doubt is not", async (s) => {
  await using host = await opencode(s);
  const edit = { filePath: "/etc/motd", oldString: "a", newString: "b" };
  await host.call("a", "edit", edit);
  const outside = await host.ask("a", { permission: "external_directory", patterns: ["/etc/*"] });
  assertEquals(outside.input, { ...edit, opencode_asks: "access outside the project (/etc/*)" });
  assertEquals(outside.text, "permission: access outside the project (/etc/*): edit /etc/motd");
  const loop = await host.ask("b", {
    permission: "doom_loop",
    metadata: { tool: "bash", input: LS },
  });
  assertEquals(loop.input, { ...LS, opencode_asks: "to repeat the same call again" });

  const metadata = { command: "rm -r dist" };
  await host.call("c", "bash", metadata);
  await host.call("c", "bash", LS);
  assertEquals((await host.ask("c", { metadata })).input, metadata);
});

test("a hook that fails or prints anything else decides nothing, and the dialog still shows", async (s) => {
  await using host = await opencode(s);
  const decision = (behavior) => JSON.stringify({ hookSpecificOutput: { decision: { behavior } } });
  const endings = [
    { code: 0 },
    { code: 0, stdout: "allow" },
    { code: 0, stdout: decision("always") },
    { code: 1, stdout: decision("allow") },
    { code: null, stdout: decision("allow") },
  ];
  await host.quiet();
  host.ending = () => endings.pop();
  for (const id of "abcde") await host.asked(id, {});
  await host.asked("f", { permission: "unknown", patterns: ["*"] });
  await host.quiet();
  assertEquals([endings, host.replies], [[], []]);
  const [{ text, tool }] = await s.logbook.inbox();
  assertEquals([text, tool], ["permission: unknown *", undefined]);
});

test("opencode's prompt keeps its agent and model, and only a session in use waits for one", async (s) => {
  await using host = await opencode(s);
  const model = { providerID: "local", modelID: "glm", variant: "high" };
  for (const [agent, created] of [["plan", 2], ["build", 1]]) {
    const info = { role: "user", sessionID: "one", agent, model, time: { created } };
    await host.emit("message.updated", { info });
  }
  await host.status("child", "busy");
  await host.emit("question.asked", {
    id: "q",
    sessionID: "child",
    questions: [{ question: "Why?" }],
  });
  await host.quiet();
  assertEquals(await stateOf(s, "child"), state("waiting", true, { pid: host.pid, needs: "Why?" }));
  for (const id of ["child", "one"]) await host.status(id, "idle");
  await host.send("one", "/go\n on");
  await until(() => host.prompts.length > 0);
  const parts = [{ type: "text", text: "/go\n on" }];
  assertEquals(host.prompts, [{ id: "one", agent: "plan", model, variant: "high", parts }]);
  await until(() => host.listening().join() === "one");

  for (const type of ["busy", "idle"]) await host.status("one", type);
  await host.status("two", "busy");
  await until(() => host.listening().join() === "two");
  await host.quiet();
  assertEquals([(await stateOf(s, "one")).pid, (await stateOf(s, "child")).pid], [null, null]);
  assertEquals(await (await s.logbook.session("two")).stop(), host.pid);
});

test("opencode waits for a prompt in the session that it was started with", async (s) => {
  const listed = (id, updated, parentID?) => ({ id, time: { updated }, parentID });
  const session = {
    list: () => ({ data: [listed("old", 1), listed("new", 2), listed("child", 3, "new")] }),
    messages: () => ({ data: [] }),
  };
  for (
    const [flags, wanted] of [
      ["--session old", ["old"]],
      ["-c", ["new"]],
      ["-c --fork", []],
      ["--prompt why -s old", []],
    ]
  ) {
    await using host = await loadPlugin(s, "opencode", TERMINAL, `opencode ${flags}`);
    await host.plugin.server({ client: { session } });
    await host.quiet();
    assertEquals(host.listening(), wanted);
  }
});

test("opencode's server is never stopped", async (s) => {
  await using host = await opencode(s, ["bun", "index.js", "serve"]);
  await host.quiet();
  assertEquals((await stateOf(s, "one")).alive, true);
  await assertRejects(async () => (await s.logbook.session("one")).stop(), Error, "not known");
});

test("opencode run waits for no reply", async (s) => {
  await using host = await opencode(s, ["bun", "index.js", "run", "serve"]);
  await host.asked("a", { metadata: LS });
  await host.quiet();
  assertEquals([host.running.size, await s.logbook.inbox()], [0, []]);
  assertEquals((await stateOf(s, "one")).pid, host.pid);
});

test("pi takes a prompt once its summary is made, and only for the session that it has", async (s) => {
  await using host = await loadPlugin(s, "pi");
  const [handlers, prompts] = [{}, []];
  host.plugin({
    on: (name, handler) => handlers[name] = handler,
    sendUserMessage: (...all) => prompts.push(all),
  });
  let [isIdle, wasAsked] = [false, false];
  const context = (id, hasUI = true) => (
    {
      hasUI,
      isIdle: () => (wasAsked = true, isIdle),
      sessionManager: { getSessionId: () => id, getEntries: () => [] },
    }
  );
  piLog(s, "one");
  handlers.session_start({}, context("one"));
  await host.send("one", "Go on");
  await until(() => wasAsked);
  assertEquals(prompts, []);
  isIdle = true;
  await until(() => prompts.length > 0);
  assertEquals(prompts, [["Go on", { deliverAs: "followUp" }]]);

  handlers.session_shutdown({ reason: "new" }, context("one"));
  handlers.session_start({}, context("printed", false));
  await until(() => host.running.size === 0);
  assert(!(await stateOf(s, "one")).alive);
});
