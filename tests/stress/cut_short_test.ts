/** What was archived stays visible, whatever becomes of the original. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { gzipSync } from "node:zlib";
import { ClaudeLog, pathOf, textsOf } from "../support/builders.ts";
import { backdate, filesIn, jsonLines, SAMPLES, type Scratch, test } from "../support/scratch.ts";
import { rollout, rolloutPath } from "../history/upkeep/codex_logs.ts";

const WORDS = ["alpha", "bravo", "charlie", "delta"];
const talk = (id = "one") =>
  new ClaudeLog(id).user("alpha").reply("bravo").user("charlie").reply("delta");
const linesOf = (text: string) => text.split(/(?<=\n)/);

/** Every reader gives these messages, with the cache warm and with it off. */
async function assertReads(s: Scratch, id: string, texts: string[], replies?: number) {
  for (const cache of [true, false]) {
    const logbook = s.open({ cache });
    const session = await logbook.session(id);
    assertEquals(await pathOf(session), texts);
    assertEquals((await session.tree()).length, texts.length);
    const rows = (await logbook.list()).filter((row) => row.id === id);
    assertEquals(rows.map(({ message_count }) => message_count), [texts.length]);
    for (const text of texts) assertEquals((await logbook.search(text)).length, 1, text);
    if (replies) assertEquals((await logbook.usage()).total.output, 5 * replies);
  }
}

function assertWarned(s: Scratch) {
  assert(s.warnings.splice(0).some(({ message }) => message.includes("cut short")));
}

const CUTS = {
  "at the end of a line": (text: string) => linesOf(text).slice(0, 2).join(""),
  "in the middle of a line": (text: string) => linesOf(text).slice(0, 3).join("").slice(0, -40),
  "within its first line": (text: string) => text.slice(0, 30),
  "to nothing": () => "",
};

for (const [how, cut] of Object.entries(CUTS)) {
  for (const archivesBetween of [false, true]) {
    const when = archivesBetween ? "after" : "before";
    test(`a log that is cut ${how}, and grows ${when} the next archive, loses nothing`, async (s) => {
      const log = talk();
      const path = s.write(log.path, log.text);
      backdate(path, 0.3);
      await s.logbook.archive();
      await assertReads(s, "one", WORDS, 2);

      backdate(s.write(path, cut(log.text)), 0.2);
      if (archivesBetween) await s.logbook.archive();
      await assertReads(s, "one", WORDS, 2);
      assertWarned(s);

      backdate(s.add(path, linesOf(log.user("echo").reply("foxtrot").text).slice(4).join("")), 0.1);
      const all = [...WORDS, "echo", "foxtrot"];
      await assertReads(s, "one", all, 3);
      await s.logbook.archive();
      await assertReads(s, "one", all, 3);
      assertWarned(s);

      Deno.removeSync(path);
      await assertReads(s, "one", all, 3);
      await (await s.logbook.session("one")).remove({ force: true });
      assertEquals(filesIn(join(s.dir, "archive")), []);
    });
  }

  for (const victim of ["parent", "fork"]) {
    test(`a Codex ${victim} that is cut ${how} still gives the forks their start`, async (s) => {
      const texts = {
        parent: rollout("parent", ["alpha", "bravo", "charlie"]),
        fork: rollout("fork", ["delta", "echo"], { parent: "parent", cut: 4 }),
        leaf: rollout("leaf", ["foxtrot"], { parent: "fork", cut: 7 }),
      };
      for (const id in texts) backdate(s.write(`.codex/${rolloutPath(id)}`, texts[id]), 0.3);
      const assertWhole = async () => {
        for (const cache of [true, false]) {
          const logbook = s.open({ cache });
          assertEquals(await pathOf(await logbook.session("leaf")), [...WORDS, "echo", "foxtrot"]);
          const rows = await logbook.list();
          assertEquals(rows.length, 3);
          assertEquals(rows.find(({ id }) => id === "leaf").message_count, 6);
        }
      };
      await s.logbook.archive();
      await assertWhole();
      const path = s.write(`.codex/${rolloutPath(victim)}`, cut(texts[victim]));
      backdate(path, 0.2);
      await assertWhole();
      assertWarned(s);
      const more = { ordinal: 9, type: "event_msg", payload: { type: "task_complete" } };
      backdate(s.add(path, jsonLines(more)), 0.1);
      await assertWhole();
      await s.logbook.archive();
      await assertWhole();
      Deno.removeSync(join(s.home, ".codex"), { recursive: true });
      await assertWhole();
    });
  }
}

