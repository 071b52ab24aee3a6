/** The real program, on logs that the tools themselves wrote. */
import { assert, assertEquals } from "@std/assert";
import { basename, join } from "@std/path";
import { expected, type Scratch, test } from "../../support/scratch.ts";

const PHASES = {
  working: "running",
  idle: "open",
  interrupted: "open",
  error: "failed",
  waiting: "waiting",
  lost: "lost",
};
const byKey = (list, key = "id") => Object.fromEntries(list.map((item) => [item[key], item]));
const textOf = ({ content }) =>
  content.filter(({ type }) => type === "text").map(({ text }) => text).join("");

for (const kind of ["claude-code", "codex", "pi", "gemini", "qwen", "cline"] as const) {
  test(`${kind}: every sample session agrees with what its client was served`, async (s) => {
    const root = s.sample(kind);
    const { sessions } = expected(kind);
    if (kind === "claude-code") {
      const dead = byKey(await s.json(["status", "--all"]));
      for (const { id, phase } of sessions) {
        assertEquals(dead[id].phase, /working|waiting/.test(phase) ? "lost" : PHASES[phase]);
      }
      Deno.removeSync(join(root, "sessions"), { recursive: true });
    }
    const rows = byKey(await s.json(["status", "--all"]));
    const usage = byKey((await s.json(["usage", "--by", "session"])).rows, "key");
    assertEquals(Object.keys(rows).sort(), sessions.map(({ id }) => id).sort());

    for (
      const { id, phase, model, cwd, parent = null, prompts, toolCalls, tokens, title, ...more }
        of sessions
    ) {
      const row = rows[id];
      assertEquals([id, row.phase, row.model, row.cwd, row.parent, row.turn, row.tool_calls], [
        id,
        PHASES[phase],
        model ?? "",
        cwd,
        parent,
        prompts.length,
        toolCalls.length,
      ]);
      assertEquals(row.title, title ?? row.title);
      const { input = 0, output = 0, cache_read = 0, cache_write = 0 } = usage[id] ?? {};
      assertEquals([id, { input, output, cacheRead: cache_read, cacheWrite: cache_write }], [
        id,
        tokens,
      ]);
      await checkConversation(s, { id, prompts, toolCalls, ...more });
    }
    assertEquals(await s.ok(["check", "--quiet"]), "");
  });
}

async function checkConversation(
  s: Scratch,
  { id, prompts, toolCalls, forkedFrom, abandonedPrompts = [], compactions, plan, answers },
) {
  const tree = await s.json(["session", "tree", id]);
  const own = (list, count) => forkedFrom ? list.slice(list.length - count) : list;
  const typed = tree.filter(({ role }) => role === "user");
  assertEquals(own(typed.map(textOf), prompts.length), prompts);
  const calls = tree.flatMap(({ content }) => content.filter(({ type }) => type === "tool_use"));
  assertEquals(own(calls.map(({ id, name }) => ({ id, name })), toolCalls.length), toolCalls);
  if (compactions) {
    assertEquals(tree.filter((node) => node.compacted_count > 0).length, compactions);
  }

  const parents = byKey(tree);
  const branch = [];
  for (let node = tree.find(({ active }) => active); node; node = parents[node.parent]) {
    branch.push(node);
  }
  if (!forkedFrom) {
    assertEquals(typed.filter((node) => !branch.includes(node)).map(textOf), abandonedPrompts);
  }
  const blocks = tree.filter(({ on_path }) => on_path).flatMap(({ content }) => content);
  for (const { tool_use_id } of blocks.filter(({ type }) => type === "tool_result")) {
    assert(blocks.some(({ id }) => id === tool_use_id));
  }
  assertEquals(
    tree.filter(({ role }) => role === "tool_result").filter((node) => !branch.includes(node)),
    [],
  );

  if (plan) assertEquals((await s.json(["plan", "show", id])).content, plan);
  if (answers) {
    assertEquals(
      (await s.json(["planning", "show", id])).conversation.map(({ text }) => text),
      Object.entries(answers).flat(),
    );
  }
}

