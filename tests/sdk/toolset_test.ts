/** Type-checking this file is part of the test: no schema needs a cast. */
import Anthropic from "@anthropic-ai/sdk";
import { assertEquals } from "@std/assert";
import { generateText, jsonSchema, tool } from "ai";
import OpenAI from "openai";
import { openLogbook } from "../../lib/mod.ts";
import { test } from "../support/scratch.ts";
import { claudeAt } from "./agents.ts";
import { MODEL as model, ModelServer } from "./model_server.ts";

test("each SDK takes the toolset's schemas as they are", async (s) => {
  await using server = new ModelServer();
  const { tools } = await openLogbook({ dir: s.dir, env: {} }).toolset({ recall: true });
  const client = { baseURL: server.url, apiKey: "none" };
  const messages = [{ role: "user" as const, content: "Go" }];

  await new Anthropic(client).messages.create({
    model,
    messages,
    max_tokens: 10,
    tools: tools.map(({ name, inputSchema }) => ({ name, input_schema: inputSchema })),
  });
  await new OpenAI(client).chat.completions.create({
    model,
    messages,
    tools: tools.map(({ name, inputSchema }) => (
      { type: "function", function: { name, parameters: inputSchema } }
    )),
  });
  await new OpenAI(client).responses.create({
    model,
    input: messages,
    tools: tools.map(({ name, inputSchema }) => (
      { type: "function", name, parameters: inputSchema, strict: false }
    )),
  });
  await generateText({
    model: claudeAt(server.url),
    messages,
    tools: Object.fromEntries(
      tools.map(({ name, inputSchema }) => [name, tool({ inputSchema: jsonSchema(inputSchema) })]),
    ),
  });

  type Sent = { input_schema?: object; parameters?: object; function?: { parameters: object } };
  const sent = server.requests.map((body) =>
    JSON.parse(body).tools.map((one: Sent) => one.input_schema ?? (one.function ?? one).parameters)
  );
  assertEquals(sent, Array(4).fill(tools.map(({ inputSchema }) => inputSchema)));
});
