/** The real OpenAI Agents SDK, against a model server on loopback. */
import { type AgentInputItem, MemorySession, type Session } from "@openai/agents";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { LogbookSession } from "../../lib/connect/adapters/openai_agents.ts";
import { examplesIn } from "../support/examples.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { type Scratch, test, until } from "../support/scratch.ts";
import { approved, runnerFor, shopAgent } from "./openai_agents_program.ts";

type Request = { input: { type?: string; content?: unknown }[]; stream?: boolean };

/** Thinks and calls the tool after a prompt, and answers after a result. Equal requests get equal replies. */
function modelServer() {
  const requests: Request[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const body: Request = await request.json();
    requests.push(body);
    const n = body.input.length;
    const last = body.input[n - 1];
    const say = (text: string) => ({
      type: "message",
      id: `msg_${n}`,
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text, annotations: [] }],
    });
    const call = [{
      type: "reasoning",
      id: `rs_${n}`,
      summary: [{ type: "summary_text", text: "Look it up" }],
      encrypted_content: "c2VhbGVk",
    }, {
      type: "function_call",
      id: `fc_${n}`,
      call_id: `call_${n}`,
      name: "price",
      arguments: '{ "item": "tea" }',
      status: "completed",
    }];
    let output: object[] = last.type === "function_call_output" ? [say("It is 42.")] : call;
    if (last.content === "Compact") {
      output = [{ type: "compaction", id: "cmp_1", encrypted_content: "c2hvcnQ=" }, say("Done.")];
    }
    const usage = {
      input_tokens: 100,
      input_tokens_details: { cached_tokens: 40 },
      output_tokens: 7,
      total_tokens: 107,
    };
    const response = { id: `resp_${n}`, object: "response", status: "completed", output, usage };
    if (!body.stream) return Response.json(response);
    return new Response(`data: ${JSON.stringify({ type: "response.completed", response })}\n\n`, {
      headers: { "content-type": "text/event-stream" },
    });
  });
  const url = `http://127.0.0.1:${server.addr.port}/v1`;
  return { url, requests, runner: runnerFor(url), [Symbol.asyncDispose]: () => server.shutdown() };
}

const open = (s: Scratch) => new LogbookSession({ id: "shop", model: "gpt-5" }, s.options());

async function assertCounted(s: Scratch, calls: number): Promise<void> {
  const { input, cache_read, output } = (await s.logbook.usage()).total;
  assertEquals([input, cache_read, output], [60 * calls, 40 * calls, 7 * calls]);
}

async function killInTool(s: Scratch, ...args: string[]): Promise<void> {
  const agent = s.start(args, {}, denoRun(join(ROOT, "tests", "sdk", "openai_agents_program.ts")));
  await until(() => agent.stdout.includes("in the tool") || agent.stderr);
  assertEquals((await agent.kill()).stderr, "");
}

for (const stream of [false, true]) {
  test(`${stream ? "streamed" : "plain"} runs send what the SDK's own session sends`, async (s) => {
    const converse = async (sessionFor: () => Session) => {
      await using model = modelServer();
      for (const prompt of ["Tea?", "Again?", "Compact", "And now?"]) {
        const session = sessionFor();
        if (!stream) await model.runner.run(shopAgent(), prompt, { session });
        else await (await model.runner.run(shopAgent(), prompt, { session, stream })).completed;
      }
      return model.requests;
    };
    const memory = new MemorySession();
    const requests = await converse(() => open(s));
    assertEquals(requests, await converse(() => memory));
    assertEquals(requests.map(({ input }) => input.length), [1, 4, 6, 9, 11, 3, 6]);
    assertEquals(JSON.stringify(await open(s).getItems()).includes("Tea?"), false);
    await assertCounted(s, 7);
    assert(!Deno.readTextFileSync((await s.logbook.session("shop")).path).includes('"whole"'));
  });
}

test("status, search, usage, show and exports see a run", async (s) => {
  await using model = modelServer();
  await model.runner.run(shopAgent(), "Tea?", { session: open(s) });
  const [{ phase, turn, tool_calls, model: name, last_note }] = await s.logbook.status();
  assertEquals([phase, turn, tool_calls, name, last_note], ["open", 1, 1, "gpt-5", "It is 42."]);
  assertEquals((await s.logbook.search("costs 42")).length, 1);
  assert((await s.logbook.usage()).total.cost_usd);
  const session = await s.logbook.session("shop");
  const outputs = (await session.nodes()).map(({ usage }) => usage?.output);
  assertEquals(outputs, [undefined, undefined, 7, undefined, 7]);
  assertStringIncludes(await s.ok(["session", "show", "shop"]), "It is 42.");
  assertStringIncludes([...await session.export()].join(""), "It is 42.");
  const { messages } = await session.as("openai-chat").request();
  assertEquals(messages.map(({ role }) => role), ["user", "assistant", "tool", "assistant"]);
  assertEquals(s.warnings, []);
});

