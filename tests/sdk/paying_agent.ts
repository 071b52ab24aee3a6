/** An agent of the AI SDK whose model pays when told to, and otherwise repeats the prompt. */
import { simulateReadableStream, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

type Call = Parameters<MockLanguageModelV4["doStream"]>[0];
type Chunk = Awaited<ReturnType<MockLanguageModelV4["doStream"]>>["stream"] extends
  ReadableStream<infer Part> ? Part : never;

export const MODEL = "claude-sonnet-4-5";
export type Trace = { paid?: string; prompt?: Call["prompt"] };

const usage = {
  inputTokens: { total: 10, noCache: 10, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 5, text: 5, reasoning: 0 },
};

/** `onTrace` may throw, which fails the model's call, or take its time. */
export function payingAgent(onTrace: (trace: Trace) => unknown) {
  async function reply({ prompt }: Call) {
    await onTrace({ prompt });
    // As a provider does, it refuses a call that has no result or has two.
    const parts = prompt.flatMap(({ content }): { type: string; toolCallId?: string }[] =>
      typeof content === "string" ? [] : content
    );
    const ids = (type: string) =>
      parts.filter((part) => part.type === type).map((part) => part.toolCallId).sort().join();
    if (ids("tool-call") !== ids("tool-result")) throw new Error("A call lacks its one result");

    const last = prompt.at(-1)!;
    const said = last.role === "user" && last.content[0].type === "text"
      ? last.content[0].text
      : "";
    const names = /^Pay (.*)/.exec(said)?.[1].split(" and ") ?? [];
    const calls = names.map((to) => ({
      type: "tool-call" as const,
      toolCallId: crypto.randomUUID(),
      toolName: "pay",
      input: JSON.stringify({ to }),
    }));
    const unified = calls.length > 0 ? "tool-calls" as const : "stop" as const;
    const text = said ? `Re: ${said}` : "Done";
    return { text, calls, end: { finishReason: { unified, raw: undefined }, usage } };
  }
  const model = new MockLanguageModelV4({
    modelId: MODEL,
    async doGenerate(call) {
      const { text, calls, end } = await reply(call);
      return { content: [{ type: "text", text }, ...calls], warnings: [], ...end };
    },
    async doStream(call) {
      const { text, calls, end } = await reply(call);
      const chunks: Chunk[] = [
        { type: "text-start", id: "t" },
        { type: "text-delta", id: "t", delta: text },
        { type: "text-end", id: "t" },
        ...calls,
        { type: "finish", ...end },
      ];
      return { stream: simulateReadableStream({ chunks, chunkDelayInMs: 20 }) };
    },
  });
  const pay = tool({
    inputSchema: z.object({ to: z.string() }),
    needsApproval: true,
    async execute({ to }) {
      await onTrace({ paid: to });
      return { receipt: `receipt of ${to}` };
    },
  });
  return { model, tools: { pay } };
}
