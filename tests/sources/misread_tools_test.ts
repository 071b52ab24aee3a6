/** Things in the logs of Codex, pi, Gemini, Qwen, Copilot and opencode that are easy to misread. */
import { assert, assertAlmostEquals, assertEquals, assertObjectMatch } from "@std/assert";
import { join } from "@std/path";
import { assertAccepted } from "../events/formats/providers.ts";
import { FORMATS } from "../events/formats/samples.ts";
import { filesIn, FIXTURES, jsonLines, type Scratch, test } from "../support/scratch.ts";
import { typeLineByLine } from "../support/views.ts";

/** Makes a case the home folder, with `from` changed to `to`. Gives its JSON Lines log. */
function load(s: Scratch, name: string, from: string | RegExp = "", to = "") {
  const files = filesIn(s.copy(join(FIXTURES, "misread", name), "."));
  for (const path of files) s.write(path, Deno.readTextFileSync(path).replace(from, to));
  const path = files.find((path) => path.endsWith(".jsonl"))!;
  const lines = path ? Deno.readTextFileSync(path).trim().split("\n") : [];
  return { path, records: lines.map((line) => JSON.parse(line)) };
}

const rowIn = async (s: Scratch) => (await s.open().status({ all: true }))[0];
const sessionIn = async (s: Scratch) => await s.open().session((await rowIn(s)).id);
const blocksIn = (nodes) => nodes.flatMap(({ content }) => content);
const pathIn = async (s: Scratch) => blocksIn(await (await sessionIn(s)).nodes());
const textsIn = async (s: Scratch) => (await pathIn(s)).flatMap(({ text }) => text ?? []);
const resultsIn = async (s: Scratch) =>
  (await pathIn(s)).filter(({ type }) => type === "tool_result");
const gapsIn = async (s: Scratch) => (await s.open().usage()).skipped.map(({ message }) => message);
const missing = (kind: string) => [
  `${kind} has not logged all the tokens of its replies (1 so far)`,
];

const GEMINI_TEXTS = ["Fix the cart total", "Reading.", "The rounding is wrong.", "Fixed."];

test("gemini: a masked output changes that result on the path, and nothing else", async (s) => {
  const { path } = load(s, "gemini-masked-output");
  assertEquals(await textsIn(s), GEMINI_TEXTS);
  assertEquals((await resultsIn(s)).map(({ content }) => content), [
    [{ type: "text", text: "<tool_output_masked>Saved to a file.</tool_output_masked>" }],
    "rate = 2",
  ]);
  const tree = blocksIn(await (await sessionIn(s)).tree());
  assert(tree.some(({ content }) => content === "total = 1"));
  assertObjectMatch(await rowIn(s), { phase: "open", turn: 1, tool_calls: 2 });
  assertObjectMatch((await s.logbook.usage()).total, { input: 180, output: 45, cache_read: 120 });
  await typeLineByLine(s, path);
});

for (const name of ["gemini-masked-output", "qwen-fetch-request", "copilot-mcp-error"]) {
  test(`${name}: any line that is written again at the end changes nothing`, async (s) => {
    const { path, records } = load(s, name);
    const seen = async () => [await textsIn(s), await rowIn(s), (await s.open().usage()).total];
    const before = await seen();
    for (const record of records.filter(({ id, uuid }) => id ?? uuid)) {
      s.write(path, jsonLines(...records, record));
      assertEquals(await seen(), before, JSON.stringify(record));
    }
    assertEquals(s.warnings, []);
  });
}

