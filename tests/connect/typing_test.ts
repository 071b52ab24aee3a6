import { assertEquals, assertRejects } from "@std/assert";
import { join } from "@std/path";
import { holdsOnly, readBox } from "../../lib/connect/send/input_box.ts";
import { ConflictError, LogbookError } from "../../lib/mod.ts";
import { SOURCES } from "../../lib/sources/mod.ts";
import { ClaudeLog } from "../support/builders.ts";
import { denoEval } from "../support/program.ts";
import { type Scratch, until } from "../support/scratch.ts";
import { Tmux, tmuxTest } from "../support/tmux.ts";

/** Draws Claude Code's box, and is busy after each prompt. A paste of "ask" opens a dialog. */
const STAND_IN = String.raw`
  let typed = "", asks = false;
  const say = (text) => Deno.stdout.writeSync(new TextEncoder().encode(text));
  const draw = () => {
    const rows = typed.replaceAll("\n", "\r\n  ");
    if (asks) say("\x1b[2J\x1b[HAllow it?");
    else say("\x1b[2J\x1b[H─────\r\n❯ " + rows + "\x1b7\r\n─────\x1b8");
  };
  const claim = (status) => {
    const state = { pid: Deno.pid, sessionId: "one", startedAt: Date.now(), status };
    Deno.writeTextFileSync(".claude/sessions/" + Deno.pid + ".json", JSON.stringify(state));
  };
  Deno.stdin.setRaw(true);
  claim("idle");
  say("\x1b[?2004h");
  draw();
  for await (const keys of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    if (keys === "\x1a") Deno.kill(Deno.pid, "SIGSTOP");
    else if (keys === "\x15") typed = "";
    else if (keys === "\r") {
      Deno.writeTextFileSync("entered", JSON.stringify(typed) + "\n", { append: true });
      typed = "";
      claim("busy");
    } else typed += keys.replace(/\x1b\[20[01]~/g, "");
    if (typed === "ask") setTimeout(() => draw(asks = true), 50);
    draw();
  }`;

async function inPane(s: Scratch) {
  const log = new ClaudeLog("one", s.cwd).user("Go").reply("Done", { stop_reason: "end_turn" });
  s.write(log.path, log.text);
  const entered = s.write("entered", "");
  const claims = join(s.env.HOME, ".claude", "sessions");
  Deno.mkdirSync(claims);
  const tmux = new Tmux(join(s.root, "tmux"), s.env);
  // The shell stays, as a person's does when the agent ends.
  await tmux.newSession("bash", "-mc", '"$@"; exec bash --norc', "-", ...denoEval(STAND_IN));
  await tmux.shows("❯");
  const claim = join(claims, [...Deno.readDirSync(claims)][0].name);
  const idle = Deno.readTextFileSync(claim);
  const send = async (text) => await (await s.open().session("one")).send(text);
  return {
    tmux,
    send,
    refuses: (text, why) => assertRejects(() => send(text), ConflictError, why),
    rest: () => Deno.writeTextFileSync(claim, idle),
    prompts: () =>
      Deno.readTextFileSync(entered).split("\n").filter(Boolean).map((l) => JSON.parse(l)),
    [Symbol.asyncDispose]: () => tmux[Symbol.asyncDispose](),
  };
}

tmuxTest("send() types a prompt once and as it is, and only into an idle, empty box", async (s) => {
  await using agent = await inPane(s);
  const { tmux, send, refuses, rest, prompts } = agent;
  const text = `Say "it's" $HOME; #{pane_id} ;\n  café 日本\nend;`;
  await send(text);
  await refuses("Next", "middle of a turn");
  rest();
  const both = await Promise.allSettled([send("Same"), send("Same")]);
  assertEquals(both.map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
  rest();

  for (const command of [" !rm -r .", "/clear", "exit"]) await refuses(command, "as a command");
  await refuses("a\x1b[201~\rb", "control character");
  await refuses("a".repeat(70_000), "64 KiB");
  await tmux.press("half");
  await tmux.shows("half");
  await refuses("Next", "other text");
  await tmux.press("C-u");
  await tmux.run("copy-mode");
  await refuses("Next", "copy mode");
  await tmux.press("-X", "cancel");
  await tmux.press("C-z");
  await until(async () => await tmux.format("pane_current_command") === "bash");
  await assertRejects(() => send("Next"), ConflictError);
  assertEquals((await tmux.run("capture-pane", "-p")).includes("Next"), false);
  assertEquals(prompts(), [text, "Same"]);
  assertEquals(await tmux.run("list-buffers"), "");
});

tmuxTest("send() presses no Enter if a dialog has opened since the paste", async (s) => {
  await using agent = await inPane(s);
  await assertRejects(() => agent.send("ask"), LogbookError, "pasted, but not entered");
  assertEquals(agent.prompts(), []);
});

const boxOf = (kind) => SOURCES.find((source) => source.kind === kind).program.inputBox;
const GREY = "\x1b[38;5;103m";
const QWEN_FOOTER = `${GREY}Ask permissions (shift + tab to cycle)`;

Deno.test("a box is empty only with the cursor at its start and no text but a hint", () => {
  for (
    const [kind, x, line, footer, isEmpty] of [
      ["claude-code", 2, "❯\u00a0\x1b[7m \x1b[0m", "", true],
      ["claude-code", 2, "❯ \x1b[7mr\x1b[0;2mun the tests\x1b[0m", "", true],
      ["claude-code", 2, "❯ \x1b[7mr\x1b[0m\x1b[38;5;2mun the tests", "", false],
      ["claude-code", 2, "❯ \x1b[7mr\x1b[0m", "", false],
      ["claude-code", 4, "❯", "", false],
      ["claude-code", 2, "❯ \x1b[7mM\x1b[0;2message @general-purpose…", "", undefined],
      ["claude-code", 2, "❯ \x1b[7md\x1b[0mescribe a task for a new session", "", undefined],
      ["claude-code", 2, "!", "", undefined],
      ["gemini", 3, " >   Type your message or @path/to/file", "", true],
      ["gemini", 3, " >   Press 'i' for INSERT mode.", "[NORMAL]", undefined],
      ["gemini", 3, " !   Type your shell command", "", undefined],
      ["qwen", 2, `> r${GREY}un the tests`, QWEN_FOOTER, true],
      ["qwen", 2, "> run the tests", QWEN_FOOTER, false],
      ["qwen", 2, `>  ${GREY} Send a message to this agent`, QWEN_FOOTER, undefined],
      ["qwen", 2, ">   Type your message or @path/to/file", "Enter to steer", undefined],
    ]
  ) {
    const screen = { rows: ["────", line, "────", footer], cursor: { x, y: 1 } };
    assertEquals(readBox(boxOf(kind), screen)?.isEmpty, isEmpty, `${kind}: ${line}`);
  }
  const leftBehind = { rows: ["────", "❯", "────", "$"], cursor: { x: 2, y: 3 } };
  assertEquals(readBox(boxOf("claude-code"), leftBehind), undefined);
});

Deno.test("a paste counts as shown when wrapped or folded, but not beside other text", () => {
  const shows = (text) => holdsOnly(boxOf("claude-code"), { text, rows: 2 }, "one two");
  assertEquals(["one\n  two", "[Pasted text #1 +11 lines]"].map(shows), [true, true]);
  assertEquals(["two", "xone two", "x[Pasted text #1]"].map(shows), [false, false, false]);
});
