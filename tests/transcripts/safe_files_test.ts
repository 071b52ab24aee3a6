import { assert, assertEquals, assertRejects, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { InputError, readTranscript, saveTranscript } from "../../lib/mod.ts";
import { call, ClaudeLog, reply, result, savedVariants, user } from "../support/builders.ts";
import { decode, filesIn, posixTest, test } from "../support/scratch.ts";

const SECRET = "vT4k" + "Qz81mXw7Lp2R";
const PRINT = { command: "printenv DB_PASSWORD" };
const EVENTS = [user("Go"), call("c", "Bash", PRINT), result("c", SECRET), reply(`Use ${SECRET}`)];

async function lastSaid(s): Promise<string> {
  const [{ path }] = await s.logbook.transcripts();
  const { messages } = await readTranscript(path);
  Deno.removeSync(path);
  return messages.at(-1).text;
}

test("transcript save, run and the hook mask secrets unless --no-redact", async (s) => {
  s.write("project/.agents/README", "");
  await (await s.logbook.create({ id: "one" })).record(EVENTS);
  const log = new ClaudeLog("main", s.cwd).user("Go").call("c", "Bash", PRINT).result("c", SECRET)
    .reply(`Use ${SECRET}`);
  const stdin = JSON.stringify({
    hook_event_name: "SessionEnd",
    session_id: "main",
    transcript_path: s.write(log.path, log.text),
  });
  for (const [flags, said] of [[[], "Use [redacted]"], [["--no-redact"], `Use ${SECRET}`]]) {
    await s.ok(["transcript", "save", "one", ...flags]);
    assertEquals(await lastSaid(s), said);
    await s.ok(["run", "--id", "one", "--resume", ...flags, "--", Deno.execPath(), "--version"]);
    assertEquals(await lastSaid(s), said);
    await s.ok(["hook", "--transcripts", ...flags], { stdin });
    assertEquals(await lastSaid(s), said);
  }
});

test("saveTranscript() masks secrets unless redact is false", async (s) => {
  const messages = [{ role: "user", text: `Use ${SECRET}` }, {
    role: "assistant",
    text: `API_KEY=${SECRET}`,
  }];
  const saved = async (options) =>
    (await readTranscript(await saveTranscript(s.cwd, { messages }, options))).messages;
  assertEquals((await saved()).map(({ text }) => text), ["Use [redacted]", "API_KEY=[redacted]"]);
  assertEquals(await saved({ redact: false }), messages);
});

posixTest("git stages no transcript, and the user's .gitignore keeps all it had", async (s) => {
  const texts = ["", "*.log", "*.log\n", "*\n!*.json\n", " *\n", "# *\n", "*\n!.gitignore\n"];
  const files = [undefined, ...texts, ...Object.values(savedVariants("*.log\n*.json\n"))];
  const folders = files.map((_, at) => join(s.cwd, `p${at}`, ".agents"));
  for (const [at, before] of files.entries()) {
    const ignore = join(folders[at], "sessions", ".gitignore");
    Deno.mkdirSync(dirname(ignore), { recursive: true });
    const kept = before === undefined ? [] : Deno.readFileSync(s.write(ignore, before));
    await saveTranscript(folders[at], {});
    const after = Deno.readFileSync(ignore);
    assertEquals([...after.subarray(0, kept.length)], [...kept]);
    if (before === texts.at(-1)) assertEquals(decode(after), before);
    await saveTranscript(folders[at], {});
    assertEquals(Deno.readFileSync(ignore), after);
  }
  const { stdout } = await s.shell("git init -q && git add -A && git ls-files").finish();
  assertStringIncludes(stdout, ".gitignore");
  assert(!stdout.includes(".json"), stdout);
});

posixTest("a .gitignore that git would not read stops the save", async (s) => {
  const shared = s.write("shared-ignore", "*\n");
  Deno.mkdirSync(join(s.cwd, "sessions"));
  Deno.symlinkSync(shared, join(s.cwd, "sessions/.gitignore"));
  await assertRejects(() => saveTranscript(s.cwd, {}), InputError, "plain file");
  assertEquals([...Deno.readDirSync(join(s.cwd, "sessions"))].length, 1);
});

test("a transcript says when its cost leaves replies out", async (s) => {
  const saved = async (model) => {
    const session = await s.logbook.create({ model });
    await session.append(reply("a", { usage: { input: 10, cost_usd: 0.5 } }));
    await session.append(reply("b", { usage: { input: 1_000_000 } }));
    const path = await session.saveTranscript({ agentsDir: "." });
    return {
      ...(await readTranscript(path)).usage,
      shown: await s.ok(["transcript", "show", path]),
    };
  };
  const estimated = await saved("claude-sonnet-99");
  assert(estimated.cost_usd === 0.5 && estimated.unpriced && estimated.estimated_usd > 0);
  assertStringIncludes(estimated.shown, `~$${(0.5 + estimated.estimated_usd).toFixed(2)}`);
  const unknown = await saved("home-made");
  assertEquals([unknown.unpriced, unknown.estimated_usd], [true, undefined]);
  assertStringIncludes(unknown.shown, "at least $0.50");
});

posixTest("transcript export -o replaces nothing that the store or a tool keeps", async (s) => {
  const session = await s.logbook.create({ id: "one" });
  await session.append(user("Go"));
  const log = new ClaudeLog("main").user("Go");
  const theirs = s.write(log.path, log.text);
  const plan = s.write(".claude/plans/coupons.md", "# Coupons\n");
  const settings = s.write("dotfiles/logbook.json", "{}");
  const at = (name) => join(s.cwd, name);
  Deno.symlinkSync(settings, join(s.dir, "config.json"));
  Deno.symlinkSync(dirname(theirs), at("logs"));
  Deno.symlinkSync(plan, at("soft.md"));
  Deno.linkSync(theirs, at("hard.md"));
  const refused = [
    [session.path],
    [plan, "--from", "logbook"],
    [settings],
    ["logs/new.md"],
    ["soft.md"],
    ["hard.md"],
    [s.write(join(s.dir, "archive/claude-code/plans/old.md"), "old")],
    [s.write("backup/rollout.jsonl", "{}\n")],
  ];
  const contents = () =>
    filesIn(s.root).filter((path) => !path.includes("cache"))
      .map((path) => [path, path.endsWith("logs") || Deno.readTextFileSync(path)]);
  const before = contents();
  await Promise.all(refused.map(async (args) => {
    const { code, stderr } = await s.run(["transcript", "export", "one", "-o", ...args]);
    assertEquals(code, 4, args[0]);
    assertStringIncludes(stderr, "choose another file");
  }));
  assertEquals(contents(), before);
});

test("transcript export -o replaces an earlier export, or a file of a project", async (s) => {
  await (await s.logbook.create({ id: "one" })).append(user("Go on"));
  s.sample("ralph");
  const write = async (path) =>
    assertStringIncludes(
      Deno.readTextFileSync(await s.ok(["transcript", "export", "one", "-o", path])),
      "Go on",
    );
  await Promise.all([
    write(s.write("project/notes.md", "old")),
    ...["a.md", "a.html", "a.json"].map(async (name) => {
      await write(join(s.dir, name));
      await write(join(s.dir, name));
    }),
  ]);
});
