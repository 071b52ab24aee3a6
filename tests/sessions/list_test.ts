import { assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { ConflictError, InputError, NotFoundError } from "../../lib/mod.ts";
import { ClaudeLog, reply, user } from "../support/builders.ts";
import { IS_WINDOWS, test } from "../support/scratch.ts";

test("list() is newest first, and previews the first prompt of the active branch", async (s) => {
  const old = await s.daysAgo(2).create({ id: "old" });
  await old.record([
    { type: "message", role: "system", content: "rules" },
    user(`  a\n\tb ${"🚀".repeat(80)}`),
  ]);
  const forked = await s.logbook.create({ id: "forked" });
  const [, first] = await forked.record([user("first"), reply("ok")]);
  await forked.fork(null);
  await forked.append(user("second"));

  const shown = async () =>
    (await s.logbook.list()).map(({ id, preview, message_count }) => [id, preview, message_count]);
  assertEquals(await shown(), [["forked", "second", 3], ["old", `a b ${"🚀".repeat(67)}…`, 2]]);
  await forked.fork(first);
  assertEquals((await shown())[0], ["forked", "first", 3]);
  assertEquals((await s.logbook.list({ limit: 1 })).length, 1);
});

test(
  "list() matches the recorded directory, resolved, and never a folder's name",
  async (s) => {
    for (const [id, cwd] of [["dash", "a/b-c"], ["slash", "a/b/c"], ["below", "a/b-c/d"]]) {
      Deno.mkdirSync(join(s.cwd, cwd), { recursive: true });
      const log = new ClaudeLog(id, join(s.cwd, cwd)).user("hi");
      s.write(log.path, log.text);
    }
    const idsIn = async (cwd: string) => (await s.logbook.list({ cwd })).map(({ id }) => id);
    assertEquals(await Promise.all(["a/b-c", "a/b/c/", "a", "other"].map(idsIn)), [
      ["dash"],
      ["slash"],
      [],
      [],
    ]);
    if (IS_WINDOWS) return assertEquals(await idsIn("A\\B-C"), ["dash"]);
    Deno.symlinkSync("a/b-c", join(s.cwd, "link"));
    assertEquals([await idsIn("link"), await idsIn(" ")], [["dash"], []]);
  },
);

test("a whole id wins, and a prefix must be unique and, to write, 8 characters", async (s) => {
  for (
    const id of ["abc", "abcdef0011", "abcdef0022", "fedcba9876", "abcdefgh-1", "zyxwvuts-long"]
  ) {
    await s.logbook.create({ id });
  }
  const idOf = async (name: string, precision?: string) =>
    (await s.logbook.session(name, precision)).id;
  assertEquals([await idOf("abc", "read"), await idOf("z", "read"), await idOf("fedcba98")], [
    "abc",
    "zyxwvuts-long",
    "fedcba9876",
  ]);
  await assertRejects(() => idOf("abcdef00"), InputError, "matches 2 sessions");
  await assertRejects(() => idOf("fed"), NotFoundError, "first 8 characters");
  await assertRejects(() => idOf("fedcba98", "whole"), NotFoundError, "whole id");
  const shortened = await s.logbook.shortIds(["abc", "abcdefgh-1", "zyxwvuts-long"]);
  assertEquals([...shortened.values()], ["abc", "abcdefgh-1", "zyxwvuts-long"]);
});

test("two sources can share an id, and each has its own plan", async (s) => {
  const log = new ClaudeLog("twin").user("theirs");
  s.write(log.path, log.text);
  await (await s.logbook.session("twin")).plan.write("their plan");
  await (await s.logbook.create({ id: "twin" })).plan.write("our plan");

  await assertRejects(() => s.logbook.session("twin", "read"), InputError, "name its source");
  const planOf = async (name: string) => (await (await s.logbook.plan(name)).read()).content;
  assertEquals([await planOf("claude-code:twin"), await planOf("logbook:twin")], [
    "their plan",
    "our plan",
  ]);
});

test('"." is the innermost caller, or for reading the newest session here', async (s) => {
  await s.daysAgo(1).create({ id: "older" });
  await s.logbook.create({ id: "newer" });
  await s.logbook.create({ id: "elsewhere", cwd: s.home });
  const dot = async (env: object, precision?: string) => {
    const { source, id } = await s.open({ env: { ...s.env, ...env } }).session(".", precision);
    return `${source}:${id}`;
  };
  assertEquals(await dot({}, "read"), "logbook:newer");
  await assertRejects(() => dot({}), InputError, "LOGBOOK_SESSION");
  assertEquals(await dot({ LOGBOOK_SESSION: "older" }), "logbook:older");
  assertEquals(await dot({ LOGBOOK_SESSION: "older", CODEX_THREAD_ID: "t1" }), "codex:t1");
});

test("another store can be read, and is never written to", async (s) => {
  const other = join(s.root, "other");
  await (await s.open({ dir: other }).create({ id: "far" })).append(user("hello"));
  const session = await s.open({ from: [`logbook=${other}`] }).session("far");
  assertEquals((await session.nodes()).length, 1);
  await assertRejects(() => session.append(user("no")), ConflictError, "another store");
});

test("a preview follows the active branch from one process to the next", async (s) => {
  const previews = async () => (await s.open().list()).map(({ preview }) => preview);
  const log = new ClaudeLog("one").user("first try").reply("no")
    .user("second try", { parentUuid: null });
  s.write(log.path, log.text);
  assertEquals(await previews(), ["second try"]);

  const grow = (more: () => unknown) => {
    const { length } = log.text;
    more();
    s.add(log.path, log.text.slice(length));
  };
  grow(() => log.reply("yes").user("thanks"));
  assertEquals(await previews(), ["second try"]);
  grow(() => log.user("back again", { parentUuid: log.lines[1].uuid }));
  assertEquals(await previews(), ["first try"]);
});

test("a session that was rewound to its start has no preview until its next prompt", async (s) => {
  const session = await s.logbook.create();
  await session.append(user("first try"));
  await session.fork(null);
  assertEquals((await s.open().list())[0].preview, "");
  await session.append({ role: "system", content: "Be brief" });
  await session.append(user("second try"));
  assertEquals((await s.open().list())[0].preview, "second try");
});
