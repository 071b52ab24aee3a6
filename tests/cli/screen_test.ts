/** Drives `logbook watch` in a real terminal. */
import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { join } from "@std/path";
import stringWidth from "string-width";
import { shellWord } from "../../lib/base/text.ts";
import { stateLabel } from "../../lib/cli/format.ts";
import { groupOf } from "../../lib/cli/screen/list.ts";
import { claudeClaim } from "../progress/agents.ts";
import { ClaudeLog } from "../support/builders.ts";
import { claudeSession, fakeTools } from "../support/fake_tools.ts";
import { machines } from "../support/homes.ts";
import { denoEval, denoRun, PROGRAM, ROOT } from "../support/program.ts";
import { type Scratch, test, until } from "../support/scratch.ts";
import { Tmux, tmuxTest } from "../support/tmux.ts";

/** Once the program ends, the shell says how, and whether the terminal's modes are as they were. */
function watch(s: Scratch, { env = {}, flags = "", program = PROGRAM } = {}): Promise<Tmux> {
  const command = `${program.map(shellWord).join(" ")} watch ${flags}`;
  const script = `echo before; modes=$(stty -g); trap : INT
    sh -c ${shellWord(`echo $$ > pid; exec ${command}`)}; code=$?
    [ "$(stty -g)" = "$modes" ] && echo "restored, code $code"; exec sleep 600`;
  return Tmux.start(s.root, { ...s.env, TMPDIR: s.root, ...env }, script);
}

function signal(s: Scratch, name: Deno.Signal): void {
  Deno.kill(Number(Deno.readTextFileSync(join(s.home, "pid"))), name);
}

async function assertRestored(tmux: Tmux, code: number): Promise<string> {
  const screen = await tmux.shows(`restored, code ${code}`);
  assertMatch(screen, /^before\n/);
  const flags = ["alternate_on", "cursor_flag", "wrap_flag"].map((name) => tmux.format(name));
  assertEquals(await Promise.all(flags), ["0", "1", "1"]);
  assertNotMatch(await tmux.format("pane_title"), /logbook/);
  return screen;
}

async function withPlan(s: Scratch, task: string, text: string) {
  const session = await s.logbook.create();
  await session.append({ role: "user", content: task });
  await offer(session, text);
  return session;
}

async function offer({ plan }, text: string) {
  await plan.write(text);
  await plan.ready();
}

const states = async ({ plan }) => (await plan.history()).map(({ state }) => state);

Deno.test("only a line that says your turn is grouped so, and no live session is hidden", () => {
  for (const phase of ["waiting", "running", "open", "closed", "canceled", "failed", "lost"]) {
    for (const alive of [true, false, null]) {
      for (const parent of [null, "top"]) {
        const row = { phase, alive, parent, last_activity: null };
        const group = groupOf(row);
        assertEquals([row, group === "your turn"], [row, stateLabel(row) === "your turn"]);
        assert(!(alive && group === "exited"), phase);
      }
    }
  }
});

tmuxTest("a verdict goes to the session and the revision on screen", async (s) => {
  const tax = await withPlan(s, "Add tax", "# Tax\n\nRound **each** line.\n");
  await using tmux = await watch(s);
  await tmux.shows("Round each line.");

  // Another session comes to wait, and this one moves below it and back.
  await tax.plan.write("# Tax\n\nDrop the table.\n");
  await tmux.shows("latest turns");
  const coupons = await withPlan(s, "Add coupons", "# Coupons\n");
  await tmux.shows("plan: Coupons");
  await tax.plan.ready();
  assertMatch(await tmux.shows("Drop the table."), /Add coupons.*\n▌.*Add tax/);
  await tmux.press("a");
  await tmux.shows("press enter to read it first");
  assertEquals((await states(tax)).at(-1), "ready");

  // The plan changes again while a comment on it is being typed.
  await tmux.press("r", "Keep the table");
  await tmux.shows("Reject revision 2: Keep the table");
  await offer(tax, "# Tax\n\nRound once.\n");
  await tmux.shows("Round once.");
  await tmux.press("Enter");
  await tmux.shows("it is at revision 3, not 2");

  await tmux.press("d");
  await tmux.shows(/-Drop the table.\s+\+Round once./);
  await tmux.press("a");
  await tmux.shows("Approved revision 3");
  assertEquals((await states(tax)).at(-1), "approved");
  assertEquals(await states(coupons), ["ready"]);

  await tmux.press("Tab");
  await tmux.shows("plan, revision 1");
  await tmux.run("set-buffer", "a paste", ";", "paste-buffer", "-p");
  await tmux.press("r", "C-u", "Not now", "Enter");
  const { state, comment } = await coupons.plan.wait();
  assertEquals([state, comment], ["rejected", "Not now"]);
  await tmux.press("q");
  await assertRestored(tmux, 0);
});

