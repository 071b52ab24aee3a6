/** Real processes, at the same time and killed at random. */
import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname, join } from "@std/path";
import { NotFoundError } from "../../lib/mod.ts";
import { EFFORT, pathOf, reply, seeded, user } from "../support/builders.ts";
import { denoRun, ROOT } from "../support/program.ts";
import {
  backdate,
  IS_WINDOWS,
  jsonLines,
  type Scratch,
  sleep,
  test,
  until,
} from "../support/scratch.ts";

const WRITER = denoRun(join(ROOT, "tests/support/writer.ts"));
const times = <T>(length: number, make: (at: number) => T): T[] =>
  Array.from({ length }, (_, at) => make(at));
const writer = (s: Scratch, ...args: unknown[]) => s.start(args.map(String), {}, WRITER);

async function assertOneChain(s: Scratch, length: number) {
  const session = await s.logbook.session("one");
  assertEquals([new Set(await pathOf(session)).size, (await session.tree()).length], [
    length,
    length,
  ]);
  assertEquals((await s.logbook.check()).problems, []);
}

test("8 processes that append 200 messages each leave 1,600 in one chain", async (s) => {
  await s.logbook.create({ id: "one" });
  await Promise.all(times(8, (at) => writer(s, "append", at, 200).finish()));
  await assertOneChain(s, 1600);
});

test("so do 8 of the program itself, fed a line at a time", async (s) => {
  await s.logbook.create({ id: "one" });
  const recorders = times(8, () => s.start(["session", "record", "one"], { output: "null" }));
  for (let count = 0; count < 200; count++) {
    await Promise.all([
      sleep(10),
      ...recorders.map((recorder, at) => recorder.send(jsonLines(user(`${at} ${count}`)))),
    ]);
  }
  await Promise.all(recorders.map((recorder) => recorder.finish()));
  await assertOneChain(s, 1600);
});

test("killing writers at random moments loses nothing that was acknowledged", async (s) => {
  const below = seeded(11);
  for (let round = 0; round < 5 * EFFORT; round++) {
    const session = await s.logbook.create({ id: "one" });
    const acknowledged = await Promise.all(
      ["append", "append", "plan", "large"].map(async (work, at) => {
        const child = writer(s, work, at, Infinity);
        await until(() => child.stdout);
        await sleep(below(60));
        const { stdout, stderr } = await child.kill();
        assertEquals(stderr, "");
        return stdout.split("\n").slice(0, -1);
      }),
    );
    await session.append(user("after"));
    const texts = await pathOf(session);
    assertEquals(texts.length, (await session.tree()).length);
    for (const { revision } of await session.plan.history()) {
      texts.push((await session.plan.read(revision)).content);
    }
    assert(texts.every((text) => text === "after" || text.endsWith(".")));
    const stored = new Set(texts.map((text) => text.split(":")[0]));
    assertEquals(acknowledged.flat().filter((name) => !stored.has(name)), []);
    await session.remove({ force: true });
  }
});

test("a reader sees only whole plans while 4 processes replace the file 1,000 times", async (s) => {
  const { path } = await (await s.logbook.plan("one")).write("first: .");
  let isDone = false;
  const writing = Promise.all(times(4, (at) => writer(s, "plan", at, 250).finish())).finally(() =>
    isDone = true
  );
  const seen = new Set();
  while (!isDone) {
    const text = await Deno.readTextFile(path);
    assert(/^[^:]+: x*\.$/.test(text));
    seen.add(text);
    if (IS_WINDOWS) await sleep(20); // It may refuse to replace a file that is always open.
  }
  await writing;
  assert(seen.size > 2);
  assertEquals(
    (await (await s.logbook.plan("one")).history()).filter(({ edited }) => !edited).length,
    1001,
  );
});

test("two takers never get the same message", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  for (let at = 0; at < 8; at++) await session.send(`${at}`);
  const taken = await Promise.all(times(8, () => s.ok(["session", "take", "one"])));
  assertEquals(taken.sort(), times(8, String));
});

test("a writer that races two sweeps loses no acknowledged event", async (s) => {
  const sessions = [];
  for (const id of times(60, (at) => `s${at + 100}`)) {
    sessions.push(await s.daysAgo(100).create({ id }));
    backdate(sessions.at(-1).path, 100);
  }
  const sweeps = times(2, () => s.run(["sweep", "--sessions", "30d", "--json"]));
  // Once the first is gone, both sweeps may have judged all of them.
  await until(() => !existsSync(dirname(sessions[0].path)), 1);
  const written = [];
  for (const { id } of sessions.toReversed()) {
    const append = async () => (await s.logbook.session(id)).append(reply("mine"));
    await append().then(() => written.push(id), (error) => assert(error instanceof NotFoundError));
  }
  const reports = (await Promise.all(sweeps)).map(({ stdout }) => JSON.parse(stdout));
  assertEquals(reports.flatMap(({ errors }) => errors), []);
  const left = await s.logbook.list();
  assertEquals(
    reports.flatMap(({ removed }) => removed).filter(({ reason }) => reason.includes("active"))
      .length,
    60 - left.length,
  );
  for (const { id, message_count } of left) {
    assertEquals([written.includes(id), message_count], [true, 1]);
  }
  assertEquals(left.length, written.length);
});
