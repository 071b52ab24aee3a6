/** This machine is one of the machines: having others changes nothing of what it answers. */
import { assert, assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { NotFoundError } from "../../../lib/mod.ts";
import { reply, user } from "../../support/builders.ts";
import { fakeSsh, farMachine, script } from "../../support/far.ts";
import { configure } from "../../support/homes.ts";
import { posixTest, SAMPLES, type Scratch, test } from "../../support/scratch.ts";

function addDevbox(s: Scratch) {
  fakeSsh(s);
  const far = farMachine(s, "devbox");
  configure(s, { origins: { devbox: { ssh: "devbox", command: far.command, timeout: "2m" } } });
  return far;
}

async function firstOf(items, isWanted = (_item) => true) {
  for await (const item of items) if (isWanted(item)) return item;
}

const dirtyRepo = (s: Scratch) => s.shell("git init -q . && touch new").finish();

posixTest("every reading call gives the same with and without an empty ssh origin", async (s) => {
  for (const kind of Object.keys(SAMPLES)) s.sample(kind);
  await dirtyRepo(s);
  const session = await s.logbook.create({ id: "cart", agent: "fixer" });
  await session.record([user("fix the cart"), reply("done", { usage: { input: 5 } })]);
  await session.ask("Which currency?");
  const now = new Date();
  const all = { all: true };
  const calls = [
    (book) => book.status(all),
    (book) => book.status({ names: ["fixer", "codex"] }),
    (book) => book.counts(all),
    (book) => book.inbox(),
    (book) => book.list(),
    (book) => book.list({ limit: 3 }),
    (book) => book.tail({ count: Infinity }),
    (book) => book.tail({ names: ["cart"] }),
    (book) => book.search("the", { limit: 40 }),
    (book) => Array.fromAsync(book.lazySearch("the", { bySession: true })),
    (book) => book.usage({ by: "session,repo" }),
    (book) => book.usage({ by: "block" }),
    async (book) => [...await book.usageRows()],
    (book) => firstOf(book.watch(all)),
    (book) => firstOf(book.follow()),
    (book) =>
      firstOf(
        book.monitor({ names: ["fixer"], usage: true }),
        ({ partial, rows: [row] }) => !partial && row.usage && row.changed_files > 0,
      ),
  ];
  const answers = () => {
    const book = s.open({ now: () => now });
    return Promise.all(calls.map((call) => call(book)));
  };
  const alone = await answers();
  addDevbox(s);
  for (const [at, answer] of (await answers()).entries()) {
    assert(Object.keys(answer).length > 0, `${calls[at]}`);
    assertEquals(answer, alone[at], `${calls[at]}`);
  }
});

posixTest(
  "counts run no git on any machine, and a watch's first rows have its counts",
  async (s) => {
    await dirtyRepo(s);
    const far = addDevbox(s);
    for (const [id, book] of Object.entries({ here: s.logbook, there: far.logbook })) {
      await (await book.create({ id, cwd: s.cwd })).ask("Which?");
    }
    const rows = await firstOf(s.open().watch());
    assertEquals(rows.map(({ changed_files }) => changed_files), [1, 1]);

    const runs = s.write("git-runs", "");
    script(s, "bin/git", `echo "$*" >> ${runs}`);
    assertEquals(await s.open().counts(), { waiting: 2, running: 0 });
    assertEquals(Deno.readTextFileSync(runs), "");
  },
);

posixTest("a machine that knows no call for counts is counted from its rows", async (s) => {
  const far = addDevbox(s);
  await (await far.logbook.create({ id: "there" })).ask("Which?");
  const rename = `while read -r line; do echo "$line" | sed s/phases/unheard_of/; done`;
  const command = script(s, "older", `${rename} | ${far.command} "$@"`);
  configure(s, { origins: { devbox: { ssh: "devbox", command, timeout: "2m" } } });
  assertEquals([await s.open().counts(), s.warnings], [{ waiting: 1, running: 0 }, []]);
});

test("a live call refuses a name that no machine knows", async (s) => {
  await s.logbook.create({ id: "here" });
  const refuse = (book, name: string) =>
    Promise.all(["follow", "watch", "monitor"].map((call) => {
      const items = book[call]({ names: ["here", name], signal: AbortSignal.timeout(20_000) });
      return assertRejects(() => firstOf(items), NotFoundError, name);
    }));
  await refuse(s.open(), "typo");
  await addDevbox(s).logbook.create({ id: "there" });
  const book = s.open();
  const [rows] = await Promise.all([
    firstOf(book.watch({ names: ["there"] })),
    refuse(book, "typo"),
    refuse(book, "devbox/here"),
  ]);
  assertEquals([rows.map(({ origin }) => origin), s.warnings], [["devbox"], []]);
});

posixTest("a live call waits for a name that a machine which is down may know", async (s) => {
  fakeSsh(s, { down: "exit 255" });
  configure(s, { origins: { down: { ssh: "down" } } });
  const snapshots = s.open().monitor({ names: ["fixer"] });
  assertEquals((await firstOf(snapshots, ({ partial }) => !partial)).unreachable, ["down"]);
});

test("usage tells sessions apart as status does, though they began at one moment", async (s) => {
  const far = addDevbox(s);
  const now = new Date();
  for (const [agent, dir] of Object.entries({ one: s.dir, other: far.logbook.dir })) {
    const session = await s.open({ dir, now: () => now }).create({ id: "nightly", agent });
    await session.append(reply("done", { usage: { input: 10 } }));
  }
  const book = s.open();
  const [rows, usage] = await Promise.all([book.status(), book.usage({ by: "session" })]);
  assertEquals(rows.map(({ origin }) => origin), ["devbox", "local"]);
  assertEquals(usage.rows.map(({ key, input }) => [key, input]), [
    ["devbox/nightly", 10],
    ["local/nightly", 10],
  ]);
});

test("a copy over ssh of a session in a home counts once, behind a namesake too", async (s) => {
  const far = addDevbox(s);
  const home = join(s.root, "mirror");
  for (const [book, input] of [[s.logbook, 1], [far.logbook, 20]]) {
    await (await book.create({ id: "fix" })).append(reply("done", { usage: { input } }));
  }
  s.copy(far.logbook.dir, join(home, ".local/share/logbook"));
  const devbox = { ssh: "devbox", command: far.command, timeout: "2m" };
  configure(s, { origins: { devbox, mirror: { home } } });
  const book = s.open();
  const [list, usage] = await Promise.all([book.list(), book.usage()]);
  assertEquals([list.map(({ origin }) => origin), usage.total.input], [["devbox", "local"], 21]);
});

posixTest("another machine gives stop reasons, and the request at an earlier node", async (s) => {
  const far = addDevbox(s);
  const session = await far.logbook.create({ id: "cart" });
  const at = await session.append({ role: "user", content: "Fix it" });
  const then = await session.as("anthropic").request();
  await session.append({ role: "assistant", content: "I will", stop_reason: "max_tokens" });
  const reached = await s.open().reach("cart", "read");
  assertEquals([reached.origin, await reached.as("anthropic").request({ at })], ["devbox", then]);
  assertEquals((await reached.tree())[1].stop_reason, "max_tokens");
});
