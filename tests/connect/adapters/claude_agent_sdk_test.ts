import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { LogbookSessionStore } from "../../../lib/connect/adapters/claude_agent_sdk.ts";
import { ConflictError, InputError } from "../../../lib/mod.ts";
import { ClaudeLog, pathOf } from "../../support/builders.ts";
import {
  backdate,
  DAY,
  filesIn,
  IS_WINDOWS,
  jsonLines,
  modeOf,
  test,
} from "../../support/scratch.ts";
import { bytesReadOf, ignoringCase } from "../../support/wrapped_fs.ts";

const ID = "11111111-2222-4333-8444-555555555555";
const KEY = { projectKey: "-shop", sessionId: ID };
const SUBAGENT = { ...KEY, subpath: "subagents/agent-a1" };

const open = (s) => new LogbookSessionStore(s.options());
const fileIn = (s) => join(s.dir, `sessions/${ID}@claude-code/mirror/projects/-shop/${ID}.jsonl`);
const entry = (uuid, more = {}) => ({ type: "note", uuid, ...more });
const twoTurns = (start?) =>
  new ClaudeLog(ID, "/shop", start).user("Tea?").reply("Yes").user("Cake?").reply("No");

async function assertShownOnce(s, logbook = s.logbook) {
  assertEquals((await logbook.status({ all: true })).map(({ id }) => id), [ID]);
  assertEquals((await logbook.usage()).total.output, 10);
  assertEquals((await logbook.search("Cake")).length, 1);
  assertEquals(await pathOf(await logbook.session(ID)), ["Tea?", "Yes", "Cake?", "No"]);
  assertEquals([s.warnings, (await logbook.check()).problems], [[], []]);
}

test("entries come back equal, each uuid once, from a private file", async (s) => {
  const odd = entry("\ud800", { half: "\udc00", big: 1e20, break: "\u2028", none: null });
  const title = { type: "custom-title" };
  assertEquals(await open(s).load(KEY), null);
  await Promise.all([1, 2].map(() => open(s).append(KEY, [entry("a"), odd, entry("a"), title])));
  await open(s).append(KEY, [entry("a", { changed: true }), entry("b")]);
  assertEquals(await open(s).load(KEY), [entry("a"), odd, title, title, entry("b")]);
  if (!IS_WINDOWS) assertEquals(modeOf(fileIn(s)), 0o600);
});

test("any keys stay apart and inside the store", async (s) => {
  const texts = ["", ".", "..", "../../x", "/", "a", "a.jsonl", "a/b", "a//b", "a\\b", "a@pi", "-a"]
    .concat("%2e", "key.-a", "key.-.002e", "é", "\ud800", "\udc00", "a\0");
  const keys = texts.flatMap((text) =>
    ["projectKey", "sessionId", "subpath"].map((field) => ({ ...KEY, [field]: text }))
  );
  const store = new LogbookSessionStore(s.options({ sync: false }));
  for (const key of keys) await store.append(key, [entry("same", { key })]);
  for (const key of keys) assertEquals(await store.load(key), [entry("same", { key })]);
  assertEquals(await store.listSubkeys(KEY), texts.toSorted());
  const sessions = await store.listSessions("-shop");
  assertEquals(sessions.map(({ sessionId }) => sessionId).sort(), texts.toSorted());
  for (const path of filesIn(s.root)) assert(/(locks|@claude-code)[\\/]/.test(path), path);
  for (const key of [...keys, KEY]) await store.delete(key);
  assertEquals(filesIn(join(s.dir, "sessions")), []);
});

test("a disk that ignores case does not mix two keys up", async (s) => {
  using _ = ignoringCase(s.root);
  await open(s).append(KEY, [entry("a")]);
  const other = { ...KEY, projectKey: "-SHOP" };
  await assertRejects(() => open(s).load(other), ConflictError, '"-shop"');
  await assertRejects(() => open(s).append(other, [entry("b")]), ConflictError);
  assertEquals(await open(s).listSessions("-SHOP"), []);
});

test("bad input names its cause, and nothing of its batch is stored", async (s) => {
  const refused = (key, entries, words) =>
    assertRejects(() => open(s).append(key, entries), InputError, words);
  await refused(KEY, [entry("a"), "text"], "entry 2");
  await refused(KEY, [entry("a", { n: 1n })], "plain JSON");
  await refused({ sessionId: ID }, [entry("a")], "projectKey");
  await refused({ ...KEY, sessionId: "x".repeat(129) }, [entry("a")], "too long");
  assertEquals(filesIn(s.root), []);
});

test("a write that was cut anywhere is finished by its repeat", async (s) => {
  const { lines, text } = twoTurns();
  await open(s).append(KEY, lines);
  const lastLine = text.lastIndexOf("\n", text.length - 2) + 1;
  for (const end of [lastLine + 1, text.lastIndexOf("}}") + 2, text.length - 2, text.length - 1]) {
    s.write(fileIn(s), text.slice(0, end));
    await open(s).append(KEY, lines);
    assertEquals(await open(s).load(KEY), lines);
    await assertShownOnce(s);
  }
});

test("a damaged line costs only itself, and is reported", async (s) => {
  await open(s).append(KEY, [entry("a")]);
  s.add(fileIn(s), "damage\n");
  await open(s).append(KEY, [entry("b")]);
  assertEquals(await open(s).load(KEY), [entry("a"), entry("b")]);
  assertEquals(s.warnings.map(({ line }) => line), [2]);
});

