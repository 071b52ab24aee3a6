/** Puts the tokens of a run's model calls, which the SDK keeps apart from its items, on the replies. */
import type { Usage as RunUsage } from "@openai/agents";
import { sumUsage } from "../../events/content.ts";
import { openAiUsage } from "../../events/formats/openai_usage.ts";
import type { NewItem } from "./item_history.ts";

/** How many of a run's calls are accounted for. Runs and sessions may share one `Usage`. */
const counted = new WeakMap<RunUsage, number>();

/** A run that was restored from its saved state has calls that an earlier process stored. */
export function noteEarlierUsage(usage: RunUsage | undefined): void {
  if (usage && !counted.has(usage)) counted.set(usage, usage.requestUsageEntries?.length ?? 0);
}

/** Calls `store` with the messages, whose replies have the usage of the calls that are new. */
export async function storeWithUsage(
  messages: NewItem[],
  usage: RunUsage | undefined,
  store: (messages: NewItem[]) => Promise<void>,
): Promise<void> {
  const replies = messages.filter(({ role }, at) =>
    role === "assistant" && messages[at + 1]?.role !== "assistant"
  );
  if (!usage || replies.length === 0) return await store(messages);
  const calls = [...usage.requestUsageEntries ?? []];
  const alreadyCounted = counted.get(usage) ?? Math.max(0, calls.length - replies.length);
  const fresh = calls.slice(alreadyCounted);
  for (const [at, call] of fresh.entries()) {
    // The last call made the last reply. An agent that ran as a tool adds calls with no reply here.
    const reply = replies[Math.max(0, replies.length - fresh.length + at)];
    const tokens = openAiUsage(call.inputTokens, call.outputTokens, call.inputTokensDetails);
    reply.usage = sumUsage(reply.usage ?? null, tokens);
  }
  await store(messages);
  counted.set(usage, calls.length);
}
