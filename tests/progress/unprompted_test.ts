/** Agents that have started, and whose tools have no log of them yet. */
import { assertEquals, assertRejects } from "@std/assert";
import { claudeSession } from "../support/fake_tools.ts";
import { filesIn, posixTest, type Scratch, sleep, until } from "../support/scratch.ts";
import { Tmux, tmuxTest } from "../support/tmux.ts";
import { agent, claudeClaim, piLog } from "./agents.ts";

const rowsOf = async (s: Scratch) =>
  (await s.open().status()).map(({ id, phase, pid, unprompted }) => [id, phase, pid, unprompted]);

posixTest("a claim with no log has one row and no alert, and leaves nothing", async (s) => {
  const [claude, headless] = [await agent(s, "claude"), await agent(s, "claude")];
  const state = { cwd: s.cwd, kind: "interactive", status: "waiting" };
  const snapshots = s.open().monitor();
  await snapshots.next();
  claudeClaim(s, headless, "other", { ...state, entrypoint: "sdk-cli" });
  claudeClaim(s, claude, "new", { ...state, entrypoint: "cli" });
  const { rows, alerts } = (await snapshots.next()).value;
  await snapshots.return();
  assertEquals([rows.map(({ id, cwd }) => [id, cwd]), alerts], [[["new", s.cwd]], []]);
  assertEquals(await (await s.logbook.reach("new")).lastNodes(1), []);

  claudeClaim(s, claude, "cleared", { ...state, entrypoint: "cli", status: "idle" });
  assertEquals(await rowsOf(s), [["cleared", "open", claude.pid, true]]);
  const session = await s.logbook.reach("cleared");
  const { path } = claudeSession(s, "cleared");
  assertEquals((await s.open().status({ all: true })).map((row) => row.unprompted), [undefined]);
  assertEquals((await session.lastNodes(5)).length, 2);

  Deno.removeSync(`${s.home}/${path}`);
  assertEquals(await (await s.logbook.reach("cleared")).stop(), claude.pid);
  await until(async () => (await rowsOf(s)).length === 0);
  assertEquals(filesIn(s.home).filter((path) => /logbook\/(?!cache)/.test(path)), []);
});

tmuxTest("a process has a row only if a person can prompt it, under this home", async (s) => {
  await using tmux = await Tmux.start(s.root, s.env, "exec sleep 600");
  const start = async (name: string, { before = "", args = "" } = {}) => {
    const script =
      `cd '${s.cwd}'; stty -icanon; ${before} exec -a ${name} bash -c 'echo up; read' ${args}`;
    const started = await tmux.newSession("bash", "-c", script);
    await until(async () => (await tmux.run("capture-pane", "-pt", started.pane)).includes("up"));
    return started;
  };
  for (const root of [".pi/agent", ".codex", ".claude", ".gemini"]) s.write(`${root}/settings`, "");
  await agent(s, "gemini");
  await start("codex", { args: "app-server" });
  await start("pi", { before: "cd /; stty icanon;" });
  await start("claude", { args: "mcp" });
  await start("pi", { before: `cd /; export HOME='${s.root}/other';` });
  const first = await start("pi");
  const id = `pid-${first.pid}`;
  assertEquals(await rowsOf(s), [[id, "open", first.pid, true]]);
  assertEquals((await (await s.logbook.reach(id)).howToOpen()).pane, first.pane);
  await assertRejects(async () => (await s.logbook.session(id)).ask("Why?"), Error, "no session");

  piLog(s, "said");
  assertEquals(await rowsOf(s), [["said", "running", first.pid, undefined]]);
  // Either of two agents in one folder could have the log, so neither may be stopped.
  const beforeSecond = Date.now();
  await sleep(1200);
  await start("pi");
  piLog(s, "said");
  assertEquals((await rowsOf(s)).map(([, , pid]) => pid), [null, null]);
  piLog(s, "second");
  piLog(s, "said", new Date(beforeSecond).toISOString());
  assertEquals((await rowsOf(s)).map(([id]) => id), ["second", "said"]);
});
