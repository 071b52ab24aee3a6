import { assert, assertEquals, assertRejects } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname, join } from "@std/path";
import * as fc from "fast-check";
import { InputError, PlanNotFoundError } from "../../../lib/mod.ts";
import { ClaudeLog, EFFORT, reply, user } from "../../support/builders.ts";
import {
  backdate,
  DAY,
  filesIn,
  jsonLines,
  posixTest,
  Scratch,
  test,
} from "../../support/scratch.ts";

const STATES = {
  idle: () => {},
  ended: (session) => session.end(),
  pinned: (session) => session.set({ pinned: true }),
  running: (session) => session.append(user("go on")),
  asking: (session) => session.ask("Which?"),
  reviewing: (session) => session.plan.ready(),
  damaged: (session) => Deno.writeTextFileSync(session.path, "junk\n", { append: true }),
};

async function aged(s: Scratch, id: string, days: number, state = "idle", size = 1) {
  const session = await s.daysAgo(days).create({ id });
  await session.append(reply("x".repeat(size)));
  backdate((await session.plan.write(`plan of ${id}`)).path, days + 0.001);
  await STATES[state](session);
  backdate(session.path, days);
  return session;
}

const idsIn = async (s: Scratch) => (await s.logbook.list()).map(({ id }) => id).sort();

test("by default only old plan files go, and their text stays in the log", async (s) => {
  const [old, recent] = [await aged(s, "old", 31), await aged(s, "recent", 29)];
  const path = await old.plan.path();
  backdate(s.write(path, "edited by hand"), 30.5);
  const orphan = s.write(join(dirname(path), "orphan.md"), "no session");
  backdate(orphan, 40);

  assertEquals((await s.logbook.sweep()).removed.map(({ path }) => path), [path, orphan]);
  await assertRejects(() => old.plan.read(), PlanNotFoundError, "has revision 2");
  assertEquals((await old.plan.read(2)).content, "edited by hand");
  assertEquals((await (await s.logbook.plan("orphan")).read(1)).content, "no session");
  assertEquals((await recent.plan.read()).content, "plan of recent");
});

test("a session's age comes from its events, whatever the file's time says", async (s) => {
  await aged(s, "old", 100);
  backdate((await aged(s, "copied", 1)).path, 400);
  s.write(
    join(s.dir, "sessions/undated/events.jsonl"),
    '{"seq":1,"type":"session","active":null,"format":1}\n',
  );
  const { kept } = await s.logbook.sweep({ sessionsMs: 90 * DAY });
  assertEquals(await idsIn(s), ["copied", "undated"]);
  assertEquals(kept.find(({ path }) => path.endsWith("undated")).reason, "of unknown age");
});

test("a size limit takes the oldest first, and passes over what is protected", async (s) => {
  await aged(s, "pinned", 9, "pinned", 10_000);
  for (const days of [3, 1, 2]) await aged(s, `day-${days}`, days, "idle", 10_000);
  await s.logbook.sweep({ maxBytes: 25_000 });
  assertEquals(await idsIn(s), ["day-1", "pinned"]);
});

test("a limit of zero is refused before anything goes", async (s) => {
  await aged(s, "old", 100);
  const before = filesIn(s.dir);
  for (const name of ["plansMs", "sessionsMs", "archivesMs", "maxBytes"]) {
    for (const limit of [0, -1, NaN]) {
      await assertRejects(() => s.logbook.sweep({ [name]: limit }), InputError);
    }
  }
  assertEquals(filesIn(s.dir), before);
});

posixTest("a sweep follows no symlink, and leaves other tools' files alone", async (s) => {
  const folder = dirname((await aged(s, "linked", 100)).path);
  Deno.renameSync(folder, join(s.home, "elsewhere"));
  Deno.symlinkSync(join(s.home, "elsewhere"), folder);
  const inner = await aged(s, "inner", 100);
  Deno.symlinkSync(
    dirname(s.write("precious/file", "mine")),
    join(dirname(inner.path), "artifacts"),
  );
  const log = new ClaudeLog("theirs", "/shop", Date.now() - 400 * DAY).user("hi").reply("hello");
  s.write(log.path, log.text);
  const outside = filesIn(s.home);

  await s.logbook.sweep({ sessionsMs: DAY, archivesMs: DAY });
  assertEquals(await idsIn(s), ["linked", "theirs"]);
  assertEquals(filesIn(s.home), outside);
});

