/** An appended response costs what the same reply costs in a tool's own log. */
import { assertAlmostEquals, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { STEPS } from "../../events/formats/steps.ts";
import { ClaudeLog } from "../../support/builders.ts";
import { FIXTURES, test } from "../../support/scratch.ts";

const model = "claude-opus-4-6";
const content = [{ type: "text", text: "Done" }];
const TOKENS = { input_tokens: 100_000, output_tokens: 10_000 };
const iterations = [
  { type: "compaction", input_tokens: 150_000, output_tokens: 2000 },
  { type: "advisor_message", model: "claude-haiku-4-5", input_tokens: 1000, output_tokens: 200 },
  { type: "message", ...TOKENS },
];

async function costOf(s, format: string, response): Promise<number> {
  const session = await s.open({ sync: false }).create();
  await session.as(format).append([{ role: "user", content: "Go" }, response]);
  const { total, rows } = await s.logbook.usage({ session: session.id, by: "turn" });
  assertEquals(rows.length, 1);
  return total.cost_usd ?? total.estimated_usd;
}

test("Anthropic's tiers and side requests are priced alike by every route", async (s) => {
  const cases = [
    [{ service_tier: "standard" }, 0.75],
    [{ speed: "fast" }, 4.5],
    [{ service_tier: "batch" }, 0.375],
    [{ iterations }, 1.552],
  ];
  for (const [at, [more, cost]] of cases.entries()) {
    const usage = { ...TOKENS, ...more };
    const message = { type: "message", id: `msg_${at}`, role: "assistant", model, content, usage };
    const log = new ClaudeLog(`log-${at}`).user("Go");
    s.write(log.path, `${log.text}${JSON.stringify({ type: "assistant", uuid: "r", message })}\n`);
    const { total } = await s.logbook.usage({ session: `log-${at}` });
    assertAlmostEquals(total.cost_usd ?? total.estimated_usd, cost);
    assertAlmostEquals(await costOf(s, "anthropic", message), cost);
  }
});

test("OpenAI's service tier changes the price", async (s) => {
  for (const format of ["openai-chat", "openai-responses", "ai-sdk"]) {
    const { reply, response } = STEPS[format];
    const costAt = (tier: string) =>
      costOf(s, format, {
        ...response(reply("Done", []), "gpt-5", "stop"),
        ...format === "ai-sdk"
          ? { providerMetadata: { openai: { serviceTier: tier } } }
          : { service_tier: tier },
      });
    const usual = await costAt("default");
    assertAlmostEquals(await costAt("priority") / usual, 2, 0.01, format);
    assertAlmostEquals(await costAt("flex") / usual, 0.5, 0.01, format);
  }
});

test("a store with a reply's tier, provider and side requests opens whole", async (s) => {
  s.copy(join(FIXTURES, "store-billing"), s.dir);
  const { total } = await s.logbook.usage();
  assertEquals([total.input, total.output], [350_000, 22_000]);
  assertAlmostEquals(total.cost_usd, 6.05);
  assertEquals([(await s.logbook.check()).problems, s.warnings], [[], []]);
});
