import { mkdtempSync } from "node:fs";
import { AIMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { deltaChannelHistoryTests, validate } from "@langchain/langgraph-checkpoint-validation";
import { openLogbook } from "@logbook/logbook";
import { LogbookSaver } from "@logbook/logbook/langgraph";

const newStore = () => ({ dir: mkdtempSync(`${process.env.HOME}/store-`) });
const initializer = {
  checkpointerName: "LogbookSaver",
  createCheckpointer: () => new LogbookSaver(newStore()),
};
validate(initializer);
deltaChannelHistoryTests(initializer);

it("keeps a real graph's thread as a session", async () => {
  const options = newStore();
  const graph = () =>
    new StateGraph(MessagesAnnotation)
      .addNode("model", () => ({ messages: [new AIMessage("Hello")] }))
      .addEdge(START, "model")
      .compile({ checkpointer: new LogbookSaver(options) });
  await graph().invoke({ messages: "Hi" }, { configurable: { thread_id: "t" } });
  const { values } = await graph().getState({ configurable: { thread_id: "t" } });
  expect(values.messages[1]).toBeInstanceOf(AIMessage);
  const messages = await (await openLogbook(options).session("t")).messages();
  expect(messages.map(({ content }) => content[0].text)).toEqual(["Hi", "Hello"]);
});
