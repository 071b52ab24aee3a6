import { assertEquals, assertRejects } from "@std/assert";
import { toFileUrl } from "@std/path";
import { reply, textsOf, user } from "../support/builders.ts";
import { denoRun, ROOT } from "../support/program.ts";
import { sleep, test, until } from "../support/scratch.ts";

test("turns run one at a time and in order, also after one fails or is given up", async (s) => {
  const session = await s.logbook.create({ id: "chat" });
  const turn = async (n, options = {}) =>
    await (await s.open().session("chat")).turn(async () => {
      await session.append(user(`q${n}`));
      await (n === 1 ? until(() => stop.signal.aborted).then(() => sleep(5)) : sleep(5));
      if (n === 1) throw new Error("the model failed");
      await session.append(reply(`a${n}`));
      return n;
    }, options);
  const stop = new AbortController();
  const turns = [
    turn(1),
    turn(2, { signal: stop.signal }),
    turn(3, { timeoutMs: 1 }),
    turn(4),
    turn(5),
  ];
  const settled = Promise.allSettled(turns);
  await until(async () => (await session.nodes())[0], 1);
  stop.abort();
  const ends = await settled;
  assertEquals(ends.map(({ value, reason }) => value ?? reason.name), [
    "Error",
    "AbortError",
    "TimeoutError",
    4,
    5,
  ]);
  assertEquals(textsOf(await session.nodes()), ["q1", "q4", "a4", "q5", "a5"]);
});

test("a turn waits for another process's, until that is killed", async (s) => {
  const session = await s.logbook.create({ id: "chat" });
  const program = `import { openLogbook } from "${toFileUrl(ROOT)}/lib/mod.ts";
    await (await openLogbook().session("chat")).turn(() => {
      console.log("in");
      return new Promise((resolve) => setTimeout(resolve, 60_000));
    });`;
  const other = s.start([], {}, denoRun(s.write("hold.js", program)));
  await until(() => other.stdout);
  await assertRejects(() => session.turn(() => {}, { timeoutMs: 30 }), Error, "another turn");
  await session.append(user("Plain writes go on"));
  const next = session.turn(() => "mine");
  await other.kill();
  assertEquals(await next, "mine");
});
