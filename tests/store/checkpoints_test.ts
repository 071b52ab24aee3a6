import { assert, assertEquals } from "@std/assert";
import { basename, join } from "@std/path";
import { LogbookError } from "../../lib/mod.ts";
import { call, EFFORT, reply, result, seeded, user } from "../support/builders.ts";
import { filesIn, Scratch, test } from "../support/scratch.ts";
import { bytesReadOf } from "../support/wrapped_fs.ts";

const checkpointsIn = (s: Scratch) =>
  filesIn(s.dir).filter((path) => /cache.[a-z]+\.[0-9a-f]+$/.test(path));
const kindsIn = (s: Scratch) => checkpointsIn(s).map((path) => basename(path).split(".")[0]);
const KINDS = ["keys", "path", "plan", "questions", "queue"];
const KEYS = Array.from({ length: 12 }, (_, at) => `key-${at}`);

const outcomeOf = (work: Promise<unknown>) =>
  work.catch((error) => error instanceof LogbookError ? error.code : Promise.reject(error));

async function answersOf(session) {
  const has = [];
  for (const key of KEYS) has.push(await session.has(key));
  return {
    has,
    nodes: await session.nodes(),
    planning: await session.planning(),
    plan: await outcomeOf(session.plan.history()),
  };
}

/** The same step for any session. It gives what it can of its result without a random id. */
function randomStep(below: (bound: number) => number, step: number) {
  const text = `${step} ${below(3) ? "short" : "long é ".repeat(9000)}`;
  const [key, place] = [below(2) ? KEYS[below(KEYS.length)] : undefined, below(1000)];
  const add = (...events) => async (session) => (await session.record(events)).length;
  const compact = async (session) => !!await session.compact((all) => `${all.length} messages`);
  const take = async (session) => (await session.take({ key }))?.text;
  const steps = [
    add(user(text, { key })),
    add(reply(text, { usage: { input: step } }), user("go on")),
    add({ ...user(text), role: "system" }),
    add(call("t", "Bash", { bytes: Uint8Array.of(step, 255), large: 1e18 })),
    add(result("t", text)),
    compact,
    compact,
    take,
    take,
    (session) => session.send(text, { key }),
    async (session) => {
      const nodes = await session.tree();
      await session.fork(place < 100 ? null : nodes[place % nodes.length]?.id ?? null);
    },
    (session) =>
      place % 2 ? session.ask(`${step}?`) : session.answer("yes", { id: `q${place % 4}` }),
    async ({ plan }) => (await (place % 2 ? plan.write(`plan ${step}`) : plan.ready())).revision,
  ];
  return steps[below(steps.length)];
}

for (let seed = 1; seed <= 3 * EFFORT; seed++) {
  test(`a cache that is on, stale or corrupt changes no answer (seed ${seed})`, async (s) => {
    const below = seeded(seed * 7919);
    const reopened = (cache: boolean) => s.open({ cache, sync: false }).session("cached");
    const kept = await s.open({ sync: false }).create({ id: "cached" });
    const twin = await s.open({ sync: false, cache: false }).create({ id: "twin" });
    for (const session of [kept, twin]) {
      await session.record([{ ...user("prompt"), role: "system" }, user("x".repeat(270_000))]);
    }
    let earlier = new Map<string, Uint8Array>();
    const kinds = new Set();
    for (let step = 0; step < 70; step++) {
      const act = randomStep(below, step);
      const where = `step ${step}: ${act}`;
      const session = below(2) ? kept : await reopened(true);
      assertEquals(await outcomeOf(act(session)), await outcomeOf(act(twin)), where);
      const truth = await answersOf(await reopened(false));
      assertEquals(await answersOf(below(2) ? kept : await reopened(true)), truth, where);

      kindsIn(s).forEach((kind) => kinds.add(kind));
      const files = new Map(checkpointsIn(s).map((path) => [path, Deno.readFileSync(path)]));
      const mishap = below(12);
      if (mishap < 2) earlier = files;
      if (mishap === 2) earlier.forEach((bytes, path) => s.write(path, bytes));
      for (const [path, bytes] of files) {
        if (mishap === 3) s.write(path, bytes.subarray(0, below(bytes.length)));
        if (mishap === 4 && bytes.length > 40) s.write(path, bytes.with(-1 - below(40), 1));
      }
    }
    assertEquals(await kept.messages(), await twin.messages());
    assertEquals([...kinds].sort(), KINDS);
  });
}

