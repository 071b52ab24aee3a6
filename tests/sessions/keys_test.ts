import { assertEquals, assertStringIncludes } from "@std/assert";
import { Logbook } from "../../lib/logbook.ts";
import { Store } from "../../lib/store/store.ts";
import { STEPS } from "../events/formats/steps.ts";
import { call, pathOf, reply, user } from "../support/builders.ts";
import { FaultyDisk } from "../support/faulty_disk.ts";
import { posixTest, test } from "../support/scratch.ts";

const withInput = (input: unknown) => call("t", "Bash", input);

test("a key that is used again with other content warns, and the first content stays", async (s) => {
  const pairs = [
    [user("a"), user("b")],
    [user("a"), reply("a")],
    [withInput({ data: Uint8Array.of(1) }), withInput({ data: Uint8Array.of(2) })],
    [withInput({ data: Uint8Array.of(1).buffer }), withInput({ data: Uint8Array.of(2).buffer })],
    [withInput({ id: 1 }), withInput({ id: 2 })],
    [{ type: "file_read", path: "a" }, { type: "file_read", path: "b" }],
  ];
  for (const pair of pairs) {
    const session = await s.logbook.create();
    const [first, second] = pair.map((event) => ({ ...event, key: "k" }));
    const ids = await session.record([first]);
    const before = Deno.readTextFileSync(session.path);
    assertEquals(await session.record([second]), ids);
    assertEquals(Deno.readTextFileSync(session.path), before);
    await (await s.logbook.create()).record([first, second]);
    assertEquals(s.warnings.splice(0).length, 2, JSON.stringify(pair));
  }

  const session = await s.logbook.create();
  await session.send("a", { key: "k" });
  await session.send("b", { key: "k" });
  assertStringIncludes(s.warnings[0].message, '"k" is stored with other content');
  await session.take();
  await session.take();
  assertEquals(await pathOf(session), ["a"]);
});

test("the same work done again under its key is passed over in silence", async (s) => {
  const odd = () => withInput({ bytes: Uint8Array.of(1), large: 1e18, none: undefined });
  const pairs = [
    [user("a"), { ...user("a"), content: [{ text: "a", type: "text" }] }],
    [user("half \ud83d"), user("half \ud83d")],
    [reply("a", { duration_ms: 1 }), reply("a", { duration_ms: 2, usage: { input: 3 } })],
    [withInput({ a: 1, b: 2 }), withInput({ b: 2, a: 1 })],
    [odd(), odd()],
  ];
  for (const pair of pairs) {
    const session = await s.logbook.create();
    for (const event of pair) await session.record([{ ...event, key: "k" }]);
    for (const _ of pair) await session.send("half \ud83d", { key: "sent" });
    assertEquals([(await session.nodes()).length, s.warnings], [1, []], JSON.stringify(pair));
  }
});

posixTest("a repeat by key syncs a first write that was killed before it could", async (s) => {
  const uiPrompt = { id: "q", role: "user", parts: [{ type: "text", text: "a" }] };
  const writes = {
    append: (session) => session.append(user("a"), { key: "k" }),
    send: (session) => session.send("a", { key: "k" }),
    take: (session) => session.take({ key: "k" }),
    anthropic: (session) =>
      session.as("anthropic").append({ role: "user", content: "a", key: "k" }),
    ui: (session) => session.as("ai-sdk-ui").append(uiPrompt, { key: "k" }),
  };
  for (const [id, write] of Object.entries(writes)) {
    const unsynced = await s.open({ sync: false }).create({ id });
    await unsynced.send("waiting");
    const disk = new FaultyDisk(s.root);
    await write(unsynced);
    await write(await new Logbook(new Store(s.options({ cache: false }), disk)).session(id));
    disk.losePower("synced");
    assertEquals([id, await (await s.open().session(id)).has("k")], [id, true]);
  }
});

test("ai-sdk: a run that begins with results can be repeated after a rewind to the root", async (s) => {
  const session = await s.logbook.create();
  const { reply, results } = STEPS["ai-sdk"];
  const run = [...results([{ id: "a", name: "read" }], "ok"), ...reply("Done.", [])];
  const id = await session.as("ai-sdk").append(run, { key: "k" });
  await session.fork(null);
  assertEquals(await session.as("ai-sdk").append(run, { key: "k" }), id);
  assertEquals(await pathOf(session), []);
});
