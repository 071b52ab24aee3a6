/** A graph with a scripted model. As a program, it runs prompts on a thread and may kill itself. */
import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { LogbookSaver } from "@logbook/logbook/langgraph";

export const on = (thread_id: string) => ({ configurable: { thread_id } });

/** Calls a tool for each prompt, and then answers. */
export function model({ messages }: typeof MessagesAnnotation.State) {
  const last = messages.at(-1)!;
  const call = { id: crypto.randomUUID(), name: "read", args: { path: "cart.js" } };
  const isPrompt = last.type === "human";
  const reply = new AIMessage({
    content: isPrompt ? `Looking into ${last.text.toUpperCase()}` : `Done at ${messages.length}`,
    tool_calls: isPrompt ? [{ ...call, type: "tool_call" }] : [],
    response_metadata: { model_name: "gpt-5" },
    usage_metadata: {
      input_tokens: 100,
      output_tokens: 10,
      total_tokens: 110,
      input_token_details: { cache_read: 40 },
    },
  });
  return { messages: [reply] };
}

const read = tool(() => "export const total = 0;", { name: "read", schema: { type: "object" } });

export function agent() {
  return new StateGraph(MessagesAnnotation)
    .addNode("model", model)
    .addNode("tools", new ToolNode([read]))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model");
}

if (import.meta.main) {
  const [thread, killAt, ...prompts] = Deno.args;
  const checkpointer = new LogbookSaver();
  let writes = 0;
  for (const method of ["put", "putWrites"] as const) {
    const write = checkpointer[method].bind(checkpointer) as (...args: unknown[]) => Promise<never>;
    checkpointer[method] = async (...args: unknown[]) => {
      const result = await write(...args);
      if (++writes === Number(killAt)) Deno.kill(Deno.pid, "SIGKILL");
      return result;
    };
  }
  const graph = agent().compile({ checkpointer });
  for (const prompt of prompts) await graph.invoke({ messages: prompt }, on(thread));
}
