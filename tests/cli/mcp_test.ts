import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import {
  assert,
  assertEquals,
  assertMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { reply, user } from "../support/builders.ts";
import { PROGRAM } from "../support/program.ts";
import { backdate, filesIn, jsonLines, type Scratch, test, until } from "../support/scratch.ts";

async function connect(s: Scratch, flags: string[] = [], env = {}, name = "test", mode?) {
  const client = new Client({ name, version: "1" }, { versionNegotiation: { mode } });
  const [command, ...args] = [...PROGRAM, "mcp", ...flags];
  await client.connect(
    // On Windows the transport would pass on the real user's USERPROFILE.
    new StdioClientTransport({
      command,
      args,
      env: { ...s.env, USERPROFILE: s.home, ...env },
      cwd: s.cwd,
    }),
  );
  const call = async (name: string, input = {}, _meta?) => {
    const { content: [{ text }], isError } = await client.callTool({
      name,
      arguments: input,
      _meta,
    });
    return isError ? `error: ${text}` : text;
  };
  return { client, call, [Symbol.asyncDispose]: () => client.close() };
}

test("an agent plans, is rejected, revises and is approved, and cannot approve itself", async (s) => {
  await using mcp = await connect(s, ["--session", "one", "--timeout", "0.2s"]);
  const { client, call } = mcp;
  assertStringIncludes(client.getInstructions(), "exit_plan_mode");
  assertEquals(
    await call("read_session_plan"),
    "error: no plan written yet for this session; call write_session_plan first",
  );
  assertEquals(
    await call("exit_plan_mode"),
    "error: no plan to mark ready; call write_session_plan before exit_plan_mode",
  );
  assertEquals(
    await call("write_session_plan", { content: "# One", session: "other" }),
    `Plan saved to ${join(s.dir, "session_plans/one.md")}`,
  );
  assertEquals(
    await call("write_session_plan", { content: " \n" }),
    "error: content must not be empty",
  );
  assertMatch(
    await call("write_session_plan", { content: "x".repeat(11 << 20) }),
    /^error: .*10 MiB/,
  );
  assertEquals([await call("read_session_plan"), await call("exit_plan_mode")], [
    "# One",
    "Plan ready for review.",
  ]);
  assertStringIncludes(await call("wait_for_user"), "still waiting, call again");

  await s.ok(["plan", "reject", "one", "Add a test"]);
  assertEquals(await call("wait_for_user"), "Plan rejected. The user said: Add a test");
  await call("write_session_plan", { content: "# Two" });
  await call("exit_plan_mode");
  await s.ok(["plan", "approve", "one"]);
  assertEquals(await call("wait_for_user"), "Plan approved.");
});

test("a question is answered while the call waits, or after the server has restarted", async (s) => {
  {
    await using mcp = await connect(s, [], { LOGBOOK_SESSION: "one" });
    const asking = mcp.call("ask_user", { question: "Which?" });
    await until(async () => (await s.logbook.inbox()).length);
    await s.ok(["answer", "one", "That"]);
    assertEquals(await asking, "That");
    mcp.call("ask_user", { question: "And then?" }).catch(() => {});
    await until(async () => (await s.logbook.inbox()).length);
  }
  await s.ok(["answer", "one", "Stop"]);
  await using mcp = await connect(s, ["--session", "one"]);
  assertEquals(await mcp.call("wait_for_user"), 'The user answered "And then?" with: Stop');
});

test("Copilot CLI reveals its session in the server's environment", async (s) => {
  await using mcp = await connect(s, [], { COPILOT_AGENT_SESSION_ID: "mine" });
  await mcp.call("write_session_plan", { content: "x" });
  assertEquals((await s.logbook.list()).map(({ source, id }) => [source, id]), [[
    "copilot",
    "mine",
  ]]);
});

test("the session is the one that the client reveals, also after /clear, or else a new one", async (s) => {
  const claim = (sessionId: string) =>
    s.write(`.claude/sessions/${Deno.pid}.json`, JSON.stringify({ pid: Deno.pid, sessionId }));
  const writer = async ({ call }, meta?) =>
    /(\w+)\.md$/.exec(await call("write_session_plan", { content: "x" }, meta))[1];
  {
    await using mcp = await connect(s);
    assertMatch(await writer(mcp), /^[0-9a-f]{16}$/);
    assertEquals(await writer(mcp, { threadId: "thread" }), "thread");
  }
  {
    await using mcp = await connect(s, [], { QWEN_CODE_SESSION_ID: "chat" });
    assertEquals(await writer(mcp), "chat");
  }
  claim("before");
  await using mcp = await connect(s, [], { CLAUDE_CODE_SESSION_ID: "before" });
  assertEquals(await writer(mcp), "before");
  claim("after");
  assertEquals(await writer(mcp), "after");
  assertEquals((await s.logbook.list()).map(({ source }) => source).sort(), [
    "claude-code",
    "claude-code",
    "codex",
    "logbook",
    "qwen",
  ]);
});

/** Starts a log of pi's, and gives a way to add a call to it, as pi does before it makes one. */
function piSession(s: Scratch, id: string, cwd = s.cwd) {
  const path = `.pi/agent/sessions/--project--/2026-01-01T00-00-00-000Z_${id}.jsonl`;
  s.write(path, jsonLines({ type: "session", version: 3, id, cwd }));
  let count = 0;
  return (tool: string, input = {}, time = new Date()) => {
    const links = { parentId: count ? `m${count}` : null, id: `m${++count}` };
    const call = {
      type: "toolCall",
      id: `c${count}`,
      name: `mcp__logbook__${tool}`,
      arguments: input,
    };
    const message = { role: "assistant", content: [call], stopReason: "toolUse" };
    s.add(path, jsonLines({ type: "message", ...links, timestamp: time.toISOString(), message }));
    return [tool, input] as const;
  };
}

test("two pis in one directory each get their own session, and one that exits takes no verdict", async (s) => {
  const [one, two] = [piSession(s, "one"), piSession(s, "two")];
  const plan = { content: "# One" };
  piSession(s, "killed")("write_session_plan", plan, new Date(Date.now() - 600_000));
  piSession(s, "abroad", "/elsewhere")("write_session_plan", plan);
  await using first = await connect(s, [], { CLAUDE_CODE_SESSION_ID: "outer" }, "pi");
  {
    await using second = await connect(s, [], {}, "pi");
    const writes = [
      one("write_session_plan", plan),
      two("write_session_plan", { content: "# Two" }),
    ];
    await Promise.all([first.call(...writes[0]), second.call(...writes[1])]);
    const exits = [one("exit_plan_mode"), two("exit_plan_mode")];
    await Promise.all([first.call(...exits[0]), second.call(...exits[1])]);
    const inbox = await s.logbook.inbox();
    assertEquals(inbox.map(({ source, session, text }) => `${source} ${session} ${text}`).sort(), [
      "pi one One",
      "pi two Two",
    ]);
  }
  await until(async () => (await s.logbook.inbox()).length === 1);
  const gone = await s.logbook.plan("two");
  await assertRejects(() => gone.approve(), Error, "the agent has exited");

  await using resumed = await connect(s, [], {}, "pi");
  const waiting = resumed.call(...two("wait_for_user"));
  await until(async () => (await s.logbook.inbox()).length === 2);
  await gone.approve();
  assertEquals(await waiting, "Plan approved.");
});

test("a client is known by its name under the 2026-07-28 revision, which has no handshake", async (s) => {
  const revision = { pin: "2026-07-28" };
  await using pi = await connect(s, [], { CLAUDE_CODE_SESSION_ID: "outer" }, "pi", revision);
  assertEquals(pi.client.getNegotiatedProtocolVersion(), revision.pin);
  await pi.call(...piSession(s, "inner")("write_session_plan", { content: "# One" }));
  assertEquals((await s.logbook.list()).map(({ source, id }) => [source, id]), [["pi", "inner"]]);
  assertEquals(await s.ok(["plan", "show", "inner"]), "# One");

  await using claude = await connect(s, [], {}, "claude-code", revision);
  assertMatch(claude.client.getInstructions(), /your own ExitPlanMode/);
  const [{ description }] = (await claude.client.listTools()).tools;
  assertMatch(description, /^Only if/);
});

test("a client that names itself after its first line is known too", async (s) => {
  const clientInfo = { name: "claude-code", version: "1" };
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo };
  const server = s.start(["mcp"]);
  await server.send(`\n${jsonLines({ jsonrpc: "2.0", id: 1, method: "initialize", params })}`);
  await until(() => server.stdout.endsWith("\n"));
  assertMatch(JSON.parse(server.stdout).result.instructions, /your own ExitPlanMode/);
});