test("qwen: a call that only the telemetry says was cancelled ends the turn", async (s) => {
  const { path, records } = load(s, "qwen-cancelled-call");
  const { uiEvent } = records[3].systemPayload;
  const endings = [[{}, "open"], [{ status: "cancelled", error: "" }, "open"], [
    { error: "No such file" },
    "running",
  ]];
  for (const [change, phase] of endings) {
    const systemPayload = { uiEvent: { ...uiEvent, ...change } };
    s.write(path, jsonLines(...records.with(3, { ...records[3], systemPayload })));
    assertEquals((await rowIn(s)).phase, phase);
  }
  const parts = [{ functionResponse: { id: "c1", response: { error: uiEvent.error } } }];
  const result = { ...records[0], uuid: "q4", type: "tool_result", message: { parts } };
  s.write(path, jsonLines(...records, result));
  assertEquals((await rowIn(s)).phase, "open");
  assertEquals((await s.open().tail()).filter(({ text }) => text === "interrupted").length, 1);
});

test("qwen: a tool's own request counts, and fails no turn", async (s) => {
  const { path, records } = load(s, "qwen-fetch-request");
  const totalOf = async (...order: number[]) => {
    s.write(path, jsonLines(...order.map((at) => records[at])));
    const { input, output } = (await s.open().usage()).total;
    return [input, output];
  };
  assertEquals(await totalOf(0, 1, 2, 3, 4, 5, 6, 7), [8300, 30]);
  assertEquals(await totalOf(0, 1, 2, 3), [8100, 20]);
  assertEquals(await totalOf(0, 1, 3, 2), [8100, 20]);
  assertEquals(await totalOf(0, 2, 1, 3, 4, 5, 7, 6), [8300, 30]);
  records[3].systemPayload.uiEvent = { "event.name": "qwen-code.api_error", error: "Overloaded" };
  assertEquals(await totalOf(0, 1, 2, 3), [100, 10]);
  assertEquals((await rowIn(s)).phase, "running");
});

test("copilot: an error outside a turn fails none, and a shutdown is no activity", async (s) => {
  const { path, records } = load(s, "copilot-mcp-error");
  assertObjectMatch(await rowIn(s), { phase: "open", last_activity: "2026-06-01T10:00:20.000Z" });
  assertEquals((await s.logbook.tail()).at(-1).text, records[5].data.message);
  for (const [errorType, phase] of [["mcp", "running"], ["query", "failed"]]) {
    const error = { ...records[5], data: { errorType, message: "No" } };
    s.write(path, jsonLines(...records.slice(0, 3), error));
    assertEquals((await rowIn(s)).phase, phase);
  }
});

for (const finish of ["unknown", "stop", "other"]) {
  test(`opencode: a reply with calls ends no turn, though it says "${finish}"`, async (s) => {
    load(s, "opencode-unknown-finish", "unknown", finish);
    assertEquals((await rowIn(s)).phase, "running");
  });
}

const PI_LOG = ".pi/agent/sessions/--shop--/2026-06-01T10-00-00-000Z_dddddddd.jsonl";
const piLog = (reply) =>
  jsonLines(...[
    { type: "session", id: "dddddddd", cwd: "/shop" },
    { type: "message", message: { role: "user", content: "Go" } },
    { type: "message", message: { role: "assistant", stopReason: "stop", ...reply } },
  ].map((entry) => ({ timestamp: "2026-06-01T10:00:00.000Z", ...entry })));

test("pi: a reply with calls ends no turn, though it says stop", async (s) => {
  s.write(PI_LOG, piLog({ content: [{ type: "toolCall", id: "c1", name: "ls", arguments: {} }] }));
  assertEquals((await rowIn(s)).phase, "running");
});

for (
  const [name, from, to] of [
    ["opencode-invalid-call", "", ""],
    ["gemini-masked-output", '"success"', '"error"'],
    ["gemini-masked-output", /read_file(.*?)total = 1/, "run_shell_command$1\\nExit Code: 2"],
    ["qwen-fetch-request", '{"status":"success"}', '{"status":"error"}'],
  ]
) {
  test(`${name}: a call that failed has is_error ${to}`, async (s) => {
    load(s, name, from, to);
    assertEquals((await resultsIn(s))[0].is_error, true);
  });
}

