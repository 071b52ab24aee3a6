import { assert, assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { ConflictError } from "../../lib/mod.ts";
import { savedVariants, user } from "../support/builders.ts";
import { backdate, filesIn, FIXTURES, SAMPLES, test } from "../support/scratch.ts";

async function everything(logbook) {
  const sessions = await logbook.list();
  const trees = [];
  for (const { id } of sessions) trees.push(await (await logbook.session(id)).tree());
  const { skipped, ...usage } = await logbook.usage({ by: "session" });
  return {
    skipped: skipped.length,
    list: sessions.map(({ path: _, cwd: __, ...rest }) => rest),
    trees,
    usage,
    tail: await logbook.tail({ count: Infinity }),
  };
}

for (const kind of Object.keys(SAMPLES) as (keyof typeof SAMPLES)[]) {
  test(`${kind}: sessions clone and export, and are never changed`, async (s) => {
    const root = s.sample(kind);
    const contents = () => filesIn(root).map((path) => [path, Deno.readTextFileSync(path)]);
    const [before, usage] = [contents(), await s.logbook.usage()];
    for (const { id } of await s.logbook.list()) {
      const session = await s.logbook.session(id);
      assertEquals(await (await session.clone()).messages(), await session.messages());
      assert([...await session.export({ format: "html" })].join("").includes(id));
      assertEquals((await session.info()).source, kind);
      const changes = [
        () => session.append(user("x")),
        () => session.fork(null),
        () => session.compact(() => "x"),
        () => session.send("x"),
        () => session.take(),
        () => session.end(),
        () => session.remove(),
      ];
      for (const change of changes) await assertRejects(change, ConflictError, "a clone of it");
    }
    assertEquals([contents(), await s.logbook.usage()], [before, usage]);
  });

  test(`${kind}: archived sessions count once, and outlive their originals`, async (s) => {
    const root = s.sample(kind);
    const before = await everything(s.logbook);
    assertEquals((await s.logbook.archive()).errors, []);
    assertEquals(await everything(s.logbook), before);
    for (const path of filesIn(root)) Deno.removeSync(path);
    assertEquals(await everything(s.logbook), before);
  });

  test(`${kind}: logs read the same however they were saved`, async (s) => {
    const root = s.sample(kind);
    const clean = await everything(s.logbook);
    const logs = filesIn(root).filter((path) => /\.jsonl?$/.test(path)).map((
      path,
    ) => [path, Deno.readTextFileSync(path)]);
    // csf's own reader leaves a last line with no line feed unread.
    for (
      const variant of Object.keys(savedVariants("")).filter((name) =>
        kind !== "csf" || !name.includes("final")
      )
    ) {
      for (const [path, text] of logs) backdate(s.write(path, savedVariants(text)[variant]), 0.01);
      assertEquals(await everything(s.logbook), clean, variant);
    }
  });
}

test("each source honours its tool's own variable", async (s) => {
  const variables = {
    CLAUDE_CONFIG_DIR: [SAMPLES["claude-code"], 16],
    CODEX_HOME: [SAMPLES.codex, 12],
    PI_CODING_AGENT_DIR: [SAMPLES.pi, 6],
    PI_CODING_AGENT_SESSION_DIR: [`${SAMPLES.pi}/sessions/--home-dev-shop--`, 6],
    GEMINI_CLI_HOME: ["gemini", 16],
    QWEN_HOME: [SAMPLES.qwen, 7],
    QWEN_RUNTIME_DIR: [SAMPLES.qwen, 7],
    COPILOT_HOME: [SAMPLES.copilot, 8],
    CLINE_DIR: ["cline/.cline", 15],
    CLINE_DATA_DIR: [SAMPLES.cline, 15],
    RUNE_DIR: [SAMPLES.rune, 3],
  };
  for (const [name, [root, count]] of Object.entries(variables)) {
    assertEquals(
      (await s.open({ env: { ...s.env, [name]: join(FIXTURES, root) } }).list()).length,
      count,
      name,
    );
  }
});
