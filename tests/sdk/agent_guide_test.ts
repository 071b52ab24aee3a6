/** The agent of `docs/building.md`, as printed, against a model that refuses what Anthropic would. */
import { assert, assertEquals, assertObjectMatch } from "@std/assert";
import { join } from "@std/path";
import { blocksIn } from "../support/examples.ts";
import { denoRun } from "../support/program.ts";
import { type Scratch, test } from "../support/scratch.ts";
import { ANSWER, ModelServer } from "./model_server.ts";

/** Loaded before the agent. It kills the process just before the library call that `KILL_AT` names. */
const KILLER = `import { openLogbook } from "@logbook/logbook";
const session = await openLogbook({ dir: Deno.env.get("SPARE_STORE") }).create();
const counts = {};
const count = (name) => counts[name] = (counts[name] ?? 0) + 1;
for (const holder of [session, session.as("anthropic")].map(Object.getPrototypeOf)) {
  for (const name of ["prompt", "append", "compact", "end"].filter((name) => holder[name])) {
    const real = holder[name];
    holder[name] = function (...args) {
      const names = [String(count("step")), name + count(name)];
      if (names.includes(Deno.env.get("KILL_AT"))) Deno.kill(Deno.pid, "SIGKILL");
      return real.apply(this, args);
    };
  }
}`;

function runAgent(s: Scratch, { url }: ModelServer, prompt: string, env = {}) {
  s.write("project/cart.js", "text of cart.js");
  s.write("project/tax.js", "text of tax.js");
  const agent = s.write("project/agent.mjs", blocksIn("docs/building.md", "js")[0]);
  const flags = "KILL_AT" in env
    ? ["-A", "--preload", s.write("project/killer.js", KILLER)]
    : ["-A"];
  const client = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "none" };
  const SPARE_STORE = s.write(`spare/${crypto.randomUUID()}/unused`, "").replace(/unused$/, "");
  return s.run([prompt], { env: { ...client, SPARE_STORE, ...env } }, denoRun(agent, flags));
}

const printed = (text: string) => ({ code: 0, stdout: `${text}\n`, stderr: "" });
const read = (id: string, path: string) => ({
  type: "tool_use",
  id,
  name: "read",
  input: { path },
});
type Sent = { content: Record<string, unknown>[] }[];
const lastRequest = (server: ModelServer): Sent => JSON.parse(server.requests.at(-1)!).messages;

test("killed in a tool, the agent goes on with a new prompt", async (s) => {
  await using server = new ModelServer();
  assert((await runAgent(s, server, "Fix the total", { KILL_AT: "append3" })).code !== 0);
  assertEquals(await runAgent(s, server, "Never mind the tax"), printed(ANSWER));
  const blocks = lastRequest(server).slice(2).flatMap(({ content }) => content);
  assertEquals(blocks.map(({ content, text }) => content ?? text).sort(), [
    "Never mind the tax",
    "No result was recorded for this call.",
    "text of cart.js",
  ]);
});

test("an empty reply ends the agent's loop, and `continue` counts each time", async (s) => {
  await using server = new ModelServer(() => ({ content: [] }));
  for (const count of [1, 2]) {
    assertEquals(await runAgent(s, server, "continue"), printed(""));
    assertEquals(server.requests.length, count);
  }
  assertEquals(JSON.stringify(lastRequest(server)).match(/continue/g)?.length, 2);
});

test("the agent does not run a call that was cut short, and the model is told", async (s) => {
  const content = [read("whole", "cart.js"), read("half", "tax.js")];
  await using server = new ModelServer(({ messages }) =>
    (messages as unknown[]).length === 1 ? { content, stop_reason: "max_tokens" } : {}
  );
  assertEquals(await runAgent(s, server, "Fix the total"), printed(ANSWER));
  const [cut, whole] = lastRequest(server).at(-1)!.content;
  assertObjectMatch(cut, { tool_use_id: "half", is_error: true });
  assertObjectMatch(whole, { tool_use_id: "whole", content: "text of cart.js" });
});

/** It reads two files, pauses, reads a long one that leads to a compaction, and answers. */
function longTurn(request: object) {
  const body = JSON.stringify(request);
  const says = (text: string) => ({ content: [{ type: "text", text }] });
  if (body.includes("Summarise")) return says("The summary.");
  if (body.includes("The summary.")) return {};
  if (body.includes("Searching.")) {
    const usage = { input_tokens: 160_000, output_tokens: 5 };
    return { content: [read("c", "long.js")], stop_reason: "tool_use", usage };
  }
  if (body.includes("text of ")) return { ...says("Searching."), stop_reason: "pause_turn" };
  return { content: [read("a", "cart.js"), read("b", "tax.js")], stop_reason: "tool_use" };
}

test("killed at any step and run again, the agent sends the requests of an unbroken run", async (s) => {
  s.write("project/long.js", "long ".repeat(20_000));
  await using unbroken = new ModelServer(longTurn);
  assertEquals(await runAgent(s, unbroken, "Fix the total"), printed(ANSWER));
  assertEquals(unbroken.requests.length, 5);
  let step = 1;
  for (;; step++) {
    await using server = new ModelServer(longTurn);
    const LOGBOOK_DIR = join(s.root, `store-${step}`);
    const killed = await runAgent(s, server, "Fix the total", { LOGBOOK_DIR, KILL_AT: `${step}` });
    if (killed.code === 0) break;
    assertEquals(killed.stderr, "");
    assertEquals(await runAgent(s, server, "Fix the total", { LOGBOOK_DIR }), printed(ANSWER));
    // A reply that was lost is asked for again.
    assertEquals([...new Set(server.requests)], unbroken.requests, `step ${step}`);
    const nodes = await (await s.open({ dir: LOGBOOK_DIR }).session("reader")).tree();
    assertEquals(nodes.filter(({ role }) => role === "user").length, 1, `step ${step}`);
  }
  // The prompt, four replies, three results, the compaction and the end.
  assertEquals(step - 1, 10);
});
