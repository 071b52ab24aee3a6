/** Where a person is in a conversation, and the ways to move through it. */
import { collapseSpaces, literalPattern, sanitize } from "../../base/text.ts";
import type { Conversation, ReachedSession } from "../../mod.ts";
import { comparePlaces, type ItemPlace, Layout, type Place } from "./reader_layout.ts";
import { paint } from "./text.ts";

const START: Place = { turn: 0, item: 0, line: 0 };

export class Reader {
  readonly #layout: Layout;
  #cursor = START;
  /** The first line shown. After a jump there is none, until the next window is placed. */
  #top: Place | undefined;
  #height = 1;
  #sought: RegExp | undefined;

  /** The conversation needs at least one turn. */
  constructor(
    readonly session: ReachedSession,
    conversation: Conversation,
    width: number,
    sought = "",
  ) {
    this.#layout = new Layout(conversation);
    this.#layout.setWidth(width);
    this.seek(sought);
    if (!conversation.at) return;
    const { turn, parts } = conversation.at;
    const items = parts.map((part) => ({ turn, item: part + 1 }));
    const matches = items.flatMap((item) =>
      this.#matchesIn(item).map((line) => ({ ...item, line }))
    );
    // With no words to go by, any part of the message may be the one that is wanted.
    if (matches.length === 0) items.forEach((item) => this.#layout.setOpen(item, true));
    this.#cursor = matches[0] ?? { turn, item: items[0]?.item ?? 0, line: 0 };
  }

  get conversation(): Conversation {
    return this.#layout.conversation;
  }

  /** Reads again if the session has gone on. A cursor at the end stays at the end. */
  async catchUp(): Promise<boolean> {
    if (!this.conversation.active || !this.conversation.hasChanged()) return false;
    const later = await this.session.read();
    if (later.turns.length === 0) return false;
    const layout = this.#layout;
    const wasAtEnd = this.#isAtEnd;
    layout.replace(later);
    this.#cursor = wasAtEnd ? layout.end : layout.clamped(this.#cursor);
    return true;
  }

  get #isAtEnd(): boolean {
    const isInLastTurn = this.turn === this.conversation.turns.length - 1;
    return isInLastTurn && comparePlaces(this.#cursor, this.#layout.end) === 0;
  }

  /** The index of the turn that the cursor is in. */
  get turn(): number {
    return this.#cursor.turn;
  }

  get isSeeking(): boolean {
    return !!this.#sought;
  }

  move(lines: number): void {
    if (Number.isFinite(lines)) this.#cursor = this.#layout.moved(this.#cursor, lines);
    else this.#jump(lines > 0 ? this.#layout.end : START);
  }

  movePages(pages: number): void {
    const lines = pages * Math.max(1, this.#height - 1);
    this.#top &&= this.#layout.moved(this.#top, lines);
    this.move(lines);
  }

  /** Going back from inside a turn leads to its own prompt first. */
  moveToTurn(way: 1 | -1): void {
    const { turn, item } = this.#cursor;
    const next = way < 0 && item > 0 ? turn : turn + way;
    if (this.conversation.turns[next]) this.#top = this.#cursor = { ...START, turn: next };
  }

  moveToCall(way: 1 | -1): void {
    let place = this.#layout.nextItem(this.#cursor, way);
    while (place && !this.#layout.canOpen(place)) place = this.#layout.nextItem(place, way);
    if (place) this.#cursor = { ...place, line: 0 };
  }

  /** Opens or closes the call at the cursor, or else opens the first one below it on the screen. */
  toggle(): void {
    const layout = this.#layout;
    const place = this.#shown().find((place) =>
      comparePlaces(place, this.#cursor) >= 0 && layout.canOpen(place)
    );
    if (!place) return;
    const opens = comparePlaces(place, this.#cursor) > 0 || !layout.isOpen(place);
    layout.setOpen(place, opens);
    this.#cursor = { ...place, line: 0 };
    // Scrolls as far as it takes to show what was opened.
    const last = layout.clamped({ ...place, line: this.#height - 1 });
    const top = layout.moved(last, 1 - this.#height);
    if (opens && comparePlaces(top, this.#top!) > 0) this.#top = top;
  }

  /** Sets the text to find, in any letter case and with any spacing. */
  seek(text: string): void {
    const words = literalPattern(collapseSpaces(sanitize(text)));
    this.#sought = words ? new RegExp(words.replaceAll(" ", "\\s+"), "giu") : undefined;
  }

  /** Goes to the next match, round the end if need be, and tells whether there is one. */
  find(way: 1 | -1): boolean {
    const layout = this.#layout;
    const from = this.#cursor;
    const pick = (lines: number[]): number | undefined => lines.at(way > 0 ? 0 : -1);
    let place: ItemPlace = from;
    let line = pick(this.#matchesIn(from).filter((line) => way * (line - from.line) > 0));
    while (line === undefined) {
      place = layout.nextItem(place, way) ?? (way > 0 ? START : layout.end);
      line = pick(this.#matchesIn(place));
      if (place.turn === from.turn && place.item === from.item) break;
    }
    if (line !== undefined) this.#jump({ ...place, line });
    return line !== undefined;
  }

  /** The lines that fit, each after one column for the cursor. */
  window(width: number, height: number): string[] {
    this.#layout.setWidth(width);
    this.#height = Math.max(1, height);
    return this.#shown().map((place) => {
      const bar = comparePlaces(place, this.#cursor) === 0 ? paint("cyan", "▌") : " ";
      return bar + this.#highlighted(this.#layout.linesOf(place)[place.line]);
    });
  }

  #jump(place: Place): void {
    this.#cursor = place;
    this.#top = undefined;
  }

  /** Scrolls no further than it takes to show the cursor, and to fill the window. */
  #shown(): Place[] {
    const layout = this.#layout;
    const height = this.#height;
    const cursor = this.#cursor = layout.clamped(this.#cursor);
    let top = this.#top ? layout.clamped(this.#top) : layout.moved(cursor, -Math.floor(height / 3));
    const highest = layout.moved(cursor, 1 - height);
    if (comparePlaces(top, highest) < 0) top = highest;
    if (comparePlaces(top, cursor) > 0) top = cursor;
    const places = [top];
    while (places.length < height) {
      const below = layout.nextLine(places.at(-1)!, 1);
      const above = below ? undefined : layout.nextLine(places[0], -1);
      if (below) places.push(below);
      else if (above) places.unshift(above);
      else break;
    }
    this.#top = places[0];
    return places;
  }

  /** The lines of an item that match. An item that has a match is opened. */
  #matchesIn(place: ItemPlace): number[] {
    const sought = this.#sought;
    if (!sought || this.#layout.textAt(place).search(sought) < 0) return [];
    if (!this.#layout.isOpen(place)) this.#layout.setOpen(place, true);
    const lines = this.#layout.linesOf(place)
      .flatMap((line, at) => sanitize(line).search(sought) < 0 ? [] : [at]);
    // Wrapping may have cut the match in two.
    return lines.length > 0 ? lines : [0];
  }

  #highlighted(line: string): string {
    const text = sanitize(line);
    if (!this.#sought || text.search(this.#sought) < 0) return line;
    return text.replace(this.#sought, (match) => `\x1b[7m${match}\x1b[27m`);
  }
}
