/** A model's words are logged as events and as items. Events are used where no item repeats them. */
import { hashText } from "../../base/hash.ts";
import { firstLine } from "../../base/text.ts";
import type { Block } from "../../events/types.ts";
import type { HeldText, RolloutRecord } from "./state.ts";

// An event leaves out plans and citations, so only its opening is sure to be in the item.
const OPENING_LENGTH = 40;
const MAX_HELD = 200;

/** Adds an item of the model's, and drops the held texts that it repeats. */
export function addReplyItem(record: RolloutRecord, content: Block[], endsTurn: boolean): void {
  const { state } = record;
  const texts = content.filter(hasText);
  const isRepeated = (held: HeldText): boolean =>
    texts.some(({ type, text }) => type === held.type && text.includes(openingOf(held.text)));
  const heldTexts = state.heldTexts ?? [];
  const first = heldTexts.findIndex(isRepeated);
  if (first >= 0) {
    // Items come in the order of their events, so the earlier events have none.
    for (const held of heldTexts.slice(0, first)) addHeldText(record, held);
    state.heldTexts = heldTexts.slice(first).filter((held) => !isRepeated(held));
  }
  state.openings = texts.map(({ text }) => hashText(openingOf(text)));
  addReply(record, content, endsTurn);
}

/** Holds back the text of an event, since an item is likely to repeat it. */
export function holdText(record: RolloutRecord, type: HeldText["type"], text: string): void {
  const { state, id, time } = record;
  const opening = openingOf(text);
  if (!opening || state.openings?.includes(hashText(opening))) return;
  state.heldTexts ??= [];
  const held = state.heldTexts;
  if (held.some((other) => other.text === text)) return;
  held.push({ id: `${id}-${held.length}`, time, type, text });
  if (held.length > MAX_HELD) addHeldText(record, held.shift()!);
}

/** Adds the held texts whose items have not come, and now will not. */
export function endReply(record: RolloutRecord): void {
  const { state } = record;
  for (const held of state.heldTexts ?? []) addHeldText(record, held);
  state.heldTexts = undefined;
  state.openings = undefined;
  state.replying = false;
}

function addHeldText(record: RolloutRecord, { id, time, type, text }: HeldText): void {
  addReply({ ...record, id, time }, [{ type, text }], type === "text");
}

function addReply(record: RolloutRecord, content: Block[], ends_turn: boolean): void {
  const { state, emit, time, id } = record;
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
