/** All that pairs results with calls has to pair them in the same way. */
import { assert, assertEquals, assertRejects } from "@std/assert";
import { ConflictError } from "../../lib/mod.ts";
import { call, EFFORT, pathOf, reply, result, seeded, user } from "../support/builders.ts";
import { test } from "../support/scratch.ts";

const plain = (content: string) => ({ type: "message", role: "tool_result", content });
const steps = (count: number) =>
  Array.from({ length: count }, (_, at) => [call(`t${at}`), plain("x".repeat(400))]).flat();
const textOf = (content) => typeof content === "string" ? content : content[0].text;

test("a call that got no result does not keep a compaction from cutting", async (s) => {
  for (const events of [[user("Go on"), ...steps(50)], steps(50)]) {
    const session = await s.logbook.create();
    await session.record([user("Go"), call("lost"), ...events]);
    await s.ok(["session", "compact", session.id, "--keep-tokens", "50", "--summary", "So far"]);
    assertEquals(await pathOf(session), ["So far", "tool_use", "x".repeat(400)]);
  }
});

test("a compaction is refused if a plain result answers a summarised call meanwhile", async (s) => {
  const session = await s.logbook.create();
  await session.record([user("Go"), call("slow"), call("a"), result("a"), ...steps(1)]);
  const summarize = async () => `Before ${await session.append(plain("late"))}`;
  await assertRejects(() => session.compact(summarize), ConflictError);
});

test("an edit that has a plain result changed its file", async (s) => {
  const session = await s.logbook.create();
  await session.record([call("a", "Write", { file_path: "/shop/a", content: "" }), plain("ok")]);
  assertEquals((await session.info()).files_changed, ["/shop/a"]);
});

/**
 * Plays an agent that knows which call each of its results is for. Call N is of the tool `toolN`,
 * and its result is `outputN`.
 */
function anyConversation(below: (bound: number) => number) {
  const events = [user("Go")];
  const calls = [];
  const answer = (one, event) => {
    events.push(event);
    Object.assign(one, { output: `output${one.n}`, isOpen: false });
  };
  for (let step = 0, count = 1 + below(6); step < count; step++) {
    const sharesId = below(4) === 0;
    const own = Array.from({ length: 1 + below(3) }, (_, at) => calls.length + at)
      .map((n) => ({ n, step, id: sharesId ? "same" : `id${n}`, isOpen: true }));
    if (sharesId) calls.filter(({ id }) => id === "same").forEach((one) => one.isOpen = false);
    calls.push(...own);
    const made = own.map(({ id, n }) => call(id, `tool${n}`));
    if (below(3) === 0) events.push(reply([{ type: "thinking", text: "Hm" }]));
    events.push(...sharesId || below(2) ? [reply(made.flatMap(({ content }) => content))] : made);

    const answered = own.slice(0, below(2) ? own.length : below(own.length));
    const isPlain = below(2) === 0;
    for (const one of isPlain || sharesId ? answered : answered.toReversed()) {
      answer(one, isPlain ? plain(`output${one.n}`) : result(one.id, `output${one.n}`));
    }
    if (below(3) === 0) {
      events.push([user("Stop"), reply("I stop"), user("Oops", { role: "error" })][below(3)]);
      for (const one of calls) one.isOpen = false;
    } else if (answered.length === 0) events.push(user("Note", { role: "system" }));
    const late = calls.find(({ id, output }) => id !== "same" && !output);
    if (late && below(4) === 0) answer(late, result(late.id, `output${late.n}`));
  }
  return { events, calls };
}

/** Each gives the output of every call, in order. */
const OUTPUTS = {
  async request(session) {
    const { messages } = await session.as("openai-chat").request();
    return messages.filter(({ role }) => role === "tool")
      .map(({ content }) => content.startsWith("No result") ? undefined : content);
  },
  async markdown(session) {
    const text = [...await session.export({ format: "md" })].join("");
    return text.split(/\*\*tool\d+\*\*/).slice(1).map((part) => part.match(/output\d+/)?.[0]);
  },
  async atif(session) {
    const { steps } = JSON.parse([...await session.export({ format: "atif" })].join(""));
    return steps.flatMap(({ tool_calls = [], observation }) =>
      tool_calls.map(({ tool_call_id }) =>
        observation?.results.find(({ source_call_id }) => source_call_id === tool_call_id)
      )
    ).map((found) => found && textOf(found.content));
  },
};

test("open_calls, take, a compaction's cut, requests and exports agree", async (s) => {
  const logbook = s.open({ sync: false });
  for (let seed = 1; seed <= 40 * EFFORT; seed++) {
    const below = seeded(seed * 7919);
    const { events, calls } = anyConversation(below);
    const session = await logbook.create();
    await session.record(events);
    for (const [name, outputsOf] of Object.entries(OUTPUTS)) {
      assertEquals(await outputsOf(session), calls.map(({ output }) => output), `${name} ${seed}`);
    }

    if (below(3)) await session.compact(() => "So far", { keepTokens: below(60) });
    const path = JSON.stringify(await session.nodes());
    const kept = calls.filter(({ n }) => path.includes(`"tool${n}"`));
    for (const one of calls) {
      if (one.output) assertEquals(path.includes(`"${one.output}"`), kept.includes(one), `${seed}`);
      if (one.isOpen && one.step === calls.at(-1).step) assert(kept.includes(one), `seed ${seed}`);
    }

    const open = kept.filter(({ isOpen }) => isOpen).map(({ n }) => `tool${n}`);
    assertEquals((await session.info()).open_calls.map(({ name }) => name), open, `seed ${seed}`);
    await session.send("Queued");
    assertEquals(await session.take() === undefined, open.length > 0, `seed ${seed}`);
    s.warnings.length = 0;
  }
});

test("a secret that a call prints is masked, however its result names the call", async (s) => {
  const read = call("0", "Bash", { command: "printenv DB_PASSWORD" });
  const both = reply([...read.content, ...call("0", "Bash", { command: "ls" }).content]);
  const secret = "tangerine-walrus-4417";
  const ways = [
    [read, plain(secret)],
    [both, result("0", secret), result("0")],
    [{ ...read, role: "user" }, result("0", secret)],
  ];
  for (const events of ways) {
    const session = await s.logbook.create();
    await session.record([user("Go"), ...events, reply(`I tried ${secret}`)]);
    assert(![...await session.export({ format: "md" })].join("").includes(secret));
  }
});
