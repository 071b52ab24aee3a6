import { assertEquals } from "@std/assert";
import { generateText, streamText } from "ai";
import { test } from "../support/scratch.ts";
import { claudeAt } from "./agents.ts";
import { message, messageEvents, sse } from "./model_server.ts";

const TOKENS = { input_tokens: 100_000, output_tokens: 10_000 };
const iterations = [
  { type: "compaction", input_tokens: 150_000, output_tokens: 2000 },
  { type: "message", ...TOKENS },
];

for (const streams of [false, true]) {
  test(`the AI SDK${streams ? ", streaming," : ""} passes on speed and compaction`, async (s) => {
    const usage = { ...TOKENS, speed: "fast", service_tier: "standard", iterations };
    const reply = Object.assign(message(true), { model: "claude-opus-4-6", usage });
    await using server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () => streams ? sse(messageEvents(reply)) : Response.json(reply),
    );
    const settings = { model: claudeAt(`http://127.0.0.1:${server.addr.port}`), prompt: "Go" };
    const steps = streams ? await streamText(settings).steps : (await generateText(settings)).steps;
    await (await s.logbook.create()).as("ai-sdk").append(steps);
    assertEquals((await s.logbook.usage()).total.cost_usd, 5.3);
  });
}
