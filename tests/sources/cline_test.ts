import { assert, assertEquals, assertRejects } from "@std/assert";
import { basename, join } from "@std/path";
import { NotFoundError } from "../../lib/mod.ts";
import { expected, posixTest, type Scratch, test, until } from "../support/scratch.ts";
import { assertCacheFollows, rowOf, said, tokensOf } from "../support/views.ts";

const idOf = (name: string) =>
  expected("cline").sessions.find(({ scenario }) => scenario === name).id;

const save = (s: Scratch, id: string, ending: string, document) =>
  s.write(`.cline/data/sessions/${id}/${id}${ending}`, JSON.stringify(document));

function session(s: Scratch, id: string, messages, more = {}) {
  const now = new Date().toISOString();
  const about = { session_id: id, source: "cli", started_at: now, status: "completed", cwd: s.cwd };
  save(s, id, ".json", { ...about, ...more });
  save(s, id, ".messages.json", { updated_at: now, messages });
}

let time = Date.now();
const message = (id: string, role: string, content, more = {}) => (
  { id, role, content, ts: time, ...more }
);
const user = (text: string, id = text) =>
  message(id, "user", [{ type: "text", text: `<user_input mode="act">${text}</user_input>` }]);
const reply = (text: string, more = {}) =>
  message(text, "assistant", [{ type: "text", text }], {
    modelInfo: { id: "glm-5" },
    metrics: { inputTokens: 10, outputTokens: 5, cacheReadTokens: 4 },
    ...more,
  });
const call = (name: string, input) =>
  reply(name, { content: [{ type: "tool_use", id: name, name, input }] });

/** A process that looks like Cline's, in the session's directory. */
async function startCline(s: Scratch, ...args: string[]) {
  const script = 'exec -a "$0" bash -c "echo ready; read" -- "$@"';
  const child = s.start(["-c", script, "/npm/cline/bin/.cline", ...args], {}, ["bash"]);
  await until(() => child.stdout);
  // Messages from well before its start would be those of a resumed session.
  time = Date.now();
  return child;
}

const stop = async (s: Scratch, id: string) => await (await s.open().session(id)).stop();

test("cline: prompts are what was typed, and the client's own words are not", async (s) => {
  const resumption = "[TASK RESUMPTION] Go on";
  session(s, "one", [
    user("<mode_notice>A switch</mode_notice>\nKeep <user_input> tags"),
    message("m2", "user", "Finish", { metadata: { userRunSpan: 0 } }),
    user('<user_command slash="review">the cart</user_command>'),
    user(resumption),
  ]);
  assertEquals(await said(s, "one"), [
    "user: Keep <user_input> tags",
    "system: Finish",
    "user: /review the cart",
    `system: ${resumption}`,
  ]);
});

test("cline: only the edits that worked changed files", async (s) => {
  s.sample("cline");
  const changedIn = async (name: string) =>
    (await s.json(["session", "info", idOf(name)])).files_changed.map((path) => basename(path));
  assertEquals((await changedIn("edits")).sort(), ["NOTES.md", "cart.js"]);
  assertEquals(await changedIn("patch-and-rename"), ["cart.js"]);
});

test("cline: a result has each outcome, and fails if one does", async (s) => {
  const image = { type: "image", mediaType: "image/png", data: "AAAA" };
  const content = [
    { query: "a.png", result: [{ type: "text", text: "An image" }, image], success: true },
    { query: "b.txt", result: "", error: "No such file", success: false },
  ];
  const result = message("r", "user", [{ type: "tool_result", tool_use_id: "read", content }]);
  session(s, "one", [user("look"), call("read", {}), result]);
  const [block] = (await (await s.logbook.session("one")).messages()).at(-1).content;
  assertEquals(block.is_error, true);
  assertEquals(block.content.map((part) => part.text ?? part.mime_type), [
    "a.png:",
    "An image",
    "image/png",
    "b.txt:",
    "No such file",
  ]);
});

test("cline: a summary stands for the messages before those it keeps, in a fork too", async (s) => {
  s.sample("cline");
  const path = await said(s, idOf("fork"), "messages");
  assert(path[0].includes("## Files"));
  assertEquals(path.slice(1), [
    "user: Make it thirty",
    "assistant: Thirty percent off.",
    "user: When does it start? See @README.md please",
    "assistant: On Monday.",
    "user: When does it end?",
    "assistant: On Friday.",
  ]);
  assertEquals((await said(s, idOf("fork")))[0], "user: Plan a sale");
});

test("cline: usage tells of the reasoning tokens that were not logged", async (s) => {
  s.sample("cline");
  const { skipped } = await s.logbook.usage();
  assertEquals(skipped.map(({ path }) => basename(path)), [`${idOf("edits")}.messages.json`]);
});

