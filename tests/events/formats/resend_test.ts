/** A whole response can have parts that its own provider refuses in a request. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { FIXTURES, test } from "../../support/scratch.ts";
import { assertAccepted } from "./providers.ts";
import { FORMATS, messagesOf } from "./samples.ts";
import { STEPS } from "./steps.ts";

const PROMPT = { role: "user", content: "Fix the cart total" };
const GO_ON = { role: "user", content: "Go on" };
const CALLS = [{ id: "t1", name: "Read", input: { file_path: "cart.ts" } }];

for (
  const [name, format, expected, kept] of [
    ["reply-blank-text", "anthropic", [
      PROMPT,
      { role: "assistant", content: [{ type: "tool_use", ...CALLS[0] }] },
      ...STEPS.anthropic.results(CALLS, "total = 1"),
    ], ["text", "tool_use"]],
    ["reply-only-reasoning", "openai-responses", [PROMPT, GO_ON], ["thinking"]],
  ]
) {
  test(`${name}: the request leaves out what the session keeps`, async (s) => {
    const session = await s.logbook.create({ id: "cart" });
    const stdin = Deno.readTextFileSync(join(FIXTURES, "misread", name, `${format}.jsonl`));
    await s.ok(["session", "record", "cart", "--format", format], { stdin });
    const request = JSON.parse(await s.ok(["session", "show", "cart", "--format", format]));
    assertEquals(request.messages ?? request.input, expected);
    assertEquals(await messagesOf(await session.clone(), format), expected);
    assertEquals((await session.nodes())[1].content.map(({ type }) => type), kept);
  });
}

for (const format of FORMATS) {
  const { reply, results, response } = STEPS[format];

  test(`${format}: a response with no words is left out, or else only its calls stay`, async (s) => {
    for (const blank of ["", " \n"]) {
      const session = await s.logbook.create();
      await session.as(format).append([PROMPT, response(reply(blank, []), "m", "length"), GO_ON]);
      assertEquals(await messagesOf(session, format), [PROMPT, GO_ON]);
      await session.as(format).append(response(reply(blank, CALLS), "m", "tools"));
      await session.as(format).append(results(CALLS, "total = 1"));
      assertEquals((await messagesOf(session, format)).at(-1), results(CALLS, "total = 1")[0]);
      for (const other of FORMATS) await assertAccepted(session, other);
    }
  });

  test(`${format}: a blank reply that is given as a message comes back equal`, async (s) => {
    const session = await s.logbook.create();
    await session.as(format).append([PROMPT, ...reply("", [])]);
    assertEquals(await messagesOf(session, format), [PROMPT, ...reply("", [])]);
  });
}

test("openai-chat: a response loses an empty list of calls, and keeps its audio", async (s) => {
  const said = { role: "assistant", content: "Done." };
  const spoken = { role: "assistant", content: null, audio: { id: "audio_1" } };
  const thought = { role: "assistant", content: null, reasoning_content: "Hm." };
  const session = await s.logbook.create();
  await session.as("openai-chat").append(
    [{ ...said, tool_calls: [] }, thought, spoken]
      .map((message) => STEPS["openai-chat"].response([message], "m", "stop")),
  );
  assertEquals(await messagesOf(session, "openai-chat"), [said, spoken]);
});
