/** Compaction inside one turn, and the figures that tell an agent when it is due. */
import { assert, assertEquals, assertRejects } from "@std/assert";
import { InputError, NotFoundError, readTranscript } from "../../lib/mod.ts";
import { call, EFFORT, pathOf, reply, result, seeded, user } from "../support/builders.ts";
import { IS_WINDOWS, test } from "../support/scratch.ts";

const system = { ...user("Be brief"), role: "system" };
const steps = (count: number, output = "x".repeat(400)) =>
  Array.from({ length: count }, (_, at) => [call(`t${at}`), result(`t${at}`, output)]).flat();
const callsIn = (nodes) =>
  nodes.flatMap(({ content }) =>
    content.filter(({ type }) => type === "tool_use").map(({ id }) => id)
  );

test("one prompt and a hundred tool steps can be compacted, again and again", async (s) => {
  const session = await s.logbook.create();
  await session.record([system, user("Go"), ...steps(100)]);
  await session.compact((messages) => `${messages.length} messages`);
  assertEquals(await pathOf(session), ["Be brief", "199 messages", "tool_use", "tool_result"]);
  assertEquals(await session.compact(() => "again"), null);

  await session.record([call("a"), result("a"), call("open")]);
  await session.compact((messages) => `${messages.length} more`);
  assertEquals(await pathOf(session), ["Be brief", "5 more", "tool_use"]);
  await session.record([result("open")]);
  const { system: prompt, messages } = await session.as("anthropic").request();
  assertEquals([prompt, messages.map(({ role }) => role)], ["Be brief", [
    "user",
    "assistant",
    "user",
  ]]);
});

test("keepTokens keeps the latest steps that fit, and always the last", async (s) => {
  for (const [keepTokens, kept] of [[0, 1], [350, 3], [1000, 9], [100_000, 20]]) {
    const session = await s.logbook.create();
    await session.record([user("Go"), ...steps(20)]);
    assertEquals(await session.compact(() => "summary", { keepTokens }) === null, kept === 20);
    assertEquals(callsIn(await session.nodes()).length, kept);
  }
});

test("before cuts at a named node, and refuses one inside a step", async (s) => {
  const session = await s.logbook.create();
  const ids = await session.record([
    user("Go"),
    ...steps(2),
    call("a"),
    call("b"),
    result("a"),
    result("b"),
  ]);
  const compact = (options) => session.compact(() => "summary", options);
  for (const inside of [ids[2], ids[6], ids[7]]) {
    await assertRejects(() => compact({ before: inside }), InputError, "middle of a tool step");
  }
  await assertRejects(() => compact({ before: "nowhere" }), NotFoundError);
  await assertRejects(() => compact({ before: ids[3], keepTokens: 1 }), InputError, "choose one");
  assertEquals(await compact({ before: ids[0] }), null);
  await compact({ before: ids[3].slice(0, 8) });
  assertEquals(callsIn(await session.nodes()), ["t1", "a", "b"]);
});

test("before takes a whole id that is also the start of another", async (s) => {
  const session = await s.logbook.create();
  const ids = await session.record([user("one"), user("two"), user("three")]);
  const log = Deno.readTextFileSync(session.path);
  Deno.writeTextFileSync(session.path, log.replaceAll(ids[2], `${ids[1]}-2`));

  await session.compact(() => "summary", { before: ids[1] });

  const texts = (await session.nodes()).map(({ content }) => content[0].text);
  assertEquals(texts, ["summary", "two", "three"]);
});

