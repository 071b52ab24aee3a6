import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { join, relative } from "@std/path";
import { filesIn, posixTest as test, type Scratch } from "../../support/scratch.ts";
import { fakeCrontab } from "./fake_crontab.ts";

const TOOLS = ["claude-code", "codex", "pi", "gemini", "qwen", "copilot", "opencode", "cron"];
const install = (s: Scratch, script = 'echo "$@" >>"$HOME/calls"; echo logbook 0.1.0') =>
  s.write("bin/logbook", `#!/bin/sh\n${script}\n`, { mode: 0o755 });
const check = async (s: Scratch, env = {}) =>
  (await s.open({ env: { ...fakeCrontab(s).env, ...env } }).check()).problems;

async function setUp(s: Scratch, program: string, tools = TOOLS, options = {}) {
  s.add("table", "");
  const logbook = s.open({ ...fakeCrontab(s), ...options });
  for (const tool of tools) await logbook.writeSetup(tool, { command: [program] });
}

test("check names every entry whose program is gone, and writing again mends it", async (s) => {
  await setUp(s, "/gone/logbook");
  const problems = await check(s);
  assertEquals(problems.map(({ path, line }) => line ?? relative(s.home, path)), [
    ".claude.json",
    ".claude/settings.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".pi/agent/mcp.json",
    ".pi/agent/extensions/logbook.js",
    ".gemini/settings.json",
    ".qwen/settings.json",
    ".copilot/mcp-config.json",
    ".config/opencode/opencode.json",
    1,
    2,
  ]);
  assertMatch(
    problems[1].message,
    /hooks.Stop.*statusLine cannot run: \/gone\/logbook is gone; run `logbook setup claude-code --write/,
  );
  await setUp(s, install(s));
  const files = filesIn(s.root);
  assertEquals(await check(s), []);
  const calls = join(s.home, "calls");
  assertEquals(Deno.readTextFileSync(calls), "--version\n--version\n");
  assertEquals(filesIn(s.root), [...files, calls].sort());
});

test("check names a program that is there but does not start logbook", async (s) => {
  await setUp(s, install(s), ["gemini"]);
  install(s, "echo Error: libicu is missing >&2; exit 3");
  assertStringIncludes((await check(s))[0].message, "code 3 (Error: libicu is missing)");
  install(s, "echo something else");
  assertStringIncludes((await check(s))[0].message, "does not answer as logbook");
  Deno.chmodSync(install(s), 0o644);
  assertStringIncludes((await check(s))[0].message, "Permission denied");
});

test("check tries a job with cron's PATH", async (s) => {
  install(s);
  await setUp(s, "logbook", ["cron", "gemini"]);
  const problems = await check(s);
  assertEquals(problems.map(({ path }) => path), ["crontab", "crontab"]);
  assertStringIncludes(problems[0].message, "not on the PATH /usr/bin:/bin");
  s.write("table", `PATH=${s.home}/bin\n${Deno.readTextFileSync(join(s.home, "table"))}`);
  assertEquals(await check(s), []);
});

test("check names a source that cron leaves out", async (s) => {
  const program = install(s);
  await setUp(s, program, ["cron"]);
  const env = { CODEX_HOME: join(s.home, "moved") };
  assertEquals(await check(s, env), []);
  Deno.mkdirSync(env.CODEX_HOME);
  assertMatch((await check(s, env))[0].message, /leaves out codex in .*moved; run `logbook setup/);
  await setUp(s, program, ["cron"], { env: { ...fakeCrontab(s).env, ...env } });
  assertEquals(await check(s, env), []);

  s.write("table", `17 * * * * ${program} archive --from logbook --from pi --dir ${s.dir}\n`);
  assertMatch((await check(s, env))[0].message, /leaves out codex .* take its --from flags out/);
});

test("check finds no problem where set-up wrote nothing for this store", async (s) => {
  assertEquals(await check(s, { PATH: s.cwd }), []);
  await setUp(s, "/gone/logbook", TOOLS, { dir: join(s.root, "another") });
  s.add("table", `0 * * * * ${install(s)} archive --from pi --dir ${s.dir}\n`);
  s.write(".qwen/settings.json", '{"logbook": ');
  assertEquals(await check(s), []);
});

test("check runs nothing but logbook", async (s) => {
  const other = s.write("bin/other", '#!/bin/sh\ntouch "$HOME/ran"\n', { mode: 0o755 });
  const call = `${install(s)} hook --dir ${s.dir}`;
  const hooks = [
    `${other} hook --dir ${s.dir}`,
    `${call} | ${other}`,
    `${call} $(${other})`,
    `/bin/sh -c 'exec logbook "$(${other})" "$@"' logbook hook --dir ${s.dir}`,
  ].map((command) => ({ command }));
  s.write(".claude/settings.json", JSON.stringify({ hooks: { Stop: [{ hooks }] } }));
  const logbook = { command: other, args: ["mcp", "--dir", s.dir] };
  s.write(".claude.json", JSON.stringify({ mcpServers: { logbook } }));
  assertEquals((await check(s)).filter(({ message }) => !message.includes("out of date")), []);
  assert(existsSync(join(s.home, "calls")) && !existsSync(join(s.home, "ran")));
});
