import {
  assert,
  assertEquals,
  assertMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname, join } from "@std/path";
import { fs } from "../../../lib/base/platform/mod.ts";
import { changeFile } from "../../../lib/connect/setup/files.ts";
import { InputError } from "../../../lib/mod.ts";
import { filesIn, modeOf, posixTest, sleep, test } from "../../support/scratch.ts";

const read = Deno.readTextFileSync;
const CLAUDE = ".claude/settings.json";
const CODEX = ".codex/config.toml";
const hook = (command: string) => ({ type: "command", command });

const JSON_LAYOUTS = [
  "",
  "{}",
  "// nothing yet\n",
  '{"hooks":{},"permissions":{"allow":[]},"mcp":{ }}',
  '{\n\t"a": 1.0, // one, two\n\t"b": [1,2] /* , */\n}\n',
  '{\n    "permissions": {\n        "allow": ["Read",],\n    },\n    // last\n}',
  '{\n  "hooks": {\n    // none\n  },\n  "mcp": {\n    "a": {} // mine\n  }\n}\n',
  '{"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}, "big": 9007199254740993}\n',
];
const TOML_LAYOUTS = [
  "",
  "# nothing yet",
  'model = "x" # mine\n\n# about a\n[mcp_servers.a]\ncommand = "a"\n\n[tui]\nx = 1.0\n# end\n',
  'mcp_servers = { a = { command = "a" } }\nday = 2026-01-02\n',
  "mcp_servers = {}\n",
  'mcp_servers.a.command = "a"',
  "[mcp_servers]\n\n\n",
  'text = """\n[mcp_servers.logbook]\n"""\n',
];

for (
  const [tool, name, layouts] of [
    ["claude-code", CLAUDE, JSON_LAYOUTS],
    ["opencode", ".config/opencode/opencode.jsonc", JSON_LAYOUTS],
    ["codex", CODEX, TOML_LAYOUTS],
  ] as const
) {
  test(`setting up ${tool} only adds text, can be repeated, and is undone to the byte`, async (s) => {
    const logbook = s.open({ sync: false });
    for (
      const before of layouts.flatMap((text) => [text, `\ufeff${text.replaceAll("\n", "\r\n")}`])
    ) {
      const path = s.write(name, before);
      const change = (await logbook.writeSetup(tool)).find((change) => change.path === path);
      assertEquals(read(change.backup), before);
      const after = read(path);
      assertStringIncludes(after.replace(before, ""), "logbook");
      let kept = 0;
      for (const letter of after) if (letter === before[kept]) kept++;
      assertEquals(kept, before.length, after);
      if (before.includes("\r")) assert(!/[^\r]\n/.test(after), after);

      const files = filesIn(s.home);
      await logbook.writeSetup(tool);
      assertEquals([read(path), filesIn(s.home)], [after, files]);
      await logbook.removeSetup(tool);
      assertEquals(read(path), before);
    }
  });
}

test("each tool's variable moves its files, which hold the printed steps", async (s) => {
  const variables = {
    "claude-code": "CLAUDE_CONFIG_DIR",
    codex: "CODEX_HOME",
    pi: "PI_CODING_AGENT_DIR",
    gemini: "GEMINI_CLI_HOME",
    qwen: "QWEN_HOME",
    copilot: "COPILOT_HOME",
    opencode: "XDG_CONFIG_HOME",
  };
  for (const [tool, variable] of Object.entries(variables)) {
    const logbook = s.open({ env: { ...s.env, [variable]: join(s.root, tool) } });
    const steps = await logbook.setupSteps(tool);
    for (const [at, { path }] of (await logbook.writeSetup(tool)).entries()) {
      assert(path.startsWith(join(s.root, tool)) && steps[at].where.endsWith(path), path);
      assertEquals(read(path), `${steps[at].text}\n`);
    }
    for (const { path } of await logbook.removeSetup(tool)) assert(!existsSync(path));
  }
  assertEquals(filesIn(s.home), []);
});

test("older entries are renewed, and the person's own stay", async (s) => {
  const own = ["logbook hook | tee log", "my-logbook hook", "logbook status", "echo logbook hook"]
    .map(hook);
  const statusLine = hook("logbook statusline; date");
  const settings = (ours) => ({
    statusLine,
    hooks: {
      Stop: [{ hooks: [...own, hook(`${ours} --timeout 5m`)] }],
      Notification: [{ hooks: [hook(ours)] }],
    },
  });
  const path = s.write(CLAUDE, JSON.stringify(settings("'/old place/logbook' hook --dir /old")));
  const [, { notes }] = await s.logbook.writeSetup("claude-code");
  assertMatch(notes[0], /Your own statusLine stays.*logbook statusline/);
  const { hooks: { Stop, Notification }, ...rest } = JSON.parse(read(path));
  assertEquals(
    { ...rest, hooks: { Stop, Notification } },
    settings(`logbook hook --dir ${s.dir.replaceAll("\\", "/")}`),
  );
  await s.logbook.removeSetup("claude-code");
  assertEquals(JSON.parse(read(path)), { statusLine, hooks: { Stop: [{ hooks: own }] } });
});

