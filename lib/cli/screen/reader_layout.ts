/** A conversation as lines of one width. Only what is looked at is read and laid out. */
import { visibleWidth } from "@earendil-works/pi-tui";
import { sanitize } from "../../base/text.ts";
import type { Conversation, TurnPart } from "../../mod.ts";
import { ROLE_STYLES } from "../format.ts";
import { type Folded, foldedOf, markOf, textOf, turnLabel } from "../views/turns.ts";
import { fitted, markdown, paint, plain } from "./text.ts";

/** A turn's heading is its item 0, and its parts follow. */
export interface ItemPlace {
  turn: number;
  item: number;
}

export interface Place extends ItemPlace {
  line: number;
}

interface Item {
  part?: TurnPart;
  folded?: Folded;
  /** There is always at least one. */
  lines?: readonly string[];
}

const MAX_KEPT_TURNS = 64;

export function comparePlaces(a: Place, b: Place): number {
  return a.turn - b.turn || a.item - b.item || a.line - b.line;
}

export class Layout {
  #width = 80;
  readonly #turns = new Map<number, Item[]>();
  readonly #opened = new Set<string>();

  constructor(public conversation: Conversation) {}

  /** Takes a later reading. What was open stays so. */
  replace(conversation: Conversation): void {
    this.conversation = conversation;
    this.#turns.clear();
  }

  get end(): Place {
    return this.clamped({ turn: Infinity, item: Infinity, line: Infinity });
  }

  setWidth(width: number): void {
    if (width === this.#width) return;
    this.#width = width;
    for (const items of this.#turns.values()) items.forEach((item) => item.lines = undefined);
  }

  linesOf(place: ItemPlace): readonly string[] {
    return this.#itemAt(place).lines ??= this.#layOut(place);
  }

  /** An item has fewer lines once it is closed, and a later reading may have fewer turns. */
  clamped(place: Place): Place {
    const turn = Math.min(place.turn, this.conversation.turns.length - 1);
    const item = Math.min(place.item, this.#itemsOf(turn).length - 1);
    return { turn, item, line: Math.min(place.line, this.linesOf({ turn, item }).length - 1) };
  }

  canOpen(place: ItemPlace): boolean {
    return !!this.#itemAt(place).folded;
  }

  isOpen({ turn, item }: ItemPlace): boolean {
    return this.#opened.has(`${turn} ${item}`);
  }

  setOpen(place: ItemPlace, isOpen: boolean): void {
    if (!this.canOpen(place)) return;
    this.#opened[isOpen ? "add" : "delete"](`${place.turn} ${place.item}`);
    this.#itemAt(place).lines = undefined;
  }

  /** All that an item says, whether it is open or not. */
  textAt(place: ItemPlace): string {
    const { part, folded } = this.#itemAt(place);
    if (!folded) return part ? textOf(part) : "";
    return [...folded.summary, ...folded.body()].map(({ text }) => text).join("\n");
  }

  nextItem({ turn, item }: ItemPlace, way: 1 | -1): ItemPlace | undefined {
    if (this.#itemsOf(turn)[item + way]) return { turn, item: item + way };
    if (!this.conversation.turns[turn + way]) return undefined;
    return { turn: turn + way, item: way > 0 ? 0 : this.#itemsOf(turn + way).length - 1 };
  }

  nextLine(place: Place, way: 1 | -1): Place | undefined {
    const line = place.line + way;
    if (line >= 0 && line < this.linesOf(place).length) return { ...place, line };
    const next = this.nextItem(place, way);
    return next && this.clamped({ ...next, line: way > 0 ? 0 : Infinity });
  }

  /** It stops at either end. */
  moved(place: Place, lines: number): Place {
    for (let left = Math.abs(lines); left > 0; left--) {
      place = this.nextLine(place, lines > 0 ? 1 : -1) ?? place;
    }
    return place;
  }

  #itemAt({ turn, item }: ItemPlace): Item {
    return this.#itemsOf(turn)[item];
  }

  #itemsOf(turn: number): Item[] {
    if (!this.#turns.has(turn)) {
      if (this.#turns.size >= MAX_KEPT_TURNS) this.#turns.clear();
      const parts = this.conversation.turns[turn].parts();
      this.#turns.set(turn, [
        {},
        ...parts.map((part) => ({ part, folded: foldedOf(part, this.conversation) })),
      ]);
    }
    return this.#turns.get(turn)!;
  }

  /** An empty line follows each item, except between two that fold. */
  #layOut(place: ItemPlace): readonly string[] {
    const width = this.#width;
    const { part, folded } = this.#itemAt(place);
    if (!part) {
      const label = `── ${turnLabel(this.conversation.turns[place.turn], this.conversation)} `;
      return [paint("dim", label + "─".repeat(Math.max(0, width - visibleWidth(label))))];
    }
    if (!folded) return [...spokenLines(part, width), ""];
    const isOpen = this.isOpen(place);
    const summary = folded.summary.map(({ style, text }) => paint(style, sanitize(text))).join("");
    const body = (isOpen ? folded.body() : [])
      .flatMap(({ style, text }) => plain(text, width - 4, style))
      .map((line) => `  ${paint("dim", "│")} ${line}`);
    const isInRun = this.#itemsOf(place.turn)[place.item + 1]?.folded;
    const first = fitted(`${paint("dim", isOpen ? "▾" : "▸")} ${summary}`, width);
    return [first, ...body, ...isInRun ? [] : [""]];
  }
}

function spokenLines(part: TurnPart, width: number): readonly string[] {
  if (part.role === "assistant") return markdown(textOf(part), width);
  const style = ROLE_STYLES[part.role];
  const lines = part.role === "user"
    ? markdown(textOf(part), width - 2)
    : plain(textOf(part), width - 2, style);
  return lines.map((line) => paint(style, markOf(part)) + line);
}
