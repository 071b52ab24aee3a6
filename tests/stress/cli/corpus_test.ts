import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { denoRun, ROOT } from "../../support/program.ts";
import { test } from "../../support/scratch.ts";

const tokensOf = (
  { input, output, cacheRead, cacheCreation },
) => [input, output, cacheRead, cacheCreation];

test("usage and search give a corpus's known totals, with the cache cold, warm and deleted", async (s) => {
  const corpus = join(s.root, "corpus");
  await s.run(
    [corpus, "--sessions", "210", "--mb", "12"],
    {},
    denoRun(join(ROOT, "tests/support/make_corpus.ts")),
  );
  const truth = JSON.parse(Deno.readTextFileSync(join(corpus, "truth.json")));
  const from = ["--from", `claude-code=${join(corpus, ".claude")}`];

  for (const cache of ["cold", "warm", "deleted"]) {
    if (cache === "deleted") Deno.removeSync(join(s.dir, "cache"), { recursive: true });
    for (
      const [by, known] of Object.entries({
        day: truth.byDay,
        model: truth.byModel,
        session: truth.bySession,
      })
    ) {
      const { rows } = await s.json(["usage", "--by", by, ...from]);
      assertEquals(
        rows.map((
          { key, input, output, cache_read, cache_write },
        ) => [key, input, output, cache_read, cache_write]),
        Object.entries(known).map(([key, value]) => [key, ...tokensOf(value.tokens ?? value)]),
      );
    }
    const hits = await s.json(["search", truth.planted.word, ...from]);
    assertEquals(hits.map(({ session }) => session).sort(), Object.keys(truth.planted.sessions));
    for (const { id, turn, tool_calls } of await s.json(["status", "--all", ...from])) {
      assertEquals([turn, tool_calls], [
        truth.bySession[id].prompts,
        truth.bySession[id].toolCalls,
      ]);
    }
  }
});
