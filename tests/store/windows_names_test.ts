/** Ids that Windows would change, or take for a device. */
import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { readPlanFile, writePlanFile } from "../../lib/mod.ts";
import { reply, user } from "../support/builders.ts";
import { backdate, DAY, posixTest, test } from "../support/scratch.ts";

const IDS = ["v1", "v1.", "v1..", "con", "NUL", "aux.txt", "com1.", "lpt9.a.b", "console"];

const namesIn = (folder) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();
const previews = async (s) =>
  (await s.open().list()).map(({ id, preview }) => [id, preview]).sort();

test("each id keeps its own log and plan, until it is swept or removed", async (s) => {
  for (const id of IDS) {
    const session = await s.logbook.create({ id });
    await session.append(user(`in ${id}`));
    await session.plan.write(`plan of ${id}`);
    await session.append(reply("Done"));
  }
  assertEquals(await previews(s), IDS.map((id) => [id, `in ${id}`]).sort());
  for (const id of IDS) {
    const { content, path } = await (await s.open().session(id)).plan.read();
    assertEquals([content, Deno.readTextFileSync(path)], [`plan of ${id}`, `plan of ${id}`]);
  }

  await (await s.logbook.session("v1.")).remove({ force: true });
  assertEquals((await previews(s)).map(([id]) => id).sort(), IDS.toSpliced(1, 1).sort());
  await s.daysAgo(-100).sweep({ sessionsMs: DAY });
  assertEquals(["sessions", "session_plans"].flatMap((name) => namesIn(join(s.dir, name))), []);
  assertEquals(s.warnings, []);
});

test("a plan file with no log is swept into the session of its id", async (s) => {
  const folder = join(s.dir, "session_plans");
  backdate(await writePlanFile(folder, "nul", "alone"), 100);
  assertEquals((await readPlanFile(folder, "nul")).content, "alone");
  await s.logbook.sweep();
  assertEquals(namesIn(folder), []);
  assertEquals(
    (await (await s.logbook.session("nul")).plan.read(1)).content,
    "alone",
  );
});

test("a store with the names that Windows gives is read and written on any system", async (s) => {
  for (const [id, folder, plan] of [["con", "%63on", "%63on.md"], ["v1.", "v1%2E", "v1..md"]]) {
    const header = { seq: 1, time: "2026-01-01T00:00:00.000Z", type: "session", active: null };
    s.write(
      join(s.dir, "sessions", folder, "events.jsonl"),
      `${JSON.stringify({ ...header, format: 1, id })}\n`,
    );
    s.write(join(s.dir, "session_plans", plan), `plan of ${id}`);
    const session = await s.logbook.create({ id, resume: true });
    await session.record([user(`in ${id}`), reply("Done")]);
    assertEquals((await session.plan.read()).content, `plan of ${id}`);
  }
  assertEquals(await previews(s), [["con", "in con"], ["v1.", "in v1."]]);
  assertEquals(namesIn(join(s.dir, "sessions")), ["%63on", "v1%2E"]);

  await (await s.logbook.session("con")).set({ pinned: true });
  await s.daysAgo(-100).sweep();
  assertEquals(namesIn(join(s.dir, "session_plans")), ["%63on.md"]);
});

test("the session `v1.` that the first release put in `v1` on Windows opens as `v1`", async (s) => {
  const session = await s.logbook.create({ id: "v1" });
  await session.append(user("kept"));
  s.write(session.path, Deno.readTextFileSync(session.path).replace('"id":"v1"', '"id":"v1."'));
  assertEquals([await previews(s), (await s.open().check()).problems], [[["v1", "kept"]], []]);
});

posixTest("elsewhere, files and locks have the names that every release gives them", async (s) => {
  for (const id of IDS) {
    await (await s.logbook.create({ id })).plan.write("plan");
    const lock = `locks/${id.toLowerCase()}.lock`;
    for (const path of [`sessions/${id}/events.jsonl`, `session_plans/${id}.md`, lock]) {
      assert(existsSync(join(s.dir, path)), path);
    }
  }
});
