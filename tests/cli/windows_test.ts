/** What logbook does for Windows. Where another system can show it too, it runs there as well. */
import { assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog } from "../support/builders.ts";
import { claim, claudeSession, fakeTools } from "../support/fake_tools.ts";
import { denoEval, PROGRAM } from "../support/program.ts";
import { IS_WINDOWS, test } from "../support/scratch.ts";

const windowsTest = (name, body) => test(name, body, !IS_WINDOWS);

test("the home folder is USERPROFILE, also for ~", async (s) => {
  const [usual, moved] = ["usual", "moved"].map((id) => new ClaudeLog(id).user("hi"));
  s.write(usual.path, usual.text);
  s.write(moved.path.replace(".claude", "logs"), moved.text);
  // Git Bash may set HOME to a folder that the agents do not use.
  const env = { USERPROFILE: s.home, HOME: IS_WINDOWS ? s.root : "" };
  const idsIn = async (from) =>
    (await s.json(["session", "list", "--from", from], { env })).map(({ id }) => id);
  assertEquals(await idsIn("claude-code"), ["usual"]);
  assertEquals(await idsIn("claude-code=~/logs"), ["moved"]);
  assertEquals(await idsIn(`claude-code=${join("~", "logs")}`), ["moved"]);
});

windowsTest("a process that PowerShell says is newer than its claim is another", async (s) => {
  claudeSession(s, "tax");
  claim(s, "tax", Deno.pid);
  const isAliveIfStarted = async (time) => {
    s.write("bin/powershell.cmd", `@echo ${Deno.pid} 4 ${time.replace("Z", "0000+00:00")}\r\n`);
    const env = { PATH: `${join(s.home, "bin")};${s.env.PATH}` };
    return (await s.json(["status", "tax"], { env }))[0].alive;
  };
  assertEquals(await isAliveIfStarted(new Date(Date.now() - 60_000).toISOString()), true);
  assertEquals(await isAliveIfStarted(new Date(Date.now() + 60_000).toISOString()), false);
});

windowsTest("run starts .cmd programs, and one from npm with any argument", async (s) => {
  const started = fakeTools(s);
  const words = ["codex", 'two\nlines & "%PATH%"', "x".repeat(10_000)];
  assertEquals((await s.run(["run", "--", ...words])).code, 7);
  assertEquals(started().command, words);
  s.write("bin/own.cmd", "@echo got %~1\r\n");
  assertEquals((await s.ok(["run", "--", "own", "word"])).trim(), "got word");
});

windowsTest("a command that Ctrl-C ended is canceled", async (s) => {
  await s.run(["run", "--id", "one", "--", ...denoEval("Deno.exit(0xC000013A | 0)")]);
  assertEquals((await s.json(["status", "one"]))[0].phase, "canceled");
});

windowsTest("the task that a schtasks line names archives into its store", async (s) => {
  claudeSession(s, "tax");
  const dir = join(s.root, "my store");
  const [{ text }] = await s.open({ dir }).setupSteps("cron", { command: PROGRAM });
  // A stand-in, so that nothing is scheduled on the machine that runs the tests.
  const script = s.write("schtasks.js", "console.log(Deno.args.at(-1))");
  const line = text.split("\n")[0].replace("schtasks", `"${Deno.execPath()}" run "${script}"`);
  const { stdout: task } = await s.typed(line);
  assertEquals(await s.typed(task.trim()), { code: 0, stdout: "", stderr: "" });
  Deno.removeSync(join(s.home, ".claude"), { recursive: true });
  assertStringIncludes(await s.ok(["session", "list", "--dir", dir]), "tax");
});

test("the hook's command runs from a folder with a space, on a store with one", async (s) => {
  const words = PROGRAM.map((word) => `"${word}"`).join(" ");
  const program = IS_WINDOWS
    ? s.write("Program Files/logbook.cmd", `@${words} %*\r\n`)
    : s.write("Program Files/logbook", `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 });
  const logbook = s.open({ dir: join(s.root, "Ann O'Neil & co") });
  await logbook.writeSetup("claude-code", { command: [program], system: "windows" });
  const { hooks } = JSON.parse(Deno.readTextFileSync(join(s.home, ".claude", "settings.json")));
  const stdin = JSON.stringify({
    hook_event_name: "PermissionRequest",
    session_id: "tax",
    tool_name: "Bash",
    tool_input: { command: "ls" },
  });
  claudeSession(s, "tax");
  claim(s, "tax", Deno.pid, {
    status: "waiting",
    statusUpdatedAt: Date.now(),
    waitingFor: "permission prompt",
  });
  const result = await s.typed(`${hooks.PermissionRequest[0].hooks[0].command} --timeout 0`, {
    stdin,
  });
  assertEquals(result, { code: 0, stdout: "", stderr: "" });
  assertEquals((await logbook.status())[0].needs, "permission: Bash ls");
});

windowsTest("open --print is for PowerShell, unless Git Bash asks", async (s) => {
  claudeSession(s, "tax");
  const print = (env) => s.ok(["open", "tax", "--print"], { env });
  assertEquals(
    await print({}),
    `cd -LiteralPath '${s.cwd}' -ErrorAction Stop; claude --resume tax`,
  );
  assertEquals(await print({ MSYSTEM: "MINGW64" }), `cd '${s.cwd}' && claude --resume tax`);
});
