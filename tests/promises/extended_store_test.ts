/** `store-extended` has an example of all that a store can hold and `store-v1` does not. */
import { Buffer } from "node:buffer";
import { assertArrayIncludes, assertEquals, assertObjectMatch } from "@std/assert";
import { join } from "@std/path";
import { LogbookSessionStore } from "../../lib/connect/adapters/claude_agent_sdk.ts";
import { LogbookSession } from "../../lib/connect/adapters/openai_agents.ts";
import type { Logbook } from "../../lib/mod.ts";
import { pathOf, user } from "../support/builders.ts";
import { filesIn, FIXTURES, type Scratch, test } from "../support/scratch.ts";
import { expectedOfStore } from "./pinned.ts";
import { eventsStoredIn } from "./stored_events.ts";

const EXPECTED = expectedOfStore("store-extended");
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

/** The store as it was just after its last write, since prompts and limits lapse. */
function openStore(s: Scratch): Logbook {
  const now = new Date(EXPECTED.now);
  for (const path of filesIn(s.copy(join(FIXTURES, "store-extended"), s.dir))) {
    Deno.utimeSync(path, now, now);
  }
  return s.open({ now: () => now });
}

async function contentsOf(logbook: Logbook) {
  const sessions = {};
  for (const { id, source } of await logbook.list()) {
    const session = await logbook.session(`${source}:${id}`);
    const plans = [];
    for (const revision of await session.plan.history().catch(() => [])) {
      plans.push({ ...revision, content: (await session.plan.read(revision.revision)).content });
    }
    sessions[`${source}:${id}`] = {
      info: await session.info(),
      tree: await session.tree(),
      planning: await session.planning(),
      plans,
    };
  }
  const replies = [...await logbook.usageRows()];
  return {
    sessions,
    inbox: await logbook.inbox(),
    limits: (await logbook.usage({ by: "block" })).limits,
    replies: Object.fromEntries(replies.map(({ reply, ...row }) => [reply, row])),
  };
}

test("a store with every later event and key opens whole, and takes new writes", async (s) => {
  const logbook = openStore(s);
  assertObjectMatch(await contentsOf(logbook), EXPECTED.contents);
  assertEquals([(await logbook.check()).problems, s.warnings], [[], []]);

  const lead = await logbook.session("lead");
  await lead.answer("Euros");
  await lead.append(user("today"));
  assertEquals(await pathOf(lead), [
    "You fix carts.",
    "The rounding was wrong.",
    "Here is the receipt",
    "Fixed.",
    "today",
  ]);
});

test("every stored line of a session is read as an event, with all its keys", async (s) => {
  const logbook = openStore(s);
  for (const id of ["lead", "nightly-run", "openai-agents"]) {
    const events = await (await logbook.session(id)).events();
    const stored = eventsStoredIn(join(s.dir, "sessions", id, "events.jsonl"));
    assertEquals(events.length, stored.length, id);
    for (const [at, { typed: _, ...line }] of stored.entries()) {
      assertArrayIncludes(Object.keys(events[at]), Object.keys(line), `${id}, event ${at + 1}`);
    }
  }
});

test("stored values that JSON has no form for come back as they were given", async (s) => {
  const events = await (await openStore(s).session("lead")).events();
  const [values, order] = events.filter(({ type }) => type === "custom").map(({ data }) => data);
  assertEquals(values, {
    bytes: Uint8Array.of(1, 2, 3),
    buffer: Buffer.from("hi"),
    memory: Uint8Array.of(4).buffer,
    date: new Date("2026-03-01T09:00:00Z"),
    url: new URL("https://example.com/cart"),
    big: 2n ** 70n,
    zero: -0,
  });
  assertEquals([Object.is(values.zero, -0), BigInt(order.id)], [true, 12345678901234567890123n]);
});

test("stored messages of each provider come back in its format", async (s) => {
  const logbook = openStore(s);
  for (const [format, request] of Object.entries(EXPECTED.requests)) {
    const session = await logbook.session(format);
    assertEquals(asJson(await session.as(format).request()), request, format);
  }
});

test("the adapters load what they stored", async (s) => {
  openStore(s);
  const items = await new LogbookSession({ id: "openai-agents" }, s.options()).getItems();
  assertEquals(items, EXPECTED.openai_agents);

  const store = new LogbookSessionStore(s.options());
  for (const { key, uuids } of EXPECTED.claude_agent_sdk) {
    assertEquals((await store.load(key)).map(({ uuid }) => uuid), uuids);
  }
});
