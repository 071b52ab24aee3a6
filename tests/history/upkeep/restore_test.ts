/** `open` resumes all of a conversation that the archive has, and writes over none of it. */
import { assert, assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { basename, join } from "@std/path";
import { ClaudeLog } from "../../support/builders.ts";
import { fakeTools } from "../../support/fake_tools.ts";
import { backdate, filesIn, type Scratch, test } from "../../support/scratch.ts";
import { claudeLog } from "./aged.ts";
import { rollout, rolloutPath } from "./codex_logs.ts";

const linesOf = (text: string) => text.split(/(?<=\n)/);
const open = async (s: Scratch, id = "one") =>
  (await s.open().session(id)).open({ cwd: s.cwd, force: true });

function hundredLines(s: Scratch) {
  const log = new ClaudeLog("one", s.cwd);
  for (let turn = 0; turn < 50; turn++) log.user(`prompt ${turn}`).reply(`reply ${turn}`);
  return log;
}

const CUTS = {
  emptied: () => "",
  "cut at a line": (text: string) => linesOf(text).slice(0, 40).join(""),
  "cut in a line": (text: string) => linesOf(text).slice(0, 40).join("").slice(0, -30),
};

for (const [how, cut] of Object.entries(CUTS)) {
  for (const fate of ["archived and deleted", "archived", "left"]) {
    test(`a log that was ${how}, perhaps continued, and ${fate} loses nothing to open`, async (s) => {
      fakeTools(s);
      for (const isContinued of [false, true]) {
        const log = hundredLines(s);
        const path = s.write(log.path, log.text);
        backdate(path, 2);
        await s.logbook.archive();
        const left = cut(log.text);
        if (isContinued) log.user("more").reply("and more");
        backdate(s.write(path, left + linesOf(log.text).slice(100).join("")), 1);
        if (fate !== "left") await s.logbook.archive();
        if (fate.endsWith("deleted")) Deno.removeSync(path);
        const present = existsSync(path) && Deno.readTextFileSync(path);
        await open(s);
        assertEquals(Deno.readTextFileSync(path), present || log.text);
        assertEquals(
          (await (await s.open().session("one")).howToOpen({ force: true })).restore,
          [],
        );
        Deno.removeSync(s.dir, { recursive: true });
      }
    });
  }
}

test("a secret that was edited out of a log is not put back", async (s) => {
  fakeTools(s);
  const log = hundredLines(s);
  const path = s.write(log.path, log.text);
  backdate(path, 2);
  await s.logbook.archive();
  const edited = log.text.replace("prompt 20", "masked");
  s.write(path, edited);
  await open(s);
  assertEquals(Deno.readTextFileSync(path), edited);
  await s.logbook.archive();
  Deno.removeSync(path);
  await open(s);
  assertEquals(Deno.readTextFileSync(path), edited);
});

test("a Codex fork gets back what was cut from the log that holds its start", async (s) => {
  fakeTools(s);
  const whole = rollout("parent", ["alpha", "bravo"]);
  const parent = s.write(`.codex/${rolloutPath("parent")}`, whole);
  s.write(
    `.codex/${rolloutPath("fork")}`,
    rollout("fork", ["delta"], { parent: "parent", cut: 3 }),
  );
  backdate(parent, 2);
  await s.logbook.archive();
  s.write(parent, "");
  await s.logbook.archive();
  await open(s, "fork");
  assertEquals(Deno.readTextFileSync(parent), whole);
  Deno.removeSync(parent);
  await open(s, "fork");
  assertEquals(Deno.readTextFileSync(parent), whole);
});

test("the plan, and side files that were emptied, come back with the log", async (s) => {
  fakeTools(s);
  const log = claudeLog(s, "one", 2, { slug: "red-fox" });
  const folder = log.replace(".jsonl", "");
  const beside = [
    claudeLog(s, "agent-a1", 2, { sessionId: "one" }, join(folder, "subagents/agent-a1.jsonl")),
    s.write(join(folder, "tool-results/out.txt"), "output"),
    s.write(".claude/tasks/one/1.json", '{"subject":"Tea"}'),
    s.write(".claude/plans/red-fox.md", "plan"),
  ];
  const contents = () =>
    filesIn(join(s.home, ".claude")).map((path) => [path, Deno.readTextFileSync(path)]);
  const before = contents();
  s.write(".claude/plans/blue-owl.md", "another session's");
  await s.logbook.archive();
  for (const path of beside) s.write(path, "");
  await s.logbook.archive();
  Deno.removeSync(join(s.home, ".claude"), { recursive: true });
  await open(s);
  assertEquals(contents(), before);
});

for (const kind of ["codex", "pi", "gemini", "qwen", "copilot"] as const) {
  test(`${kind}: logs that were cut in half and are gone are resumed whole`, async (s) => {
    fakeTools(s);
    const root = s.sample(kind);
    const logs = filesIn(root).filter((path) =>
      /\.jsonl?$/.test(path) && !/^(projects|history|session_index)\./.test(basename(path))
    );
    const bare = () => s.open({ dir: join(s.root, "bare"), cache: false });
    const expected = new Map();
    for (const { id } of await bare().list()) {
      const session = await bare().session(id);
      if (!(await session.info()).parent) expected.set(id, await session.nodes());
    }
    assert(expected.size > 2);
    await s.logbook.archive();
    for (const path of logs) Deno.truncateSync(path, Deno.statSync(path).size >> 1);
    await s.logbook.archive();
    Deno.removeSync(root, { recursive: true });
    for (const id of expected.keys()) await open(s, id);
    for (const [id, nodes] of expected) {
      assertEquals(await (await bare().session(id)).nodes(), nodes, id);
    }
  });
}