test("Gemini CLI can hand a plan in under a name that it does not hide", async (s) => {
  await using mcp = await connect(s, ["--session", "one"], { GEMINI_CLI: "1" });
  await mcp.call("write_session_plan", { content: "# One" });
  assertEquals(await mcp.call("submit_plan"), "Plan ready for review.");
  assertEquals((await s.logbook.inbox()).map(({ text }) => text), ["One"]);
});

test("a call that two logs could have made goes to neither", async (s) => {
  await using mcp = await connect(s, [], {}, "pi");
  const [call] = ["one", "two"].map((id) =>
    piSession(s, id)("write_session_plan", { content: "x" })
  );
  assertMatch(await mcp.call(...call), /[0-9a-f]{16}\.md$/);
});

test("recall is paged, masked and kept to this project unless the server says otherwise", async (s) => {
  const long = Array.from({ length: 30 }, (_, at) => reply(`coupon ${at} ${"x".repeat(1000)}`));
  await (await s.logbook.create({ id: "here" })).record([
    user("coupon password=hunter2hunter2"),
    ...long,
  ]);
  await (await s.logbook.create({ id: "there", cwd: "/elsewhere" })).append(user("abroad"));
  await using mcp = await connect(s);
  assertMatch(await mcp.call("search_sessions", { query: "COUPON", exact: true }), /offset 20\.$/);
  assertStringIncludes(
    await mcp.call("search_sessions", { query: "coupon", offset: 20, exact: true }),
    "password=[redacted]",
  );
  for (const query of ["hunter2", "abroad"]) {
    assertMatch(await mcp.call("search_sessions", { query }), /^No matches/);
  }
  assertMatch(
    await mcp.call("read_session", { session: "there" }),
    /^error: .*not of this project/,
  );

  const first = await mcp.call("read_session", { session: "here" });
  assert(first.length < 17_000 && !first.includes("hunter2"));
  const offset = Number(/offset (\d+)\.$/.exec(first)[1]);
  assertStringIncludes(await mcp.call("read_session", { session: "here", offset }), "coupon 29");
  await using wide = await connect(s, ["--all-projects"]);
  assertStringIncludes(await wide.call("read_session", { session: "there" }), "abroad");
});