test("a server keeps the fields, flags and comments that were added to it", async (s) => {
  const rest = "\n# mine\n[tui]\nx = 1\n";
  const path = s.write(
    CODEX,
    `a = 1\n\n[mcp_servers.logbook]\ncommand = "/old/logbook" # here\n` +
      `args = ["mcp", "--all-projects", "--dir", "/old"]\n[mcp_servers.logbook.env]\nA = "b"\n${rest}`,
  );
  await s.logbook.writeSetup("codex");
  for (
    const kept of [
      '"logbook" # here',
      `"--all-projects", "--dir", ${JSON.stringify(s.dir)}]`,
      'A = "b"',
    ]
  ) {
    assertStringIncludes(read(path), kept);
  }
  await s.logbook.removeSetup("codex");
  assertEquals(read(path), `a = 1\n${rest}`);
});

test("a file that is broken or of the wrong shape stops all changes", async (s) => {
  for (
    const [tool, name, text, cause] of [
      ["claude-code", CLAUDE, '{\n"a": }', "line 2 is not JSON"],
      ["claude-code", CLAUDE, "[]", "its content is not an object"],
      ["claude-code", CLAUDE, '{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"],
      ["claude-code", CLAUDE, '{"permissions": null}', "permissions is not an object"],
      ["claude-code", CLAUDE, new Uint8Array([0x22, 0xe9, 0x22]), "not UTF-8"],
      ["codex", CODEX, "a = 1\na = 2", "line 2 is not TOML"],
      ["codex", CODEX, "[[mcp_servers]]", "mcp_servers is not an object"],
    ]
  ) {
    const path = s.write(name, text);
    const bytes = Deno.readFileSync(path);
    await assertRejects(() => s.logbook.writeSetup(tool), InputError, cause);
    assertEquals([filesIn(s.home), Deno.readFileSync(path)], [[path], bytes]);
    Deno.removeSync(path);
  }
});

test("an edit that would change another setting is refused, and the file stays", async (s) => {
  await s.logbook.writeSetup("claude-code");
  // The later of two keys counts, so taking logbook's away would bring the earlier one to life.
  const dormant = JSON.stringify({ Stop: [{ hooks: [hook("make deploy")] }] });
  const text = read(join(s.home, CLAUDE)).replace("{", `{"hooks": ${dormant},`);
  const path = s.write(CLAUDE, text);
  const files = filesIn(s.home);
  await assertRejects(() => s.logbook.removeSetup("claude-code"), InputError, "hooks is laid out");
  assertEquals([read(path), filesIn(s.home)], [text, files]);
});

posixTest("a symlink and its file's mode stay, and the backup is private", async (s) => {
  const target = s.write("dotfiles/claude.json", "{}\n", { mode: 0o640 });
  const link = join(s.home, ".claude.json");
  Deno.symlinkSync(target, link);
  const [{ backup }] = await s.logbook.writeSetup("claude-code");
  assertStringIncludes(read(target), "mcpServers");
  assertEquals([Deno.readLinkSync(link), modeOf(target), modeOf(backup)], [target, 0o640, 0o600]);
  assertEquals(filesIn(dirname(target)), [target]);
});

test("what another program writes during an edit is kept", async (s) => {
  const path = s.write("settings", "a");
  const { backup } = await changeFile(fs.disk, path, (text) => {
    if (text === "a") s.write(path, "b");
    return { text: `${text}!`, notes: [] };
  });
  assertEquals([read(path), read(backup), filesIn(s.home).length], ["b!", "b", 2]);
});

test("a write waits for Claude Code's lock", async (s) => {
  const path = s.write(".claude.json", "{}");
  Deno.mkdirSync(`${path}.lock`);
  const writing = s.logbook.writeSetup("claude-code");
  await sleep(100);
  s.write(path, '{"starts": 2}');
  Deno.removeSync(`${path}.lock`);
  await writing;
  assertEquals(Object.keys(JSON.parse(read(path))), ["starts", "mcpServers"]);
  assert(!existsSync(`${path}.lock`));
});

test("on Windows, hooks suit each shell and jobs go to schtasks", async (s) => {
  const options = { system: "windows", command: ["C:\\Program Files\\logbook.exe"] };
  const [, { text }] = await s.logbook.setupSteps("claude-code", options);
  assertStringIncludes(text, '"C:/\\"Program Files/logbook.exe\\" hook --dir ');
  await s.logbook.writeSetup("codex", options);
  await s.logbook.removeSetup("codex", { system: "windows" });
  assertEquals(filesIn(s.home).filter((path) => path.endsWith("hooks.json")), []);
  const [jobs] = await s.logbook.setupSteps("cron", options);
  assertStringIncludes(
    jobs.text,
    '/SC DAILY /ST 03:43 /TR "\\"C:\\Program Files\\logbook.exe\\" sweep',
  );
  await assertRejects(() => s.logbook.writeSetup("cron", options), InputError, "Windows has none");
});
