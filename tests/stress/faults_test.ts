/** Makes each step of each writing operation fail in turn, and then looks at what is left. */
import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { Logbook } from "../../lib/logbook.ts";
import { Store } from "../../lib/store/store.ts";
import { ClaudeLog, pathOf, reply, textsOf, user } from "../support/builders.ts";
import { type Fault, FaultyDisk } from "../support/faulty_disk.ts";
import { backdate, DAY, type Scratch, test } from "../support/scratch.ts";

const on = (work) => async (logbook) => work(await logbook.session("main"), logbook);

const OPERATIONS = {
  create: (logbook) => logbook.create({ id: "new" }),
  resume: (logbook) => logbook.create({ id: "old", resume: true }),
  "start planning": (logbook) => logbook.startPlanning("goal", { id: "new" }),
  append: on((session) => session.append(reply("added"))),
  record: on((session) => session.record([reply("added"), user("added too")])),
  set: on((session) => session.set({ name: "named" })),
  fork: on((session) => session.fork(null)),
  clone: on((session) => session.clone({ id: "new" })),
  compact: on((session) => session.compact(() => "summary")),
  send: on((session) => session.send("sent")),
  take: on((session) => session.take()),
  end: async (logbook) => (await logbook.session("old")).end("failed"),
  ask: on((session) => session.ask("And then?")),
  answer: on((session) => session.answer("That one")),
  dismiss: on((session) => session.dismiss()),
  iterate: on((session) => session.iterate()),
  "planning status": on((session) => session.setPlanningStatus("timed_out")),
  "plan write": on((session) => session.plan.write("new plan")),
  "plan write over an edit": async (logbook) => (await logbook.plan("old")).write("new plan"),
  "plan write to a new session": async (logbook) => (await logbook.plan("new")).write("new plan"),
  "plan ready": async (logbook) => (await logbook.plan("old")).ready(),
  verdict: on((session) => session.plan.approve()),
  "first companion write": async (logbook) => (await logbook.session("theirs")).ask("Which?"),
  transcript: on((session) => session.saveTranscript()),
  remove: on((session) => session.remove({ force: true })),
  "sweep plans": (logbook) => logbook.sweep(),
  "sweep sessions": (logbook) => logbook.sweep({ sessionsMs: 30 * DAY }),
  archive: (logbook) => logbook.archive(),
};

async function prepare(s: Scratch) {
  for (const folder of [s.home, s.dir]) {
    if (existsSync(folder)) Deno.removeSync(folder, { recursive: true });
  }
  s.write("project/.agents/README", "");
  const logbook = s.open({ sync: false });
  const main = await logbook.create({ id: "main" });
  await main.record([user("one"), reply("two"), user("three")]);
  await main.send("queued");
  await main.ask("Which?");
  await main.plan.write("old plan");
  await main.plan.ready();

  const old = await s.open({ sync: false, now: () => new Date(Date.now() - 90 * DAY) }).create({
    id: "old",
  });
  await old.end();
  backdate(s.write((await old.plan.write("stale plan")).path, "edited plan"), 80);
  backdate(old.path, 90);

  const log = new ClaudeLog("theirs").user("archived");
  s.write(log.path, log.text);
  await logbook.archive();
  s.write(log.path, log.reply("since then").text);
}

/** What can be seen of the store, as independent facts. */
async function factsOf(s: Scratch): Promise<Record<string, unknown>> {
  const logbook = s.open({ sync: false });
  const facts = {};
  for (const { id, source, name } of await logbook.list()) {
    const session = await logbook.session(id);
    const { conversation, iterations, status } = await session.planning();
    const history = await session.plan.history().catch(() => []);
    const [{ queued, phase }] = await logbook.status({ names: [id] });
    Object.assign(facts, {
      [`${id} is`]: [source, name, iterations, status, queued],
      [`${id} has ended`]: ["closed", "failed"].includes(phase) && phase,
      [`${id} begins`]: (await pathOf(session))[0],
      [`${id} plan`]: await session.plan.read().then(({ content }) => content, () => undefined),
    });
    for (const text of textsOf(await session.tree())) facts[`${id} said ${text}`] = true;
    for (const { text } of conversation) facts[`${id} exchanged ${text}`] = true;
    for (const { revision, state } of history) {
      facts[`${id} revision ${revision}`] = [(await session.plan.read(revision)).content, state];
    }
  }
  const archive = s.open({
    cache: false,
    from: [`claude-code=${join(s.dir, "archive/claude-code")}`],
  });
  facts["archive"] = await pathOf(await archive.session("theirs"));
  facts["transcripts"] = (await logbook.transcripts()).map(({ message_count }) => message_count);
  return facts;
}

async function attempt(s: Scratch, operation, fault?: Fault, at?: number) {
  await prepare(s);
  const disk = new FaultyDisk(s.root, fault, at);
  // The cache is never synced, and has tests of its own.
  const logbook = new Logbook(new Store(s.options({ cache: false }), disk));
  const acknowledged = await operation(logbook).then(
    (result) => !result?.errors?.length,
    (error) => {
      assert(fault && /space left|output error/.test(error.message), error.stack);
      return false;
    },
  );
  return { disk, acknowledged };
}

const CASES = [["error"], ["short"], ["full"], ["dead", "synced"], ["dead", "latest"]] as const;

for (const [name, operation] of Object.entries(OPERATIONS)) {
  test(
    `${name}: a fault at any step leaves each fact old or new, and the next write works`,
    async (s) => {
      await prepare(s);
      const before = await factsOf(s);
      const { disk: { steps } } = await attempt(s, operation);
      const after = await factsOf(s);
      assert(JSON.stringify(after) !== JSON.stringify(before));

      // One step past the last, the power goes just after the operation was acknowledged.
      for (let at = 0; at <= steps; at++) {
        for (const [fault, names] of at < steps ? CASES : CASES.slice(3)) {
          const { disk, acknowledged } = await attempt(s, operation, fault, at);
          if (names) disk.losePower(names);
          const [facts, place] = [await factsOf(s), `${fault} at step ${at} of ${steps}, ${names}`];
          if (fault === "short") assert(acknowledged, place);
          for (const key of Object.keys({ ...before, ...after, ...facts })) {
            if (JSON.stringify(facts[key]) === JSON.stringify(after[key])) continue;
            if (
              !acknowledged && JSON.stringify(facts[key]) === JSON.stringify(before[key])
            ) continue;
            assertEquals(facts[key], after[key], `${place}: ${key}`);
          }
          for (const id of ["main", "old", "new"]) {
            const logbook = s.open({ sync: false });
            await (await logbook.plan(id)).write("next plan");
            const session = await logbook.session(id);
            await session.append(user("next"));
            assertEquals([(await pathOf(session)).at(-1), (await session.plan.read()).content], [
              "next",
              "next plan",
            ]);
          }
        }
      }
    },
  );
}
