import { assert, assertAlmostEquals, assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { InputError, readTranscript } from "../../../lib/mod.ts";
import { ClaudeLog, reply } from "../../support/builders.ts";
import { jsonLines, type Scratch, test } from "../../support/scratch.ts";

/** The report by model, for 100,000 tokens of input to each model, with its provider if it has one. */
async function costsOf(s: Scratch, names: string[]) {
  for (const name of names) {
    const [model, provider] = name.split(" from ");
    const session = await s.open({ sync: false }).create({ agent: name, provider });
    await session.record([reply("x", { model, usage: { input: 100_000 } })]);
  }
  const { rows, ...report } = await s.logbook.usage({ by: "agent" });
  const column = (name) => Object.fromEntries(rows.map((row) => [row.key, row[name]]));
  return { ...report, known: column("cost_usd"), estimated: column("estimated_usd") };
}

test("a model is priced however a cloud or a gateway names it", async (s) => {
  const costs = {
    "us.anthropic.claude-opus-4-5-20251101-v1:0": 0.55,
    "global.anthropic.claude-sonnet-4-6": 0.3,
    "eu.anthropic.claude-sonnet-4-6[1m]": 0.33,
    "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-4-6-v1":
      0.55,
    "bedrock/converse/global.anthropic.claude-haiku-4-5-20251001-v1:0": 0.1,
    "claude-opus-4-5@20251101": 0.5,
    "vertex_ai/claude-opus-5-5@default": 0.4,
    "projects/p/locations/global/publishers/google/models/gemini-2.5-pro": 0.125,
    "claude-opus-5[1m]": 0.5,
    "Claude-Sonnet-4.5 from github-copilot": 0.3,
    "anthropic/claude-opus-4.6:nitro from openrouter": 0.5,
    "openrouter/anthropic/claude-opus-4.6-fast": 3,
    "litellm_proxy/anthropic/claude-haiku-4-5": 0.1,
    "anthropic:claude-haiku-4-5": 0.1,
    "databricks-claude-sonnet-4-5": 0.3,
    "azure/gpt-5.4-2026-03-05": 0.25,
    "gpt-4.1 from github-copilot": 0.2,
    "anthropic/claude-4.5-sonnet-20250929": 0.3,
    "anthropic/claude-sonnet-4.5:batch": 0.15,
    "gpt-4-1 from my-proxy": 0.2,
  };
  assertEquals((await costsOf(s, Object.keys(costs))).known, costs);
});

test("local and free models cost nothing, unlike hosted ones behind a local server", async (s) => {
  const costs = {
    "deepseek-r1:8b": 0,
    "deepseek-r1 from ollama": 0,
    "ollama_chat/llama3.2": 0,
    "openai/gpt-oss-120b from LMStudio": 0,
    "Qwen3-Coder-30B.gguf from mine": 0,
    "deepseek/deepseek-r1:free from openrouter": 0,
    "glm-5-free from opencode": 0,
    "claude-haiku-4-5 from local": 0.1,
    "big-one:cloud from ollama": null,
  };
  assertEquals((await costsOf(s, Object.keys(costs))).known, costs);
});

test("a model with no price is estimated from the nearest of its family", async (s) => {
  const nearest = {
    "claude-opus-5-6": "claude-opus-5-5",
    "gemini-3.1-flash": "gemini-3-flash-preview",
    "gemini-3.1-pro": "gemini-3.1-pro-preview",
    "gpt-5.10-mini": "gpt-5.4-mini",
    "gpt-6.3-astra": "gpt-6-astra",
    "qwen3-coder-plus": "qwen/qwen3-coder-plus",
    "us.anthropic.claude-haiku-4-7-v1:0": "claude-haiku-4-5",
  };
  const report = await costsOf(s, [...Object.keys(nearest), "home-made-2"]);
  assertEquals(
    report.estimates,
    Object.entries(nearest).map(([model, priced_as]) => ({ model, method: "nearest", priced_as })),
  );
  assertEquals([report.estimated["claude-opus-5-6"], report.estimated["home-made-2"]], [0.4, 0]);
  assertEquals([report.total.cost_usd, report.unpriced.length], [null, 8]);
  const table = await s.ok(["usage", "--by", "model"]);
  assert(/claude-opus-5-6 .* ~\$0\.40/.test(table), table);
  assert(table.includes("claude-opus-5-6: as claude-opus-5-5, the nearest of its family"), table);
  assert(table.includes("unpriced: home-made-2."), table);
});

const USED = { input_tokens: 100_000, output_tokens: 10_000 };

function writeCodex(s: Scratch, model: string, service_tier: string) {
  const line = (type, payload) => ({ timestamp: "2026-06-01T10:00:00Z", type, payload });
  const id = `${model}-${service_tier}`.replace(".", "-");
  s.write(
    `.codex/sessions/2026/06/01/rollout-2026-06-01T10-00-00-${id}.jsonl`,
    jsonLines(
      line("session_meta", { id, cwd: "/shop", model_provider: "openai" }),
      line("event_msg", {
        type: "thread_settings_applied",
        thread_settings: { model, service_tier },
      }),
      line("token_usage_record", { response_id: id, model, usage: USED }),
    ),
  );
}

test("a speed or tier has its own price, and is an estimate where that is not known", async (s) => {
  for (const model of ["claude-opus-4-6", "claude-opus-5", "claude-opus-5-5"]) {
    const log = new ClaudeLog(model).reply("a", { model, usage: { ...USED, speed: "fast" } });
    s.write(log.path, log.text);
  }
  for (const tier of ["default", "flex", "priority", "turbo"]) writeCodex(s, "gpt-5.4", tier);
  const { rows, estimates } = await s.logbook.usage({ by: "session" });
  assertEquals(rows.map(({ cost_usd, estimated_usd }) => [cost_usd, estimated_usd]), [
    [4.5, 0],
    [1.5, 0],
    [null, 1.2],
    [0.4, 0],
    [0.2, 0],
    [0.8, 0],
    [null, 0.4],
  ]);
  assertEquals(estimates.map(({ method }) => method), ["tier", "tier"]);
});

function reckoned(log: ClaudeLog, model: string, replies: number, costUSD: number): string {
  const used = { inputTokens: replies * 100_000, outputTokens: replies * 10_000, costUSD };
  const state = { type: "cost-state", sessionId: log.id, modelUsage: { [model]: used } };
  return log.text + jsonLines(state);
}

test("the log's own figures give the rate, so a fork's inherited total is not counted twice", async (s) => {
  const said = (id) => ({ id, model: "claude-opus-5-6", usage: USED });
  const parent = new ClaudeLog("parent", "/shop", 1.7e12).user("go").reply("a", said("m1"));
  const fork = new ClaudeLog("fork").user("go").reply("a", said("m1")).reply("b", said("m2"));
  const odd = new ClaudeLog("odd").user("go").reply("a", { model: "my-deployment", usage: USED });
  const known = new ClaudeLog("known").user("go").reply("a", { usage: USED });
  s.write(parent.path, reckoned(parent, "claude-opus-5-6[1m]", 1, 2));
  s.write(fork.path, reckoned(fork, "claude-opus-5-6", 2, 4));
  s.write(odd.path, reckoned(odd, "my-deployment", 2, 6));
  s.write(known.path, reckoned(known, "claude-sonnet-4-5", 1, 9));
  const { rows, estimates } = await s.logbook.usage({ by: "session" });
  assertEquals(rows.map(({ key, cost_usd, estimated_usd }) => [key, cost_usd, estimated_usd]), [
    ["fork", null, 2],
    ["known", 0.45, 0],
    ["odd", null, 3],
    ["parent", null, 2],
  ]);
  assertEquals(estimates.map(({ method }) => method), ["log", "log"]);

  const session = await s.logbook.session("parent");
  assert([...await session.export()].join("").includes("$2.00 (estimated)"));
  const { final_metrics } = JSON.parse([...await session.export({ format: "atif" })].join(""));
  assertEquals([final_metrics.total_cost_usd, final_metrics.extra.estimated_usd], [undefined, 2]);
  const saved = await readTranscript(await session.saveTranscript({ agentsDir: "agents" }));
  assertEquals(saved.usage.cost_usd, 0);
});

const liteLlm = (input: number, more = {}) => ({
  litellm_provider: "some",
  mode: "chat",
  input_cost_per_token: input / 1e6,
  output_cost_per_token: 5 * input / 1e6,
  ...more,
});
const LITELLM = {
  sample_spec: liteLlm(0, { mode: "one of: chat, embedding", max_tokens: "a number" }),
  rules: { patterns: [] },
  "claude-opus-9": liteLlm(7),
  "us.anthropic.claude-opus-9-v1": liteLlm(8),
  "azure/gpt-9": liteLlm(3),
  "gpt-9": liteLlm(2, { input_cost_per_token_priority: 6e-6, output_cost_per_token_priority: 0 }),
  "long-1": liteLlm(1, { input_cost_per_token_above_64k_tokens: 4e-6 }),
  "dashscope/steps-1": {
    litellm_provider: "dashscope",
    tiered_pricing: [liteLlm(1, { range: [0, 32e3] }), liteLlm(9, { range: [32e3, 128e3] })],
  },
  "github_copilot/claude-haiku-4-5": { litellm_provider: "github_copilot" },
  "openrouter/auto": liteLlm(0),
  "odd-1": liteLlm(1, { input_cost_per_token: "ask us" }),
  mine: { input: 11, output: 1 },
};

test("prices.json may be LiteLLM's file, with all its odd entries", async (s) => {
  s.write(join(s.dir, "prices.json"), JSON.stringify(LITELLM));
  const costs = {
    "claude-opus-9[1m]": 0.7,
    "us.anthropic.claude-opus-9-v1:0": 0.8,
    "gpt-9 from azure-openai": 0.3,
    "long-1": 0.4,
    "steps-1": 0.9,
    "github_copilot/claude-haiku-4-5": 0.1,
    "openrouter/auto": null,
    "odd-1": null,
    "claude-opus-9-1": null,
    mine: 1.1,
  };
  const { known, estimated } = await costsOf(s, Object.keys(costs));
  assertEquals([known, estimated["claude-opus-9-1"]], [costs, 0.7]);
  writeCodex(s, "gpt-9", "priority");
  assertAlmostEquals((await s.open({ from: ["codex"] }).usage()).total.cost_usd, 0.6);
});

test("a new download counts at once, and a failed one is named", async (s) => {
  const text = JSON.stringify(LITELLM);
  const path = s.write(join(s.dir, "prices.json"), text);
  assertEquals((await costsOf(s, ["mine"])).total.cost_usd, 1.1);
  s.write(path, text.replace('"input":11', '"input":12'));
  assertEquals((await s.open().usage()).total.cost_usd, 1.2);
  for (const bad of [text.slice(0, 500), "404: Not Found", "<html>", '{"message": "Slow down"}']) {
    s.write(path, bad);
    await assertRejects(() => s.open().usage(), InputError, "download it again");
  }
  s.write(path, "");
  assertEquals((await s.open().usage()).unpriced, ["mine"]);
  assertEquals(s.warnings.map(({ path }) => path), [path]);
});
