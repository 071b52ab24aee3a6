/** All output goes through here, so that escape sequences in stored text reach no terminal. */
import { writeAll } from "../base/disk/write.ts";
import { type Fields, toJson, unicodeEscape } from "../base/json.ts";
import { os, terminal } from "../base/platform/mod.ts";
import type { Output } from "../base/platform/types.ts";
import { sanitize, toBytes } from "../base/text.ts";

export const STYLES = {
  bold: 1,
  dim: 2,
  red: 31,
  green: 32,
  yellow: 33,
  blue: 34,
  magenta: 35,
  cyan: 36,
};

export type Style = keyof typeof STYLES;

/** A piece of a line. Its style is applied after its text is cleaned, so text cannot fake one. */
export type Span = string | { text: string; style: Style | undefined };
export type Line = Span | Span[];

/** Thrown to end a command quietly once nobody reads its output. */
export class ClosedPipe extends Error {}

const BUFFER_LENGTH = 1 << 16;

class Stream {
  #isTerminal: boolean | undefined;
  /** Whether the last line is one that the next write replaces. */
  #hasTransient = false;
  /** What was written while the live screen had the terminal. */
  #held: string[] | undefined;

  constructor(private readonly file: Output) {}

  get isTerminal(): boolean {
    this.#isTerminal ??= this.file.isTerminal() && os.variable("TERM") !== "dumb";
    return this.#isTerminal;
  }

  /** The terminal's size. A file or a pipe has no bounds, so nothing is cut to fit it. */
  get size(): { columns: number; rows: number } {
    const size = this.isTerminal ? terminal.size() : undefined;
    const unknown = this.isTerminal ? 80 : Infinity;
    return { columns: size?.columns || unknown, rows: size?.rows || unknown };
  }

  lines(lines: Iterable<Line>): void {
    this.#writeEach(lines, (line) => `${this.#render(line)}\n`);
  }

  line(line: Line): void {
    this.lines([line]);
  }

  /** Text for another program, byte for byte. Only on a terminal is it cleaned. */
  verbatim(pieces: Iterable<string>): void {
    this.#writeEach(pieces, (piece) => this.file.isTerminal() ? sanitize(piece) : piece);
  }

  /** One document. A list is written an item at a time, so that it can be of any length. */
  json(value: unknown): void {
    const isList = typeof value === "object" && value !== null && Symbol.iterator in value;
    if (!isList) return this.#write(`${safeJson(value, 2)}\n`);
    const list = this.jsonList();
    list.add(value as Iterable<unknown>);
    list.end();
  }

  /** One list, for items that come a few at a time. */
  jsonList(): { add(items: Iterable<unknown>): void; end(): void } {
    let count = 0;
    return {
      add: (items) =>
        this.#writeEach(items, (item) => `${count++ > 0 ? "," : "["}\n  ${safeJson(item)}`),
      end: () => this.#write(count > 0 ? "\n]\n" : "[]\n"),
    };
  }

  /** One document that ends in a text of any length. */
  jsonWithText(fields: Fields, name: string, pieces: Iterable<string>): void {
    const end = '"\n}';
    this.#write(safeJson({ ...fields, [name]: "" }, 2).slice(0, -end.length));
    this.#writeEach(pieces, (piece) => safeJson(piece).slice(1, -1));
    this.#write(`${end}\n`);
  }

  jsonLines(values: Iterable<unknown>): void {
    this.#writeEach(values, (value) => `${safeJson(value)}\n`);
  }

  /** Draws over the whole of a terminal, without clearing it first, which would flicker. */
  screen(lines: readonly Line[]): void {
    this.#write(`\x1b[H${lines.map((line) => `\x1b[2K${this.#render(line)}\n`).join("")}\x1b[J`);
  }

  /** Shows a line until the next write. */
  transient(line: Line): void {
    if (this.#held) return;
    this.#write(this.#render(line));
    this.#hasTransient = true;
  }

  clearTransient(): void {
    if (this.#hasTransient) this.#write("");
  }

  /** Passes escape sequences on. It is for the live screen, which cleans its own text. */
  control(sequences: string): void {
    this.#write(sequences);
  }

  /** Keeps all output back until the returned function is called. */
  hold(): () => void {
    const held: string[] = [];
    this.#held = held;
    return () => {
      this.#held = undefined;
      this.#write(held.splice(0).join(""));
    };
  }

  #render(line: Line): string {
    const hasColor = this.isTerminal && !os.variable("NO_COLOR");
    return (Array.isArray(line) ? line : [line]).map((span) => {
      if (typeof span === "string") return sanitize(span);
      const text = sanitize(span.text);
      return hasColor && span.style && text ? `\x1b[${STYLES[span.style]}m${text}\x1b[0m` : text;
    }).join("");
  }

  #writeEach<T>(items: Iterable<T>, format: (item: T) => string): void {
    for (const text of batched(items, format)) this.#write(text);
  }

  #write(text: string): void {
    if (this.#held) {
      this.#held.push(text);
      return;
    }
    const bytes = toBytes(this.#hasTransient ? `\r\x1b[K${text}` : text);
    this.#hasTransient = false;
    try {
      writeAll({ writeSync: (rest) => this.#writeSome(rest) }, bytes);
    } catch (error) {
      // A warning that cannot be written is no reason to stop the work.
      if (this.file !== terminal.stdout) return;
      throw os.codeOf(error) === "EPIPE" ? new ClosedPipe() : error;
    }
  }

  /** A pipe that another program made non-blocking refuses bytes while it is full. */
  #writeSome(bytes: Uint8Array): number {
    try {
      return this.file.writeSync(bytes);
    } catch (error) {
      if (os.codeOf(error) !== "EAGAIN") throw error;
      // This is the one way to sleep without returning to the event loop.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      return 0;
    }
  }
}

/** The text of the items in pieces, since one write each is slow and the whole may be too long. */
export function* batched<T>(items: Iterable<T>, format: (item: T) => string): Generator<string> {
  let buffer = "";
  for (const item of items) {
    buffer += format(item);
    if (buffer.length < BUFFER_LENGTH) continue;
    yield buffer;
    buffer = "";
  }
  yield buffer;
}

/** JSON that is safe to show on a terminal: the marks that reorder text are escaped too. */
export function safeJson(value: unknown, indent?: number): string {
  return toJson(value, indent).replace(/[\u202a-\u202e\u2066-\u2069]/g, unicodeEscape);
}

export const stdout = new Stream(terminal.stdout);
export const stderr = new Stream(terminal.stderr);

export function styled(style: Style | undefined, text: string): Span {
  return { text, style };
}

/** Prints `value` as JSON if that was asked for, and otherwise what `forPeople` makes. */
export async function report(
  asJson: boolean,
  value: unknown,
  forPeople: () => Iterable<Line> | Promise<Iterable<Line>> = () => [],
): Promise<void> {
  if (asJson) stdout.json(value);
  else stdout.lines(await forPeople());
}
