/** Rules of the formats that the sample logs do not happen to show. */
import { assert, assertEquals } from "@std/assert";
import { basename, join } from "@std/path";
import { zstdCompressSync } from "node:zlib";
import { ClaudeLog, pathOf, textsOf } from "../support/builders.ts";
import { filesIn, IS_WINDOWS, jsonLines, test } from "../support/scratch.ts";

test("claude-code: parallel results are no branch, and a rewind is one", async (s) => {
  const log = new ClaudeLog("a").user("go").call("t1", "Read", { file_path: "x" }, { id: "m" })
    .call("t2", "Bash", {}, { id: "m" })
    .result("t2").result("t1", "done", {}, { parentUuid: "a-line-1" }).user("next", {
      parentUuid: "a-line-3",
    }).reply("ok")
    .line({ type: "system", subtype: "turn_duration" }).user("wrong").reply("sorry")
    .line({ type: "attachment", parentUuid: "a-line-7" }).user("right");
  s.write(log.path, log.text);
  const session = await s.logbook.session("a");
  assertEquals(await pathOf(session), [
    "go",
    "tool_use",
    "tool_result",
    "tool_result",
    "next",
    "ok",
    "right",
  ]);
  assertEquals([(await session.nodes())[1].content.length, (await session.info()).files_read], [2, [
    "x",
  ]]);
});

test("claude-code: only what a person typed is a prompt", async (s) => {
  const log = new ClaudeLog("a").user("caveat", { isMeta: true }).user(
    "<command-name>/clear</command-name>",
  )
    .user("<ide_opened_file>a.ts</ide_opened_file>").user(
      "<ide_selection>x</ide_selection>\nExplain this",
    )
    .user("from a peer", { origin: { kind: "peer" } }).user(
      "<task-notification>done</task-notification>",
    )
    .line({
      type: "attachment",
      attachment: { type: "queued_command", commandMode: "prompt", prompt: "and this" },
    })
    .line({ type: "from-the-future", message: 7 });
  log.lines.push({ type: "summary", summary: "About another file", leafUuid: "elsewhere" });
  s.write(log.path, log.text);
  const nodes = await (await s.logbook.session("a")).nodes();
  assertEquals(textsOf(nodes.filter(({ role }) => role === "user")), ["Explain this", "and this"]);
  const [{ turn, title }] = await s.logbook.status();
  assertEquals([turn, title, s.warnings], [2, "Explain this", []]);
});

test("claude-code: a title and subagents come from the files beside the log", async (s) => {
  s.sample("claude-code");
  const { name, subagents, stats, resume } = await (await s.logbook.session("ff67cd45")).info();
  assertEquals([name, resume], [
    "cart-fix",
    "claude --resume ff67cd45-f390-4c53-91c4-2a8ea34def4e",
  ]);
  assertEquals(subagents.map(({ task_id, name, status }) => [task_id, name, status]), [[
    "agent-a6fea94c5cc389061",
    "Search the project",
    "completed",
  ]]);
  assertEquals([stats.subagent_input, stats.subagent_output], [204, 919]);
});

test("codex: a thread is the same when compressed, in several frames, or archived", async (s) => {
  const root = s.sample("codex");
  const look = async () => [await s.logbook.status({ all: true }), await s.logbook.usage()];
  const before = await look();
  for (const path of filesIn(join(root, "sessions"))) {
    const bytes = Deno.readFileSync(path);
    const packed = join(root, "archived_sessions", `${basename(path)}.zst`);
    for (const half of [bytes.subarray(0, 999), bytes.subarray(999)]) {
      s.add(packed, zstdCompressSync(half));
    }
  }
  assertEquals(await look(), before);
  Deno.removeSync(join(root, "sessions"), { recursive: true });
  assertEquals([await look(), s.warnings], [before, []]);
});