test("old plans are swept at the start, unless that is turned off", async (s) => {
  const { path } = await (await s.daysAgo(40).plan("old")).write("plan");
  for (const file of filesIn(s.dir)) backdate(file, 40);
  for (const [flags, stays] of [[["--no-sweep"], true], [[], false]]) {
    await using _ = await connect(s, flags);
    assertEquals(existsSync(path), stays);
  }
});

test("the library offers the same tools, each annotated so that Codex runs it", async (s) => {
  await using mcp = await connect(s);
  const plans = [];
  const { tools } = await s.logbook.toolset({
    recall: true,
    onPlan: ({ content }) => plans.push(content),
  });
  const outline = (
    { name, description, annotations, inputSchema },
  ) => [name, description, annotations, inputSchema.required];
  assertEquals((await mcp.client.listTools()).tools.map(outline), tools.map(outline));
  assert(
    tools.every(({ annotations }) => !annotations.destructiveHint && !annotations.openWorldHint),
  );
  await tools[0].call({ content: "embedded" }, { session: "one" });
  assertEquals([plans, await s.ok(["plan", "show", "one"])], [["embedded"], "embedded"]);
});

test("a request over the limit is refused by its id, and the server goes on", async (s) => {
  const content = "x".repeat(65 * 1024 * 1024);
  await using mcp = await connect(s, ["--session", "one"]);
  await assertRejects(() => mcp.call("write_session_plan", { content }), Error, "limit of 64 MiB");
  await mcp.call("write_session_plan", { content: "1. Shorter" });
  assertStringIncludes(await mcp.call("read_session_plan"), "1. Shorter");

  const idFirst = { jsonrpc: "2.0", id: "a", method: "tools/call", params: { id: 7, content } };
  const { code, stdout } = await s.run(["mcp"], { stdin: jsonLines(idFirst) });
  assertEquals([code, JSON.parse(stdout).id, JSON.parse(stdout).error.code], [0, "a", -32600]);
});

test("Claude Code is left to its own plan mode, and can still call the plan tools", async (s) => {
  await using mcp = await connect(s, [], {}, "claude-code");
  assertMatch(mcp.client.getInstructions(), /^Plan and ask .* your own ExitPlanMode/);
  assert(!mcp.client.getInstructions().includes("exit_plan_mode"));
  const { tools } = await mcp.client.listTools();
  assertEquals(
    tools.filter(({ description }) => description.startsWith("Only if")).map(({ name }) => name),
    ["write_session_plan", "exit_plan_mode", "ask_user"],
  );
  await mcp.call("write_session_plan", { content: "# One" });
  assertEquals(await mcp.call("exit_plan_mode"), "Plan ready for review.");
});