test("csf: rows, lines and shared conversations are csf's own, weak spots aside", async (s) => {
  s.sample("csf");
  const { rows, lines, conversations, follow_from_zero } = expected("csf");
  const ours = byKey(await s.json(["status", "--all"]), "assignment");
  for (const row of rows) {
    const shown = Object.fromEntries(
      Object.keys(row).map((key) => [key, ours[row.assignment][key]]),
    );
    assertEquals(shown, { ...row, last_activity: new Date(row.last_activity).toISOString() });
    const followed = await (await s.logbook.session(row.assignment)).follow();
    const { offset, line_count } = follow_from_zero[row.assignment];
    assertEquals([followed.cursor.offset, followed.lines.length], [offset, line_count]);
  }
  for (const [id, { assignments }] of Object.entries(conversations)) {
    for (const assignment of assignments) assertEquals(ours[assignment].conversation, id);
  }
  const { stdout, stderr } = await s.run(["tail", "--json"]);
  assertEquals(
    stdout.trim().split("\n").map((line) => JSON.parse(line)).map((
      { session: _, origin: _origin, ...line },
    ) => line),
    lines.map((line) => ({ ...line, time: new Date(line.time).toISOString() })),
  );
  assert(stderr.includes("events.jsonl:7: the line is not a JSON object"), stderr);
  assertEquals((await s.ok(["tail", "-n", "2", "--kinds", "gate"])).split("\n"), [
    "09:00:25 builder gate wait allow",
    "09:00:25 writer gate github deny: direct push to main",
  ]);
  assert(
    (await s.ok(["tail", "builder"])).includes("09:25:34 builder/b2-cart-followup tool TodoWrite"),
  );
});

test("rune: summaries, active paths and stats are rune's own", async (s) => {
  s.sample("rune");
  const { list, load } = expected("rune");
  const utc = (time: string) => new Date(time).toISOString();
  const { stdout, stderr } = await s.run(["session", "list", "--json"]);
  assert(stderr.includes("truncated.json"));
  assertEquals(
    JSON.parse(stdout).map((
      { path, source: _, origin: _origin, metadata: _labels, ...summary },
    ) => ({
      ...summary,
      file: basename(path),
    })),
    list.map((summary) => ({
      ...summary,
      parent: null,
      created: utc(summary.created),
      updated: utc(summary.updated),
    })),
  );
  for (const { id, file } of list) {
    const {
      active_path,
      files_read,
      usage_stats: { created: _, updated: __, model, effort, provider, turns, ...stats },
    } = load[file];
    const nodes = await s.json(["session", "show", id]);
    assertEquals(
      nodes.map((node) => [node.id, node.role, node.content.length, node.compacted_count]),
      active_path.map((node) => [node.id, node.role, node.blocks, node.compacted_count]),
    );
    const info = await s.json(["session", "info", id]);
    // What rune calls a turn is a reply.
    assertEquals([info.stats, info.files_read, info.model, info.effort, info.provider], [
      { ...stats, cache_write: 0, replies: turns, turns: info.stats.turns },
      files_read,
      model,
      effort,
      provider,
    ]);
  }
});

test("ralph: all three dialects load, and a corrected answer counts", async (s) => {
  s.sample("ralph");
  const statuses = ["waiting_for_input", "completed", "waiting_for_input", "active"];
  for (
    const [at, [id, { load_conversation, find_response }]] of Object.entries(
      expected("ralph").sessions,
    ).entries()
  ) {
    const { conversation, status, prompt } = await s.json(["planning", "show", id]);
    const exact = (entry) => ({ ...entry, ts: Date.parse(entry.ts) });
    assertEquals([conversation.map(exact), status, prompt !== ""], [
      load_conversation.map(exact),
      statuses[at],
      true,
    ]);
    const session = await s.logbook.session(id);
    for (const [question, answer] of Object.entries(find_response)) {
      assertEquals(
        await session.findAnswer(question) ?? null,
        answer === "yes" ? "no, remove it" : answer,
      );
    }
  }
  const { waiting_for, iterations, config, created_at } = await s.json([
    "planning",
    "show",
    "20260314",
  ]);
  assertEquals([waiting_for, iterations, config, created_at], [
    "q3",
    2,
    "planning.yml",
    "2026-03-14T09:15:02.482919137Z",
  ]);
});
