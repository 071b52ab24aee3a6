/** Types a prompt into an agent's tmux pane. Keys land on whatever is there, so each step looks first. */
import { withLock } from "../../base/disk/lock.ts";
import { LogbookError } from "../../base/errors.ts";
import { quote, toBytes } from "../../base/text.ts";
import { sleep } from "../../base/time.ts";
import { whereToReply } from "../../progress/inbox.ts";
import { type Overview, overviewOf } from "../../progress/overview.ts";
import { LIVE } from "../../sources/logbook.ts";
import { sourceNamed } from "../../sources/mod.ts";
import type { InputBox } from "../../sources/program.ts";
import type { Handle } from "../../store/handle.ts";
import { paneOf } from "../open/tmux.ts";
import type { Attempt } from "./attempt.ts";
import { type BoxContent, holdsOnly, readBox } from "./input_box.ts";
import { AgentTerminal } from "./terminal.ts";

const MAX_KIB = 64;
/** The tools run these themselves, as a shell line, a command or a way to quit. */
const COMMAND = /^[!/?&]|^(exit|quit|:w?q!?)$/i;
/** At such a last word, Enter would pick a completion or begin a new line. A space ends the word. */
const OPEN_WORD = /(@\S*|\s[/:#$]\S*|\\)$/;
const POLL_MS = 30;
/** An Enter that comes sooner after a paste is taken for a part of it. */
const AFTER_PASTE_MS = 100;
/** How long a screen may be stale or half drawn, and how long a tool may take to react. */
const LAG_MS = 400;
const REACTION_MS = 5000;

export async function byTyping(
  handle: Handle,
  overview: Overview,
  given: string,
): Promise<Attempt | undefined> {
  const box = sourceNamed(overview.entry.source).program!.inputBox;
  if (!box) return undefined;
  const text = given.replaceAll("\r\n", "\n").trim();
  const refusal = whyUntypable(text) ?? whyNotIdle(overview);
  if (refusal) return { refusal };

  const { store } = handle;
  const { pid } = overview.presence.process!;
  const pane = await paneOf(pid, store.env);
  if (!pane) return { refusal: "it is in no tmux pane, where logbook could type the prompt" };
  const terminal = new AgentTerminal(pane, pid, store.env);
  const lock = store.path(LIVE, `${pid}.typing`);
  return await withLock(store.disk, lock, () => typeInto(terminal, box, handle, text));
}

function whyUntypable(text: string): string | undefined {
  const command = COMMAND.exec(text)?.[0];
  if (command) return `it would run a prompt that begins with ${quote(command)} as a command`;
  if (/[^\P{Cc}\n]/u.test(text)) return "a tab or another control character cannot be typed";
  if (toBytes(text).length > MAX_KIB * 1024) return `at most ${MAX_KIB} KiB can be typed`;
}

function whyNotIdle({ presence, phase }: Overview): string | undefined {
  if (presence.kind !== "confirmed" || !presence.process) {
    return "no process is surely its own (one is, from its next prompt after `logbook setup`)";
  }
  if (phase === "waiting") return "it waits for a reply to something else";
  if (phase === "running") return "it is in the middle of a turn";
}

async function typeInto(
  terminal: AgentTerminal,
  box: InputBox,
  handle: Handle,
  text: string,
): Promise<Attempt> {
  const whyNot = async (isRight: (content: BoxContent) => boolean): Promise<string | undefined> => {
    const screen = await terminal.look();
    if (typeof screen === "string") return screen;
    const content = readBox(box, screen);
    if (!content) return "its pane does not show its input box, ready for a prompt";
    return isRight(content) ? undefined : "its input box has other text in it";
  };

  // Another sender may have had the lock.
  const before = await overviewOf(handle);
  const hasMoved = before.presence.process?.pid !== terminal.pid;
  const refusal = whyNotIdle(before) ?? (hasMoved ? "another process has it now" : undefined) ??
    await lasting(LAG_MS, () => whyNot(({ isEmpty }) => isEmpty));
  if (refusal) return { refusal };

  // From here on no other way may be tried, since the prompt could then arrive twice.
  const failure = (what: string): LogbookError =>
    new LogbookError(
      `Cannot send to session ${quote(before.entry.id)}: ${what}. ` +
        `Look at its pane before you send again; ${whereToReply(before.entry)}`,
    );
  await terminal.paste(OPEN_WORD.test(text) ? `${text} ` : text);
  const whyNotPasted = () => whyNot((content) => holdsOnly(box, content, text));
  const obstacle = await lasting(REACTION_MS, whyNotPasted) ??
    await sleep(AFTER_PASTE_MS).then(() => lasting(LAG_MS, whyNotPasted));
  if (obstacle) throw failure(`the prompt was pasted, but not entered, since ${obstacle}`);

  await terminal.pressEnter();
  const doubt = await lasting(REACTION_MS, async () => {
    const { phase, summary } = await overviewOf(handle);
    const hasBegun = phase === "running" || summary.progress.turn !== before.summary.progress.turn;
    return hasBegun ? undefined : "the prompt was entered, but no turn has begun";
  });
  if (doubt) throw failure(doubt);
  return "sent";
}

/** Asks until nothing stands in the way. Gives what still does when the time is up. */
async function lasting(
  ms: number,
  obstacle: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const deadline = performance.now() + ms;
  while (true) {
    const found = await obstacle();
    if (!found || performance.now() > deadline) return found;
    await sleep(POLL_MS);
  }
}
