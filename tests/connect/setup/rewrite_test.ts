/** Writing again renews paths, and changes nothing that the person has chosen. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { posixTest as test } from "../../support/scratch.ts";

const read = Deno.readTextFileSync;
const OLD = { command: ["/old/logbook"] };
const NEW = { command: ["/new/logbook"] };
const CLAUDE = ".claude/settings.json";
const json = (change) => (text: string) => {
  const settings = JSON.parse(text);
  change(settings);
  return JSON.stringify(settings, null, 2);
};
const swap = (from, to) => (text: string) => text.replace(from, to);

const CHANGES = [
  ["a flag taken out", "claude-code", CLAUDE, swap(" --transcripts", "")],
  ["a source added", "claude-code", CLAUDE, swap(" statusline", " statusline --from codex")],
  ["a flag added", "claude-code", CLAUDE, swap(" hook --dir", " hook --transcripts --dir")],
  ["a timeout changed", "claude-code", CLAUDE, swap("86400", "60")],
  ["a permission taken out", "claude-code", CLAUDE, json((all) => delete all.permissions)],
  ["a permission narrowed", "claude-code", CLAUDE, swap("mcp__logbook", "mcp__logbook__ask_user")],
  ["a hook taken out", "claude-code", CLAUDE, json((all) => delete all.hooks.SessionEnd)],
  ["a matcher added", "claude-code", CLAUDE, json((all) => all.hooks.Stop[0].matcher = "Bash")],
  ["the status line taken out", "claude-code", CLAUDE, json((all) => delete all.statusLine)],
  ["a redirection", "claude-code", CLAUDE, json((all) => all.statusLine.command += " 2>>~/log")],
  ["a variable", "codex", ".codex/hooks.json", swap("/old/", "TZ=UTC nice -n 5 /old/")],
  ["an approval mode changed", "codex", ".codex/config.toml", swap('"approve"', '"prompt"')],
  ["an approval mode taken out", "codex", ".codex/config.toml", swap(/default_tools.*\n/, "")],
  ["trust turned off", "gemini", ".gemini/settings.json", swap("true", "false")],
  ["trust taken out", "qwen", ".qwen/settings.json", swap(/,\s*"trust": true/, "")],
  ["tools narrowed", "copilot", ".copilot/mcp-config.json", swap('"*"', '"ask_user"')],
  ["exposure changed", "pi", ".pi/agent/mcp.json", swap("direct", "deferred")],
  ["its extension edited", "pi", ".pi/agent/extensions/logbook.js", swap("5000", "9000")],
  [
    "a source added",
    "opencode",
    ".config/opencode/opencode.json",
    json((all) => all.mcp.logbook.command.push("--from", "opencode")),
  ],
] as const;

for (const [what, tool, name, change] of CHANGES) {
  test(`writing ${tool} again keeps ${what}`, async (s) => {
    await s.logbook.writeSetup(tool, OLD);
    const path = join(s.home, name);
    const changed = change(read(path));
    assert(changed !== read(path));
    s.write(path, changed);
    await s.logbook.writeSetup(tool, NEW);
    assertEquals(read(path), changed.replaceAll("/old/", "/new/"));
  });
}

test("what stays out is named, and --remove and --write bring it back", async (s) => {
  const [, { path }] = await s.logbook.writeSetup("claude-code");
  const whole = JSON.parse(read(path));
  s.write(path, json((all) => delete all.permissions && delete all.hooks.Stop)(read(path)));
  const [, { notes }] = await s.logbook.writeSetup("claude-code");
  assertMatch(notes[0], /the Stop hook, mcp__logbook in permissions.allow.*--remove/);
  await s.logbook.removeSetup("claude-code");
  await s.logbook.writeSetup("claude-code");
  assertEquals(JSON.parse(read(path)), whole);
});

test("a status line written by hand does not keep the rest out", async (s) => {
  const path = s.write(CLAUDE, '{"statusLine": {"command": "logbook statusline"}}');
  await s.logbook.writeSetup("claude-code");
  assertEquals(Object.keys(JSON.parse(read(path))), ["statusLine", "hooks", "permissions"]);
});

test("a hook for a second store is neither changed nor removed", async (s) => {
  const [, { path }] = await s.logbook.writeSetup("codex", OLD);
  const group = { hooks: [{ command: "/old/logbook hook --dir /team" }] };
  s.write(path, json((all) => all.hooks.PermissionRequest.push(group))(read(path)));
  await s.logbook.writeSetup("codex", NEW);
  await s.logbook.removeSetup("codex", NEW);
  assertEquals(JSON.parse(read(path)), { hooks: { PermissionRequest: [group] } });
});

test("opencode's server is renewed in whichever of its two files has it", async (s) => {
  const [{ path }] = await s.logbook.writeSetup("opencode", OLD);
  const other = s.write(`${path}c`, "{}");
  await s.logbook.writeSetup("opencode", NEW);
  assertEquals([read(path).includes("/new/"), read(other)], [true, "{}"]);
});

test("another program's server or extension named logbook is left alone", async (s) => {
  const servers = [
    { command: "npx", args: ["-y", "captains-logbook", "mcp"] },
    { command: "logbook", args: ["serve"] },
    { url: "https://logbook.invalid/mcp" },
  ].map((logbook) => JSON.stringify({ mcpServers: { logbook } }));
  const files = [
    ...servers.map((text) => ["claude-code", ".claude.json", text]),
    ["gemini", ".gemini/settings.json", servers[0]],
    ["qwen", ".qwen/settings.json", servers[1]],
    ["copilot", ".copilot/mcp-config.json", servers[2]],
    ["pi", ".pi/agent/mcp.json", servers[0]],
    ["pi", ".pi/agent/extensions/logbook.js", "export default () => {};\n"],
    ["codex", ".codex/config.toml", '[mcp_servers.logbook]\ncommand = "uvx"\nargs = ["ship"]\n'],
    ["opencode", ".config/opencode/opencode.json", '{"mcp":{"logbook":{"command":["ship"]}}}'],
  ];
  for (const [tool, name, text] of files) {
    const path = s.write(name, text);
    const { notes } = (await s.logbook.writeSetup(tool)).find((change) => change.path === path);
    // These two keep their hooks in the same file.
    if (tool !== "gemini" && tool !== "qwen") assertEquals(read(path), text);
    else assertEquals(JSON.parse(read(path)).mcpServers, JSON.parse(text).mcpServers);
    assertStringIncludes(notes[0], "another name");
    await s.logbook.removeSetup(tool);
    assertEquals(read(path), text);
  }
});

test("the permission of another program's server is neither given nor taken", async (s) => {
  s.write(".claude.json", '{"mcpServers": {"logbook": {"command": "ship"}}}');
  const [, { path }] = await s.logbook.writeSetup("claude-code");
  assert(!read(path).includes("mcp__logbook"));
  await s.logbook.removeSetup("claude-code");
  assert(!existsSync(path));
  s.write(path, '{"permissions": {"allow": ["mcp__logbook"]}}');
  await s.logbook.removeSetup("claude-code");
  assertStringIncludes(read(path), "mcp__logbook");
});
