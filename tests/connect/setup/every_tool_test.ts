import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { filesIn, posixTest as test, type Scratch } from "../../support/scratch.ts";
import { fakeCrontab } from "./fake_crontab.ts";

const install = (s: Scratch, name: string) =>
  s.write(`bin/${name}`, "#!/bin/sh\necho logbook 0.1.0\n", { mode: 0o755 });
const foundIn = (results) => results.filter(({ found }) => found).map(({ tool }) => tool);

test("a tool is found by its folder or its program, and a dry run changes nothing", async (s) => {
  const logbook = s.open({ env: { ...s.env, PATH: join(s.home, "bin") } });
  assertEquals(foundIn(await logbook.writeSetup()), []);
  const command = [install(s, "logbook")];
  install(s, "claude");
  Deno.mkdirSync(join(s.home, ".codex"));

  const before = filesIn(s.root);
  const foreseen = await logbook.writeSetup({ command, dryRun: true });
  assertEquals([foundIn(foreseen), filesIn(s.root)], [["claude-code", "codex"], before]);
  assertEquals(await logbook.writeSetup({ command }), foreseen);
  assert(existsSync(join(s.home, ".codex/hooks.json")) && !existsSync(join(s.home, ".gemini")));
});

test("entries that cannot start logbook are a problem of their tool", async (s) => {
  s.write(".copilot/mcp-config.json", "{}");
  const logbook = s.open({ env: { ...s.env, PATH: s.cwd } });
  const results = await logbook.writeSetup({ command: ["/gone/logbook"] });
  const [{ tool, problems }, ...others] = results.filter(({ problems }) => problems.length > 0);
  assertEquals([tool, others], ["copilot", []]);
  assertMatch(problems[0], /mcp-config.json: .* cannot run: \/gone\/logbook is gone/);
});

test("writing leaves cron alone, and removing covers it", async (s) => {
  const table = s.write("table", "0 1 * * * backup\n");
  const settings = s.write(".gemini/settings.json", "{}");
  const logbook = s.open(fakeCrontab(s));
  const options = { command: [install(s, "logbook")] };
  await logbook.writeSetup(options);
  assertEquals(Deno.readTextFileSync(table), "0 1 * * * backup\n");
  await logbook.writeSetup("cron", options);
  await logbook.removeSetup(options);
  assertEquals([table, settings].map((path) => Deno.readTextFileSync(path)), [
    "0 1 * * * backup\n",
    "{}",
  ]);
  assertEquals(filesIn(join(s.dir, "setup")), []);
});