test("after a kill in a tool, the same prompt sends the requests of an unbroken run", async (s) => {
  await using unbroken = modelServer();
  const memory = new MemorySession();
  await unbroken.runner.run(shopAgent(), "Tea?", { session: memory });
  await unbroken.runner.run(shopAgent(), "Again?", { session: memory });

  await using model = modelServer();
  await model.runner.run(shopAgent(), "Tea?", { session: open(s) });
  const before = await open(s).getItems();
  await killInTool(s, model.url, "Again?");
  // The SDK writes when a run ends or pauses, so the killed run left nothing, not even its prompt.
  assertEquals(await open(s).getItems(), before);
  assertEquals(model.requests.pop(), unbroken.requests[2]);

  await model.runner.run(shopAgent(), "Again?", { session: open(s) });
  assertEquals(model.requests, unbroken.requests);
});

test("after a kill in an approved tool, the saved state goes on, and is counted once", async (s) => {
  const converse = async (sessionFor: () => Session, isKilled: boolean) => {
    await using model = modelServer();
    const agent = shopAgent(undefined, true);
    const paused = await model.runner.run(agent, "Tea?", { session: sessionFor() });
    const saved = paused.state.toString();
    if (isKilled) await killInTool(s, model.url, "", s.write("state.json", saved));
    assertEquals((await sessionFor().getItems()).at(-1)?.type, "function_call");
    await model.runner.run(agent, await approved(agent, saved), { session: sessionFor() });
    await model.runner.run(agent, "Again?", { session: sessionFor() });
    return model.requests;
  };
  const memory = new MemorySession();
  assertEquals(await converse(() => open(s), true), await converse(() => memory, false));
  await assertCounted(s, 3);
});

test("a blocked answer leaves the history that the SDK's own session has", async (s) => {
  const converse = async (session: Session): Promise<AgentInputItem[]> => {
    await using model = modelServer();
    const execute = () => Promise.resolve({ tripwireTriggered: true, outputInfo: null });
    const agent = shopAgent().clone({ outputGuardrails: [{ name: "never", execute }] });
    await assertRejects(() => model.runner.run(agent, "Tea?", { session }), Error, "guardrail");
    return JSON.parse(JSON.stringify(await session.getItems()));
  };
  const items = await converse(open(s));
  assertEquals(items, await converse(new MemorySession()));
  assertEquals(items.at(-1)?.type, "function_call_result");
  await assertCounted(s, 2);
});

for (const answer of ["allow", "Too dear"]) {
  test(`the manual's loop waits in the inbox through a kill, and takes: ${answer}`, async (s) => {
    await using model = modelServer();
    const program = s.write(
      "project/approve.js",
      `import { RunState } from "@openai/agents";
      import { LogbookSession } from "@logbook/logbook/openai-agents";
      import { runnerFor, shopAgent } from "${import.meta.resolve("./openai_agents_program.ts")}";
      const [runner, prompt] = [runnerFor("${model.url}"), "Tea?"];
      const run = runner.run.bind(runner);
      const agent = shopAgent(() => (console.log("ran"), "42"), true);
      const session = new LogbookSession({ id: "shop", model: "gpt-5" });
      ${examplesIn("docs/adapters.md", "mjs")}
      console.log(result.finalOutput);`,
    );
    const first = s.start([], {}, denoRun(program));
    await until(async () => await open(s).pausedRun() || first.stderr);
    assertEquals((await first.kill()).stderr, "");
    const [item, ...others] = await s.logbook.inbox();
    assertEquals([item.tool, item.input, others], ["price", { item: "tea" }, []]);
    assertEquals((await s.logbook.status())[0].phase, "waiting");

    await s.ok(["answer", "shop", answer, "--id", item.id!]);
    const stdout = `${answer === "allow" ? "ran\n" : ""}It is 42.\n`;
    assertEquals(await s.run([], {}, denoRun(program)), { code: 0, stdout, stderr: "" });
    const sent = JSON.stringify(model.requests.at(-1));
    assertEquals([model.requests.length, sent.includes("Too dear")], [2, answer !== "allow"]);
    assertEquals([await s.logbook.inbox(), await open(s).pausedRun()], [[], undefined]);
  });
}

test("an approval that the application gives itself leaves the inbox", async (s) => {
  await using model = modelServer();
  const agent = shopAgent(undefined, true);
  const paused = await model.runner.run(agent, "Tea?", { session: open(s) });
  assertEquals((await s.logbook.inbox()).map(({ tool }) => tool), ["price"]);
  await assertRejects(() => open(s).decide(paused.state, { timeoutMs: 0 }), Error, "Waited");
  await model.runner.run(agent, await approved(agent, `${paused.state}`), { session: open(s) });
  assertEquals([await s.logbook.inbox(), (await s.logbook.status())[0].phase], [[], "open"]);
});
