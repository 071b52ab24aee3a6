/** Takes the terminal over, draws on it, and gives it back as it was, however the program ends. */
import { CURSOR_MARKER, visibleWidth } from "@earendil-works/pi-tui";
import { os, terminal } from "../../base/platform/mod.ts";
import { clip, oneLine, sanitize } from "../../base/text.ts";
import { stderr, stdout } from "../output.ts";

// Saves the title, then turns on the alternate screen and bracketed paste, and turns off line
// wrapping and the cursor. LEAVE undoes each of these.
const ENTER = "\x1b[22;0t\x1b[?1049h\x1b[?7l\x1b[?2004h\x1b[?25l";
const LEAVE = "\x1b[0m\x1b[?25h\x1b[?2004l\x1b[?7h\x1b[?1049l\x1b[23;0t";
// deno-lint-ignore no-control-regex
const STYLE = /(\x1b\[[\d;]*m)/;
const MAX_NOTIFICATION = 200;

export class Display {
  #releaseStderr: (() => void) | undefined;
  #rows: string[] = [];
  #size = "";
  #title = "";

  constructor() {
    os.onCrash(() => this.leave());
  }

  /** False while another program has the terminal. */
  get isActive(): boolean {
    return this.#releaseStderr !== undefined;
  }

  enter(): void {
    terminal.stdin.setRaw(true);
    this.#releaseStderr = stderr.hold();
    stdout.control(ENTER);
    this.#title = "";
    this.invalidate();
  }

  leave(): void {
    const release = this.#releaseStderr;
    if (!release) return;
    this.#releaseStderr = undefined;
    try {
      stdout.control(LEAVE);
      terminal.stdin.setRaw(false);
    } catch {
      // The terminal has hung up.
    }
    release();
  }

  /** Lets another program, such as an editor, have the terminal. */
  async lend<T>(work: () => Promise<T>): Promise<T> {
    this.leave();
    try {
      return await work();
    } finally {
      this.enter();
    }
  }

  /** Makes the next frame draw every row. */
  invalidate(): void {
    this.#size = "";
  }

  /** Writes the rows that differ from the last frame. */
  draw(frame: (width: number, height: number) => string[]): void {
    if (!this.isActive) return;
    const { columns, rows: height } = stdout.size;
    if (this.#size !== `${columns} ${height}`) this.#rows = [];
    this.#size = `${columns} ${height}`;
    const rows = frame(columns, height).slice(0, height);
    const changes = rows.map((row, at) =>
      row === this.#rows[at] ? "" : `\x1b[${at + 1}H\x1b[0m\x1b[2K${stylesOnly(row)}`
    ).join("");
    this.#rows = rows;
    // Mode 2026 makes the terminal show the whole update at once.
    if (changes) stdout.control(`\x1b[?2026h${changes}${cursorIn(rows)}\x1b[?2026l`);
  }

  setTitle(title: string): void {
    if (!this.isActive || title === this.#title) return;
    this.#title = title;
    stdout.control(`\x1b]2;${oneLine(title)}\x07`);
  }

  /** Rings the bell, and asks the terminal for a desktop notification. */
  notify(text: string): void {
    const sequence = notification(clip(oneLine(text), MAX_NOTIFICATION).replaceAll(";", ","));
    const throughTmux = `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}\x1b\\`;
    stdout.control(`\x07${os.variable("TMUX") ? throughTmux : sequence}`);
  }
}

/** The last guard: whatever made a row, no sequence but a style reaches the terminal. */
function stylesOnly(row: string): string {
  return row.split(STYLE).map((part, at) => at % 2 === 1 ? part : oneLine(part)).join("");
}

/** The terminal's own cursor marks where text is typed, which input methods rely on. */
function cursorIn(rows: readonly string[]): string {
  const at = rows.findIndex((row) => row.includes(CURSOR_MARKER));
  if (at < 0) return "\x1b[?25l";
  const column = visibleWidth(sanitize(rows[at].split(CURSOR_MARKER)[0]));
  return `\x1b[${at + 1};${column + 1}H\x1b[?25h`;
}

/** Only one of OSC 9, 99 and 777 is sent, since some terminals would show two. */
function notification(text: string): string {
  const term = os.variable("TERM") ?? "";
  if (os.variable("KITTY_WINDOW_ID") || term.includes("kitty")) {
    return `\x1b]99;;logbook: ${text}\x1b\\`;
  }
  if (os.variable("VTE_VERSION") || /^(foot|rxvt)/.test(term)) {
    return `\x1b]777;notify;logbook;${text}\x07`;
  }
  return `\x1b]9;logbook: ${text}\x07`;
}
