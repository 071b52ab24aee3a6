/** `watch` and `read` in a terminal: joins the library's snapshots and the person's keys to the frame. */
import "../../base/platform/node_globals.ts";
import { StdinBuffer } from "@earendil-works/pi-tui";
import { LogbookError } from "../../base/errors.ts";
import { os, terminal } from "../../base/platform/mod.ts";
import type { Signal } from "../../base/platform/types.ts";
import { firstLine } from "../../base/text.ts";
import { sleep } from "../../base/time.ts";
import type { Alert, Conversation, Logbook, ReachedSession } from "../../mod.ts";
import type { Where } from "../../progress/select.ts";
import { stdout } from "../output.ts";
import { notifyWith } from "../shell.ts";
import { nearLimitText } from "../views/limits.ts";
import { Detail, type Reach } from "./detail.ts";
import { Display } from "./display.ts";
import { frame, title } from "./frame.ts";
import { paste, press } from "./keys.ts";
import { arrange, List, withoutBusySubagents } from "./list.ts";
import { ageOf, taskOf, whereOf } from "./list_view.ts";
import { pastItems } from "./past.ts";
import { Reader } from "./reader.ts";
import { listOf, type Screen } from "./state.ts";
import { textWidthIn } from "./text.ts";

const CLOCK_MS = 1000;
const SIGNAL_NUMBERS = { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGTERM: 15 };
const EVENT_WORDS: Record<Alert["event"], string> = {
  waiting: "needs you",
  finished: "finished",
  failed: "failed",
  lost: "died",
};

export function showScreen(
  logbook: Logbook,
  where: Where,
  notify: string | undefined,
): Promise<number> {
  return show(logbook, { where, notify });
}

export function showReader(
  logbook: Logbook,
  session: ReachedSession,
  conversation: Conversation,
): Promise<number> {
  const reader = new Reader(session, conversation, textWidthIn(stdout.size.columns));
  return show(logbook, { where: {}, reader });
}

/** Shows the screen until the person quits or a signal comes, and gives the exit code. */
async function show(
  logbook: Logbook,
  { where, notify, reader }: { where: Where; notify?: string; reader?: Reader },
): Promise<number> {
  // Finding a session lists its source, which is too slow to do at each key.
  const found = new Map<string, ReachedSession>();
  const reach: Reach = async (name) => {
    if (!found.has(name)) found.set(name, await logbook.reach(name, "whole"));
    return found.get(name)!;
  };
  const display = new Display();
  const closed = new AbortController();
  let timer: ReturnType<typeof setInterval> | undefined;
  try {
    return await new Promise<number>((end, fail) => {
      const screen: Screen = {
        logbook,
        where,
        reach,
        display,
        detail: new Detail(reach, () => screen.redraw()),
        sessions: new List(),
        rows: [],
        isPartial: true,
        reader,
        isReaderOnly: !!reader,
        view: "list",
        quit: () => end(0),
        showError({ message }) {
          screen.notice = { text: message, style: "red" };
          screen.redraw();
        },
        redraw() {
          try {
            draw(screen);
          } catch (error) {
            // The reader decodes its log as it draws, and that file may be gone by now.
            if (!screen.reader || reader || !(error instanceof LogbookError)) return fail(error);
            screen.reader = undefined;
            screen.showError(error);
          }
        },
      };
      endAtSignals(display, end);
      terminal.onResize(screen.redraw);
      timer = redrawAsAgesGrow(screen);
      display.enter();
      screen.redraw();
      followKeys(screen).then(screen.quit, fail);
      followReader(screen, closed.signal).catch(fail);
      if (!reader) followSessions(screen, notify).catch(fail);
    });
  } finally {
    closed.abort();
    clearInterval(timer);
    display.leave();
  }
}

function draw(screen: Screen): void {
  const { sessions, display, detail, rows } = screen;
  sessions.show([...arrange(rows, sessions, !!screen.past), ...pastItems(screen)]);
  if (!screen.reader) detail.show(listOf(screen).selected);
  display.draw((width, height) => frame(screen, width, height));
  display.setTitle(title(screen));
}

/** This also notices a resize on systems that send no signal for one. */
function redrawAsAgesGrow(screen: Screen): ReturnType<typeof setInterval> {
  let last = "";
  return setInterval(() => {
    const now = JSON.stringify([stdout.size, screen.rows.map(ageOf), nearLimitText(screen.limits)]);
    if (now !== last) screen.redraw();
    last = now;
  }, CLOCK_MS);
}

function endAtSignals(display: Display, end: (code: number) => void): void {
  for (const [signal, number] of Object.entries(SIGNAL_NUMBERS)) {
    if (os.name === "windows" && signal !== "SIGINT") continue;
    const isTyped = signal === "SIGINT" || signal === "SIGQUIT";
    os.onSignal(signal as Signal, () => {
      // Ctrl-C in an editor or an agent is meant for that program.
      if (display.isActive || !isTyped) end(128 + number);
    });
  }
}

/**
 * Handles keys, one at a time, until the terminal hangs up. Nothing is read while a key's work goes
 * on, since that work may be an editor which needs the keys.
 */
async function followKeys(screen: Screen): Promise<void> {
  const decoder = new TextDecoder();
  const splitter = new StdinBuffer();
  let work = Promise.resolve();
  const enqueue = (step: () => void | Promise<void>): void => {
    work = work.then(step).then(screen.redraw, screen.showError);
  };
  splitter.on("data", (key) => enqueue(() => press(screen, key)));
  splitter.on("paste", (text) => enqueue(() => paste(screen, text)));
  while (true) {
    const bytes = await terminal.stdin.readKeys().catch(() => undefined);
    if (!bytes) return;
    const text = decoder.decode(bytes, { stream: true });
    if (text) splitter.process(text);
    await work;
  }
}

async function followReader(screen: Screen, signal: AbortSignal): Promise<void> {
  let pauseMs = CLOCK_MS;
  while (true) {
    await sleep(pauseMs, signal);
    if (signal.aborted) return;
    const start = performance.now();
    if (await screen.reader?.catchUp().catch(screen.showError)) screen.redraw();
    // A log that is slow to read is read less often, so that the keys still answer.
    pauseMs = Math.max(CLOCK_MS, 10 * (performance.now() - start));
  }
}

async function followSessions(screen: Screen, notify: string | undefined): Promise<void> {
  const snapshots = screen.logbook.monitor({ ...screen.where, usage: true });
  for await (const { rows, alerts, partial, unreachable, limits } of snapshots) {
    screen.rows = withoutBusySubagents(rows);
    screen.isPartial = partial;
    screen.unreachable = unreachable;
    screen.limits = limits;
    screen.redraw();
    for (const alert of alerts) {
      screen.display.notify(alertText(alert));
      if (notify) notifyWith(notify, alert, "null").catch(screen.showError);
    }
  }
}

function alertText(alert: Alert): string {
  const what = firstLine(alert.needs ?? "") || taskOf(alert);
  return `${whereOf(alert) || alert.agent} ${EVENT_WORDS[alert.event]}: ${what}`;
}
