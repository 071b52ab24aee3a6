import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "@std/fs";
import { dirname, join } from "@std/path";
import { ClaudeLog } from "../support/builders.ts";
import { claim, claudeSession, fakeTools } from "../support/fake_tools.ts";
import { fakeSsh, farMachine } from "../support/far.ts";
import { configure } from "../support/homes.ts";
import { PROGRAM } from "../support/program.ts";
import { DAY, jsonLines, posixTest, type Scratch, test, until } from "../support/scratch.ts";
import { Tmux, tmuxTest } from "../support/tmux.ts";

const tmuxServer = (s: Scratch, name: string) => new Tmux(join(s.root, name), s.env, s.cwd);

posixTest("open --print changes nothing, and a shell reads its line as meant", async (s) => {
  const started = fakeTools(s);
  const worktree = dirname(s.write("it's $(touch x) `a`/file", ""));
  const path = join(s.home, claudeSession(s, "tax", worktree).path);
  await s.logbook.archive();
  Deno.removeSync(path);
  const { stdout, stderr } = await s.run(["open", "tax", "--print"]);
  assertStringIncludes(stderr, "1 file from the archive");
  assert(!existsSync(path));
  await s.shell(stdout).finish();
  assertEquals([started().cwd, started().command], [worktree, ["claude", "--resume", "tax"]]);

  const { command } = await s.json(["open", "tax", "--with", "codex"]);
  await s.shell(await s.ok(["open", "tax", "--with", "codex", "--print"])).finish();
  assertEquals(started().command, command);
  assertEquals([(await s.run(["open", "tax"])).code, existsSync(path)], [7, true]);
});