test("codex: a fork shows its parent's past, and says so when that file is gone", async (s) => {
  const root = s.sample("codex");
  const fork = await s.logbook.session("01a2abc3-d312");
  const count = async () => (await s.logbook.list()).find(({ id }) => id === fork.id).message_count;
  const whole = await count();
  assert(
    (await pathOf(fork)).includes("Use integer cents instead") &&
      !(await pathOf(fork)).includes("Use floats for prices"),
  );

  const parents = filesIn(root).filter((path) => path.includes("01a2abc2-b9f2"));
  for (const path of parents) Deno.renameSync(path, `${path}.away`);
  assertEquals(await count(), 2);
  assert(s.warnings[0].message.includes("earlier history"));
  for (const path of parents) Deno.renameSync(`${path}.away`, path);
  assertEquals(await count(), whole);
});

test("codex: the oldest logs have bare items", async (s) => {
  const message = (role: string, text: string) => ({
    type: "message",
    role,
    content: [{ type: "input_text", text }],
  });
  s.write(
    ".codex/sessions/rollout-2025-05-07T17-24-21-old.jsonl",
    jsonLines(
      { id: "old", timestamp: "2025-05-07T17:24:21Z" },
      message("user", "<environment_context>x</environment_context>"),
      message("user", "hello"),
      { record_type: "state" },
      { type: "local_shell_call", call_id: "c", action: { command: ["ls"] } },
      { type: "function_call_output", call_id: "c", output: "a.txt" },
      message("assistant", "hi"),
    ),
  );
  assertEquals(await pathOf(await s.logbook.session("old")), [
    "hello",
    "tool_use",
    "tool_result",
    "hi",
  ]);
  assertEquals((await s.logbook.list())[0].created, "2025-05-07T17:24:21.000Z");
});

test("pi: the first version is linear, any file name will do, and edits hide a node", async (s) => {
  const message = (role: string, content: string, more = {}) => ({
    type: "message",
    message: { role, content },
    ...more,
  });
  s.write(
    ".pi/agent/sessions/x/named by hand.jsonl",
    jsonLines(
      { type: "session", id: "v1" },
      message("user", "a"),
      message("hookMessage", "b"),
      message("Assistant", "c"),
    ),
  );
  s.write(
    ".pi/agent/sessions/x/2026-01-01T00-00-00-000Z_v3.jsonl",
    jsonLines(
      { type: "session", id: "v3" },
      message("user", "a", { id: "1", parentId: null }),
      message("assistant", "failed try", { id: "2", parentId: "1" }),
      { type: "context_edit", id: "3", parentId: "2", targetId: "2", replacement: null },
      message("assistant", "b", { id: "4", parentId: "3" }),
      {
        type: "usage",
        id: "5",
        parentId: "4",
        model: "m",
        usage: { input: 9, cost: { total: 0.5 } },
      },
    ),
  );
  assertEquals([
    await pathOf(await s.logbook.session("v1")),
    await pathOf(await s.logbook.session("v3")),
  ], [["a", "b", "c"], ["a", "b"]]);
  assertEquals((await s.logbook.usage()).total.cost_usd, 0.5);
});

test("csf: its weak spots are mended", async (s) => {
  const run = (name: string, ...records: object[]) => {
    s.write(`.local/state/csf/harness/${name}/run.json`, JSON.stringify({ agent_id: name }));
    if (records.length > 0) {
      s.write(`.local/state/csf/harness/${name}/events.jsonl`, jsonLines(...records));
    }
  };
  run("empty");
  run("idle", { event_type: "harness_run_finished", turn: 1 }, {
    event_type: "harness_turn_resumed",
    msg: "late",
  });
  run("merge", { event_type: "harness_control_action", action: "merge", error: "conflict" });
  s.write(".local/state/csf/harness/corrupt/run.json", "{");
  s.write(
    ".local/state/csf/harness/routing/real_sessions.json",
    JSON.stringify({ c1: { holder: "idle" } }),
  );

  const rows = await s.logbook.status({ all: true });
  assertEquals(rows.map(({ id, phase, conversation }) => [id, phase, conversation]), [
    ["empty", "open", null],
    ["idle", "open", "c1"],
    ["merge", "open", null],
  ]);
  assertEquals((await s.logbook.tail({ names: ["merge"] })).map(({ text }) => text), ["conflict"]);
  assert(s.warnings[0].path.includes("corrupt"));
});

