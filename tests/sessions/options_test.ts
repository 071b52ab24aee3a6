import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { LogbookSessionStore } from "../../lib/connect/adapters/claude_agent_sdk.ts";
import { LogbookSession } from "../../lib/connect/adapters/openai_agents.ts";
import { formatTailLine, gitCounts, InputError, openLogbook } from "../../lib/mod.ts";
import { pathOf, user } from "../support/builders.ts";
import { stateOf } from "../support/homes.ts";
import { test } from "../support/scratch.ts";

/** For each method that takes options, the arguments before them. */
const METHODS = {
  logbook: {
    ...withNoArguments("create list status counts watch monitor tail follow usage usageRows"),
    ...withNoArguments("transcripts sweep toolset serveMcp"),
    startPlanning: ["goal"],
    search: ["text"],
    lazySearch: ["text"],
    run: [["true"]],
    setupSteps: ["codex"],
    writeSetup: ["codex"],
    removeSetup: ["codex"],
    hook: [{ hook_event_name: "Stop", session_id: "one" }],
  },
  session: {
    ...withNoArguments("subscribe set clone take remove waitUntilIdle howToOpen open"),
    ...withNoArguments("saveTranscript export"),
    append: [user("a")],
    record: [[user("a")]],
    recordLines: [[]],
    compact: [() => "summary"],
    send: ["text"],
    ask: ["Why?"],
    answer: ["text"],
    waitForAnswer: ["q"],
  },
  plan: { ...withNoArguments("approve reject wait"), write: ["text"] },
  chat: { append: [{ role: "user", content: "a" }] },
};

function withNoArguments(names: string) {
  return Object.fromEntries(names.split(" ").map((name) => [name, []]));
}

test("every call refuses an option that it does not know, and changes nothing", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  const owners = { logbook: s.logbook, session, plan: session.plan, chat: session.as("anthropic") };
  const calls = [
    (options) => openLogbook(options),
    (options) => new LogbookSessionStore(options),
    (options) => new LogbookSession(options, s.options()),
    (options) => gitCounts(s.cwd, options),
    (options) => formatTailLine({ time: null, agent: "a", kind: "turn", text: "" }, options),
    ...Object.entries(METHODS).flatMap(([owner, methods]) =>
      Object.entries(methods).map(([name, args]) => (options) => {
        const result = owners[owner][name](...args, options);
        assert(result instanceof Promise || result.next, name);
        return result.next?.() ?? result;
      })
    ),
  ];
  const before = stateOf(s.root);
  for (const call of calls) {
    await assertRejects(async () => await call({ directory: "x" }), InputError, '"directory"');
    await assertRejects(async () => await call("./store"), InputError, "for its options");
  }
  assertEquals(stateOf(s.root), before);
});

test("a filter that a call lacks is refused, with the options that it has", async (s) => {
  const filter = { metadata: { user: "ann" } };
  await assertRejects(
    () => s.logbook.usage(filter),
    InputError,
    "{ since, until, tz, by, session }",
  );
  await assertRejects(() => s.logbook.search("cart", filter), InputError, '"metadata"');
  assertEquals(await s.logbook.search("cart", { metadata: undefined }), []);
});

test("a label that is undefined in a filter matches nobody's sessions", async (s) => {
  await s.logbook.create({ id: "anns", metadata: { user: "ann" } });
  const list = (user) => s.logbook.list({ metadata: { user } });
  await assertRejects(() => list(undefined), InputError, '"user"');
  await assertRejects(() => list(null), InputError, '"user"');
  assertEquals([(await list("ann")).length, await list("")], [1, []]);
});

test("append takes its key in the message or among its options", async (s) => {
  const session = await s.logbook.create();
  const first = await session.append(user("a"), { key: "k" });
  assertEquals(await session.append(user("a"), { key: "k" }), first);
  assertEquals(await session.append(user("a", { key: "k" })), first);
  assertEquals(await pathOf(session), ["a"]);
});

test("a host's model reads other sessions only if the host asks for recall", async (s) => {
  await (await s.logbook.create({ id: "anns" })).append(user("my address is private"));
  for (const options of [{}, { allProjects: true }]) {
    const { instructions, tools } = await s.logbook.toolset(options);
    const all = instructions + tools.map(({ name }) => name).join(" ");
    assertEquals(all.match(/\b(search_sessions|read_session)\b/), null);
  }
  const { tools } = await s.logbook.toolset({ recall: true });
  const search = tools.find(({ name }) => name === "search_sessions");
  assertStringIncludes(
    (await search.call({ query: "address" }, { session: "bobs" })).text,
    "private",
  );
});