for (
  const [name, from, to] of [
    ["copilot-no-shutdown", "", ""],
    ["gemini-masked-output", /("Fixed\.".*)"tokens":\{.*?\}/, '$1"tokens":null'],
    ["codex-auto-review", /"info":.*/, '"info":null}}'],
    ["opencode-unknown-finish", '"input":100,"output":10', '"input":0,"output":0'],
  ]
) {
  const [kind] = name.split("-");
  test(`${kind}: usage says that a reply's tokens are missing`, async (s) => {
    load(s, name, from, to);
    assertEquals(await gapsIn(s), missing(kind));
    load(s, name);
    if (from) assertEquals(await gapsIn(s), []);
  });
}

test("gemini: calls that are logged apart from their reply lack no tokens", async (s) => {
  load(s, "gemini-masked-output", /"The rounding is wrong\."(.*?)"tokens":\{.*?\},/, '""$1');
  assertEquals([(await rowIn(s)).tool_calls, await gapsIn(s)], [2, []]);
});

test("pi: usage says that a reply's tokens are missing", async (s) => {
  s.write(PI_LOG, piLog({ content: "Done", usage: { input: 0, output: 0 } }));
  assertEquals(await gapsIn(s), missing("pi"));
});

for (
  const [name, from, to, dollars] of [
    ["codex-auto-review", "", "", 0.032],
    ["codex-auto-review", /2026-08-15/g, "2026-06-01", 0.4],
    ["codex-auto-review", "codex-auto-review", "gpt-reserve", 0.032],
  ]
) {
  test(`${name}: a tool's own name is priced as the model of that day ${to}`, async (s) => {
    load(s, name, from, to);
    const { total, estimates } = await s.logbook.usage();
    assertAlmostEquals(total.estimated_usd, dollars);
    assertEquals([total.cost_usd, estimates.map(({ method }) => method)], [null, ["alias"]]);
  });
}

test("qwen: its default model is estimated as the one that it names, unless priced", async (s) => {
  load(s, "qwen-default-model", /coder-model/g, "qwen/qwen3.7-max");
  const named = (await s.open().usage()).total;
  load(s, "qwen-default-model");
  const { total, estimates } = await s.open().usage();
  assert(total.estimated_usd > 0);
  assertEquals(total.estimated_usd, named.cost_usd ?? named.estimated_usd);
  assertEquals(estimates, [{ model: "coder-model", method: "alias", priced_as: "qwen3.7-max" }]);
  const price = { input_cost_per_token: 1e-6, output_cost_per_token: 0 };
  s.write(join(s.dir, "prices.json"), JSON.stringify({ "coder-model": price }));
  assertObjectMatch((await s.open().usage()).total, { cost_usd: 0.1, estimated_usd: 0 });
});

test("codex: a call that the provider ran is never open, and is in no request", async (s) => {
  const { path, records } = load(s, "codex-auto-review");
  const calls = [
    { type: "web_search_call", status: "completed", action: { type: "search", query: "tax law" } },
    { type: "image_generation_call", id: "ig_1", revised_prompt: "A cart", result: "iVBORw0K" },
  ].map((payload) => ({ ...records[4], payload }));
  s.write(path, jsonLines(...records.toSpliced(4, 0, ...calls)));
  const session = await sessionIn(s);
  assertEquals((await session.info()).open_calls, []);
  for (const format of FORMATS) await assertAccepted(session, format);
  assertEquals((await session.as("openai-responses").request()).input, [
    { role: "user", content: "Judge this command" },
    { role: "assistant", content: "Allowed." },
  ]);
  const lines = await s.open().tail({ kinds: ["tool"] });
  assertEquals(lines.map(({ text }) => text), ["web_search tax law", "image_generation A cart"]);
  assertEquals((await s.open().search("tax law")).length, 1);
  assert((await pathIn(s)).some(({ data }) => data === "iVBORw0K"));
});
