/** Several of the real program at the same time. */
import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname } from "@std/path";
import { NotFoundError } from "../../../lib/mod.ts";
import { reply, user } from "../../support/builders.ts";
import { backdate, jsonLines, sleep, test, until } from "../../support/scratch.ts";
import { assertOneChain, times } from "../racing.ts";

test("8 recorders, fed a line at a time, leave 1,600 messages in one chain", async (s) => {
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
