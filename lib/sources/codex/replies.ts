/** A model's words are logged as events and as items. Events are used where no item repeats them. */
import { hashText } from "../../base/hash.ts";
import { firstLine } from "../../base/text.ts";
import type { Block } from "../../events/types.ts";
import type { HeldText, RolloutLine } from "./line.ts";

// An event leaves out plans and citations, so only its opening is sure to be in the item.
const OPENING_LENGTH = 40;
const MAX_HELD = 200;

/** Adds an item of the model's, and drops the held texts that it repeats. */
export function addReplyItem(line: RolloutLine, content: Block[], endsTurn: boolean): void {
  const { state } = line;
  const texts = content.filter(hasText);
  const isRepeated = (held: HeldText): boolean =>
    texts.some(({ type, text }) => type === held.type && text.includes(openingOf(held.text)));
  const heldTexts = state.heldTexts ?? [];
  const first = heldTexts.findIndex(isRepeated);
  if (first >= 0) {
    // Items come in the order of their events, so the earlier events have none.
    for (const held of heldTexts.slice(0, first)) addHeldText(line, held);
    state.heldTexts = heldTexts.slice(first).filter((held) => !isRepeated(held));
  }
  state.openings = texts.map(({ text }) => hashText(openingOf(text)));
  addReply(line, content, endsTurn);
}

/** Holds back the text of an event, since an item is likely to repeat it. */
export function holdText(line: RolloutLine, type: HeldText["type"], text: string): void {
  const { state, id, time } = line;
  const opening = openingOf(text);
  if (!opening || state.openings?.includes(hashText(opening))) return;
  state.heldTexts ??= [];
  const held = state.heldTexts;
  if (held.some((other) => other.text === text)) return;
  held.push({ id: `${id}-${held.length}`, time, type, text });
  if (held.length > MAX_HELD) addHeldText(line, held.shift()!);
}

/** Adds the held texts whose items have not come, and now will not. */
export function endReply(line: RolloutLine): void {
  const { state } = line;
  for (const held of state.heldTexts ?? []) addHeldText(line, held);
  state.heldTexts = undefined;
  state.openings = undefined;
  state.replying = false;
}

function addHeldText(line: RolloutLine, { id, time, type, text }: HeldText): void {
  addReply({ ...line, id, time }, [{ type, text }], type === "text");
}

function addReply(line: RolloutLine, content: Block[], ends_turn: boolean): void {
  const { state, emit, time, id } = line;
  const { model, replying: continues } = state;
  emit({ type: "message", time, id, role: "assistant", content, model, continues, ends_turn });
  state.replying = true;
  state.lastPrompt = undefined;
}

function hasText(block: Block): block is Extract<Block, { type: HeldText["type"] }> {
  return block.type === "text" || block.type === "thinking";
}

function openingOf(text: string): string {
  return firstLine(text.trimStart().slice(0, OPENING_LENGTH)).trim();
}
