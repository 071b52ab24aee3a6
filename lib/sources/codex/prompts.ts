/** A prompt is logged as an item and then as an event. Either may be missing, or come twice. */
import { hashText } from "../../base/hash.ts";
import { spokenText, textBlocks } from "../../events/content.ts";
import type { Block } from "../../events/types.ts";
import { withdrawDialog } from "../dialogs.ts";
import { endReply } from "./replies.ts";
import type { RolloutRecord } from "./state.ts";
import { isInjected, isNotice, splitPrompt } from "./wrappers.ts";

const MAX_ROLLBACK = 100;

/** Decodes an item of the role `user`. In a log that `hasEvents`, a prompt waits for its event. */
export function addUserItem(record: RolloutRecord, blocks: Block[], hasEvents: boolean): void {
  const { state, id, time } = record;
  const text = spokenText(blocks);
  if (isNotice(text)) return addNotice(record, text);
  const content = withoutInjected(blocks);
  if (!spokenText(content)) return;
  if (!hasEvents) return addPrompt(record, content, "item");
  releasePrompt(record);
  state.heldPrompt = { id, time, content };
}

/** Decodes an event that gives a prompt. `kind` is its type. */
export function addUserEvent(record: RolloutRecord, content: Block[], kind: string): void {
  const { state } = record;
  const [heldOpening] = spokenText(state.heldPrompt?.content ?? []).trim().split("\n", 1);
  const repeatsHeld = spokenText(content, "").includes(heldOpening);
  if (!repeatsHeld) releasePrompt(record);
  // For an image from a file, the event has only the path.
  const images = state.heldPrompt?.content.filter(isImage) ?? [];
  state.heldPrompt = undefined;
  if (isRepeat(record, content, kind)) return;
  const rest = images.length > 0 ? content.filter((block) => !isImage(block)) : content;
  addPrompt(record, [...rest, ...images], kind);
}

/** Adds the prompt whose event has not come, and now will not. */
export function releasePrompt(record: RolloutRecord): void {
  const held = record.state.heldPrompt;
  if (!held) return;
  record.state.heldPrompt = undefined;
  const heldRecord = { ...record, id: held.id, time: held.time };
  if (!isRepeat(heldRecord, held.content, "item")) addPrompt(heldRecord, held.content, "item");
}

/** Adds what the model was told by someone other than its user, such as another agent. */
export function addNotice(record: RolloutRecord, text: string): void {
  const { emit, time, id } = record;
  releasePrompt(record);
  endReply(record);
  emit({ type: "message", time, id, role: "system", content: textBlocks(text) });
}

/** Adds all that is held back, and forgets what belonged to the latest prompt and its replies. */
export function endExchange(record: RolloutRecord): void {
  const { state } = record;
  releasePrompt(record);
  endReply(record);
  withdrawDialog(record);
  state.lastPrompt = undefined;
  state.failedCalls = undefined;
}

export function rollBack(record: RolloutRecord, turns: number): void {
  const { state, emit, time } = record;
  endExchange(record);
  const [first] = state.promptIds.splice(Math.max(0, state.promptIds.length - turns));
  if (first) emit({ type: "fork", time, node: `before-${first}` });
}

export function withoutInjected(blocks: Block[]): Block[] {
  return blocks.filter((block) => block.type !== "text" || !isInjected(block.text));
}

function addPrompt(record: RolloutRecord, content: Block[], kind: string): void {
  const { state, emit, time, id } = record;
  const { typed, context } = splitPrompt(spokenText(content));
  if (context && !typed) {
    if (isNotice(context)) addNotice(record, context);
    return;
  }
  endExchange(record);
  // A rewind goes to the node before a prompt, so that place needs a name.
  emit({ type: "link", time, id: `before-${id}` });
  state.promptIds = [...state.promptIds.slice(1 - MAX_ROLLBACK), id];
  state.lastPrompt = { hash: hashOf(content), kind, time };
  if (!context) return emit({ type: "message", time, id, role: "user", content });
  const own = [...textBlocks(typed), ...content.filter(({ type }) => type !== "text")];
  emit({ type: "message", time, id, role: "user", content: own });
  const added = textBlocks(context);
  emit({ type: "message", time, id: `${id}-context`, role: "system", content: added });
}

/** A person can send the same words twice, but those come later, in the same kind of record. */
function isRepeat({ state, time }: RolloutRecord, content: Block[], kind: string): boolean {
  const { lastPrompt, reviewing } = state;
  if (!lastPrompt || lastPrompt.hash !== hashOf(content)) return false;
  return reviewing || lastPrompt.kind !== kind || lastPrompt.time === time;
}

function hashOf(content: Block[]): number {
  return hashText(spokenText(content, "").trim());
}

function isImage({ type }: Block): boolean {
  return type === "image";
}
