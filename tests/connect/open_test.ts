import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname, join } from "@std/path";
import { LogbookError } from "../../lib/mod.ts";
import { sourceNamed } from "../../lib/sources/mod.ts";
import { call, ClaudeLog, reply, result, user } from "../support/builders.ts";
import { claim, claudeSession, fakeTools } from "../support/fake_tools.ts";
import { encode, expected, filesIn, jsonLines, type Scratch, test } from "../support/scratch.ts";

const codeOf = async (work: Promise<unknown>) =>
  (await assertRejects(() => work, LogbookError)).code;
const sessionIn = (s: Scratch, id: string, options = {}) => s.open(options).session(id);

const TOOLS = {
  "claude-code": ["claude --resume ID", "CLAUDE_CONFIG_DIR"],
  codex: ["codex resume ID", "CODEX_HOME"],
  pi: ["pi --session ID", "PI_CODING_AGENT_SESSION_DIR"],
  gemini: ["gemini --resume ID", "GEMINI_CLI_HOME"],
  qwen: ["qwen --resume ID", "QWEN_RUNTIME_DIR"],
  copilot: ["copilot --resume=ID", "COPILOT_HOME"],
  opencode: ["opencode --session ID", "OPENCODE_DB"],
};

for (const [kind, [words, variable]] of Object.entries(TOOLS)) {
  const { sessions } = expected(kind);

  test(`${kind}: open() resumes a session, or a subagent's parent, in any root`, async (s) => {
    const started = fakeTools(s);
    const root = s.sample(kind);
    const options = { cwd: s.cwd, force: true };
    for (const { id, parent } of sessions) {
      const { command, env, restore } = await (await sessionIn(s, id)).howToOpen(options);
      assertEquals([command.join(" "), env, restore], [words.replace("ID", parent ?? id), {}, []]);
    }

    const { id } = sessions.findLast(({ parent }) => !parent);
    const moved = s.copy(root, "elsewhere/.gemini");
    Deno.removeSync(root, { recursive: true });
    const session = await sessionIn(s, id, { from: [`${kind}=${moved}`] });
    assertEquals(await session.open(options), 7);
    const value = { pi: dirname(session.path), gemini: dirname(moved), opencode: session.path };
    const { command, env } = started();
    assertEquals([command.join(" "), env[variable]], [
      words.replace("ID", id),
      value[kind] ?? moved,
    ]);
  });

  test(`${kind}: an archived session is put back as it was, or refused`, async (s) => {
    fakeTools(s);
    const root = s.sample(kind);
    const before = new Map(filesIn(root).map((path) => [path, Deno.readFileSync(path)]));
    const nodesOf = async (id, options) => (await sessionIn(s, id, options)).nodes();
    await s.logbook.archive();
    for (const { id } of sessions.filter(({ parent }) => !parent)) {
      const nodes = await nodesOf(id, {});
      if (existsSync(root)) Deno.removeSync(root, { recursive: true });
      const session = await sessionIn(s, id);
      if (kind === "opencode") {
        assertEquals(await codeOf(session.open({ cwd: s.cwd })), "not_resumable");
        continue;
      }
      const { restore } = await session.howToOpen({ cwd: s.cwd });
      assert(!existsSync(root));
      await session.open({ cwd: s.cwd });
      assertEquals(filesIn(root), restore.map(({ path }) => path).sort());
      for (const path of filesIn(root)) assertEquals(Deno.readFileSync(path), before.get(path));
      // A store with no archive sees only what the tool will see.
      const bare = { dir: join(s.root, "bare") };
      assertEquals(await nodesOf(id, bare), nodes);
      const inFolders = [...before.keys()].filter((path) => path.includes(join(id, "subagents")));
      assertEquals(inFolders.filter((path) => !existsSync(path)), []);
    }
  });
}

test("open() starts in the session's own directory, as no other agent's child", async (s) => {
  const started = fakeTools(s);
  const worktree = dirname(s.write("it's $here/file", ""));
  claudeSession(s, "tax", worktree);
  await (await sessionIn(s, "tax", { env: { ...s.env, CODEX_THREAD_ID: "outer" } })).open();
  const { cwd, env } = started();
  assertEquals([cwd, env.CODEX_THREAD_ID], [worktree, undefined]);
});