test("a cut that leaves the file's time as it was is found by the next archive", async (s) => {
  const log = talk();
  const path = s.write(log.path, log.text);
  Deno.utimeSync(path, 1e9, 1e9);
  await s.logbook.archive();
  Deno.utimeSync(s.write(path, linesOf(log.text)[0]), 1e9, 1e9);
  await s.logbook.archive();
  await assertReads(s, "one", WORDS, 2);
});

test("a log that only grew, even from nothing or from half a line, is one quiet session", async (s) => {
  const log = talk();
  for (const [at, length] of [0, 30, log.text.length - 20, log.text.length].entries()) {
    backdate(s.write(log.path, log.text.slice(0, length)), 1 - at / 10);
    if (length < log.text.length) await s.logbook.archive();
  }
  await assertReads(s, "one", WORDS, 2);
  await s.logbook.archive();
  assertEquals([s.warnings, filesIn(join(s.dir, "archive")).length], [[], 1]);
});

test("a log that is made anew is a second session, also once that one is emptied", async (s) => {
  const first = talk();
  backdate(s.write(first.path, first.text), 0.3);
  await s.logbook.archive();
  const second = new ClaudeLog("one", "/shop", Date.now() - 1000).user("golf").reply("hotel", {
    id: "other",
  });
  const assertBoth = async () => {
    const rows = await s.open().list();
    const paths = [];
    for (const { origin, id } of rows) {
      paths.push(await pathOf(await s.logbook.session(`${origin}/${id}`)));
    }
    assertEquals(paths, [["golf", "hotel"], WORDS]);
    assertEquals((await s.open().usage()).total.output, 15);
    assertEquals(await pathOf(await s.logbook.session("one")), ["golf", "hotel"]);
  };
  for (const [text, days] of [[second.text, 0.2], ["", 0.1]] as const) {
    backdate(s.write(first.path, text), days);
    await assertBoth();
    await s.logbook.archive();
    await assertBoth();
  }
  Deno.removeSync(join(s.home, first.path));
  await assertBoth();
  await (await s.logbook.session("one")).remove({ force: true });
  assertEquals(filesIn(join(s.dir, "archive")), []);
});

test("an empty log does not take in another root's session with its id", async (s) => {
  const log = talk();
  const root = join(s.home, "other");
  s.write(log.path.replace(".claude", root), log.text);
  await s.open({ from: [`claude-code=${root}`] }).archive();
  s.write(log.path, "");
  assertEquals(await pathOf(await s.logbook.session("one")), []);
  assertEquals(await pathOf(await s.logbook.session(`${root}/one`)), WORDS);
});

test("the replaced copies that an earlier release kept are read", async (s) => {
  const log = talk();
  const name = `${log.path.replace(".claude/", "")}.gz`;
  const archive = join(s.dir, "archive", "claude-code");
  backdate(
    s.write(join(archive, "replaced/20260101T000000000Z-1a2b", name), gzipSync(log.text)),
    2,
  );
  backdate(s.write(join(archive, name), gzipSync(linesOf(log.text)[0])), 1);
  await assertReads(s, "one", WORDS, 2);
});

