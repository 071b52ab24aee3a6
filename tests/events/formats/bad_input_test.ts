import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { InputError } from "../../../lib/mod.ts";
import { EFFORT, seeded } from "../../support/builders.ts";
import { jsonLines, test } from "../../support/scratch.ts";
import { FORMATS, MESSAGES, messagesOf } from "./samples.ts";
import { STEPS } from "./steps.ts";

const PROMPT = { role: "user", content: "Go" };
const CALLS = [{ id: "a", name: "read", input: {} }];

test("a message of another format exits 2 with its line and field", async (s) => {
  const session = await s.logbook.create({ id: "cart" });
  const stdin = jsonLines(PROMPT, ...STEPS["openai-chat"].results(CALLS, "ok"), PROMPT);
  const { code, stderr } = await s.run(["session", "record", "cart", "--format", "anthropic"], {
    stdin,
  });
  assertEquals(code, 2);
  assertStringIncludes(stderr, 'line 2 as anthropic: field "role"');
  assertEquals(await messagesOf(session, "anthropic"), [PROMPT]);
});

test("no format takes the calls, results or responses of another", async (s) => {
  const session = await s.logbook.create();
  for (const own of FORMATS) {
    const { reply, results, response } = STEPS[own];
    const whole = response(reply("Done.", []), "model", "stop");
    for (const format of FORMATS.filter((format) => format !== own)) {
      for (const given of [reply("I will.", CALLS).at(-1), results(CALLS, "ok")[0], whole]) {
        await assertRejects(
          () => session.as(format).append([PROMPT, given]),
          InputError,
          'field "',
        );
      }
    }
  }
  assertEquals(await session.nodes(), []);
});

test("a refusal names the caller's own field", async (s) => {
  const session = await s.logbook.create();
  const pending = Promise.resolve([]);
  for (
    const [format, given, field] of [
      ["anthropic", { role: "user", content: [{ type: "text" }] }, "content.0.text"],
      ["anthropic", { ...PROMPT, extra: new Map() }, "extra"],
      ["openai-chat", { choices: [{ delta: {} }] }, "choices.0.message"],
      ["openai-chat", { choices: [] }, "choices"],
      ["openai-responses", { object: "response" }, "output"],
      ["openai-responses", { output: [{ type: "function_call" }] }, "output.0.call_id"],
      ["openai-responses", { type: "tool_use", id: "a" }, "type"],
      ["ai-sdk", { response: pending }, "response.messages"],
      ["ai-sdk", { steps: [{ response: { messages: [{}] } }] }, "steps.0.response.messages.0.role"],
    ]
  ) {
    await assertRejects(() => session.as(format).append(given), InputError, `field "${field}"`);
  }
  assertEquals(await session.nodes(), []);
});

const ODD = [null, 7, "", "text", "list", "json", "item", "part", "custom", "URL", [], [null], {}];

/** A copy in which one value, at any depth, is something else. */
function spoil(value, below: (bound: number) => number) {
  const keys = typeof value === "object" && value ? Object.keys(value) : [];
  if (keys.length === 0 || below(5) === 0) return ODD[below(ODD.length)];
  const key = keys[below(keys.length)];
  const copy = Array.isArray(value) ? [...value] : { ...value };
  return Object.assign(copy, { [key]: spoil(value[key], below) });
}

test("a spoilt message is refused, or else comes back equal", async (s) => {
  const below = seeded(1);
  // A request pairs calls with results, so the two are kept in different sessions.
  const isCall = (message) =>
    /"(tool_use|tool_calls|tool-call|\w+_call)"/.test(JSON.stringify(message));
  const isMended = (message) =>
    /No result was recorded|"incomplete"/.test(JSON.stringify(message)) ||
    (message.role === "assistant" && message.content?.length === 0);
  for (const [format, calls] of FORMATS.flatMap((format) => [[format, true], [format, false]])) {
    const session = await s.open({ sync: false }).create();
    const stored = [PROMPT];
    await session.as(format).append(PROMPT);
    for (let round = 0; round < 5 * EFFORT; round++) {
      for (const message of JSON.parse(JSON.stringify(MESSAGES[format]))) {
        if (isCall(message) !== calls) continue;
        const given = spoil(message, below);
        await session.as(format).append([given]).then(
          () => stored.push(given),
          (error) => assert(error instanceof InputError, error.stack),
        );
      }
    }
    const asGiven = (messages) => messages.filter((message) => !isMended(message));
    assertEquals(asGiven(await messagesOf(session, format)), asGiven(stored));
    for (const other of FORMATS) await session.as(other).request();
  }
  assertEquals(s.warnings, []);
});

test("a `native` of the wrong shape breaks no reader", async (s) => {
  const below = seeded(2);
  const odd = () => ODD[below(ODD.length)];
  for (const format of FORMATS) {
    const session = await s.logbook.create({ id: format });
    await session.as(format).append(MESSAGES[format]);
    const { path } = await session.info();
    const [header, ...lines] = Deno.readTextFileSync(path).trimEnd().split("\n");
    const spoilt = () =>
      below(8) === 0 ? odd() : {
        format,
        ...Object.fromEntries(
          ["fields", "form", "item", "arguments", "whole"].filter(() => below(2))
            .map((key) => [key, odd()]),
        ),
      };
    const edit = (holder) => ({
      ...holder,
      native: spoilt(),
      ...Array.isArray(holder.content) && holder.type?.match(/^(message|tool_result)$/) &&
        { content: holder.content.map(edit) },
    });
    for (let round = 0; round < 4 * EFFORT; round++) {
      const id = `${format}-${round}`;
      const edited = lines.map((line) => edit(JSON.parse(line)));
      s.write(
        `${s.dir}/sessions/${id}/events.jsonl`,
        jsonLines({ ...JSON.parse(header), id }, ...edited),
      );
      const clone = await (await s.logbook.session(id)).clone();
      assertEquals((await clone.nodes()).length, lines.length);
      for (const other of FORMATS) assert((await messagesOf(clone, other)).length > 0);
      assertStringIncludes([...await clone.export()].join(""), "MARK");
    }
  }
  assert((await s.logbook.search("MARK")).length > 0);
  assert((await s.logbook.tail()).length > 0);
  assertEquals(s.warnings, []);
});

test("an input that only looks like its argument text keeps its types", async (s) => {
  const session = await s.logbook.create();
  const native = { format: "openai-chat", arguments: '{"at": "1970-01-01T00:00:00.000Z"}' };
  const content = [{ type: "tool_use", id: "a", name: "wait", input: { at: new Date(0) }, native }];
  await session.append({ role: "assistant", content });
  assertEquals((await session.nodes())[0].content, content);
});