test("no cut parts a call from its result, with a checkpoint or without", async (s) => {
  for (let seed = 1; seed <= 3 * EFFORT; seed++) {
    const below = seeded(seed);
    const session = await s.open({ sync: false }).create();
    await session.append(user("Go"));
    for (let step = 0; step < 30; step++) {
      const ids = Array.from({ length: 1 + below(3) }, (_, at) => `${step}-${at}`);
      const results = ids.toReversed().map((id) => result(id, "x".repeat(below(40_000))));
      await session.record([...ids.map((id) => call(id)), ...results.splice(0, below(3))]);
      if (below(2)) await session.compact(() => "summary", { keepTokens: below(20_000) });
      await session.record([...results, ...below(5) ? [] : [reply("done"), user("more")]]);

      const nodes = await session.nodes();
      const answered = nodes.flatMap(({ content }) =>
        content.flatMap((block) => block.tool_use_id ?? [])
      );
      assertEquals(answered.sort(), callsIn(nodes).sort());
      assertEquals(nodes, await (await s.open({ cache: false }).session(session.id)).nodes());
    }
  }
});

test("a summary's own usage counts in usage, info and the transcript", async (s) => {
  const session = await s.logbook.create();
  await session.record([user("a"), reply("b", { usage: { input: 10, cost_usd: 1 } }), user("c")]);
  await assertRejects(
    () => session.compact(() => ({ summary: "x", usage: { input: -1 } })),
    InputError,
    "usage.input",
  );
  await session.compact((_, { request }) => ({
    summary: JSON.stringify(request("openai-chat").messages.map(({ content }) => content)),
    usage: { input: 500, output: 20, cost_usd: 0.5 },
    model: "small",
  }));
  assertEquals(await pathOf(session), ['["a","b"]', "c"]);
  const { rows, total } = await s.logbook.usage({ by: "model" });
  assertEquals([total.input, total.cost_usd, rows[0].key], [510, 1.5, "small"]);
  assertEquals((await session.info()).stats.input, 510);
  assertEquals(
    (await readTranscript(await session.saveTranscript({ agentsDir: "." }))).usage.cost_usd,
    1.5,
  );
});

test("the command takes a summary's usage from flags or from the summariser", async (s) => {
  const printing = (json) => IS_WINDOWS ? `echo ${json}` : `echo '${json}'`;
  const session = await s.logbook.create({ id: "run" });
  await session.record([user("Go"), ...steps(10)]);
  await s.ok([
    "session",
    "compact",
    "run",
    "--keep-tokens",
    "600",
    "--summary",
    "one",
    "--input",
    "7",
  ]);
  await s.ok([
    "session",
    "compact",
    "run",
    "--with",
    printing('{"summary":"two","usage":{"input":30}}'),
  ]);
  assertEquals([(await pathOf(session))[0], (await s.json(["usage"])).total.input], ["two", 37]);
  await session.record([call("a"), result("a")]);
  await s.ok(["session", "compact", "run", "--with", printing('{"summary":"json"}')]);
  assertEquals((await pathOf(session))[0], '{"summary":"json"}');
});

test("context_tokens is the provider's count, with an estimate for what it has not seen", async (s) => {
  const session = await s.logbook.create();
  const context = async () => {
    const { context_tokens, context_estimated } = await session.info();
    return [context_tokens, context_estimated];
  };
  assertEquals(await context(), [0, false]);
  const usage = { input: 100, cache_read: 9000, cache_write: 800, output: 100 };
  await session.record([user("a"), reply("b"), user("c"), reply("d", { usage })]);
  assertEquals(await context(), [10_000, false]);
  await session.append({ ...user("x".repeat(400)), role: "system" });
  assertEquals(await context(), [10_104, true]);

  await session.compact(() => ({ summary: "short", usage: { input: 5000 } }));
  assert((await context())[0] < 200);
  await session.append(reply("e", { usage: { input: 300, output: 5 } }));
  assertEquals(await context(), [305, false]);
});

test("open_calls has the calls that are still to be run", async (s) => {
  const session = await s.logbook.create();
  const open = async () => (await session.info()).open_calls;
  const [prompt] = await session.record([
    user("Go"),
    call("a", "Read", { path: "x" }),
    call("b"),
    result("b"),
  ]);
  assertEquals(await open(), [{ id: "a", name: "Read", input: { path: "x" } }]);
  await session.record([result("a")]);
  assertEquals(await open(), []);
  await session.record([call("c")]);
  await session.fork(prompt);
  assertEquals(await open(), []);
});
