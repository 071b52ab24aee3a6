import {
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { shellWord } from "../../lib/base/text.ts";
import { call, ClaudeLog, reply, result, user } from "../support/builders.ts";
import { fakeSsh, farMachine } from "../support/far.ts";
import { configure } from "../support/homes.ts";
import { PROGRAM } from "../support/program.ts";
import { type Scratch, test } from "../support/scratch.ts";
import { Tmux, tmuxTest } from "../support/tmux.ts";

const EDIT = { file_path: "/shop/cart.js", old_string: "floor(sum)", new_string: "round(sum)" };
const HOSTILE = "\x1b]2;owned\x07";

/** Twelve prompts, of which the first ten are compacted, and a branch that was left. */
async function cart(s: Pick<Scratch, "logbook">) {
  const session = await s.logbook.create({ id: "cart" });
  const ids = await session.record([
    user("Fix the total"),
    call("a", "Edit", EDIT),
    call("b", `Bash${HOSTILE}`, { command: "npm test" }),
    result("a"),
    result("b", `7 quokkas passed${HOSTILE}`),
    reply(`It is **fixed**.${HOSTILE}`),
  ]);
  const [left] = await session.record([user("Try a table"), reply("No good"), user("Go on")]);
  await session.fork(ids[5]);
  const steps = Array.from({ length: 11 }, (_, at) => at + 2);
  const later = await session.record(steps.flatMap((n) => [user(`Step ${n}`), reply(`Did ${n}`)]));
  await session.compact(() => "So far", { before: later[18] });
  return { session, output: ids[4]!, left: left!, fifth: later[6]! };
}

function start(s: Scratch, ...args: string[]): Promise<Tmux> {
  const command = [...PROGRAM, ...args].map(shellWord).join(" ");
  return Tmux.start(s.root, s.env, `${command}; echo "code $?"; exec sleep 600`);
}

test("read() gives every turn through a compaction, and any branch to its end", async (s) => {
  const { session, output, left } = await cart(s);
  const whole = await session.read();
  assertEquals([whole.turns.length, whole.at, whole.active], [12, null, true]);
  assertEquals(whole.turns[9].parts().map(({ kind }) => kind), ["text", "text", "summary"]);
  assertEquals((await session.read({ at: output })).at, { node: output, turn: 0, parts: [2] });

  const other = await session.read({ at: left.slice(0, -1) });
  assertEquals([other.at, other.active], [{ node: left, turn: 1, parts: [0] }, false]);
  const prompts = other.turns.map((turn) => turn.parts()[0].text);
  assertEquals(prompts, ["Fix the total", "Try a table", "Go on"]);
  await assertRejects(() => session.read({ at: "nowhere" }), Error, "no such node");
});

test("in a pipe, read prints a line for each call, and with --at the turns around", async (s) => {
  const { fifth } = await cart(s);
  const [whole, around, hits] = await Promise.all([
    s.ok(["read", "cart"]),
    s.ok(["read", "cart", "--at", fifth]),
    s.ok(["search", "quokkas"]),
  ]);
  assertStringIncludes(whole, "› Fix the total\n\n  Edit +1 -1 cart.js\n  Bash npm test\n\nIt is");
  assertMatch(whole, /Did 10\s+Summary of \d+ messages: So far[^]*turn 14 of 14/);
  assertNotMatch(whole, /quokkas|owned|Try a table/);
  assertEquals(around.match(/.*Step \d+/g), ["› Step 4", "▶ › Step 5", "› Step 6"]);

  const hinted = /logbook (read .*)/.exec(hits)![1].split(" ");
  assertMatch(await s.ok(hinted), /▶ Bash npm test\n +command: npm test\n +7 quokkas passed\n/);
});

test("every part of the message that is asked for is opened", async (s) => {
  const session = await s.logbook.create({ id: "cart" });
  const content = [
    { type: "thinking", text: "First this.\nThen that." },
    { type: "tool_use", id: "a", name: "Edit", input: EDIT },
  ];
  const [, node] = await session.record([user("Fix it"), { ...reply(""), content }]);
  assertMatch(await s.ok(["read", "cart", "--at", node]), /Then that\.\n▶ Edit[^]*\+round\(sum\)/);
});

test("a session on another machine reads as it does there", async (s) => {
  fakeSsh(s);
  const far = farMachine(s, "devbox");
  configure(s, { origins: { devbox: { ssh: "devbox", command: far.command, timeout: "2m" } } });
  const { left } = await cart(far);
  const printed = await s.ok(["read", "devbox/cart", "--at", left.slice(0, -1)]);
  assertMatch(printed, /^This is on a branch that[^]*▶ › Try a table[^]*› Go on/);
});

tmuxTest("the reader opens at a node, jumps, unfolds a diff and finds text", async (s) => {
  const { fifth } = await cart(s);
  await using tmux = await start(s, "read", "cart", "--at", fifth);
  await tmux.shows(/turn 7 of 14[^]*▌› Step 5/);
  await tmux.press("]", "]");
  await tmux.shows("▌── turn 9 of 14");
  await tmux.press("g", "Enter");
  const opened = await tmux.shows(/▌▾ Edit \+1 -1 cart.js[^]*-floor\(sum\)\s+│ \+round\(sum\)/);
  assertMatch(opened, /▸ Bash npm test\s+It is fixed\./);
  await tmux.press("G", "/", "QUOKKAS", "Enter");
  await tmux.shows(/▌ +│ 7 quokkas passed/);
  await tmux.press("/", "wombat (", "Enter");
  await tmux.shows('"wombat (" is not in this conversation');
  await tmux.press("q");
  await tmux.shows("code 0");
  assertNotMatch(tmux.written(), /owned/);
});

tmuxTest("watch lists past sessions, and reads from a row or a hit", async (s) => {
  await cart(s);
  const { path } = new ClaudeLog("old");
  const message = { role: "user", content: "Rename the module" };
  const timestamp = "2020-03-01T09:00:00Z";
  const record = { type: "user", uuid: "u1", sessionId: "old", cwd: "/shop", timestamp, message };
  const file = s.write(path, `${JSON.stringify(record)}\n`);
  Deno.utimeSync(file, new Date(timestamp), new Date(timestamp));
  await using tmux = await start(s, "watch");
  assertNotMatch(await tmux.shows("Did 12"), /Rename/);
  await tmux.press("x");
  await tmux.shows("Rename the module");
  await tmux.press("G", "Enter");
  await tmux.shows(/turn 1 of 1 [^]*› Rename the module/);
  await tmux.press("q", "/", "did 3", "Enter", "Enter");
  await tmux.shows(/turn 5 of 14[^]*▌ *Did 3/);
});