posixTest("open --print keeps stored text in quotes, as fish reads them too", async (s) => {
  const started = fakeTools(s);
  const log = new ClaudeLog("tax", s.cwd).user(String.raw`a \'; touch ran; # \\ b`);
  s.write(log.path, log.text);
  const args = ["open", "tax", "--with", "codex", "--force"];
  const line = await s.ok([...args, "--print"]);
  // Between single quotes, fish takes a backslash before a quote or a backslash for an escape.
  const quoted = line.match(/\\.|'[^']*'/gs).filter((part) => part.startsWith("'"));
  assertEquals(quoted.filter((part) => /\\['\\]/.test(part)), []);
  await s.shell(line).finish();
  assertEquals(started().command, (await s.json(args)).command);
});

test("no hint resumes an id that the tool would take for a flag", async (s) => {
  claudeSession(s, "--dangerously-skip-permissions");
  assertEquals((await s.json(["session", "info", "."])).resume, null);
});

test("printed hints name open, and JSON keeps the tool's own command", async (s) => {
  const log = new ClaudeLog("tax", s.cwd).user("Fix the tax")
    .call("c1", "AskUserQuestion", { questions: [{ question: "Which?" }] });
  s.write(log.path, log.text);
  claim(s, "tax", Deno.pid, { status: "waiting" });
  for (const args of [["inbox"], ["search", "tax"], ["session", "info", "tax"]]) {
    assertMatch(await s.ok(args), /logbook open tax$/m);
  }
  const [{ command, actions }] = await s.logbook.inbox();
  assertEquals([command, actions[0].type], ["claude --resume tax", "open"]);
});

test("printed hints name open for a session that ssh reaches", async (s) => {
  fakeSsh(s);
  const { home, command } = farMachine(s, "devbox");
  configure(s, { origins: { devbox: { ssh: "me@devbox", command, timeout: "2m" } } });
  const log = new ClaudeLog("tax", home).user("Fix the tax");
  s.write(join(home, log.path), log.text);
  for (const args of [["search", "tax"], ["session", "info", "tax"]]) {
    assertMatch(await s.ok(args), /logbook open devbox\/tax$/m);
  }
});

tmuxTest("open goes to the live pane, from outside its server and from inside", async (s) => {
  await using agents = tmuxServer(s, "a socket, 1");
  await using desk = tmuxServer(s, "desk");
  const startAgent = async (id: string) => {
    const { pane, pid } = await agents.newSession("sleep", "60");
    claudeSession(s, id);
    claim(s, id, pid);
    return pane;
  };
  const first = await startAgent("first");
  const second = await startAgent("second");
  await agents.run("new-window", "-t", "0:", "sleep", "60");
  const shown = async () => (await agents.run("list-clients", "-F", "#{pane_id}")).trim();

  await desk.newSession(...PROGRAM, "open", "first");
  await until(async () => await shown() === first);
  await agents.run("new-window", "-t", "0:", ...PROGRAM, "open", "second");
  await until(async () => await shown() === second);
});

tmuxTest("the pane of a tool that names no process is found, also after idle days", async (s) => {
  await using agents = tmuxServer(s, "agents");
  const timestamp = new Date(Date.now() - 3 * DAY).toISOString();
  const header = { type: "session", version: 3, id: "idle", timestamp, cwd: s.cwd };
  s.write(".pi/agent/sessions/--project--/2026-01-01T00-00-00-000Z_idle.jsonl", jsonLines(header));
  Deno.symlinkSync("/bin/sh", join(s.root, "pi"));
  const { pane } = await agents.newSession(
    join(s.root, "pi"),
    "-c",
    "read line",
    "--session",
    "idle",
  );
  assertEquals((await s.json(["open", "idle"])).pane, pane);

  // The real pi hides its arguments, so it may have resumed any session of its directory.
  await agents.run("respawn-pane", "-k", "-t", pane, join(s.root, "pi"), "-c", "read line");
  assertMatch((await s.run(["open", "idle", "--print"])).stderr, /seems to be open.*--force/);
  assertMatch(await s.ok(["open", "idle", "--print", "--force"]), /pi --session idle$/);
});

tmuxTest("with no ps, the pane is the one that Claude Code names", async (s) => {
  await using agents = tmuxServer(s, "agents");
  await agents.newSession("sleep", "60");
  const { pane, pid } = await agents.newSession("sleep", "60");
  claudeSession(s, "tax");
  claim(s, "tax", pid, { tmux: `1:@1.${pane}` });
  s.write("bin/ps", "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const env = { PATH: `${s.home}/bin:${s.env.PATH}`, TMUX: `${agents.socket},1,0` };
  assertEquals((await s.json(["open", "tax"], { env })).pane, pane);
});

tmuxTest("on a terminal, status says where, whose turn it is and what is needed", async (s) => {
  await using tmux = tmuxServer(s, "desk");
  s.write("project/.git/HEAD", "ref: refs/heads/tax\n");
  const [live, dead] = [s.start(["60"], {}, ["sleep"]), s.start([], {}, ["true"])];
  await dead.finish();
  for (const [id, { pid }] of Object.entries({ live, dead })) {
    claudeSession(s, id);
    claim(s, id, pid);
  }
  await (await s.logbook.create({ id: "asks" })).ask("Which rate?");
  await tmux.newSession("sh", "-c", '"$@" status; sleep 60', "sh", ...PROGRAM);
  const screen = await tmux.shows(/^ID[^]*(\n.+){3}/);
  assertMatch(screen, /^asks .* project:tax +waiting .* Which rate\?$/m);
  assertMatch(screen, /^live .* your turn .* Fix the tax/m);
  assertMatch(screen, /^dead .* exited /m);
  assertEquals((await s.ok(["status"])).split("\n")[0].split(/ +/), [
    ..."ID AGENT PHASE TURN QUEUED TOOLS AHEAD CHANGED MODEL LAST TASK NOTE".split(" "),
  ]);
});

tmuxTest("status --watch shows a session in a pane of three rows", async (s) => {
  await using tmux = tmuxServer(s, "desk");
  await (await s.logbook.create({ id: "asks" })).ask("Which rate?");
  await tmux.run("new-session", "-d", "-x", "80", "-y", "3", ...PROGRAM, "status", "--watch");
  assertMatch(await tmux.shows(/\S.*\n.*\S/), /^ID .*\nasks .* waiting /);
});