test("cline: the archive keeps what a rewrite drops, and takes no credentials", async (s) => {
  s.write(".cline/data/settings/providers.json", "{}");
  s.write(".cline/data/locks/hub/production.json", "{}");
  s.write(".cline/data/sessions/one/other.json", "{}");
  const summarize = (summary: string, last: string) =>
    save(s, "one", ".compaction.json", {
      source_message_count: 2,
      source_last_message_key: `id:${last}`,
      messages: [{ metadata: { summary } }],
    });
  session(s, "one", [user("a"), reply("A"), user("b"), reply("B")]);
  summarize("first", "B");
  const { copied } = await s.open().archive();
  assertEquals(copied.map(({ path }) => basename(path)).sort(), [
    "one.compaction.json",
    "one.json",
    "one.messages.json",
  ]);

  session(s, "one", [user("a"), reply("A"), user("cc"), reply("CC")]);
  summarize("second", "CC");
  const kept = (await s.open().archive()).copied.flatMap(({ kept }) => kept ?? []);
  assertEquals(kept.map((path) => basename(path)).sort(), [
    "one.compaction.json.gz",
    "one.messages.json.gz",
  ]);
  Deno.removeSync(join(s.home, ".cline"), { recursive: true });
  assertEquals((await s.open().list()).length, 1);
  assertEquals(await said(s, "one"), [
    "user: a",
    "assistant: A",
    "user: b",
    "assistant: B",
    "user: cc",
    "assistant: CC",
    "assistant: second",
  ]);
  const tree = await (await s.open().session("one")).tree();
  assertEquals(tree.find(({ id }) => id === "cc").parent, "A");
  assertEquals(await tokensOf(s), { one: [18, 15, 12] });
});

test("cline: a damaged manifest costs no message", async (s) => {
  session(s, "one", [user("a"), reply("A")]);
  const manifest = s.write(".cline/data/sessions/one/one.json", '{"session_id":');
  assertEquals(await said(s, "one"), ["user: a", "assistant: A"]);
  assertEquals((await rowOf(s, "one")).phase, "open");
  assert(s.warnings.some(({ path }) => path === manifest));
});

test("cline: a session resumes in its tool, and a subagent does not", async (s) => {
  s.sample("cline");
  const resumeOf = async (name: string) => (await s.json(["session", "info", idOf(name)])).resume;
  assertEquals(await resumeOf("main"), `cline --id ${idOf("main")}`);
  assertEquals(await resumeOf("subagent"), null);
  const { command } = await (await s.logbook.session(idOf("main"))).howToOpen({ cwd: s.cwd });
  assertEquals(command, ["cline", "--id", idOf("main")]);
});

posixTest("cline: the phase follows the manifest and its process", async (s) => {
  const agent = await startCline(s);
  const phaseAt = async (status: string, ...messages) => {
    session(s, "one", [user("a"), ...messages], { status, pid: agent.pid });
    await assertCacheFollows(s);
    return (await rowOf(s, "one")).phase;
  };
  assertEquals(await phaseAt("idle", reply("A")), "open");
  // The next prompt is saved only with its first reply.
  assertEquals(await phaseAt("running", reply("A")), "running");
  assertEquals(await phaseAt("idle", reply("A"), user("cancelled")), "open");
  assertEquals(await phaseAt("pending", call("run_commands", {})), "waiting");
  assertEquals(await phaseAt("running", call("ask_question", { question: "Which?" })), "waiting");
  assertEquals((await s.open().inbox()).map(({ text }) => text), ["Which?"]);
  await agent.kill();
  assertEquals(await phaseAt("running", reply("A")), "lost");
  assertEquals(await phaseAt("idle", reply("A")), "open");
});

posixTest("cline: stop ends a terminal's own process", async (s) => {
  const agent = await startCline(s);
  session(s, "one", [user("a")], { status: "running", pid: agent.pid });
  assertEquals(await stop(s, "one"), agent.pid);
});

posixTest("cline: another program with the same process id is not its agent", async (s) => {
  const other = s.start(["60"], {}, ["sleep"]);
  session(s, "one", [user("a")], { status: "running", pid: other.pid });
  assertEquals((await rowOf(s, "one")).phase, "lost");
  await assertRejects(() => stop(s, "one"), NotFoundError, "exited");
});

for (
  const [name, args, more] of [
    ["the hub", ["--cline-hub-daemon"], {}],
    ["a process that serves another", [], { metadata: { source: "cli" } }],
    ["an editor", [], { source: "vscode" }],
  ] as const
) {
  posixTest(`cline: stop never ends ${name}`, async (s) => {
    const { pid } = await startCline(s, ...args);
    session(s, "one", [user("a")], { status: "running", pid, ...more });
    await assertRejects(() => stop(s, "one"), NotFoundError, "not known");
    const { phase, alive } = await rowOf(s, "one");
    assertEquals([phase, alive], ["running", true]);
  });
}

posixTest("cline: a resumed session is found by its terminal, and never by the hub", async (s) => {
  const first = await startCline(s);
  await first.kill();
  await startCline(s, "--cline-hub-daemon");
  const prompt = () => ({ ...user("a"), ts: Date.now() });
  session(s, "one", [prompt()], { status: "running", pid: first.pid });
  assertEquals((await rowOf(s, "one")).phase, "lost");
  const { pid } = await startCline(s, "--id", "one");
  const row = await rowOf(s, "one");
  assertEquals([row.phase, row.pid], ["running", pid]);
});

posixTest("cline: the terminal of a session in the hub is not stopped for another", async (s) => {
  const hub = await startCline(s, "--cline-hub-daemon");
  await startCline(s);
  session(s, "done", [user("a"), reply("A")]);
  session(s, "served", [user("b")], { status: "running", pid: hub.pid });
  await assertRejects(() => stop(s, "done"), NotFoundError);
});