test("open() writes over no file, and gives what it puts back today's date", async (s) => {
  fakeTools(s);
  const path = join(s.home, claudeSession(s, "tax").path);
  const output = s.write(".claude/projects/-shop/tax/tool-results/out.txt", "archived");
  Deno.utimeSync(path, new Date(0), new Date(0));
  await s.logbook.archive();
  Deno.removeSync(path);
  s.write(output, "newer");
  await (await sessionIn(s, "tax")).open();
  assertEquals(Deno.readTextFileSync(output), "newer");
  assert(Deno.statSync(path).mtime.getTime() > 0);
  assertEquals((await s.logbook.list()).map(({ message_count }) => message_count), [2]);
});

test("open() names what stands in its way, and changes nothing", async (s) => {
  const gone = claudeSession(s, "gone", join(s.home, "removed"));
  claudeSession(s, "fine");
  claudeSession(s, "-p", s.home);
  await s.logbook.create({ id: "own" });
  await s.logbook.archive();
  Deno.removeSync(join(s.home, gone.path));
  const open = async (id, options?) =>
    codeOf((await sessionIn(s, id, { env: { ...s.env, PATH: s.home } })).open(options));
  assertEquals(await open("gone"), "directory_not_found");
  assert(!existsSync(join(s.home, gone.path)));
  assertEquals(await open("fine"), "program_not_found");
  assertEquals(await open("fine", { with: "rune" }), "invalid_input");
  assertEquals(await open("own"), "not_resumable");
  const dashed = await s.open({ cwd: s.home }).session(".", "read");
  assertEquals(await codeOf(dashed.howToOpen()), "not_resumable");
});

test("open() resumes no id that the tool would take for a file", async (s) => {
  const timestamp = new Date().toISOString();
  const header = { type: "session", version: 3, id: "tax/../notes", timestamp, cwd: s.cwd };
  s.write(".pi/agent/sessions/--project--/named.jsonl", jsonLines(header));
  claudeSession(s, "@notes", s.home);
  for (const cwd of [s.cwd, s.home]) {
    const session = await s.open({ cwd }).session(".", "read");
    assertEquals(await codeOf(session.howToOpen({ force: true })), "not_resumable");
  }
});

test("open() starts no second copy beside an agent that runs, or seems to", async (s) => {
  s.env.TMUX_TMPDIR = s.root;
  // It works in a container, so no process of this machine can speak for it.
  const busy = new ClaudeLog("busy", "/container/shop").user("Fix the tax");
  s.write(busy.path, busy.text);
  const session = await sessionIn(s, "busy");
  const { cwd } = s;
  assertEquals(await codeOf(session.howToOpen({ cwd })), "maybe_running");
  assertEquals(await codeOf(session.howToOpen({ cwd, with: "pi" })), "maybe_running");
  assertEquals((await session.howToOpen({ cwd, force: true })).action, "resume");

  const agent = s.startIdle();
  claim(s, "busy", agent.pid);
  assertEquals(await codeOf(session.howToOpen({ force: true })), "still_running");
  assertEquals((await session.howToOpen({ cwd, with: "pi" })).action, "hand_over");
  await agent.kill();
  assertEquals((await session.howToOpen({ cwd })).action, "resume");
});

test("a hand-over has the goal, the plan and the last turns in one argument", async (s) => {
  const started = fakeTools(s);
  const session = await s.logbook.create({ id: "long" });
  await session.record([
    user("--dangerous: fix the tax\0 with password=hunter2hunter2"),
    ...Array.from({ length: 60 }, (_, at) => reply(`step ${at} ${"税".repeat(5000)}`)),
    call("c1", "Bash", { command: "npm test" }),
    result("c1", "a page of output"),
    reply("Rounding is left."),
  ]);
  await session.plan.write(`# Round late\n${"more ".repeat(50_000)}`);
  for (const kind of Object.keys(TOOLS)) {
    await session.open({ with: kind });
    const { cwd, command } = started();
    const prompt = command.at(-1);
    assertEquals([cwd, command[0]], [s.cwd, TOOLS[kind][0].split(" ")[0]]);
    assert(prompt.startsWith("Take over") && encode(prompt).length < 28_000);
    for (const text of ["fix the tax", "# Round late", "step 59", "npm test", "Rounding is left"]) {
      assertStringIncludes(prompt, text);
    }
    assert(!/hunter2|a page of output|step 1 /.test(prompt));
  }
});

test("a source needs no variablesFor to be resumed", async (s) => {
  claudeSession(s, "one");
  const source = sourceNamed("claude-code");
  const { variablesFor } = source;
  delete source.variablesFor;
  try {
    const { command, env } = await (await sessionIn(s, "one")).howToOpen();
    assertEquals([command, env], [["claude", "--resume", "one"], {}]);
  } finally {
    source.variablesFor = variablesFor;
  }
});
