import { assert, assertEquals } from "@std/assert";
import { basename, dirname, join } from "@std/path";
import { DatabaseSync } from "node:sqlite";
import { backdate, encode, filesIn, jsonLines, type Scratch, test } from "../support/scratch.ts";
import { assertCacheFollows, rowOf, said, tokensOf } from "../support/views.ts";

const SAMPLE = "3f6c1d52-8a47-4b0e-9c15-72d0e4a9b831";
const LOGS = ".gemini/antigravity/brain/one/.system_generated/logs";
const [SHORT, FULL] = [`${LOGS}/transcript.jsonl`, `${LOGS}/transcript_full.jsonl`];
const DATABASE = ".gemini/antigravity/conversations/one.db";
const START = Date.UTC(2026, 5, 1) / 1000;

/** A step is made at the second of its index, unless it says otherwise. */
const step = (step_index: number, source: string, type: string, more = {}) => {
  const { second = step_index, ...rest } = more as { second?: number };
  const created_at = new Date((START + second) * 1000).toISOString();
  return { step_index, source, type, status: "DONE", created_at, ...rest };
};
const user = (index: number, text: string, more = {}) =>
  step(index, "USER_EXPLICIT", "USER_INPUT", {
    content:
      `<USER_REQUEST>\n${text}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nNoon\n</ADDITIONAL_METADATA>`,
    ...more,
  });
const reply = (index: number, content: string, more = {}) =>
  step(index, "MODEL", "PLANNER_RESPONSE", { content, ...more });
const calls = (index: number, ...names: string[]) =>
  reply(index, "", { tool_calls: names.map((name) => ({ name, args: {} })) });
const result = (index: number, content: string) => step(index, "MODEL", "GENERIC", { content });

const varint = (n: number) => n < 128 ? [n] : [n % 128 + 128, ...varint(Math.floor(n / 128))];
const proto = (...fields) =>
  fields.flatMap(([field, value]) => {
    if (typeof value === "number") return [...varint(field * 8), ...varint(value)];
    const bytes = typeof value === "string" ? encode(value) : value;
    return [...varint(field * 8 + 2), ...varint(bytes.length), ...bytes];
  });
const counts = (id: string, input: number) => proto([1, 7], [2, input], [3, 5], [11, id]);

function change(s: Scratch, sql: string, ...values) {
  const path = s.add(DATABASE, "");
  const database = new DatabaseSync(path);
  database.exec(`CREATE TABLE IF NOT EXISTS steps (idx, metadata);
    CREATE TABLE IF NOT EXISTS gen_metadata (idx, data);
    CREATE TABLE IF NOT EXISTS trajectory_metadata_blob (id, data)`);
  database.prepare(sql).run(...values);
  database.close();
  // The cache trusts no file that was written a moment ago.
  backdate(path, 0.01);
}

function spend(s: Scratch, index: number, id: string, input: number) {
  const metadata = proto([1, proto([1, START + index])], [9, counts(id, input)]);
  change(s, "INSERT INTO steps VALUES (?, ?)", index, new Uint8Array(metadata));
}

const isPartial = async (s: Scratch) =>
  JSON.stringify(await s.open().usage()).includes("not logged all");

test("antigravity gives the typed prompts, the directory, the model and the tokens", async (s) => {
  s.sample("antigravity");
  assertEquals((await said(s, SAMPLE))[0], "user: Fix the cart total");
  assertEquals((await s.open().list())[0].cwd, "/work/my shop");
  const row = await rowOf(s, SAMPLE);
  assertEquals([row.phase, row.turn, row.model], ["open", 2, "gemini-3.5-flash"]);
  assertEquals(await tokensOf(s), { [SAMPLE]: [6000, 300, 3000] });
  assertEquals([await isPartial(s), s.warnings], [false, []]);
});

test("antigravity reads the same calls from a shortened transcript", async (s) => {
  const root = s.sample("antigravity");
  const messages = async () => await (await s.open().session(SAMPLE)).messages();
  const whole = await messages();
  Deno.removeSync(filesIn(root).find((path) => path.endsWith("_full.jsonl")));
  assertEquals(await messages(), whole);
});

test("antigravity takes from earlier transcripts only the start that later ones lack", async (s) => {
  s.write(`${LOGS}/overview.txt`, jsonLines(user(0, "First"), reply(1, "One"), user(2, "Sec…")));
  s.write(SHORT, jsonLines(user(2, "Second"), reply(3, "Two"), user(4, "Th…"), reply(5, "Th…")));
  s.write(FULL, jsonLines(user(4, "Third"), reply(5, "Three")));
  const texts = (await said(s, "one", "messages")).map((line) => line.split(": ")[1]);
  assertEquals(texts, ["First", "One", "Second", "Two", "Third", "Three"]);
  assertEquals((await s.run(["search", "Second"])).code, 0);
});

test("antigravity branches at a rewind, and not at steps that are written again", async (s) => {
  const first = [user(0, "Start"), reply(1, "Started")];
  const again = [user(2, "Go right", { second: 10 }), reply(3, "Right", { second: 11 })];
  for (const record of [...first, ...first, user(2, "Go left"), reply(3, "Left"), ...again]) {
    s.add(FULL, jsonLines(record));
    await assertCacheFollows(s);
  }
  assertEquals(await said(s, "one", "messages"), [
    "user: Start",
    "assistant: Started",
    "user: Go right",
    "assistant: Right",
  ]);
  assertEquals([(await said(s, "one")).length, s.warnings], [6, []]);
});

