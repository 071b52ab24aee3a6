import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { pathOf } from "../support/builders.ts";
import { FIXTURES, jsonLines, test } from "../support/scratch.ts";

const LOG = ".pi/agent/sessions/--shop--/2026-06-01T10-00-00-000Z_one.jsonl";

const misread = (s, name: string) => s.copy(join(FIXTURES, "misread", `pi-${name}`), ".");
const said = (id: string, parentId: string | null, message = {}) => ({
  type: "message",
  id,
  parentId,
  message: { role: "user", content: id, ...message },
});
const edit = (id: string, parentId: string, targetId: string, content) => ({
  type: "context_edit",
  id,
  parentId,
  targetId,
  replacement: content && { content },
});

function session(s, ...entries) {
  s.write(LOG, jsonLines({ type: "session", id: "one" }, ...entries));
  return s.logbook.session("one");
}

test("pi: the first version keeps the messages from an index on", async (s) => {
  misread(s, "v1-compaction");
  const path = await pathOf(await s.logbook.session("dddddddd"));
  assertEquals(path, ["sum", "KEPT", "KEPT reply", "next"]);
});

test("pi: what a compaction keeps can begin with a setting", async (s) => {
  const one = await session(
    s,
    said("a", null),
    { type: "model_change", id: "m", parentId: "a" },
    said("b", "m"),
    { type: "compaction", id: "c", parentId: "b", summary: "sum", firstKeptEntryId: "m" },
  );
  assertEquals(await pathOf(one), ["sum", "b"]);
});

test("pi: the path has an edit, and the tree the original", async (s) => {
  misread(s, "edit-replace");
  const edited = await s.logbook.session("dddddddd");
  assertEquals(await pathOf(edited), ["REPLACED", "ok"]);
  const [{ content, on_path }] = await edited.tree();
  assertEquals([content[0].text, on_path], ["ORIGINAL", true]);
});

test("pi: the latest edit on the active branch holds, and no other", async (s) => {
  const one = await session(
    s,
    said("a", null),
    said("b", "a"),
    edit("e1", "b", "a", "first"),
    edit("e2", "e1", "b", null),
    edit("e3", "e2", "a", [{ type: "text", text: "second" }]),
  );
  assertEquals(await pathOf(one), ["second"]);
  const branches = { b: ["a", "b"], e1: ["first", "b"], e3: ["second"] };
  for (const [from, path] of Object.entries(branches)) {
    s.add(LOG, jsonLines(said(`after ${from}`, from)));
    assertEquals(await pathOf(one), [...path, `after ${from}`]);
  }
});

test("pi: an edited result answers the same call, even in a long log", async (s) => {
  const result = { role: "toolResult", toolCallId: "call", content: "x".repeat(5_000_000) };
  await session(s, said("a", null, result), edit("e", "a", "a", "pruned"));
  const [{ content: [{ tool_use_id, content }] }] = await s.json(["session", "show", "one"]);
  assertEquals([tool_use_id, content], ["call", [{ type: "text", text: "pruned" }]]);
});

test("pi: a private command is in the tree, and not on the path", async (s) => {
  misread(s, "private-bash");
  const tree = await (await s.logbook.session("dddddddd")).tree();
  assertEquals(tree.map(({ content, on_path }) => [content[0].text, on_path]), [
    ["Go", true],
    ["$ cat notes\nNOT FOR THE MODEL", false],
  ]);
});

test("pi: a skill or a file is not the person's words", async (s) => {
  const skill = '<skill name="review" location="/s/SKILL.md">\nLook hard.\n</skill>';
  const file = '<file name="/shop/cart.ts">\nlet a;\n</file>';
  const one = await session(
    s,
    said("a", null, { content: `${skill}\n\nthe cart` }),
    said("b", "a", { content: `${file}\nExplain` }),
    said("c", "b"),
  );
  assertEquals(await pathOf(one), ["/skill:review the cart", skill, "Explain", file, "c"]);
  const [{ title, turn }] = await s.logbook.status({ all: true });
  assertEquals([title, turn], ["/skill:review the cart", 3]);
});

test("pi: a subagent's log is found under its parent's, in the archive too", async (s) => {
  misread(s, "nested-subagent");
  const check = async () => {
    const { rows, total } = await s.open().usage({ by: "session" });
    assertEquals([rows.length, total.input, total.output], [2, 200, 20]);
    const [{ parent }] = await s.open().status({ names: ["22222222"] });
    assertEquals(parent, "11111111-1111-4111-8111-111111111111");
  };
  await check();
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".pi"), { recursive: true });
  await check();
});

test("pi: a subagent with no log of its own counts for its parent", async (s) => {
  const messages = [1, 2].map((output) => ({ model: "small", usage: { input: 10, output } }));
  const details = { results: [{ messages }, { messages, sessionFile: "/elsewhere.jsonl" }] };
  await session(s, said("a", null, { role: "toolResult", details }));
  const { rows } = await s.logbook.usage({ by: "model" });
  assertEquals(rows.map(({ key, input, output }) => [key, input, output]), [["small", 20, 3]]);
});

test("pi: a project's own folder of sessions is read from inside the project", async (s) => {
  misread(s, "project-dir");
  const count = async (cwd: string) => (await s.open({ cwd: join(s.home, cwd) }).list()).length;
  s.write("proj/src/cart.ts", "");
  assertEquals([await count("proj"), await count("proj/src"), await count("project")], [1, 1, 0]);
});

test("pi: a reply names its provider, and a cost of 0 is no cost", async (s) => {
  misread(s, "local-model");
  const events = await (await s.logbook.session("dddddddd")).events();
  assertEquals(
    events.filter(({ type }) => type === "usage").map((
      e,
    ) => [e.provider, e.model, e.usage.cost_usd]),
    [["ollama", "deepseek-r1:8b", undefined], [
      "openrouter",
      "deepseek/deepseek-r1:free",
      undefined,
    ]],
  );
});

test("pi: `sessionDir` counts however an editor saved the settings", async (s) => {
  const settings = '{\r\n  "sessionDir": "~/moved"\r\n}\r\n';
  const log = jsonLines({ type: "session", id: "one" }, said("a", null));
  s.write("moved/2026-06-01T10-00-00-000Z_one.jsonl", log);
  const utf16 = Uint16Array.from(`\ufeff${settings}`, (char) => char.charCodeAt(0));
  for (const saved of [settings, `\ufeff${settings}`, new Uint8Array(utf16.buffer)]) {
    s.write(".pi/agent/settings.json", saved);
    assertEquals(await pathOf(await s.open().session("one")), ["a"]);
  }
});