test("rune: a loop, an unknown block and an unknown provider do no harm", async (s) => {
  const node = (id: string, parent_id: string, block: object) => ({
    id,
    parent_id,
    has_message: true,
    message: { role: "user", content: [block] },
  });
  const nodes = [
    node("a", "b", { type: "text", text: "first" }),
    node("b", "a", { type: "video" }),
  ];
  const id = IS_WINDOWS ? "size" : "größe"; // With no locale, Wine stores only ASCII names.
  s.write(
    `.rune/sessions/${id}.json`,
    JSON.stringify({ root_id: "r", active_id: "b", provider: "acme", nodes }),
  );
  const session = await s.logbook.session(id);
  await session.ask("Still works?");
  assertEquals([await pathOf(session), (await session.info()).provider], [
    ["first", "video"],
    "acme",
  ]);
  assertEquals([(await s.logbook.inbox())[0].session, (await s.logbook.check()).problems.length], [
    id,
    1,
  ]);
});

test("pi: a compaction does not reach a branch that leaves from before it", async (s) => {
  const said = (id: string, parentId: string | null) => ({
    type: "message",
    id,
    parentId,
    message: { role: "user", content: id },
  });
  const log = ".pi/agent/sessions/p/named.jsonl";
  const compaction = {
    type: "compaction",
    id: "c",
    parentId: "two",
    summary: "summary",
    firstKeptEntryId: "two",
  };
  s.write(
    log,
    jsonLines(
      { type: "session", id: "one" },
      said("one", null),
      said("two", "one"),
      compaction,
      said("after", "c"),
    ),
  );
  const session = await s.logbook.session("one");
  assertEquals(await pathOf(session), ["summary", "two", "after"]);
  s.add(log, jsonLines(said("other", "two")));
  assertEquals(await pathOf(session), ["one", "two", "other"]);
  s.add(log, jsonLines(said("back", "after")));
  assertEquals(await pathOf(session), ["summary", "two", "after", "back"]);
});

test("codex: an old fork's own turn is its own, however soon it starts or early it is read", async (s) => {
  const path = filesIn(s.sample("codex")).find((path) => path.includes("01a2abc1-7340"));
  const text = Deno.readTextFileSync(path);
  const counts = async () =>
    (await s.open().status({ names: ["01a2abc1-7340"] })).map((
      { turn, tool_calls },
    ) => [turn, tool_calls]);
  for (const cut of [0, text.indexOf("\n", text.length / 3) + 1]) {
    s.write(path, text.slice(0, cut));
    await counts();
    s.add(path, text.slice(cut));
    assertEquals(await counts(), [[1, 0]]);
  }
  s.write(
    path,
    text.replaceAll('{"timestamp":"2026-12-25T05:51:54.', '{"timestamp":"2026-12-25T05:51:51.'),
  );
  assertEquals(await counts(), [[1, 0]]);
});

test("codex: a reply counts once, whichever of its two records comes first", async (s) => {
  const usage = { input_tokens: 100, output_tokens: 10 };
  const total = {
    type: "event_msg",
    payload: { type: "token_count", info: { total_token_usage: usage, last_token_usage: usage } },
  };
  const record = { type: "token_usage_record", payload: { response_id: "r", usage } };
  for (const lines of [[total, record], [record, total]]) {
    s.write(
      ".codex/sessions/rollout-one.jsonl",
      jsonLines({ type: "session_meta", payload: { id: "one" } }, ...lines),
    );
    assertEquals((await s.open({ cache: false }).usage()).total.output, 10);
  }
});
