/** `LogbookSaver` under the real LangGraph. Its validation suite runs in `tests/package`. */
import { assert, assertEquals, assertObjectMatch, assertRejects } from "@std/assert";
import { join } from "@std/path";
import {
  AIMessage,
  AIMessageChunk,
  type BaseMessage,
  ChatMessage,
  HumanMessage,
  RemoveMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import {
  Annotation,
  Command,
  DeltaChannel,
  interrupt,
  MessagesAnnotation,
  messagesDeltaReducer,
  REMOVE_ALL_MESSAGES,
  Send,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { LogbookSaver } from "@logbook/logbook/langgraph";
import { pathOf } from "../support/builders.ts";
import { examplesIn } from "../support/examples.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { filesIn, FIXTURES, type Scratch, sleep, test } from "../support/scratch.ts";
import { agent, model, on } from "./langgraph_agent.ts";

const PROGRAM = denoRun(join(ROOT, "tests", "sdk", "langgraph_agent.ts"));
const TOOL_TEXT = "export const total = 0;";
const T = on("cart");

const saver = (s: Scratch) => new LogbookSaver(s.options());
const agentIn = (s: Scratch) => agent().compile({ checkpointer: saver(s) });
const logPath = (s: Scratch, id = "cart") => join(s.dir, "sessions", id, "events.jsonl");
const timesStored = (s: Scratch, text: string) =>
  Deno.readTextFileSync(logPath(s)).split(text).length - 1;
const stateOf = async (s: Scratch, config = T): Promise<BaseMessage[]> =>
  (await agentIn(s).getState(config)).values.messages;
const texts = (messages: BaseMessage[]) => messages.map(({ text }) => text);
const turn = (prompt: string, at: number) => [
  prompt,
  `Looking into ${prompt.toUpperCase()}`,
  TOOL_TEXT,
  `Done at ${at}`,
];

/** The texts that another model would be sent. */
async function requested(s: Scratch, id = "cart") {
  const { messages } = await (await s.logbook.session(id)).as("openai-chat").request();
  return messages.map(({ content }) => content);
}

/** A message's class, and all that it holds. */
const whole = (message: BaseMessage) => [
  message.constructor.name,
  Object.fromEntries(
    Object.entries(message).filter(([key, value]) => key !== "lc_kwargs" && value !== undefined),
  ),
];

const oneNode = (s: Scratch, node: () => unknown) =>
  new StateGraph(MessagesAnnotation).addNode("node", node as () => object).addEdge(START, "node")
    .compile({ checkpointer: saver(s) });

for (const durability of ["async", "sync", "exit"] as const) {
  test(`each message is stored once, and every command sees it (${durability})`, async (s) => {
    const graph = agentIn(s);
    const inputs = ["first", { role: "user", content: "second" }, [["user", "third"]]];
    let result;
    for (const messages of [...inputs, [new HumanMessage("fourth")], "first"]) {
      result = await graph.invoke({ messages: messages as string }, { ...T, durability });
    }
    assertEquals((await stateOf(s)).map(whole), result!.messages.map(whole));
    assertEquals(await requested(s), texts(result!.messages));
    const counts = ["first", "second", "third", "fourth", "SECOND", "Done at 3", TOOL_TEXT];
    assertEquals(counts.map((text) => timesStored(s, text)), [2, 1, 1, 1, 1, 1, 5]);
    assertEquals((await (await s.logbook.session("cart")).tree()).length, 20);
    const [row] = await s.logbook.status({ all: true });
    assertObjectMatch(row, { id: "cart", phase: "open", turn: 5, model: "gpt-5" });
    const { total } = await s.logbook.usage();
    assertObjectMatch(total, { input: 600, cache_read: 400, output: 100 });
    assert(total.cost_usd! > 0);
    assertEquals(s.warnings, []);
  });
}

test("the command line reads, searches and recalls a thread", async (s) => {
  await agentIn(s).invoke({ messages: "rounding" }, T);
  for (const args of [["read", "cart"], ["search", "rounding"], ["recall", "rounding"]]) {
    assert(/rounding/i.test(await s.ok(args)), args[0]);
  }
  await s.ok(["check"]);
});

test("messages and other values come back equal", async (s) => {
  const call = { id: "c1", name: "read", args: { $: "x", big: 2 ** 60 } };
  const messages = [
    new SystemMessage({ content: [{ type: "text", text: "Be brief", cache_control: { a: 1 } }] }),
    new HumanMessage({
      name: "ann",
      content: [
        { type: "image_url", image_url: { url: "data:image/png;base64,iVBORw==", detail: "low" } },
        { type: "file", data: "JVBERg==", mimeType: "application/pdf" },
        { type: "thinking", other: 1 },
      ],
      additional_kwargs: { at: new Date(5), seen: new Set([1]) },
    }),
    new AIMessage({
      content: [
        { type: "thinking", thinking: "Pondering", signature: "s" },
        { type: "tool_use", id: "c1", name: "read", input: call.args },
      ],
      tool_calls: [call],
      invalid_tool_calls: [{ name: "x", args: "{", error: "bad" }],
    }),
    new ToolMessage({ content: "", tool_call_id: "c1", status: "error", artifact: { rows: [1n] } }),
    new AIMessage({ contentBlocks: [{ type: "reasoning", reasoning: "Musing" }] }),
    new AIMessageChunk({ content: "Streamed", id: "chunk" }),
    new ChatMessage("A remark", "critic"),
  ];
  const other = [new Map([["a", [1]]]), new Uint8Array([1]), NaN, undefined, { $: "message" }];
  const State = Annotation.Root({ ...MessagesAnnotation.spec, other: Annotation<unknown> });
  const graph = () =>
    new StateGraph(State).addNode("node", () => ({ messages, other })).addEdge(START, "node")
      .compile({ checkpointer: saver(s) });
  const result = await graph().invoke({ messages: [] }, T);
  const { values } = await graph().getState(T);
  assertEquals(values.messages.map(whole), result.messages.map(whole));
  assertEquals(values.other, other);
  const once = ["Be brief", "iVBORw", "JVBERg", "Pondering", "Musing", "Streamed", "A remark"];
  assertEquals(once.map((text) => timesStored(s, text)), once.map(() => 1));
});

test("another channel is stored only when it changes", async (s) => {
  const State = Annotation.Root({ ...MessagesAnnotation.spec, notes: Annotation<string> });
  const graph = new StateGraph(State).addNode("model", model).addEdge(START, "model")
    .compile({ checkpointer: saver(s) });
  await graph.invoke({ messages: "a", notes: "long notes" }, T);
  const stored = timesStored(s, "long notes");
  for (const messages of ["b", "c"]) await graph.invoke({ messages }, T);
  assertEquals(timesStored(s, "long notes"), stored);
  assertEquals((await graph.getState(T)).values.notes, "long notes");
});

test("the request follows messages that are removed, replaced and summarised", async (s) => {
  const graph = agentIn(s);
  const change = async (update: (now: BaseMessage[]) => BaseMessage[], expected: string[]) => {
    await graph.updateState(T, { messages: update(await stateOf(s)) }, "model");
    assertEquals([texts(await stateOf(s)), await requested(s)], [expected, expected]);
  };
  for (const messages of ["one", "two", "three"]) await graph.invoke({ messages }, T);
  const before = (await graph.getState(T)).config;
  const [two, three] = [turn("two", 7), turn("three", 11)];

  await change((now) => now.slice(0, 4).map(({ id }) => new RemoveMessage({ id: id! })), [
    ...two,
    ...three,
  ]);
  await change((now) => [Object.assign(now[3], { content: "Reworded" })], [
    ...two.with(3, "Reworded"),
    ...three,
  ]);
  assertEquals(timesStored(s, "THREE"), 1);
  const summarise = (summary: BaseMessage) => (now: BaseMessage[]) => [
    new RemoveMessage({ id: REMOVE_ALL_MESSAGES }),
    summary,
    ...now.slice(-4),
  ];
  await change(summarise(new HumanMessage("So far")), ["So far", ...three]);
  assertEquals(timesStored(s, "THREE"), 1);
  await change(summarise(new SystemMessage("In short")), ["In short", ...three]);
  await graph.invoke({ messages: "four" }, T);
  assertEquals(await requested(s), ["In short", ...three, ...turn("four", 8)]);
  assertEquals((await s.logbook.usage()).total.output, 80);

  await graph.invoke({ messages: "five" }, before);
  assertEquals(await requested(s), [...turn("one", 3), ...two, ...three, ...turn("five", 15)]);
  assertEquals(timesStored(s, "ONE"), 1);
  await s.ok(["check"]);
});

test("a message that a node changes in place is stored as changed", async (s) => {
  const graph = new StateGraph(MessagesAnnotation).addNode("node", ({ messages }) => {
    messages[0].content += "!";
    return { messages: [messages[0]] };
  }).addEdge(START, "node").compile({ checkpointer: saver(s) });
  for (const messages of ["a", "b"]) await graph.invoke({ messages }, { ...T, durability: "sync" });
  assertEquals([texts(await stateOf(s)), await requested(s)], [["a!!", "b"], ["a!!", "b"]]);
});

test("tools that finish out of order, and sends of the whole state, copy nothing", async (s) => {
  const tool_calls = [30, 0].map((wait) => ({ id: `c${wait}`, name: "wait", args: { wait } }));
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", () => ({ messages: [new AIMessage({ content: "Both", tool_calls })] }))
    .addNode("tool", async ({ call }: { call: typeof tool_calls[0] }) => {
      await sleep(call.args.wait);
      return { messages: [new ToolMessage(`after ${call.args.wait}`, call.id)] };
    })
    .addEdge(START, "model")
    .addConditionalEdges(
      "model",
      (state) => tool_calls.map((call) => new Send("tool", { ...state, call })),
    )
    .compile({ checkpointer: saver(s) });
  await graph.invoke({ messages: "prompt" }, T);
  assertEquals(texts(await stateOf(s)), ["prompt", "Both", "after 30", "after 0"]);
  assertEquals(["prompt", "Both", "after 30", "after 0"].map((text) => timesStored(s, text)), [
    1,
    1,
    1,
    1,
  ]);
});

test("a subgraph's own messages are counted, and left out of the request", async (s) => {
  const inner = agent().compile();
  const graph = oneNode(s, async () => {
    const { messages } = await inner.invoke({ messages: "subtask" });
    return { messages: [new AIMessage(`It said ${messages.length}`)] };
  });
  for (const messages of ["one", "two"]) await graph.invoke({ messages }, T);
  assertEquals(await requested(s), ["one", "It said 4", "two", "It said 4"]);
  assertEquals((await (await s.logbook.session("cart")).tree()).length, 12);
  assertEquals((await s.logbook.usage()).total.output, 40);
});

test("time travel is a branch, and each checkpoint keeps its own state", async (s) => {
  const graph = agentIn(s);
  await graph.invoke({ messages: "one" }, T);
  const afterOne = (await graph.getState(T)).config;
  await graph.invoke({ messages: "two" }, T);
  const afterTwo = (await graph.getState(T)).config;
  await graph.invoke({ messages: "other" }, afterOne);
  assertEquals(await requested(s), [...turn("one", 3), ...turn("other", 7)]);
  assertEquals(texts(await stateOf(s, afterTwo as typeof T)), [
    ...turn("one", 3),
    ...turn("two", 7),
  ]);
  const tree = await (await s.logbook.session("cart")).tree();
  assertEquals([tree.length, tree.filter(({ parent }) => parent === tree[3].id).length], [12, 2]);

  const history = await Array.fromAsync(graph.getStateHistory(T));
  await graph.invoke(null, history.findLast(({ next }) => next[0] === "tools")!.config);
  assertEquals([texts(await stateOf(s)), await requested(s)], [turn("one", 3), turn("one", 3)]);
  assertEquals(timesStored(s, "ONE"), 1);
});

for (const isNested of [false, true]) {
  test(`an interrupt waits in the inbox until it is resumed (nested: ${isNested})`, async (s) => {
    const ask = () => ({
      messages: [new AIMessage(`${interrupt("Up?")} ${interrupt({ pay: 5 })}`)],
    });
    const inner = new StateGraph(MessagesAnnotation).addNode("ask", ask).addEdge(START, "ask");
    const graph = () =>
      (isNested
        ? new StateGraph(MessagesAnnotation).addNode("ask", inner.compile()).addEdge(START, "ask")
        : inner).compile({ checkpointer: saver(s) });
    const inbox = async () => (await s.logbook.inbox()).map(({ text }) => text);
    await graph().invoke({ messages: "prompt" }, T);
    await graph().invoke(null, T);
    assertEquals([await inbox(), await saver(s).answers("cart")], [["Up?"], undefined]);
    assertEquals((await s.logbook.status())[0].phase, "waiting");

    await s.ok(["answer", "cart", "yes"]);
    await graph().invoke(null, T);
    await graph().invoke(new Command({ resume: await saver(s).answers("cart") }), T);
    assertEquals([await inbox(), await saver(s).answers("cart")], [['{"pay":5}'], undefined]);

    await graph().invoke(new Command({ resume: "paid" }), T);
    assertEquals([await inbox(), await requested(s)], [[], ["prompt", "yes paid"]]);
    assertEquals((await s.logbook.status({ all: true }))[0].phase, "open");
    assertEquals([timesStored(s, "prompt"), timesStored(s, "yes paid")], [1, 1]);
    const session = await s.logbook.session("cart");
    await assertRejects(() => session.answer("late"), Error, "dismissed already");
  });
}

test("of two interrupts, the one that is not answered goes on waiting", async (s) => {
  const ask = (text: string) => () => ({ messages: [new AIMessage(`${text} ${interrupt(text)}`)] });
  const checkpointer = saver(s);
  const graph = new StateGraph(MessagesAnnotation).addNode("a", ask("A?")).addNode("b", ask("B?"))
    .addEdge(START, "a").addEdge(START, "b").compile({ checkpointer });
  await graph.invoke({ messages: "prompt" }, T);
  const session = await s.logbook.session("cart");
  const asked = (await session.events()).filter((event) => event.type === "question");
  await session.answer("yes", { id: asked.find(({ text }) => text === "B?")!.id });
  await graph.invoke(new Command({ resume: await checkpointer.answers("cart") }), T);
  assertEquals((await s.logbook.inbox()).map(({ text }) => text), ["A?"]);
  await session.answer("no");
  await graph.invoke(new Command({ resume: await checkpointer.answers("cart") }), T);
  assertEquals(await requested(s), ["prompt", "A? no\n\nB? yes"]);
});

test("any text is a thread's id, and deleting one leaves the others", async (s) => {
  const checkpointer = saver(s);
  const ids = ["cart", "Cart", "../a b/ü", "x".repeat(300), "\ud800", "\ud801"];
  ids.push(checkpointer.sessionId("Cart"));
  const graph = oneNode(s, () => ({}));
  for (const [at, id] of ids.entries()) await graph.invoke({ messages: `prompt-${at}` }, on(id));
  const listed = await Array.fromAsync(checkpointer.list({}));
  assert(listed.some(({ config }) => config.configurable!.thread_id === "../a b/ü"));
  await s.ok(["recall", "prompt"]);

  await checkpointer.deleteThread("Cart");
  await checkpointer.deleteThread("never");
  for (const [at, id] of ids.entries()) {
    const { messages = [] } = (await graph.getState(on(id))).values;
    assertEquals(texts(messages), id === "Cart" ? [] : [`prompt-${at}`]);
  }
  assertEquals(
    filesIn(s.dir).filter((path) => Deno.readTextFileSync(path).includes("prompt-1")),
    [],
  );
  await graph.invoke({ messages: "anew" }, on("Cart"));
  assertEquals(await requested(s, checkpointer.sessionId("Cart")), ["anew"]);
});

test("a log that is cut in any line resumes to the same conversation", async (s) => {
  await agentIn(s).invoke({ messages: "one" }, T);
  const lines = Deno.readTextFileSync(logPath(s)).split(/(?<=\n)/);
  for (let count = 1; count < lines.length; count++) {
    s.write(logPath(s), lines.slice(0, count).join("") + lines[count].slice(0, 90));
    const graph = agentIn(s);
    await graph.invoke(await stateOf(s) ? null : { messages: "one" }, T);
    const expected = turn("one", 3);
    assertEquals([texts(await stateOf(s)), await requested(s)], [expected, expected], `${count}`);
  }
});

test("a process that is killed resumes", async (s) => {
  await Promise.all(["3", "6"].map(async (at) => {
    assert((await s.run([at, at, "one"], {}, PROGRAM)).code !== 0);
    await agentIn(s).invoke(null, on(at));
    assertEquals(await requested(s, at), turn("one", 3));
  }));
});

test("two processes on one thread leave every checkpoint whole", async (s) => {
  const prompts = (name: string) => Array.from({ length: 8 }, (_, at) => `${name}${at}`);
  const runs = ["a", "b"].map((name) => s.run(["cart", "0", ...prompts(name)], {}, PROGRAM));
  assertEquals((await Promise.all(runs)).map(({ stderr }) => stderr), ["", ""]);
  const history = await Array.fromAsync(agentIn(s).getStateHistory(T));
  assertEquals(history.filter(({ metadata }) => metadata!.source === "input").length, 16);
  for (const { values: { messages } } of history) {
    for (const [at, { type, text }] of (messages as BaseMessage[]).entries()) {
      if (type === "ai" && messages[at - 1].type === "human") {
        assertEquals(text, turn(messages[at - 1].text, 0)[1]);
      }
    }
  }
  await agentIn(s).invoke({ messages: "last" }, T);
  // A run can begin in the middle of the other's, and then the state has a call with no result.
  const state: BaseMessage[] = await stateOf(s);
  const mended = state.flatMap((message, at) =>
    (message as AIMessage).tool_calls?.length && state[at + 1].type !== "tool"
      ? [message.text, "No result was recorded for this call."]
      : [message.text]
  );
  assertEquals(await requested(s), mended);
  assertEquals(s.warnings, []);
});

test("a tool's result that is replaced still answers its call", async (s) => {
  await agentIn(s).invoke({ messages: "one" }, T);
  const { id, tool_call_id } = (await stateOf(s))[2] as ToolMessage;
  const cleared = new ToolMessage({ id, tool_call_id, content: "[cleared]" });
  await agentIn(s).updateState(T, { messages: [cleared] });
  const [, , { content }] = await (await s.logbook.session("cart")).nodes();
  assertEquals(content, [
    { type: "tool_result", tool_use_id: tool_call_id, content: "[cleared]", is_error: false },
  ]);
  assertEquals(await requested(s), turn("one", 3).with(2, "[cleared]"));
});

test("a checkpoint that needs a damaged line is refused, not cut short", async (s) => {
  await agentIn(s).invoke({ messages: "one" }, T);
  s.write(logPath(s), Deno.readTextFileSync(logPath(s)).replace(/^.*ONE.*$/m, "{damaged"));
  await assertRejects(() => stateOf(s), Error, "a line that it needs is damaged");
});

test("a thread that an earlier release stored opens, and goes on", async (s) => {
  s.copy(join(FIXTURES, "store-langgraph"), s.dir);
  const id = saver(s).sessionId("Cart 1");
  assertEquals(id, "cart-1--0c118294b566f23fffc34e8db735e9e1");
  const stored = turn("two", 7).with(0, "Reworded");
  assertEquals([texts(await stateOf(s, on("Cart 1"))), await requested(s, id)], [stored, stored]);
  assertEquals((await Array.fromAsync(agentIn(s).getStateHistory(on("Cart 1")))).length, 11);
  await agentIn(s).invoke({ messages: "three" }, on("Cart 1"));
  assertEquals([await requested(s, id), s.warnings], [[...stored, ...turn("three", 7)], []]);
});

test("the manual's example resumes with an answer from the inbox", async (s) => {
  const example = s.write("project/example.ts", examplesIn("docs/adapters.md", "typescript"));
  const result = await s.run([], {}, denoRun(example, ["--check", "-RWES"]));
  assertEquals(result, { code: 0, stdout: "Rounding down.\n", stderr: "" });
  assertEquals(await requested(s, "cart-fix"), ["Fix the cart total", "Rounding down."]);
});

test("a long thread's request stays right after a removal, with a cache too", async (s) => {
  const graph = oneNode(s, () => ({}));
  await graph.invoke({ messages: ["a", "b", "c"] }, T);
  const session = await s.logbook.session("cart");
  for (const expected of [["a", "c"], ["a"]]) {
    // The path is saved in the cache once the log is this much larger than it.
    await session.record([{ type: "custom", name: "filler", data: "x".repeat(300_000) }]);
    await session.messages();
    const { id } = (await stateOf(s))[1];
    await graph.updateState(T, { messages: [new RemoveMessage({ id: id! })] });
    await graph.invoke({ messages: [] }, T);
    for (const _ of [1, 2]) assertEquals(await pathOf(await s.open().session("cart")), expected);
  }
});

test("messages in a delta channel are stored once, and come back", async (s) => {
  const graph = () =>
    new StateGraph(
      Annotation.Root({
        messages: new DeltaChannel(messagesDeltaReducer, { snapshotFrequency: 3 }),
      }),
    )
      .addNode(
        "model",
        ({ messages }) => ({ messages: [new AIMessage(`reply ${messages.length}`)] }),
      )
      .addEdge(START, "model").compile({ checkpointer: saver(s) });
  for (const messages of ["one", "two", "three"]) await graph().invoke({ messages }, T);
  const expected = ["one", "reply 1", "two", "reply 3", "three", "reply 5"];
  assertEquals([texts((await graph().getState(T)).values.messages), await requested(s)], [
    expected,
    expected,
  ]);
  assertEquals((await (await s.logbook.session("cart")).tree()).length, 6);
});

test("two scopes with one thread id share nothing", async (s) => {
  const [ann, bob] = ["ann", "bob"].map((scope) => new LogbookSaver(s.options({ scope })));
  await agent().compile({ checkpointer: ann }).invoke({ messages: "one" }, T);
  const graph = agent().compile({ checkpointer: bob });
  assertEquals(texts((await graph.invoke({ messages: "two" }, T)).messages), turn("two", 3));
  await bob.deleteThread("cart");
  const counts = [ann, bob, saver(s)].map(async (one) =>
    (await Array.fromAsync(one.list({}))).length
  );
  assertEquals(await Promise.all(counts), [5, 0, 0]);
});
