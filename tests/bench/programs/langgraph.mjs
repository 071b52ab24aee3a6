/** node langgraph.mjs SAVER FOLDER TURNS: adds turns to a thread, and prints the ms of each. */
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";

const [saver, dir, turns] = process.argv.slice(2);
const words = (count) =>
  Array.from({ length: count }, () => Math.random().toString(36).slice(2, 7)).join(" ");

function model({ messages }) {
  const call = { id: crypto.randomUUID(), name: "read", args: { path: "cart.js" } };
  const isPrompt = messages.at(-1).type === "human";
  const reply = new AIMessage({
    id: crypto.randomUUID(),
    content: words(isPrompt ? 10 : 60),
    tool_calls: isPrompt ? [{ ...call, type: "tool_call" }] : [],
    response_metadata: { model_name: "gpt-5" },
    usage_metadata: { input_tokens: 100, output_tokens: 10, total_tokens: 110 },
  });
  return { messages: [reply] };
}

const builder = new StateGraph(MessagesAnnotation)
  .addNode("model", model)
  .addNode("tools", ({ messages }) => ({
    messages: [new ToolMessage(words(100), messages.at(-1).tool_calls[0].id)],
  }))
  .addEdge(START, "model")
  .addConditionalEdges(
    "model",
    ({ messages }) => messages.at(-1).tool_calls[0] ? "tools" : "__end__",
  )
  .addEdge("tools", "model");

const { SqliteSaver, LogbookSaver } = await import(
  saver.startsWith("sqlite")
    ? "@langchain/langgraph-checkpoint-sqlite"
    : "@logbook/logbook/langgraph"
);
let start = performance.now();
const checkpointer = SqliteSaver?.fromConnString(`${dir}/threads.db`) ??
  new LogbookSaver({ dir });
if (saver === "sqlite-sync") checkpointer.db.pragma("synchronous=FULL");
const graph = builder.compile({ checkpointer });
const times = [];
let state;
while (times.length < Number(turns)) {
  state = await graph.invoke({ messages: words(20) }, { configurable: { thread_id: "bench" } });
  times.push(performance.now() - start);
  start = performance.now();
}
checkpointer.db?.close();
console.log(JSON.stringify({ times, messages: state.messages.length }));