/** A session of 2 MB with a short path, and the calls of an agent's loop. */
async function longSession(logbook, id = "long") {
  const session = await logbook.create({ id });
  const turn = (at: number) => [user("x".repeat(10_000), { key: `old-${at}` }), reply("ok")];
  await session.record([...Array.from({ length: 200 }, (_, at) => turn(at)).flat(), user("last")]);
  await session.compact(() => "summary");
  return session;
}
const LOOP = [
  (session, round) => session.append(user("new", { key: `new-${round}` })),
  (session) => session.append(user("x".repeat(10_000), { key: "old-0" })),
  async (session) => assert(await session.has("old-7") && !await session.has("none")),
  async (session) => (await session.send("queued"), assert(await session.take())),
  (session) => session.ask("Why?"),
  (session) => session.answer("yes"),
  (session, round) => session.plan.write(`plan ${round}`),
  async (session) => assert((await session.messages()).length < 10),
];

test("with its checkpoints made, a new process reads only what is new of a log", async (s) => {
  const { path } = await longSession(s.logbook);
  for (const work of LOOP) await work(await s.open().session("long"), 1);
  for (const work of LOOP) {
    const bytes = await bytesReadOf(path, async () => work(await s.open().session("long"), 2));
    // A key that is found costs the one chunk that holds its line.
    const limit = `${work}`.includes("old-") ? 600_000 : 60_000;
    assert(bytes > 0 && bytes < limit, `${bytes} bytes for ${work}`);
  }
});

test("removing or sweeping a session removes its checkpoints, and no others", async (s) => {
  for (const id of ["removed", "swept", "kept"]) {
    const session = await longSession(s.logbook, id);
    for (const work of LOOP) await work(session, 1);
    await session.plan.read();
    await session.end();
    if (id === "kept") await session.set({ pinned: true });
  }
  assertEquals(checkpointsIn(s).length, 3 * KINDS.length);
  await (await s.logbook.session("removed")).remove();
  assertEquals(checkpointsIn(s).length, 2 * KINDS.length);
  await s.daysAgo(-100).sweep({ sessionsMs: 1000 });
  assertEquals((await s.logbook.list()).map(({ id }) => id), ["kept"]);
  assertEquals(kindsIn(s), KINDS);
});

// A spool's file is closed when it is collected, which may be after the test.
Deno.test("content that is left on disk reads as it does from memory", {
  sanitizeResources: false,
}, async () => {
  await using s = new Scratch();
  const lazy = await s.open({ sync: false }).create({ id: "long" });
  const turn = (at: number) => [
    user(`${at} ${"é words\n".repeat(at < 9 ? 1 : 30)}`),
    call(`t${at}`, "Read", { bytes: new Uint8Array(200).fill(at), large: 1e18 }),
    result(`t${at}`, `${at} ${"x".repeat(800_000)}`),
    reply(`${at} ${"done ".repeat(40)}`, { usage: { input: at, cost_usd: 0.5 } }),
  ];
  await lazy.record(Array.from({ length: 13 }, (_, at) => turn(at)).flat());
  const eager = await s.open({ cache: false, sync: false }).session("long");

  const nodes = [...await lazy.lazyNodes()];
  assert(Object.getOwnPropertyDescriptor(nodes.at(-1), "content").get, "it must be spooled");
  const plain = (nodes) => nodes.map((node) => ({ ...node }));
  assertEquals(plain(nodes), await eager.nodes());
  assertEquals(plain([...await lazy.lazyTree()]), await eager.tree());
  assertEquals(await (await lazy.clone()).messages(), await eager.messages());
  const exported = async (session) => [...await session.export({ redact: false })].join("");
  assert(await exported(lazy) === await exported(eager), "the exports differ");
  const transcript = async (session, agentsDir) => {
    const path = await session.saveTranscript({ agentsDir: join(s.root, agentsDir) });
    const { messages, usage } = JSON.parse(Deno.readTextFileSync(path));
    return { messages, usage };
  };
  assertEquals(await transcript(lazy, "lazy"), await transcript(eager, "eager"));

  const before = await eager.nodes();
  await lazy.compact((messages) => (assertEquals(plain(messages), before.slice(0, -4)), "summary"));
  assertEquals((await lazy.messages()).at(2).content, before.at(-3).content);
  assertEquals(await lazy.nodes(), await eager.nodes());
});