test("leftovers and dead cache entries go, but not a temporary file that may be in use", async (s) => {
  const session = await aged(s, "gone", 1);
  await s.logbook.list();
  const leftover = (digit: string) => join(s.dir, "sessions", `.logbook-${digit.repeat(16)}.tmp`);
  Deno.renameSync(dirname(session.path), leftover("1"));
  backdate(s.write(leftover("2"), "old"), 1);
  s.write(leftover("3"), "fresh");
  const { removed } = await s.open().sweep();
  assertEquals(["1", "2", "3"].map((digit) => existsSync(leftover(digit))), [false, false, true]);
  assertEquals(removed.filter(({ path }) => path.includes("cache")).length, 1);
  assertEquals((await s.open().sweep()).removed, []);
});

test("one failure is reported and does not stop the rest", async (s) => {
  await aged(s, "old", 100);
  Deno.mkdirSync(join(s.dir, "sessions/broken/events.jsonl"), { recursive: true });
  const { errors } = await s.logbook.sweep({ sessionsMs: DAY });
  assertEquals(errors.map(({ path }) => path), [join(s.dir, "sessions/broken")]);
  assertEquals(await idsIn(s), []);
});

Deno.test("over random stores and policies, a sweep removes what its dry run named, and nothing protected", async () => {
  const days = fc.integer({ min: 1, max: 60 });
  const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
  const sessions = fc.array(fc.tuple(days, fc.constantFrom(...Object.keys(STATES)), fc.nat(5000)), {
    minLength: 1,
    maxLength: 7,
  });
  const age = maybe(days.map((days) => (days + 0.5) * DAY));
  const policy = fc.record({
    plansMs: age,
    sessionsMs: age,
    maxBytes: maybe(fc.integer({ min: 1, max: 15_000 })),
  });
  await fc.assert(
    fc.asyncProperty(sessions, policy, async (sessions, policy) => {
      await using s = new Scratch();
      const made = [];
      for (const [at, [days, state, size]] of sessions.entries()) {
        const session = await aged(s, `s${at}`, days, state, size);
        made.push({ days, state, paths: [dirname(session.path), await session.plan.path()] });
      }
      const before = filesIn(s.dir);
      const named = (await s.open().sweep({ ...policy, dryRun: true })).removed.map(({ path }) =>
        path
      );
      assertEquals(filesIn(s.dir), before);

      const { removed, errors } = await s.open().sweep(policy);
      assertEquals([removed.map(({ path }) => path), errors], [named, []]);
      for (const { days, state, paths } of made) {
        for (const path of paths) assertEquals(existsSync(path), !named.includes(path));
        if (state !== "idle" && state !== "ended") {
          assert(paths.every((path) => existsSync(path)), state);
        } else if (!policy.maxBytes) {
          assertEquals(named.includes(paths[0]), days * DAY > policy.sessionsMs);
        }
      }
    }),
    { seed: 4, numRuns: 25 * EFFORT },
  );
});

test("a plan written by hand for another tool's session is logged as that session's", async (s) => {
  const log = new ClaudeLog("theirs").user("hi").reply("hello");
  s.write(log.path, log.text);
  backdate(s.write(await (await s.logbook.plan("theirs")).path(), "by hand"), 40);
  await s.logbook.sweep();
  assertEquals([await idsIn(s), (await (await s.logbook.plan("theirs")).read(1)).content], [[
    "theirs",
  ], "by hand"]);
});

test("a session whose process is on another machine is spared between turns", async (s) => {
  const session = await aged(s, "remote", 100);
  const process = { pid: 1, seen: "2026-01-01T00:00:00Z", host: "another.invalid" };
  s.add(
    session.path,
    jsonLines({ seq: 4, time: process.seen, type: "process", active: null, process }),
  );
  await session.append(reply("done"));
  assertEquals((await s.logbook.sweep({ sessionsMs: DAY })).kept[0].reason, "running");
});