test("antigravity pairs results by their index, in whatever order they were written", async (s) => {
  const refused = step(4, "SYSTEM", "ERROR_MESSAGE", { error: "bad arguments" });
  for (const record of [user(0, "Go"), result(3, "of b"), calls(1, "a", "b", "c"), refused]) {
    s.add(FULL, jsonLines(record));
    await assertCacheFollows(s);
  }
  const blocks = (await (await s.open().session("one")).messages()).flatMap((m) => m.content);
  const results = blocks.filter(({ type }) => type === "tool_result").map((block) => [
    blocks.find(({ id }) => id === block.tool_use_id).name,
    block.content,
    !!block.is_error,
  ]);
  assertEquals(results, [["b", "of b", false], ["c", "bad arguments", true]]);
});

test("antigravity ends a turn at an empty reply, and fails it at an error", async (s) => {
  s.write(FULL, jsonLines(user(0, "Go"), reply(1, "")));
  assertEquals((await rowOf(s, "one")).phase, "open");
  s.add(FULL, jsonLines(step(2, "SYSTEM", "ERROR_MESSAGE", { error: "model unreachable" })));
  assertEquals((await rowOf(s, "one")).phase, "failed");
});

test("antigravity compacts at every checkpoint but the first", async (s) => {
  const checkpoint = (index: number, n: number) =>
    step(index, "SYSTEM", "CHECKPOINT", { content: `{{ CHECKPOINT ${n} }}` });
  s.write(FULL, jsonLines(user(0, "Go"), checkpoint(1, 0), reply(2, "Gone")));
  assertEquals((await said(s, "one", "messages"))[0], "user: Go");
  s.add(FULL, jsonLines(checkpoint(3, 1), user(4, "On")));
  const path = await said(s, "one", "messages");
  assertEquals([path.includes("user: Go"), path.at(-1)], [false, "user: On"]);
});

test("antigravity marks missing tokens, and sees a change of the database alone", async (s) => {
  backdate(s.write(FULL, jsonLines(user(0, "Go"), reply(1, "Gone"))), 0.01);
  assert(await isPartial(s));
  spend(s, 1, "a", 100);
  assertEquals([await tokensOf(s), await isPartial(s)], [{ one: [100, 5, 0] }, false]);
  spend(s, 3, "b", 20);
  assertEquals(await tokensOf(s), { one: [120, 10, 0] });
  s.add(FULL, jsonLines(user(2, "More"), reply(3, "Done")));
  assertEquals([await tokensOf(s), await isPartial(s)], [{ one: [120, 10, 0] }, false]);
});

test("antigravity counts each attempt once, and not their sum as well", async (s) => {
  s.write(FULL, jsonLines(user(0, "Go"), reply(2, "Gone")));
  spend(s, 1, "a", 100);
  spend(s, 2, "b", 20);
  const attempts = [[17, proto([2, counts("a", 100)])], [17, proto([2, counts("b", 20)])]];
  const chat = proto([3, 7], [4, counts("b", 120)], ...attempts, [21, "Gemini 3.1 Pro (High)"]);
  change(s, "INSERT INTO gen_metadata VALUES (0, ?)", new Uint8Array(proto([1, chat])));
  const { rows } = await s.open().usage({ by: "model" });
  assertEquals(rows.map(({ key, input }) => [key, input]), [["gemini-3.1-pro", 120]]);
});

test("antigravity names a model as its user chose it, and not by a code name", async (s) => {
  const chosen = "The user changed setting `Model Selection` from None to Gemini 3.5 Flash (Low).";
  const prompt = user(0, "Go");
  s.write(
    FULL,
    jsonLines({ ...prompt, content: `${prompt.content}\n${chosen}` }, reply(1, "Gone")),
  );
  spend(s, 1, "a", 100);
  const chat = proto([3, 7], [19, "gemini-3-flash-b"]);
  change(s, "INSERT INTO gen_metadata VALUES (0, ?)", new Uint8Array(proto([1, chat])));
  const { rows } = await s.open().usage({ by: "model" });
  assertEquals(rows.map(({ key }) => key), ["gemini-3.5-flash"]);
});

test("antigravity reads a transcript whose database is damaged, and says so", async (s) => {
  s.write(FULL, jsonLines(user(0, "Go"), reply(1, "Gone")));
  s.write(DATABASE, "This is no database. ".repeat(50));
  assertEquals(await said(s, "one"), ["user: Go", "assistant: Gone"]);
  assertEquals(basename(s.warnings[0].path), "one.db");
});

test("antigravity's archive keeps tokens that a rewind deleted, and takes no login", async (s) => {
  const client = dirname(s.write(".gemini/antigravity/antigravity-oauth-token", "secret"));
  s.write(FULL, jsonLines(user(0, "Go"), reply(1, "Gone")));
  spend(s, 1, "a", 100);
  await s.open().archive();
  change(s, "DELETE FROM steps");
  spend(s, 3, "b", 20);
  assertEquals(await tokensOf(s), { one: [120, 10, 0] });
  await s.open().archive();
  Deno.removeSync(client, { recursive: true });
  assertEquals(await tokensOf(s), { one: [120, 10, 0] });
  const copies = filesIn(join(s.dir, "archive")).filter((path) => path.includes("antigravity"));
  assertEquals(copies.map((path) => basename(path)), [
    "tokens.jsonl.gz",
    "transcript_full.jsonl.gz",
  ]);
});

test("antigravity marks tokens as missing on a runtime with no SQLite, and only there", async (s) => {
  s.sample("antigravity");
  const { getBuiltinModule } = process;
  process.getBuiltinModule = () => undefined;
  try {
    assertEquals([await isPartial(s), (await rowOf(s, SAMPLE)).turn], [true, 2]);
  } finally {
    process.getBuiltinModule = getBuiltinModule;
  }
  assertEquals([await isPartial(s), s.warnings], [false, []]);
});
