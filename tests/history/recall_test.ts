import { assert, assertEquals, assertMatch } from "@std/assert";
import { ClaudeLog, user } from "../support/builders.ts";
import { jsonLines, test } from "../support/scratch.ts";

test("recall ranks by any form of any word, and shows a clone's original", async (s) => {
  const cart = await s.logbook.create({ id: "cart" });
  await cart.append(user("Rounding the Café totals 购物车"));
  await cart.clone();
  await (await s.logbook.create({ id: "tax" })).append(user("The total tax"));
  const found = async (...words) => (await s.json(["recall", ...words])).map((hit) => hit.session);
  assertEquals(await found("rounded", "total", "zebra"), ["cart", "tax"]);
  assertEquals(await found("CAFE"), ["cart"]);
  assertEquals(await found("购物"), ["cart"]);
  assertEquals((await s.run(["recall", "zebra"])).code, 3);
});

test("recall allows for a slip, and for words that are split or joined", async (s) => {
  const said = {
    notes: "Write the changelog",
    parts: "List part numbers",
    form: "The forms v1234",
  };
  for (const [id, text] of Object.entries(said)) {
    await (await s.logbook.create({ id })).append(user(text));
  }
  const marked = async (words) =>
    (await s.logbook.recall(words)).map(({ snippet, match }) => snippet.slice(...match));
  for (const words of ["chnagelog", "changlog", "changellog", "Chamgelog", "change log"]) {
    assertEquals(await marked(words), ["changelog"], words);
  }
  assertEquals(await marked("partnumbers"), ["part"]);
  // A short word, one with a digit, and one that some session has are taken as they are.
  assertEquals(await marked("farm v1235"), []);
  await (await s.logbook.create()).append(user("The farms"));
  assertEquals(await marked("farms"), ["farms"]);
});

test("recall puts a session before a subagent that said the same", async (s) => {
  await s.logbook.create({ id: "lead" });
  for (const options of [{ id: "own" }, { id: "sub", parent: "lead" }]) {
    await (await s.logbook.create(options)).append(user("Round the totals"));
  }
  const hits = await s.logbook.recall("totals");
  assertEquals(hits.map(({ session }) => session), ["own", "sub"]);
  assert(hits[0].score > hits[1].score);
});

test("search_sessions respells nothing, which would tell whether a secret has a word", async (s) => {
  await (await s.logbook.create()).append(user("Round the totals"));
  const { tools } = await s.logbook.toolset({ recall: true });
  const search = tools.find(({ name }) => name === "search_sessions");
  const ask = async (query) => (await search.call({ query }, { session: "caller" })).text;
  assertMatch(await ask("totals"), /Round the totals/);
  assertMatch(await ask("totlas"), /^No matches/);
});

test("recall reads a session that has left an empty log of its id in another project", async (s) => {
  const log = new ClaudeLog("3f2a9c1e-0000-4000-8000-000000000000").user("Round the totals");
  s.write(log.path, log.text);
  s.write(log.path.replace("-shop", "-other"), jsonLines({ type: "ai-title", aiTitle: "Moved" }));
  for (const _ of ["cold", "warm"]) {
    assertEquals((await s.open().recall("totals")).map(({ session }) => session), [log.id]);
  }
});