tmuxTest(
  "the editor gets the terminal and its keys, and its text gets the verdict",
  async (s) => {
    const session = await withPlan(s, "Add tax", "# Tax\n\n1. Round.\n");
    const script =
      'echo "Editing $(head -1 "$1")"; read line; [ -z "$line" ] || echo "$line" >> "$1"';
    const editor = s.write("editor", `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    await using tmux = await watch(s, { env: { EDITOR: editor } });
    let rounds = 0;
    const edit = async (key: string, line: string) => {
      await tmux.press(key);
      await tmux.shows(new RegExp(`(Editing # Tax[^]*){${++rounds}}`));
      await tmux.press(line, "Enter");
    };

    await tmux.shows("1. Round.");
    await edit("e", "");
    await tmux.shows("no verdict was given");
    await edit("R", "Why round?");
    const rejected = await session.plan.wait();
    assertEquals(rejected.content, "# Tax\n\n1. Round.\n");
    assertStringIncludes(rejected.comment, " 1. Round.\n+Why round?");

    await tmux.shows("Sent your comments");
    await offer(session, "# Tax\n\n1. Round for the law.\n");
    await tmux.shows("for the law");
    await edit("e", "2. Test.");
    await tmux.shows("Approved your edit");
    const { state, content } = await session.plan.read();
    assertEquals([state, content], ["approved", "# Tax\n\n1. Round for the law.\n2. Test.\n"]);
    signal(s, "SIGTERM");
    await assertRestored(tmux, 143);
  },
);

tmuxTest("a reply to a copy of a session is refused before it is typed", async (s) => {
  const [ci] = machines(s, "ci");
  await (await ci.logbook.create()).ask("Ship tonight?");
  await using tmux = await watch(s);
  await tmux.shows("r reply");
  await tmux.press("r");
  assertNotMatch(await tmux.shows("reply on ci"), /Answer:/);
});

tmuxTest("o resumes a session in a new window, with the screen's environment", async (s) => {
  const started = fakeTools(s);
  const cwd = join(s.home, "it's #(touch ran) $HOME;");
  Deno.mkdirSync(cwd);
  claudeSession(s, "tax", cwd);
  const program = ["env", "-u", "ONLY_SERVER", "ONLY_SCREEN=a 'b';", ...PROGRAM];
  await using tmux = await watch(s, { program, env: { ONLY_SERVER: "1" } });
  await tmux.shows("x past");
  await tmux.press("x");
  await tmux.shows(/▌.* claude /);
  await tmux.press("o");
  await tmux.shows("exited with code 7");
  const { env, ...rest } = started();
  assertEquals(rest, { cwd, command: ["claude", "--resume", "tax"] });
  assertEquals([env.ONLY_SCREEN, env.ONLY_SERVER, env.TMUX_PANE], ["a 'b';", undefined, "%1"]);
  assertEquals([...Deno.readDirSync(s.root)].filter(({ name }) => name.endsWith(".sh")), []);
  await tmux.press("Enter");
  await tmux.shows("▌");
  await tmux.press("q");
  await assertRestored(tmux, 0);
});

tmuxTest("the screen shows a near limit, a plan without its tags, and the changes", async (s) => {
  await s.shell("git init -q; echo rounded > cart.js").finish();
  const session = await s.logbook.create({ cwd: s.cwd });
  const plan = "<proposed_plan>\nRound once\n</proposed_plan>";
  await session.append({ role: "user", content: "Plan it" });
  await session.append({ role: "assistant", content: plan });
  const window = (used_percentage) => ({ used_percentage, resets_at: Date.now() / 1000 + 9000 });
  await s.logbook.statusline({ rate_limits: { five_hour: window(91), seven_day: window(40) } });
  await using tmux = await watch(s);
  await tmux.shows("claude-code 5h 91%");
  assertNotMatch(await tmux.shows(/Round once.*\n Round once/s), /proposed_plan|7d/);
  assertEquals((await s.logbook.tail()).at(-1).text, "Round once");
  await tmux.press("c");
  await tmux.shows(/untracked cart.js +\+1 -0.*\n \+rounded/s);
  await tmux.press("q");
  await tmux.shows("latest turns");
});

tmuxTest("wide and hostile text stays text, at any size and with no colour", async (s) => {
  const hostile = "\x1b]2;owned\x07\x1b[31m\x1b\\&#27;[32m&#x1b;]9;owned&#7;";
  const wide = await s.logbook.create({ name: `請求書の移行 🎉 ${"長".repeat(40)}` });
  await wide.append({ role: "user", content: "Move the invoices" });
  await (await s.logbook.create({ name: "Plain" })).append({ role: "user", content: "Plain" });
  await using tmux = await watch(s, { env: { NO_COLOR: "1" }, flags: "--notify 'cat > told'" });
  await tmux.shows("2 running");

  const id = await wide.ask(`Which one? ${hostile}`, { choices: [`Old ${hostile}`, "New"] });
  await tmux.shows("1 waiting");
  await tmux.press("g");
  await tmux.shows("2  New");
  for (const [columns, rows] of [[180, 30], [12, 3], [61, 16]]) {
    await tmux.run("resize-window", "-x", `${columns}`, "-y", `${rows}`);
    if (rows < 10) continue;
    const beside = columns > 100 ? /請求書.*╭─ question/ : /\n─ question.*─\n/;
    const lines = (await tmux.shows(beside)).split("\n");
    const columnOf = (word: string) =>
      stringWidth(lines.slice(1).find((line) => line.includes(word)).split(word)[0]);
    assertEquals(columnOf("waiting"), columnOf("running"));
  }

  assertEquals(await tmux.format("pane_title"), "1 waiting · 1 running – logbook");
  const written = tmux.written();
  assertStringIncludes(written, "\x07\x1bPtmux;\x1b\x1b]9;logbook: project needs you: Which one?");
  // deno-lint-ignore no-control-regex
  assertNotMatch(written, /\x1b\[(3\d|9\d)m|\x1b\]\d;owned/);
  const told = await until(() => Deno.readTextFileSync(s.add("told", "")));
  assertEquals([JSON.parse(told).event, JSON.parse(told).id], ["waiting", wide.id]);

  await tmux.press("2");
  assertEquals(await wide.waitForAnswer(id), "New");
  await tmux.press("C-c");
  await assertRestored(tmux, 0);
});

tmuxTest("it stops an agent after asking, and finds sessions that have exited", async (s) => {
  const old = await s.logbook.create();
  await old.append({ role: "user", content: "Rename the quokka module" });
  await old.end();
  const agent = s.start(["run", "--name", "Sleeper", "--", "sleep", "600"]);
  await using tmux = await watch(s);
  assertNotMatch(await tmux.shows(/1 exited[^]*Sleeper[^]*s stop/), /quokka/);

  await tmux.press("s");
  await tmux.shows("Stop “Sleeper”?");
  await tmux.press("n", "x");
  await tmux.shows(/Sleeper +running.*\n.*quokka/);
  await tmux.press("s", "y");
  assert((await agent.finish()).code !== 0);

  await tmux.press("/", "module QUOKKA", "Enter");
  await tmux.shows(/found in 1 session[^]*Best match[^]*Rename the quokka module/);
  signal(s, "SIGHUP");
  await assertRestored(tmux, 129);
});

tmuxTest("a crash gives the terminal back before it is reported", async (s) => {
  const main = JSON.stringify(join(ROOT, "lib", "cli", "main.ts"));
  const script = s.write(
    "crash.ts",
    `import { main } from ${main};
    Deno.addSignalListener("SIGUSR2", () => setTimeout(() => { throw new Error("a bug"); }));
    await main(Deno.args);`,
  );
  await using tmux = await watch(s, { program: denoRun(script) });
  await tmux.shows("No agent is at work");
  signal(s, "SIGUSR2");
  assertStringIncludes(await assertRestored(tmux, 1), "a bug");
});

test(
  "with no terminal, watch prints a line for each change, and a death is one",
  async (s) => {
    const agent = s.start([
      "run",
      "--id",
      "doomed",
      "--",
      ...denoEval("Deno.stdin.readSync(new Uint8Array(1))"),
    ]);
    await until(async () => (await s.logbook.status())[0]?.alive);
    const script = s.write(
      "notify.js",
      `const text = await new Response(Deno.stdin.readable).text();
      Deno.writeTextFileSync("told", text, { append: true });
      console.log("noise");`,
    );
    const watcher = s.start(["watch", "--notify", `"${Deno.execPath()}" run -A "${script}"`]);
    const asker = await s.logbook.create();
    // What was open before the first look is no change, so ask until the watcher is there to see it.
    await until(
      async () => watcher.stdout || !await asker.ask(`$(touch owned) ${Date.now()}?`),
      200,
    );
    Deno.kill(agent.pid, "SIGKILL");
    await agent.finish();
    await until(() => watcher.stdout.includes('"lost"'));

    const lines = watcher.stdout.trim().split("\n");
    const [first, last] = [JSON.parse(lines[0]), JSON.parse(lines.at(-1))];
    assertEquals([first.event, first.id, last.event, last.id], [
      "waiting",
      asker.id,
      "lost",
      "doomed",
    ]);
    assertEquals(Object.keys(last), ["event", ...Object.keys((await s.logbook.status())[0])]);
    await until(() => Deno.readTextFileSync(s.add("project/told", "")).includes(lines.at(-1)));
    assertEquals([...Deno.readDirSync(s.cwd)].map(({ name }) => name), ["told"]);
  },
);

tmuxTest("a call is allowed only once it has been seen, and a key sends a prompt", async (s) => {
  const claude = s.startIdle();
  const log = new ClaudeLog("one", s.cwd, Date.now()).user("Tidy up");
  const about = { session_id: "one", transcript_path: s.write(log.path, log.text) };
  const ask = (command) => {
    claudeClaim(s, claude, "one", { status: "waiting" });
    const asked = { ...about, tool_name: "Bash", tool_input: { command } };
    return s.logbook.hook({ hook_event_name: "PermissionRequest", ...asked })
      .then((output) => output.hookSpecificOutput.decision);
  };
  const long = ask(`ls${"\n".repeat(60)}rm\u200b -r dist`);
  await using tmux = await watch(s);
  await tmux.shows("permission for Bash");
  await tmux.press("a");
  await tmux.shows("read to its end");
  await tmux.press("G");
  await tmux.shows("rm‹U+200B› -r dist");
  await tmux.press("a");
  assertEquals(await long, { behavior: "allow" });

  const next = ask("git push");
  await tmux.shows("command: git push");
  await tmux.press("r", "allow", "Enter");
  assertEquals((await next).behavior, "deny");

  claudeClaim(s, claude, "one", { status: "idle" });
  const session = { CLAUDE_CODE_SESSION_ATTENDED: "1", CLAUDE_CODE_ENTRYPOINT: "cli" };
  const hook = s.run(["hook", "--next-prompt"], {
    env: { ...session, CLAUDE_PID: `${claude.pid}` },
    stdin: JSON.stringify({ hook_event_name: "SessionStart", ...about }),
  });
  const live = join(s.logbook.dir, "live");
  await until(() => Deno.readDirSync(live).some(({ name }) => name.endsWith(".prompt")));
  await tmux.press("p", "Now the tests", "Enter");
  assertEquals(await hook, { code: 2, stdout: "", stderr: "Now the tests" });
  await tmux.shows("Sent to");
  await tmux.press("p", "Again", "Enter");
  await tmux.shows(/no hook\s+waits/);
});
