/** The examples of `docs/providers.md` and `docs/adapters.md`, against a model on loopback. */
import { assertEquals, assertObjectMatch } from "@std/assert";
import { pathOf } from "../support/builders.ts";
import { examplesIn } from "../support/examples.ts";
import { denoRun } from "../support/program.ts";
import { type Scratch, test } from "../support/scratch.ts";
import { ANSWER, ModelServer } from "./model_server.ts";

/** The examples name no address, so the program may reach nothing but the model server. */
function runAgainst({ url }: ModelServer, s: Scratch, program: string) {
  const env = {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "none",
    OPENAI_BASE_URL: url,
    OPENAI_API_KEY: "none",
    OPENAI_AGENTS_DISABLE_TRACING: "1",
  };
  const flags = ["--check", "-RWES", `--allow-net=${new URL(url).host}`];
  return s.run([], { env }, denoRun(s.write("project/example.ts", program), flags));
}

test("the guide to providers hands a conversation from Anthropic to OpenAI", async (s) => {
  await using server = new ModelServer();
  const result = await runAgainst(server, s, examplesIn("docs/providers.md", "ts"));
  assertEquals(result, { code: 0, stdout: "", stderr: "" });
  const roles = server.requests.map((body) =>
    JSON.parse(body).messages.map(({ role }: { role: string }) => role)
  );
  assertEquals(roles, [["user"], ["user", "assistant", "tool", "tool", "user"]]);
  assertObjectMatch((await s.logbook.usage()).total, { input: 20, output: 10 });
});

test("the example for the OpenAI Agents SDK resumes a session and adds its run", async (s) => {
  await using server = new ModelServer();
  // The model answers without calling a tool once it has been sent the text of a file.
  const session = await s.logbook.create({ id: "cart-fix" });
  await session.append({ role: "user", content: "text of cart.js" });
  const result = await runAgainst(server, s, examplesIn("docs/adapters.md", "ts"));
  assertEquals(result, { code: 0, stdout: `${ANSWER}\n`, stderr: "" });
  assertEquals(await pathOf(session), ["text of cart.js", "Fix the cart total", ANSWER]);
});

// The real `query` starts Claude Code, a large download, so this stand-in writes as it would.
const QUERY = `export async function* query({ prompt, options }) {
  const message = { role: "user", content: prompt };
  const entry = { type: "user", uuid: "u1", parentUuid: null, sessionId: "cart-fix", message };
  await options.sessionStore.append({ projectKey: "-shop", sessionId: "cart-fix" }, [entry]);
}`;

test("the example for the Claude Agent SDK keeps what `query` writes", async (s) => {
  s.write("project/sdk.js", QUERY);
  const program = examplesIn("docs/adapters.md", "js")
    .replace("@anthropic-ai/claude-agent-sdk", "./sdk.js");
  const result = await s.run([], {}, denoRun(s.write("project/example.js", program)));
  assertEquals(result, { code: 0, stdout: "", stderr: "" });
  const session = await s.logbook.session("claude-code:cart-fix");
  assertEquals(await pathOf(session), ["Fix the cart total"]);
});