test("a long log that is cut, and then grows past its old length, loses nothing", async (s) => {
  const log = new ClaudeLog("one");
  const say = (count: number) => {
    for (let at = 0; at < count; at++) log.user(`${log.lines.length} ${"x".repeat(20_000)}`);
    return linesOf(log.text).slice(-count).join("");
  };
  const numbers = async () =>
    (await pathOf(await s.open().session("one"))).map((text) => parseInt(text));
  const path = s.write(log.path, say(200));
  backdate(path, 1);
  await s.logbook.archive();
  assertEquals(await numbers(), [...log.lines.keys()]);
  Deno.truncateSync(path, 2_000_000);
  s.add(path, say(120));
  assertEquals(await numbers(), [...log.lines.keys()]);
});

for (const kind of Object.keys(SAMPLES) as (keyof typeof SAMPLES)[]) {
  for (const share of [0, 0.5]) {
    test(`${kind}: with every file cut to ${share} of its size, the answers stay`, async (s) => {
      const files = filesIn(s.sample(kind));
      const answers = async () => [
        // A title that a tool keeps beside the log is read as it is now.
        (await s.open().usage({ by: "session" })).rows.map((row) => ({ ...row, title: "" })),
        (await s.open().list()).map(({ id, message_count }) => [id, message_count]).sort(),
      ];
      const before = await answers();
      await s.logbook.archive();
      for (const path of files) {
        Deno.truncateSync(path, Math.floor(Deno.statSync(path).size * share));
      }
      assertEquals(await answers(), before);
      await s.logbook.archive();
      assertEquals(await answers(), before);
      for (const path of files) Deno.removeSync(path);
      assertEquals(await answers(), before);
    });
  }
}

function saveRune(s: Scratch, texts: string[], days: number) {
  const created = "2026-01-01T00:00:00Z";
  const nodes = texts.map((text, at) => ({
    id: text,
    parent_id: texts[at - 1] ?? "root",
    created,
    message: { role: "user", content: [{ type: "text", text }] },
  }));
  const session = { id: "doc", created, root_id: "root", active_id: texts.at(-1), nodes };
  const path = s.write(".rune/sessions/doc.json", JSON.stringify(session, undefined, 2));
  backdate(path, days);
  return path;
}

test("a document that is rewritten at each save has one copy", async (s) => {
  for (let count = 1; count <= WORDS.length; count++) {
    saveRune(s, WORDS.slice(0, count), 1 / count);
    backdate(s.write(".claude/tasks/one/1.json", JSON.stringify({ done: count })), 1 / count);
    await s.logbook.archive();
  }
  assertEquals([filesIn(join(s.dir, "archive")).length, s.warnings], [2, []]);
});

test("a document that lost messages keeps them, in one more copy", async (s) => {
  const path = saveRune(s, WORDS, 5);
  await s.logbook.archive();
  Deno.truncateSync(path, 100);
  await assertReads(s, "doc", WORDS);
  assertWarned(s);
  saveRune(s, WORDS.slice(0, 2), 4);
  await assertReads(s, "doc", WORDS);
  await s.logbook.archive();
  await assertReads(s, "doc", WORDS);
  assertWarned(s);

  saveRune(s, ["alpha", "bravo", "echo"], 3);
  await s.logbook.archive();
  const session = await s.logbook.session("doc");
  assertEquals(await pathOf(session), ["alpha", "bravo", "echo"]);
  assertEquals(textsOf(await session.tree()).sort(), [...WORDS, "echo"]);
  assertEquals(filesIn(join(s.dir, "archive")).length, 2);
  await session.remove({ force: true });
  assertEquals(filesIn(join(s.dir, "archive")), []);
});

test("a document that is archived in the middle of a save is read from the copy before", async (s) => {
  const path = saveRune(s, WORDS.slice(0, 2), 5);
  await s.logbook.archive();
  Deno.truncateSync(path, 100);
  await s.logbook.archive();
  await assertReads(s, "doc", WORDS.slice(0, 2));
  saveRune(s, WORDS, 0);
  await s.logbook.archive();
  await assertReads(s, "doc", WORDS);
  Deno.removeSync(path);
  await (await s.logbook.session("doc")).remove({ force: true });
  assertEquals(filesIn(join(s.dir, "archive")), []);
});