test("an append reads what is new, and not the whole transcript", async (s) => {
  const text = "x".repeat(2000);
  await open(s).append(KEY, Array.from({ length: 2000 }, (_, n) => entry(`u${n}`, { text })));
  await open(s).append(KEY, [entry("first")]);
  assert(await bytesReadOf(fileIn(s), () => open(s).append(KEY, [entry("second")])) < 10_000);
  await open(s).append(KEY, [entry("u1000"), entry("first")]);
  assertEquals((await open(s).load(KEY)).length, 2002);
});

for (
  const [name, local, mirrored] of [
    ["is alone", [0, 0], [0, 4]],
    ["equals the local file", [0, 4], [0, 4]],
    ["is behind the local file", [0, 4], [0, 2]],
    ["is ahead of the local file", [0, 2], [0, 4]],
    ["began late", [0, 4], [2, 4]],
    ["overlaps the local file", [0, 3], [2, 4]],
  ]
) {
  test(`a mirror that ${name} shows as one whole session`, async (s) => {
    const log = twoTurns();
    if (local[1] > 0) backdate(s.write(log.path, jsonLines(...log.lines.slice(...local))), 0.01);
    await open(s).append(KEY, log.lines.slice(...mirrored));
    await assertShownOnce(s);
    await assertShownOnce(s, s.open({ from: ["claude-code"] }));
    await s.logbook.archive();
    await assertShownOnce(s);
    if (local[1] > 0) Deno.removeSync(join(s.home, log.path));
    if (mirrored[1] === 4) await assertShownOnce(s);
  });
}

test("a later local file with lines that the SDK does not mirror is no cause for a warning", async (s) => {
  const log = twoTurns();
  await open(s).append(KEY, [...log.lines.slice(0, 2), { type: "tag", tag: "shop" }]);
  backdate(fileIn(s), 0.01);
  s.write(log.path, log.text + jsonLines({ type: "api-request" }));
  await assertShownOnce(s);
});

test("a mirror goes with its store, and not with another root", async (s) => {
  await open(s).append(KEY, twoTurns().lines);
  await assertShownOnce(s, s.open({ dir: join(s.root, "other"), from: [`logbook=${s.dir}`] }));
  assertEquals(await s.open({ from: ["codex"] }).search("Cake"), []);
  assertEquals(await s.open({ from: [`claude-code=${s.cwd}`] }).search("Cake"), []);
});

test("the state of a live process is kept when the mirror is ahead", async (s) => {
  const log = twoTurns();
  backdate(s.write(log.path, jsonLines(...log.lines.slice(0, 2))), 0.01);
  const claim = { pid: Deno.pid, sessionId: ID, startedAt: Date.now(), status: "busy" };
  s.write(`.claude/sessions/${Deno.pid}.json`, JSON.stringify(claim));
  await open(s).append(KEY, log.lines);
  assertEquals((await s.logbook.status())[0].phase, "running");
  await assertShownOnce(s);
});

test("a subagent is counted once with its local file", async (s) => {
  const agent = new ClaudeLog(ID).user("Look").reply("Found", { id: "msg-sub" });
  s.write(`.claude/projects/-shop/${ID}/subagents/agent-a1.jsonl`, agent.text);
  await open(s).append(KEY, twoTurns().lines);
  await open(s).append(SUBAGENT, [{ type: "agent_metadata", agentType: "x" }, ...agent.lines]);
  assertEquals((await s.logbook.search("Found")).length, 1);
  assertEquals([(await s.logbook.usage()).total.output, s.warnings], [15, []]);
});

test("rm needs force, and a sweep an age for sessions and no pin", async (s) => {
  const storeOld = async () => {
    const now = () => new Date(Date.now() - 40 * DAY);
    await new LogbookSessionStore(s.options({ now })).append(KEY, twoTurns(+now()).lines);
    for (const path of filesIn(s.dir)) backdate(path, 40);
  };
  const isThere = async () => await open(s).load(KEY) !== null;
  await storeOld();
  const { code, stderr } = await s.run(["session", "rm", ID]);
  assertEquals(code, 4);
  assertStringIncludes(stderr, "no other copy");
  await s.logbook.sweep({ archivesMs: DAY, plansMs: DAY });
  await s.logbook.sweep({ sessionsMs: 50 * DAY });
  assert(await isThere());
  await s.logbook.sweep({ sessionsMs: 30 * DAY });
  assert(!await isThere());

  await storeOld();
  await (await s.daysAgo(40).session(ID)).set({ pinned: true });
  await storeOld();
  await s.logbook.sweep({ sessionsMs: 30 * DAY });
  await assertRejects(() => open(s).delete(KEY), ConflictError, "pinned");
  assert(await isThere());
  await s.ok(["session", "rm", ID, "--force"]);
  assert(!await isThere());
});

test("delete leaves no row and no cached text, but keeps what logbook was told", async (s) => {
  await open(s).append(KEY, twoTurns().lines);
  await open(s).append(SUBAGENT, [entry("a")]);
  await s.logbook.status();
  await open(s).delete(KEY);
  assertEquals([await s.logbook.list(), await open(s).load(SUBAGENT)], [[], null]);
  for (const path of filesIn(s.dir)) assert(!Deno.readTextFileSync(path).includes("Tea?"), path);

  await open(s).append(KEY, twoTurns().lines);
  await (await s.logbook.session(ID)).set({ name: "Tea" });
  await open(s).delete(KEY);
  assertEquals([(await s.logbook.list()).length, await open(s).load(KEY)], [1, null]);
});
