/** Real processes that use the library, at the same time and killed at random. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { EFFORT, pathOf, seeded, user } from "../support/builders.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { IS_WINDOWS, type Scratch, sleep, test, until } from "../support/scratch.ts";
import { assertOneChain, times } from "./racing.ts";

const WRITER = denoRun(join(ROOT, "tests/support/writer.ts"));
const writer = (s: Scratch, ...args: unknown[]) => s.start(args.map(String), {}, WRITER);

test("8 processes that append 200 messages each leave 1,600 in one chain", async (s) => {
  await s.logbook.create({ id: "one" });
  await Promise.all(times(8, (at) => writer(s, "append", at, 200).finish()));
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
