import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { replaceFile } from "../../lib/base/disk/write.ts";
import { fs } from "../../lib/base/platform/mod.ts";
import { InputError, NotFoundError } from "../../lib/mod.ts";
import { ClaudeLog, pathOf, user } from "../support/builders.ts";
import { SAMPLES, test } from "../support/scratch.ts";

const custom = (data: unknown) => ({ type: "custom", name: "note", data }) as const;
const eventsAfter = (session, after) =>
  Array.fromAsync(session.subscribe({ after, follow: false }));
const seqsAfter = async (session, after) =>
  (await eventsAfter(session, after)).map(({ seq }) => seq);
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

async function longSession(s, count = 600) {
  const session = await s.logbook.create();
  // Some lines are longer than a step of the search.
  await session.record(range(2, count).map((n) => custom("é".repeat(n % 97 ? 300 : 40_000))));
  return session;
}

test("a custom event keeps any storable value, and is never on the path", async (s) => {
  const session = await s.logbook.create();
  const values = [null, 0, "", [1], { at: new Date(5), big: 2n ** 70n, raw: Uint8Array.of(1) }];
  await session.record([user("a"), ...values.map(custom), user("b")]);
  const events = (await session.events()).filter(({ type }) => type === "custom");
  assertEquals(events.map(({ data }) => data), values);
  assertEquals(await pathOf(session), ["a", "b"]);
  await assertRejects(() => session.record([custom({ m: new Map() })]), InputError, '"data.m"');
  await assertRejects(() => session.record([{ type: "custom", name: "" }]), InputError, '"name"');
});

test("every cursor gives exactly the events after it", async (s) => {
  const session = await longSession(s);
  assertEquals(await eventsAfter(session, 0), await session.events());
  for (const after of [1, 2, 96, 97, 98, 291, 300, 485, 582, 599, 600]) {
    assertEquals(await seqsAfter(session, after), range(after + 1, 600));
  }
  assertEquals(s.warnings, []);
  assertEquals(await seqsAfter(session, 700), []);
  assertMatch(s.warnings[0].message, /ends at seq 600/);
  await assertRejects(() => eventsAfter(session, -1), InputError);
});

test("a late cursor does not read the start, and a damaged number misleads no search", async (s) => {
  const session = await longSession(s);
  const text = Deno.readTextFileSync(session.path);
  s.write(session.path, text.replace('{"seq":5,', "broken"));
  assertEquals(await seqsAfter(session, 590), range(591, 600));
  assertEquals(s.warnings, []);
  assertEquals(await seqsAfter(session, 3), [4, ...range(6, 600)]);
  assertEquals(s.warnings.length, 1);

  // The lines after the long ones are those that a search is most likely to land on.
  s.write(session.path, text.replace(/"seq":(195|292|389),/g, '"seq":1,'));
  const intact = range(101, 600).filter((seq) => ![195, 292, 389].includes(seq));
  assertEquals(await seqsAfter(session, 100), intact);

  s.write(session.path, text.replace('"format":1', '"format":2'));
  assertEquals((await assertRejects(() => eventsAfter(session, 590))).code, "newer_format");
});

test("a subscriber gets each new event once, past a torn line and a rewrite", async (s) => {
  const session = await s.logbook.create();
  const stop = new AbortController();
  const events = session.subscribe({ signal: stop.signal });
  assertEquals((await events.next()).value.type, "session");
  s.add(session.path, '{"seq":2,"time":"20');
  const second = events.next();
  await session.record([custom("a")]);
  assertEquals([(await second).value.seq, (await second).value.data], [2, "a"]);

  // Windows replaces no file that is open, as the log is until the subscriber asks for more.
  const third = events.next();
  await replaceFile(fs.disk, session.path, Deno.readTextFileSync(session.path));
  await session.record([custom("b")]);
  assertEquals((await third).value.data, "b");
  const last = events.next();
  stop.abort();
  assertEquals([(await last).done, s.warnings], [true, []]);
});

test("a subscriber that is not asked for more reads no further", async (s) => {
  const session = await longSession(s, 2000);
  const events = session.subscribe({ follow: false });
  await events.next();
  s.write(session.path, Deno.readTextFileSync(session.path).replace(/note(?=.*\n$)/, "late"));
  assertEquals((await Array.fromAsync(events)).at(-1).name, "late");

  const stop = new AbortController();
  let count = 0;
  for await (const _ of session.subscribe({ signal: stop.signal })) if (++count === 3) stop.abort();
  assertEquals(count, 3);
});

test("a subscription ends with its session, even if the id is used again", async (s) => {
  for (const isReused of [false, true]) {
    const session = await s.daysAgo(1).create({ id: "gone" });
    const events = session.subscribe();
    await events.next();
    await session.remove();
    if (isReused) await (await s.logbook.create({ id: "gone" })).record([custom(1), custom(2)]);
    else await assertRejects(() => eventsAfter(session, 0), NotFoundError);
    assert((await events.next()).done);
  }
});

test("the events of every source are numbered, and have a cursor", async (s) => {
  for (const kind of Object.keys(SAMPLES)) s.sample(kind);
  const sessions = await s.logbook.list();
  assertEquals(new Set(sessions.map(({ source }) => source)), new Set(Object.keys(SAMPLES)));
  for (const { source, id } of sessions) {
    const session = await s.logbook.session(`${source}:${id}`);
    const all = await session.events();
    assertEquals(all.map(({ seq }) => seq), range(1, all.length));
    assertEquals(await eventsAfter(session, 2), all.slice(2));
  }
  assert(s.warnings.some(({ message }) => message.includes("rewrites it whole")));
});

test("another tool's session is followed as it grows, until it is deleted", async (s) => {
  const log = new ClaudeLog("theirs").user("one");
  const path = s.write(log.path, log.text);
  const session = await s.logbook.session("theirs");
  const { length } = await session.events();
  const events = session.subscribe({ after: length });
  const next = events.next();
  s.add(path, `${JSON.stringify(log.user("two").lines.at(-1))}\n`);
  const expected = (await session.events()).slice(length);
  assertEquals((await next).value, expected[0]);
  for (const event of expected.slice(1)) assertEquals((await events.next()).value, event);
  Deno.removeSync(path);
  assert((await events.next()).done);
});
