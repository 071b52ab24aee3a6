/** opencode changes and deletes what it wrote, in a database that also holds logins. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { gunzipSync } from "node:zlib";
import { pathOf, textsOf } from "../support/builders.ts";
import { DATA, Opencode } from "../support/opencode.ts";
import { ROOT } from "../support/program.ts";
import { backdate, DAY, decode, filesIn, type Scratch, test, until } from "../support/scratch.ts";

const stored = (s: Scratch) =>
  filesIn(s.dir).map((path) => {
    const bytes = Deno.readFileSync(path);
    return decode(path.endsWith(".gz") ? gunzipSync(bytes) : bytes);
  }).join("\n");

async function rowOf(s: Scratch) {
  const logbook = s.open();
  const [{ title, turn }] = await logbook.status({ all: true });
  return [title, turn, (await logbook.usage()).total.output];
}

for (const generation of [1, 2] as const) {
  const name = `opencode ${generation}.x`;

  test(`${name}: work in the WAL is read, and the cache notices every change`, async (s) => {
    using db = new Opencode(s, generation);
    const before = Deno.readFileSync(db.path);
    db.session("ses_a");
    db.prompt("ses_a", "alpha");
    db.reply("ses_a", "bravo");
    const second = db.prompt("ses_a", "charlie");
    db.reply("ses_a", "delta");
    db.rest();
    assertEquals(await rowOf(s), ["alpha", 2, 10]);
    db.rewrite("alpha", "omega");
    db.rest();
    assertEquals(await rowOf(s), ["omega", 2, 10]);
    assertEquals((await s.open().search("omega")).length, 1);
    db.undo(second);
    assertEquals(await rowOf(s), ["omega", 1, 5]);
    db.run("BEGIN");
    db.prompt("ses_a", "not committed");
    assertEquals(await rowOf(s), ["omega", 1, 5]);
    assertEquals([Deno.readFileSync(db.path), s.warnings], [before, []]);
  });

  test(`${name}: only a session that changed is read again`, async (s) => {
    using db = new Opencode(s, generation);
    for (const id of ["ses_a", "ses_b", "ses_c", "ses_d"]) {
      db.session(id);
      db.prompt(id, `for ${id}`);
    }
    const bytesRead = async () => {
      let bytes = 0;
      await s.open({ onProgress: (_, total) => bytes = total }).list();
      return bytes;
    };
    const all = await bytesRead();
    assert(all > 0);
    assertEquals(await bytesRead(), 0);
    db.rewrite("for ses_b", "changed");
    assertEquals(await bytesRead(), all / 4);
  });

  test(`${name}: what was archived outlives undo and deletion, in one copy`, async (s) => {
    using db = new Opencode(s, generation);
    const answers = async () => {
      const session = await s.open().session("ses_a");
      const nodes = await session.tree();
      const branches = nodes.filter(({ parent }) => parent === nodes[1].id);
      return [await pathOf(session), textsOf(branches), (await s.open().usage()).total.output];
    };
    db.session("ses_a");
    db.prompt("ses_a", "one");
    db.reply("ses_a", "two");
    for (const text of ["wrong", "worse"]) {
      const prompt = db.prompt("ses_a", text);
      db.reply("ses_a", "sorry");
      assertEquals((await s.logbook.archive()).copied.length, 1);
      db.undo(prompt);
    }
    assertEquals(await answers(), [["one", "two"], ["wrong", "worse"], 15]);
    db.prompt("ses_a", "right");
    const final = [["one", "two", "right"], ["wrong", "worse", "right"], 15];
    assertEquals(await answers(), final);
    await s.logbook.archive();
    assertEquals(await s.logbook.archive(), { copied: [], unchanged: 1, errors: [] });
    assertEquals(await answers(), final);
    db.run(`DELETE FROM ${db.sessions}`);
    assertEquals(await answers(), final);
    assertEquals((await s.logbook.search("worse")).length, 1);
    assertEquals(filesIn(join(s.dir, "archive")), [
      join(s.dir, "archive", "opencode", "sessions", "ses_a.jsonl.gz"),
    ]);
    assertEquals([(await s.logbook.check()).problems, s.warnings], [[], []]);
  });

  test(`${name}: no login reaches the store`, async (s) => {
    using db = new Opencode(s, generation);
    db.session("ses_a");
    db.prompt("ses_a", "ordinary words");
    db.run("PRAGMA foreign_keys = OFF");
    const shares = generation === 1 ? ["session_share"] : [];
    for (const table of ["account", "control_account", "credential", ...shares]) {
      const columns = db.database.prepare(`PRAGMA table_info(${table})`).all();
      const values = columns.map(({ name }) => name === "session_id" ? "ses_a" : "PLANTED");
      db.run(`INSERT INTO ${table} VALUES (${values.map(() => "?")})`, ...values);
    }
    s.write(`${DATA}/auth.json`, '{"key":"PLANTED"}');
    s.write(`${DATA}/storage/session_share/ses_a.json`, '{"secret":"PLANTED"}');
    await s.logbook.archive();
    await Promise.all([s.logbook.status(), s.logbook.usage(), s.logbook.tail()]);
    await (await s.logbook.session("ses_a")).clone();
    assertEquals(await s.logbook.search("PLANTED"), []);
    assertEquals([stored(s).includes("ordinary words"), stored(s).includes("PLANTED")], [
      true,
      false,
    ]);
  });
}

test("opencode: the cache notices a file that is rewritten or deleted", async (s) => {
  const root = s.sample("opencode");
  const id = "ses_d52e907adffeySEBX80zLR0a5Y";
  const row = async () => (await s.open().status({ all: true })).find((row) => row.id === id);
  assertEquals((await row()).phase, "open");
  const last = filesIn(join(root, "storage", "message", id)).at(-1);
  const [part] = filesIn(last.replace(join("message", id), "part").replace(".json", ""))
    .filter((path) => JSON.parse(Deno.readTextFileSync(path)).type === "text");
  s.write(part, JSON.stringify({ type: "text", text: "Changed." }));
  assertEquals((await row()).last_note, "Changed.");
  Deno.removeSync(last);
  assertEquals((await row()).phase, "running");
});

test("opencode: a session that 2.x imports counts once beside its copy from 1.x", async (s) => {
  using old = new Opencode(s, 1);
  old.session("ses_a");
  const parentID = old.message("ses_a", "user", {}, [{ type: "compaction" }]);
  old.reply("ses_a", "In short", { summary: true, parentID });
  await s.logbook.archive();
  using latest = new Opencode(s, 2, `${DATA}/opencode-next.db`);
  latest.session("ses_a", { time_updated: old.time + 1000 });
  latest.message("ses_a", "compaction", { status: "completed", summary: "In short" });
  assertEquals(textsOf(await (await s.logbook.session("ses_a")).tree()), ["In short"]);
  assertEquals((await s.logbook.usage()).total.output, 5);
});

test("opencode: a follower is told of each step of a reply once", async (s) => {
  using db = new Opencode(s, 2);
  db.session("ses_a");
  db.prompt("ses_a", "go");
  const [lines, stop] = [[], new AbortController()];
  const following = (async () => {
    for await (const batch of s.logbook.follow({ signal: stop.signal })) {
      lines.push(...batch.map(({ text }) => text));
    }
  })();
  await until(() => lines.length === 1);
  const time = { created: db.time + 10 };
  const id = db.reply("ses_a", [], { time, finish: undefined });
  const content = [];
  const save = async (count: number, more = {}) => {
    const data = JSON.stringify({ time, content, ...more });
    db.run("UPDATE session_message SET data = ?, time_updated = ? WHERE id = ?", data, db.time, id);
    await until(() => lines.length >= count);
  };
  for (const command of ["ls", "pwd"]) {
    const state = { status: "running", input: { command } };
    content.push({ type: "tool", id: command, name: "shell", state, time: { ran: db.time += 10 } });
    await save(1 + content.length);
  }
  content.push({ type: "text", text: "Done." });
  await save(4, { time: { ...time, completed: db.time += 10 }, finish: "stop" });
  stop.abort();
  await following;
  assertEquals(lines, ["message: go", "shell ls", "shell pwd", "Done."]);
});

test("opencode: rm and sweep take copies and what the cache has, and nothing else", async (s) => {
  using db = new Opencode(s, 2);
  db.time -= 100 * DAY;
  for (const id of ["ses_live", "ses_removed", "ses_swept"]) {
    db.session(id);
    db.prompt(id, `words of ${id}`);
    db.reply(id, "ok");
  }
  await s.logbook.archive();
  await s.logbook.list();
  db.run("DELETE FROM session_v2 WHERE id != 'ses_live'");
  const theirs = () => [db.path, `${db.path}-wal`].map((path) => Deno.readFileSync(path));
  const before = theirs();
  const ids = async () => (await s.open().list()).map(({ id }) => id).sort();
  await (await s.open().session("ses_removed")).remove({ force: true });
  assert(!stored(s).includes("words of ses_removed"));
  assertEquals(await ids(), ["ses_live", "ses_swept"]);
  await s.open().sweep({ archivesMs: 30 * DAY });
  assertEquals([await ids(), filesIn(join(s.dir, "archive")).length], [["ses_live"], 1]);
  await (await s.open().session("ses_live")).remove({ force: true });
  assertEquals([await ids(), filesIn(join(s.dir, "archive"))], [["ses_live"], []]);
  assertEquals(theirs(), before);
});

test("opencode: a bad row costs only itself, and a damaged copy is set aside", async (s) => {
  using db = new Opencode(s, 2);
  db.session("ses_a");
  const [, broken] = ["one", "two", "three"].map((text) => db.prompt("ses_a", text));
  db.run("UPDATE session_message SET data = '{' WHERE id = ?", broken);
  assertEquals(await pathOf(await s.logbook.session("ses_a")), ["one", "three"]);
  assert(s.warnings[0].message.includes(broken));
  const [{ copy }] = (await s.logbook.archive()).copied;
  Deno.truncateSync(copy, 40);
  const [{ kept }] = (await s.logbook.archive()).copied;
  assertEquals(Deno.statSync(kept).size, 40);
});

test("opencode: the database is read with the permissions of a release", async (s) => {
  const root = s.sample("opencode");
  backdate(join(root, "opencode.db"), 1);
  const flags = ["read", "write", "env", "run", "sys"].map((name) => `--allow-${name}`);
  const program = [Deno.execPath(), "run", "-q", "--no-prompt", ...flags, join(ROOT, "main.ts")];
  const { stdout, stderr } = await s.run(["session", "list", "--json"], {}, program);
  assertEquals([stderr, JSON.parse(stdout).length], ["", 14]);
});

test("opencode: a runtime with no SQLite says so once, and reads the rest", async (s) => {
  s.sample("opencode");
  const { getBuiltinModule } = process;
  const countWithout = async () => {
    process.getBuiltinModule = () => undefined;
    try {
      const logbook = s.open({ cache: false });
      await logbook.usage();
      return (await logbook.list()).length;
    } finally {
      process.getBuiltinModule = getBuiltinModule;
    }
  };
  assertEquals(await countWithout(), 6);
  assertEquals(s.warnings.map(({ message }) => message.includes("no SQLite")), [true]);
  await s.logbook.archive();
  assertEquals(await countWithout(), 14);
});
