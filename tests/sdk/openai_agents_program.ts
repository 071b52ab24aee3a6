/** An agent on the real OpenAI Agents SDK. Run as a program, it hangs in its tool. */
import { Agent, OpenAIProvider, Runner, RunState, setTracingDisabled, tool } from "@openai/agents";
import { z } from "zod";
import { LogbookSession } from "../../lib/connect/adapters/openai_agents.ts";

setTracingDisabled(true);

export function runnerFor(baseURL: string): Runner {
  const modelProvider = new OpenAIProvider({ baseURL, apiKey: "none", useResponses: true });
  return new Runner({ modelProvider, tracingDisabled: true });
}

export function shopAgent(
  price: (item: string) => string | Promise<string> = (item) => `${item} costs 42`,
  needsApproval = false,
): Agent {
  const tools = [tool({
    name: "price",
    description: "Gives an item's price",
    parameters: z.object({ item: z.string() }),
    needsApproval,
    execute: ({ item }) => price(item),
  })];
  return new Agent({ name: "shop", model: "gpt-5", tools });
}

/** The saved state of a run that paused, with its calls approved. */
export async function approved(agent: Agent, saved: string): Promise<RunState<unknown, Agent>> {
  const state = await RunState.fromString(agent, saved);
  for (const request of state.getInterruptions()) state.approve(request);
  return state;
}

if (import.meta.main) {
  const [url, prompt, savedPath] = Deno.args;
  const hang = (): Promise<string> => {
    console.log("in the tool");
    return new Promise(() => setInterval(() => {}, 1000));
  };
  const session = new LogbookSession({ id: "shop", model: "gpt-5" });
  const agent = shopAgent(hang, !!savedPath);
  const input = savedPath ? await approved(agent, Deno.readTextFileSync(savedPath)) : prompt;
  await runnerFor(url).run(agent, input, { session });
}
